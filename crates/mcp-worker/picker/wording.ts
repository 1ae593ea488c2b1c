// The picker's sentences, and how untrusted text is set in them.
import type { Account, Exclusion, Limit, Misfit, Narrowing, Scalar } from "./contract.ts";
import { type Content, element } from "./dom.ts";
import type { Row } from "./row.ts";

const NAMES_SHOWN = 3;
const SCALARS: Record<Scalar, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
};

/** Matches nothing until the Worker has described the account. Only its own messages are shown before that. */
let invisible = /(?!)/gu;

/** Adopts the Worker's definition of the characters that a reader cannot see. */
export function setInvisible(ranges: Account["invisible"]): void {
  const spelt = ranges.map(([first, last]) => `\\u{${first.toString(16)}}-\\u{${last.toString(16)}}`);
  invisible = new RegExp(`[${spelt.join("")}]`, "gu");
}

export interface Grant extends Narrowing {
  serverName: string;
  named: boolean;
  granted: Row[];
}

export function grantSentence(grant: Grant): Content {
  const sends = grant.limits.length
    ? [" It always sends ", ...joined(grant.limits.map(sent), "and"), "."]
    : [];
  return [
    "Grants ",
    ...breadth(grant),
    `: ${approvals(grant.granted)}.`,
    ...permitted(grant.granted),
    ...sends,
  ];
}

export function exclusionNote(exclusion: Exclusion): Content {
  switch (exclusion.why) {
    case "notRead":
      return ["Not a read-only tool."];
    case "badHeaders":
      return ["The server's definition of this tool has invalid header annotations."];
    case "unlimitable":
      return misfitNote(exclusion);
  }
}

export function optionalNote(names: string[]): Content {
  const rest = names.length === 1 ? "is optional here: it is" : "are optional here: they are";
  return [...nameList(names), ` ${rest} always sent, but the server may not heed that.`];
}

export function nameList(names: string[]): Content {
  const items: Content[] = names.slice(0, NAMES_SHOWN).map((name) => [code(name)]);
  if (names.length > NAMES_SHOWN) items.push([`${number(names.length - NAMES_SHOWN)} more`]);
  return joined(items, "and");
}

export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function number(amount: number): string {
  return amount.toLocaleString("en");
}

/** An identifier or value, with whatever would be invisible spelt out. */
export function literal(text: string): string {
  return text.replace(invisible, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

/** A server's own words, less the characters that could hide text or reorder ours. */
export function prose(text: string): string {
  return text.replace(invisible, " ");
}

export function code(text: string): HTMLElement {
  return element("code", {}, literal(text));
}

export function quoted(value: string): HTMLElement {
  return code(JSON.stringify(value));
}

function misfitNote(misfit: Misfit): Content {
  const argument = code(misfit.argument);
  switch (misfit.problem) {
    case "missing":
      return ["Has no ", argument, " argument to limit."];
    case "optional":
      return [argument, " is optional here, so this tool is granted only if you choose it by name."];
    case "tooLarge":
      return [argument, " is a number here, and ", quoted(misfit.value), " is too large to send exactly."];
    case "wrongType":
      return [argument, ` takes ${SCALARS[misfit.scalar]} here, not `, quoted(misfit.value), "."];
  }
}

function breadth({ serverName, named, readOnly, limits, granted }: Grant): Content {
  const server = element("bdi", {}, prose(serverName));
  const noun = readOnly ? "read-only tool" : "tool";
  if (named) return [element("b", {}, count(granted.length, `chosen ${noun}`)), " of ", server];
  const narrowed = readOnly || limits.length > 0;
  const tools = `${narrowed || granted.length === 1 ? "the" : "all"} ${count(granted.length, noun)}`;
  const fitting = limits.length ? ` that ${granted.length === 1 ? "fits" : "fit"} the limits` : "";
  return [
    element("b", {}, tools),
    " of ",
    server,
    `${fitting}, and any ${narrowed ? "such " : ""}it adds later`,
  ];
}

function approvals(granted: Row[]): string {
  const asking = granted.filter(({ runsUnasked }) => !runsUnasked).length;
  const unasked = granted.length - asking;
  if (!unasked) return "every call needs approval";
  const runs = `${number(unasked)} ${unasked === 1 ? "runs" : "run"} without asking`;
  return asking ? `${runs} and ${number(asking)} ${asking === 1 ? "needs" : "need"} approval` : runs;
}

/** Names what will run unasked because of the person's own word. */
function permitted(granted: Row[]): Content {
  const names = (test: (row: Row) => unknown) => granted.filter(test).map(({ tool }) => tool.name);
  const reads = names((row) => row.permission === "read" && row.runsUnasked);
  const rules = names((row) => row.preApprovable);
  const destructive = names(
    (row) => row.tool.destructive && row.permission && (row.runsUnasked ?? row.preApprovable),
  );
  const sentences: Content = [];
  if (reads.length)
    sentences.push(
      " On your word, ",
      ...nameList(reads),
      ` will run unasked as ${reads.length === 1 ? "a read" : "reads"}.`,
    );
  if (rules.length)
    sentences.push(" Once you choose “Always approve”, ", ...nameList(rules), " will run unasked.");
  if (destructive.length)
    sentences.push(
      " ",
      element(
        "b",
        { className: "destructive" },
        "The server calls ",
        ...nameList(destructive),
        " destructive.",
      ),
    );
  return sentences;
}

function sent({ argument, values }: Limit): Content {
  const options = values.map((value) => [quoted(value)]);
  return [code(argument), " as ", ...joined(options, "or")];
}

function joined(items: Content[], conjunction: string): Content {
  return items.flatMap((item, index) => {
    if (index === 0) return item;
    return [index === items.length - 1 ? ` ${conjunction} ` : ", ", ...item];
  });
}
