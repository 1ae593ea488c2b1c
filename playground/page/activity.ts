// The right-hand column: each call's prompt, decision and result, and what the sample servers received.
import { api, type Call, type State } from "./api.ts";
import { attempt, byId, element, update } from "./dom.ts";
import { renderMarkdown } from "./markdown.ts";

const BADGES: Record<Call["state"], { label: string; tone: string }> = {
  read: { label: "Ran without asking", tone: "unasked" },
  pending: { label: "Waiting for you", tone: "asks" },
  approved: { label: "Approved", tone: "unasked" },
  rejected: { label: "Rejected", tone: "" },
};

/** Cards are kept while their call is unchanged, so that focus and open sections survive a refresh. */
let cards = new Map<string, HTMLElement>();

export function showActivity({ calls, received }: State, refresh: () => Promise<void>): void {
  const list = byId("calls", HTMLElement);
  const previous = cards;
  cards = new Map(
    calls.map((call) => {
      const key = JSON.stringify([call.id, call.state, call.error]);
      return [key, previous.get(key) ?? card(call, refresh)];
    }),
  );
  for (const [key, node] of previous) if (!cards.has(key)) node.remove();
  [...cards.values()].forEach((node, index) => {
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });

  byId("no-calls", HTMLElement).hidden = calls.length > 0;
  byId("server-side", HTMLElement).hidden = received.length === 0;
  const lines = received.map(({ tool, args }) => element("li", {}, `${tool} ${JSON.stringify(args)}`));
  update(byId("received", HTMLElement), ...lines);
}

function card(call: Call, refresh: () => Promise<void>): HTMLElement {
  const { label, tone } = BADGES[call.state];
  const badge = element("span", { className: `badge ${tone}` }, label);
  const heading = element("div", { className: "heading" }, element("h3", {}, call.prompt.title), badge);
  const prompt = renderMarkdown(call.prompt.description);
  const body = call.result
    ? [
        resultText(call.result),
        disclosure(call.state === "read" ? "What the host recorded" : "The prompt", prompt),
        disclosure("What the Gadget receives", element("pre", {}, JSON.stringify(call.result, null, 2))),
      ]
    : [prompt, ...decision(call, refresh)];
  return element("article", { className: `card ${call.state}` }, heading, ...body);
}

function decision({ id, error = "" }: Call, refresh: () => Promise<void>): HTMLElement[] {
  const problem = element("p", { className: "problem", role: "alert" }, error);
  const buttons = element("div", { className: "row actions" });
  const decide = (command: "approve" | "reject") => () =>
    attempt(buttons, problem, async () => {
      await api(command, id);
      await refresh();
      problem.textContent = error;
    });
  buttons.append(
    element("button", { onclick: decide("reject") }, "Reject"),
    element("button", { className: "primary", onclick: decide("approve") }, "Approve"),
  );
  return [problem, buttons];
}

function resultText({ text, message, isError, status }: NonNullable<Call["result"]>): HTMLElement {
  const failed = isError || status === "failed";
  return element("pre", { className: failed ? "result problem" : "result" }, text || message || "(no text)");
}

function disclosure(label: string, content: HTMLElement): HTMLElement {
  return element("details", {}, element("summary", {}, label), content);
}
