// Arguments to start from, which fit a tool's schema and the grant's limits.
import type { Schema, Tool } from "./api.ts";

const BLANKS = new Map<unknown, unknown>(
  Object.entries({ string: "", integer: 0, number: 0, boolean: false, array: [] }),
);
const BATCH_CALLS = 3;

/** `variant` chooses among the schema's examples. */
export function exampleArguments({ inputSchema = {}, alwaysSends = {} }: Tool, variant = 0): object {
  const limited = Object.entries(alwaysSends).map(([name, allowed]) => [name, allowed[0]]);
  return { ...exampleObject(inputSchema, variant), ...Object.fromEntries(limited) };
}

export function exampleBatch(tool: Tool): object[] {
  return Array.from({ length: BATCH_CALLS }, (_, variant) => ({
    name: tool.name,
    args: exampleArguments(tool, variant),
  }));
}

function exampleObject({ required, properties }: Schema, variant: number): object {
  const names = Array.isArray(required) ? required : [];
  return Object.fromEntries(names.map((name) => [name, example(properties?.[name] ?? {}, variant)]));
}

function example(schema: Schema, variant: number): unknown {
  const stated =
    schema.const ?? schema.examples?.[variant] ?? schema.examples?.[0] ?? schema.default ?? schema.enum?.[0];
  if (stated !== undefined) return stated;
  if (schema.type === "object") return exampleObject(schema, variant);
  if (typeof schema.minimum === "number") return Math.max(schema.minimum, 0);
  return BLANKS.get(schema.type) ?? null;
}
