// What only JavaScript can do with its own values.

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const wideDecoder = new TextDecoder("utf-16le", { fatal: false, ignoreBOM: true });

export const encode = (text: string): Uint8Array => encoder.encode(text);
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
export const decodeUtf16 = (units: Uint16Array): string => wideDecoder.decode(units);

const KINDS = ["boolean", "number", "string", "array", "object"];

export const json = {
  member: (value: Record<string, unknown> | undefined, key: string): unknown => value?.[key],
  /** -1 for null. */
  kind: (value: unknown): number =>
    value === null ? -1 : KINDS.indexOf(Array.isArray(value) ? "array" : typeof value),
};

const Flaw = { tooLarge: 0, tooDeep: 1, notJson: 2 } as const;
type Flaw = (typeof Flaw)[keyof typeof Flaw];

/**
 * `JSON.stringify`, unless it would lose part of the value, call a stub, or run long. A value can share
 * its parts, so its size as JSON is counted before it is written.
 */
export function plainJson(root: unknown, maxDepth: number, maxSize: number): string | Flaw {
  let size = 0;

  function flawIn(value: unknown, depth: number): Flaw | undefined {
    size += typeof value === "string" ? value.length + 2 : 1;
    if (size > maxSize) return Flaw.tooLarge;
    if (typeof value !== "object") {
      const isJson = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
      return isJson || value === undefined ? undefined : Flaw.notJson;
    }
    if (value === null) return undefined;
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? Flaw.notJson : undefined;
    if (depth === maxDepth) return Flaw.tooDeep;
    if (Array.isArray(value)) return flawAmong(value, depth);
    if (Object.getPrototypeOf(value) !== Object.prototype) return Flaw.notJson;
    for (const key in value) size += key.length;
    return flawAmong(Object.values(value), depth);
  }

  function flawAmong(values: unknown[], depth: number): Flaw | undefined {
    for (const value of values) {
      const flaw = flawIn(value, depth + 1);
      if (flaw !== undefined) return flaw;
    }
    return undefined;
  }

  const written = flawIn(root, 0) ?? JSON.stringify(root) ?? Flaw.notJson;
  return typeof written === "string" && written.length > maxSize ? Flaw.tooLarge : written;
}
