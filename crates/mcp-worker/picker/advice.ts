// What the person must still do before there is a grant, and what they must not miss about it.
import type { Limit } from "./contract.ts";
import type { Content } from "./dom.ts";
import type { Row } from "./row.ts";
import type { Selection } from "./selection.ts";
import { code, count, nameList, number, prose, quoted } from "./wording.ts";

/** What is wrong with a limit, whatever the tools. */
export function limitProblem({ argument, values }: Limit, maxChars: number): Content | undefined {
  if (!values.length) return ["Type a value for ", code(argument), ", or remove that limit."];
  if (values.some((value) => Array.from(value).length > maxChars))
    return ["A value for ", code(argument), ` can have at most ${number(maxChars)} characters.`];
  return undefined;
}

/** What keeps these rows from being a grant. `isChosen` is false until the person has picked all or chosen tools. */
export function toolProblem(rows: Row[], isChosen: boolean): Content | undefined {
  if (!isChosen) return ["Pick “All tools”, or tick the tools to grant."];
  if (!rows.some(({ wanted }) => wanted)) return ["Tick at least one tool."];
  const granted = rows.filter((row) => row.granted);
  if (!granted.length) return ["The restrictions leave no tool to grant."];
  const useless = granted[0]?.refused?.find(({ argument, value }) =>
    granted.every(({ refused }) =>
      refused?.some((other) => other.argument === argument && other.value === value),
    ),
  );
  return useless && ["No granted tool takes ", quoted(useless.value), ` (${prose(useless.fault)}).`];
}

export function warningsOf(rows: Row[], selection: Selection): Content[] {
  const warnings: Content[] = [];
  const warnOf = (test: (row: Row) => unknown, before: string, after: string) => {
    const names = rows.filter(test).map(({ tool }) => tool.name);
    if (names.length) warnings.push([before, ...nameList(names), after]);
  };
  warnOf((row) => row.ticked && !row.granted, "Ticked, but left out by the restrictions: ", ".");
  warnOf(
    (row) => row.granted && row.optional,
    "A limited argument is only optional in ",
    ". It is always sent, but the server may not heed it.",
  );
  warnOf((row) => row.granted && row.refused, "A value of a limit is not allowed by ", ".");
  if (rows.filter(({ ticked }) => ticked).length >= selection.maxTicks) {
    warnings.push([
      `A grant can name at most ${count(selection.maxTicks, "tool")}, so no more can be ticked. `,
      "For more, pick “All tools” and narrow it with “Read only” or a limit.",
    ]);
  }
  if (selection.maxPermitted > 0 && selection.permissions.size >= selection.maxPermitted)
    warnings.push([
      `At most ${count(selection.maxPermitted, "tool")} can have a permission. The others ask each time.`,
    ]);
  return warnings;
}

export function whyEverythingAsks(canPermit: boolean): string {
  const remedy = canPermit
    ? "Set a tool to “It only reads” if you know that it changes nothing, or allow “Always approve” for it."
    : "An administrator has turned off the permissions that would change this.";
  return `This server does not say which of its tools only read, so every call asks first. ${remedy}`;
}
