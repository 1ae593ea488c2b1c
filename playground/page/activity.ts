// The right-hand column: each call's prompt, decision and result, and what the sample servers received.
import { api, type Call, type State } from "./api.ts";
import { attempt, bounded, byId, element, update } from "./dom.ts";
import { renderMarkdown } from "./markdown.ts";
import { preformatted, renderProgress, renderResult } from "./result.ts";

const BADGES: Record<Call["state"], { label: string; tone: string }> = {
  read: { label: "Ran without asking", tone: "unasked" },
  waiting: { label: "Waiting for you", tone: "asks" },
  running: { label: "Running", tone: "" },
  retryable: { label: "Waiting to try again", tone: "asks" },
  approved: { label: "Approved", tone: "unasked" },
  approvedByRule: { label: "Approved by your rule", tone: "unasked" },
  partial: { label: "Partly done", tone: "bad" },
  rejected: { label: "Rejected", tone: "" },
  failed: { label: "Failed", tone: "bad" },
  unknown: { label: "Outcome unknown", tone: "bad" },
};
const RULE_WAITS = "Your rule covers this, but rules run in order, and only after a call or an approval.";

/** By version. A card is kept while its call is unchanged, so that focus and open sections survive a refresh. */
let cards = new Map<string, HTMLElement>();

export async function showActivity({ calls, received }: State, refresh: () => Promise<void>): Promise<void> {
  const next = new Map<string, HTMLElement>();
  for (const { id, version } of calls) {
    const node = cards.get(version) ?? (await loadCard(id, refresh));
    if (node) next.set(version, node);
  }
  for (const [version, node] of cards) if (!next.has(version)) node.remove();
  cards = next;
  const list = byId("calls", HTMLElement);
  [...cards.values()].forEach((node, index) => {
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });

  byId("no-calls", HTMLElement).hidden = calls.length > 0;
  byId("server-side", HTMLElement).hidden = received.length === 0;
  const lines = received.map(({ tool, args }) => element("li", {}, `${tool} ${JSON.stringify(args)}`));
  update(byId("received", HTMLElement), ...lines);
}

/** In a narrow window the cards are below the form, and in a wide one they may be above the fold. */
export function revealCall(id: number): void {
  document.getElementById(`call-${id}`)?.scrollIntoView({ block: "nearest" });
}

async function loadCard(id: number, refresh: () => Promise<void>): Promise<HTMLElement | undefined> {
  const call = await api("card", id);
  if (!call) return undefined;
  const { label, tone } = BADGES[call.state];
  const badge = element("span", { className: `badge ${tone}` }, label);
  const heading = element("div", { className: "heading" }, element("h3", {}, call.prompt.title), badge);
  const card = element(
    "article",
    { id: `call-${id}`, className: `card ${call.state}` },
    heading,
    ...body(call),
  );
  if (call.isWaiting && call.state !== "running") card.append(...decision(id, call, refresh));
  return card;
}

function body({ state, prompt, result }: Call): HTMLElement[] {
  const description = bounded(renderMarkdown(prompt.description));
  if (state === "waiting") return [description];
  if (state === "running") return renderProgress(result);
  return [
    bounded(renderResult(result)),
    disclosure(state === "read" ? "What the host recorded" : "The prompt", description),
    disclosure("What the Gadget receives", bounded(preformatted(JSON.stringify(result, null, 2)))),
  ];
}

function decision(id: number, call: Call, refresh: () => Promise<void>): HTMLElement[] {
  const problem = element("p", { className: "problem", role: "alert" }, call.error ?? "");
  const buttons = element("div", { className: "row actions" });
  const offer = (label: string, command: "approve" | "alwaysApprove" | "reject") => {
    const onclick = () =>
      attempt(buttons, problem, async () => {
        await api(command, id);
        await refresh();
        revealCall(id);
      });
    buttons.append(element("button", { className: command === "approve" ? "primary" : "", onclick }, label));
  };

  if (call.state === "waiting" || call.state === "retryable") {
    if (call.state === "waiting" && call.rule === "set") buttons.append(element("small", {}, RULE_WAITS));
    offer("Reject", "reject");
    if (call.rule === "offered") offer("Always approve", "alwaysApprove");
    offer("Approve", "approve");
  } else if (call.result.status === "failed") {
    // It will never be sent again, but the host keeps it, and holds back rules, until it is rejected.
    offer("Dismiss", "reject");
  }
  return [problem, buttons];
}

function disclosure(label: string, content: HTMLElement): HTMLElement {
  return element("details", {}, element("summary", {}, label), content);
}
