// One tool in the list: the Worker's verdict on it, joined with the person's tick.
import type { Tool, Verdict } from "./contract.ts";

export interface JudgedTool extends Verdict {
  tool: Tool;
}

export interface Row extends JudgedTool {
  ticked: boolean;
  granted: boolean;
}

/** `ticks` is absent when the grant is for all tools. */
export function rowOf(judged: JudgedTool, ticks: ReadonlySet<string> | undefined): Row {
  const ticked = ticks?.has(judged.tool.name) ?? false;
  return { ...judged, ticked, granted: !judged.exclusion && (ticked || !ticks) };
}
