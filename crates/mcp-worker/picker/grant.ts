// Previews which tools a choice keeps. The Worker enforces the same rules; this copy exists because
// the host allows too few calls to ask it on every keystroke.
import type { Choice, Scalar, Tool } from "./contract.ts";

export type Narrowing = Pick<Choice, "readOnly" | "askAll" | "limits">;

export type Exclusion =
  | { why: "action" }
  | { why: "missing"; argument: string }
  | { why: "optional"; argument: string }
  | { why: "type"; argument: string; value: string; scalar: Scalar };

export interface Standing {
  tool: Tool;
  ticked: boolean;
  granted: boolean;
  asks: boolean;
  preApprovable: boolean;
  /** What keeps the tool out, whether or not it is ticked. */
  exclusion: Exclusion | undefined;
  /** Limited arguments that the tool does not require, and so might ignore. */
  optional: string[];
}

/** `ticks` is absent when the grant is for all tools. */
export function standingOf(
  tool: Tool,
  narrowing: Narrowing,
  ticks: ReadonlySet<string> | undefined,
): Standing {
  const optional = narrowing.limits
    .map(({ argument }) => argument)
    .filter((name) => argumentOf(tool, name)?.required === false);
  let exclusion = exclusionOf(tool, narrowing);
  if (!ticks && optional[0] !== undefined) exclusion ??= { why: "optional", argument: optional[0] };
  const ticked = ticks?.has(tool.name) ?? false;
  return {
    tool,
    ticked,
    granted: !exclusion && (ticked || !ticks),
    asks: narrowing.askAll || tool.mode === "action",
    preApprovable: tool.autoApprovable && !narrowing.askAll,
    exclusion,
    optional,
  };
}

const READS_AS: Record<Scalar, (value: string) => boolean> = {
  string: () => true,
  integer: (value) => /^(0|-?[1-9]\d*)$/.test(value) && isSafe(value),
  number: (value) => /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(value) && isSafe(value),
  boolean: (value) => value === "true" || value === "false",
};

function exclusionOf(tool: Tool, { readOnly, limits }: Narrowing): Exclusion | undefined {
  if (readOnly && tool.mode !== "read") return { why: "action" };
  for (const { argument, values } of limits) {
    const scalar = argumentOf(tool, argument)?.scalar;
    if (!scalar) return { why: "missing", argument };
    const value = values.find((candidate) => !READS_AS[scalar](candidate));
    if (value !== undefined) return { why: "type", argument, value, scalar };
  }
  return undefined;
}

/** A larger number would change on its way through JavaScript. */
function isSafe(value: string): boolean {
  return Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;
}

function argumentOf(tool: Tool, name: string) {
  return tool.arguments.find((argument) => argument.name === name);
}
