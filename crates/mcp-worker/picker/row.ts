// One tool in the list: the Worker's verdicts on it, joined with the person's tick and permission.
import type { Permission, Tool, Verdict, Verdicts } from "./contract.ts";
import type { Selection } from "./selection.ts";

export interface JudgedTool {
  tool: Tool;
  verdicts: Verdicts;
}

export interface Row extends Verdict {
  tool: Tool;
  ticked: boolean;
  /** Ticked, or one of "All tools". A restriction may still leave it out. */
  wanted: boolean;
  granted: boolean;
  /** The verdict without any permission. */
  plain: Verdict;
  /** The permissions that would change the verdict. */
  offers: Permission[];
  /** Only one that is on offer counts. */
  permission: Permission | undefined;
}

export function rowOf({ tool, verdicts }: JudgedTool, selection: Selection, isAll: boolean): Row {
  const offers = selection.maxPermitted > 0 ? offersOf(verdicts) : [];
  const ticked = !isAll && selection.ticks.has(tool.name);
  const wanted = isAll || ticked;
  const permission = offers.find((offer) => wanted && offer === selection.permissions.get(tool.name));
  const verdict = (permission && verdicts[permission]) ?? verdicts.plain;
  const granted = wanted && !verdict.exclusion;
  return { ...verdict, tool, ticked, wanted, granted, plain: verdicts.plain, offers, permission };
}

function offersOf({ plain, rule, read }: Verdicts): Permission[] {
  const offers: Permission[] = [];
  if (rule && !rule.exclusion && rule.preApprovable && !plain.preApprovable) offers.push("rule");
  if (read && !read.exclusion && (read.runsUnasked || plain.exclusion)) offers.push("read");
  return offers;
}
