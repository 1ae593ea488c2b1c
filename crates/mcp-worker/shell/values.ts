// What only JavaScript can do with its own values.
import type { Flaw } from "core:types";

const encoder = new TextEncoder();

export const encode = (text: string): Uint8Array => encoder.encode(text);

/**
 * `JSON.stringify`, unless it would lose part of the value, call a stub, or run long. A value can share
 * its parts, so its size as JSON is counted before it is written.
 */
export function plainJson(
  root: unknown,
  maxDepth: number,
  maxSize: number,
  flaws: typeof Flaw,
): string | Flaw {
  let size = 0;

  function flawIn(value: unknown, depth: number): Flaw | undefined {
    size += typeof value === "string" ? value.length + 2 : 1;
    if (size > maxSize) return flaws.TooLarge;
    if (typeof value !== "object") {
      const isJson = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
      return isJson || value === undefined ? undefined : flaws.NotJson;
    }
    if (value === null) return undefined;
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? flaws.NotJson : undefined;
    if (depth === maxDepth) return flaws.TooDeep;
    if (Array.isArray(value)) return flawAmong(value, depth);
    if (Object.getPrototypeOf(value) !== Object.prototype) return flaws.NotJson;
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

  const written = flawIn(root, 0) ?? JSON.stringify(root) ?? flaws.NotJson;
  return typeof written === "string" && written.length > maxSize ? flaws.TooLarge : written;
}
