// What only JavaScript can do with its own values.
import type { Flaw } from "core:types";

const encoder = new TextEncoder();

export const encode = (text: string): Uint8Array => encoder.encode(text);

export const memberOf = (value: unknown, key: string): unknown =>
  typeof value === "object" ? (value as Record<string, unknown> | null)?.[key] : undefined;

/** No server takes a longer integer, and writing one out would take long. */
const LARGEST_BIGINT = 2n ** 1024n;

/** `JSON.rawJSON` and a reviver's third parameter, which TypeScript's library does not declare yet. */
const exactJson = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, at: { source: string }) => unknown): unknown;
};

export interface JsonLimits {
  size: number;
  depth: number;
  values: number;
  /** Of the outermost object. */
  keys: number;
}

/**
 * `JSON.stringify`, unless it would lose part of the value, call a stub, or run long. A value can share
 * its parts, so its size as JSON is counted before it is written. A bigint is written as its digits.
 */
export function plainJson(root: unknown, limits: JsonLimits, flaws: typeof Flaw): string | Flaw {
  let size = 0;
  let count = 0;
  let hasBigint = false;

  function flawIn(value: unknown, depth: number): Flaw | undefined {
    size += typeof value === "string" ? value.length + 2 : 1;
    if (size > limits.size) return flaws.TooLarge;
    if (++count > limits.values) return flaws.TooManyValues;
    if (typeof value === "bigint") {
      if (value > LARGEST_BIGINT || value < -LARGEST_BIGINT) return flaws.TooLarge;
      hasBigint = true;
      size += String(value).length - 1;
      return undefined;
    }
    if (typeof value !== "object") {
      const isJson = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
      return isJson || value === undefined ? undefined : flaws.NotJson;
    }
    if (value === null) return undefined;
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? flaws.NotJson : undefined;
    if (depth === limits.depth) return flaws.TooDeep;
    if (Array.isArray(value)) return flawAmong(value, depth);
    if (Object.getPrototypeOf(value) !== Object.prototype) return flaws.NotJson;
    for (const key in value) size += key.length;
    const members = Object.values(value);
    return depth === 0 && members.length > limits.keys ? flaws.TooManyValues : flawAmong(members, depth);
  }

  function flawAmong(values: unknown[], depth: number): Flaw | undefined {
    for (const value of values) {
      const flaw = flawIn(value, depth + 1);
      if (flaw !== undefined) return flaw;
    }
    return undefined;
  }

  const flaw = flawIn(root, 0);
  if (flaw !== undefined) return flaw;
  const written: string | undefined = JSON.stringify(root, hasBigint ? bigintAsDigits : undefined);
  if (written === undefined) return flaws.NotJson;
  return written.length > limits.size ? flaws.TooLarge : written;
}

/**
 * `JSON.parse`, but a number that JavaScript would round keeps its digits: as a string, or `isVerbatim`, as
 * something that `JSON.stringify` writes back unchanged. A reviver is slow, so it runs only when one is needed.
 */
export function parseExactly(text: string, isVerbatim: boolean): unknown {
  let parsed: unknown = JSON.parse(text);
  if (!hasUnsafeNumber(parsed)) return parsed;
  // The first copy can be freed while the second is made.
  parsed = undefined;
  return exactJson.parse(text, (_, value, { source }) => {
    // A large number that is written with a fraction or an exponent was not exact to begin with.
    const isChanged = isUnsafeNumber(value) && (!Number.isFinite(value) || /^-?\d+$/.test(source));
    if (!isChanged) return value;
    return isVerbatim ? exactJson.rawJSON(source) : source;
  });
}

function bigintAsDigits(_: string, value: unknown): unknown {
  return typeof value === "bigint" ? exactJson.rawJSON(String(value)) : value;
}

function hasUnsafeNumber(root: unknown): boolean {
  const waiting: object[] = [[root]];
  const isUnsafe = (value: unknown) => {
    if (typeof value === "object" && value) waiting.push(value);
    return isUnsafeNumber(value);
  };
  for (let parent = waiting.pop(); parent; parent = waiting.pop()) {
    if (Array.isArray(parent)) {
      if (parent.some(isUnsafe)) return true;
    } else {
      for (const key in parent) if (isUnsafe((parent as Record<string, unknown>)[key])) return true;
    }
  }
  return false;
}

function isUnsafeNumber(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
