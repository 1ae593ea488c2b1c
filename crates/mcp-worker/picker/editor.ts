// The form for one server's tools: which are granted, and under what restrictions.
//
// The Worker judges the tools and searches them, so a change of restriction or query asks it for a preview.
// Until the verdicts for the present restrictions arrive, the old ones are hidden and nothing can be granted.
// A tick needs no preview, because each tool is judged as if it were ticked.
import type { Account, Choice, Listing, Narrowing, Preview, Tool } from "./contract.ts";
import { byId, type Content, element, update } from "./dom.ts";
import { LimitsEditor } from "./limits.ts";
import type { Previewer } from "./previewer.ts";
import { type JudgedTool, type Row, rowOf } from "./row.ts";
import { ToolList } from "./tool-list.ts";
import { capWarning, code, count, grantSentence, nameList, number, prose, tickWarnings } from "./wording.ts";

export interface ServerListing extends Listing {
  server: string | undefined;
  serverName: string;
}

export class Editor {
  readonly #form = byId("editor", HTMLElement);
  readonly #named = byId("named", HTMLInputElement);
  readonly #readOnly = byId("read-only", HTMLInputElement);
  readonly #askAll = byId("ask-all", HTMLInputElement);
  readonly #search = byId("search", HTMLInputElement);
  readonly #box = byId("tools", HTMLElement);
  readonly #list = new ToolList(this.#box, (row) => this.#toggle(row));
  readonly #limits: LimitsEditor;
  readonly #ticks: Set<string>;
  readonly #maxTicks: number;
  readonly #onChoice: (choice: Choice | undefined) => void;
  readonly #previewer: Previewer;
  #listing: ServerListing | undefined;
  /** Proposed names that the server does not list. */
  #unlisted: string[] = [];
  /** Every tool of the last preview. */
  #judged: JudgedTool[] = [];
  /** The choice that the last preview was for, as JSON. */
  #judgedChoice: string | undefined;
  /** The search's matches. Ticking leaves their order alone, so that rows hold still under the pointer. */
  #shown: JudgedTool[] = [];
  #searched = false;

  /** `onChoice` hears of every change, with `undefined` while there is nothing to grant. */
  constructor(
    account: Account,
    start: Choice,
    previewer: Previewer,
    onChoice: (choice: Choice | undefined) => void,
  ) {
    this.#maxTicks = account.maxNamedTools;
    this.#previewer = previewer;
    this.#onChoice = onChoice;
    this.#ticks = new Set(start.tools);
    this.#named.checked = start.tools !== undefined;
    byId("all", HTMLInputElement).checked = start.tools === undefined;
    this.#readOnly.checked = start.readOnly;
    this.#askAll.checked = start.askAll;
    this.#limits = new LimitsEditor(account, start.limits, () => this.#askForPreview());

    byId("options", HTMLElement).onchange = () => this.#askForPreview();
    this.#search.oninput = () => this.#askForPreview();
    this.#search.onkeydown = (event) => {
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#box.focus();
    };
    byId("preview-again", HTMLElement).onclick = () => this.#askForPreview();
    byId("tick-reads", HTMLElement).onclick = () => this.#tickReads();
    byId("clear", HTMLElement).onclick = () => {
      this.#ticks.clear();
      this.#render();
    };
  }

  open(listing: ServerListing): void {
    this.#adopt(listing);
    this.#form.hidden = false;
    this.#search.value = "";
    this.#askForPreview();
  }

  /** Ticks belong to one server. Restrictions stay, so that changing server never lifts one unnoticed. */
  close(): void {
    if (this.#listing) this.#ticks.clear();
    this.#previewer.cancel();
    this.#listing = undefined;
    this.#unlisted = [];
    this.#judged = [];
    this.#judgedChoice = undefined;
    this.#shown = [];
    this.#list.show([]);
    this.#form.hidden = true;
    this.#onChoice(undefined);
  }

  #adopt(listing: ServerListing): void {
    this.#listing = listing;
    const listed = new Set(listing.tools.map(({ name }) => name));
    const named = new Set([...this.#unlisted, ...this.#ticks]);
    this.#unlisted = [...named].filter((name) => !listed.has(name));
    for (const name of this.#unlisted) this.#ticks.delete(name);
    this.#search.placeholder = `Search ${count(listing.tools.length, "tool")}`;
    this.#limits.offer(listing.arguments);
    this.#list.reserve(listing.tools.length);
  }

  #toggle({ tool }: Row): void {
    if (!this.#ticks.delete(tool.name)) this.#tick(tool);
    this.#render();
  }

  /** Passes over reads that might ignore a limit: each of those deserves its own decision. */
  #tickReads(): void {
    for (const { tool, exclusion, optional } of this.#shown) {
      if (tool.mode === "read" && !exclusion && !optional) this.#tick(tool);
    }
    this.#render();
  }

  #tick({ name }: Tool): void {
    if (this.#ticks.size < this.#maxTicks) this.#ticks.add(name);
  }

  #narrowing(): Narrowing {
    return { readOnly: this.#readOnly.checked, askAll: this.#askAll.checked, limits: this.#limits.limits };
  }

  /** The form as a choice of `names`, which count only under "Chosen tools". A blank limit is left out. */
  #choice(names: string[]): Choice {
    const choice: Choice = this.#narrowing();
    choice.limits = choice.limits.filter(({ values }) => values.length > 0);
    if (this.#listing?.server !== undefined) choice.server = this.#listing.server;
    if (this.#named.checked) choice.tools = names;
    return choice;
  }

  #rows(tools: JudgedTool[]): Row[] {
    const ticks = this.#named.checked ? this.#ticks : undefined;
    return tools.map((judged) => rowOf(judged, ticks));
  }

  #askForPreview(): void {
    const listing = this.#listing;
    if (!listing) return;
    const choice = this.#choice([]);
    this.#showProgress("waiting");
    this.#previewer.ask({ choice, query: this.#search.value, version: listing.version }, (outcome) => {
      if ("problem" in outcome) {
        this.#judgedChoice = undefined;
        this.#showProgress("failed", outcome.problem);
      } else {
        this.#judgedChoice = JSON.stringify(choice);
        this.#accept(outcome.preview, listing);
        this.#showProgress("done");
      }
      this.#render();
    });
    this.#render();
  }

  #showProgress(state: "waiting" | "failed" | "done", problem = ""): void {
    this.#form.ariaBusy = String(state === "waiting");
    byId("preview-failure", HTMLElement).hidden = state !== "failed";
    update(byId("preview-problem", HTMLElement), prose(problem));
    // This acts on the search's matches, which are about to change.
    byId("tick-reads", HTMLButtonElement).disabled = state !== "done";
  }

  #accept({ listing, verdicts, matches }: Preview, asked: ServerListing): void {
    if (listing) this.#adopt({ ...asked, ...listing });
    this.#judged = (listing ?? asked).tools.map((tool, position) => ({ tool, ...verdicts[position] }));
    this.#searched = matches !== undefined;
    this.#shown = matches
      ? matches.flatMap((position) => this.#judged[position] ?? [])
      : this.#rows(this.#judged).toSorted((a, b) => group(a) - group(b));
    this.#list.rewind();
  }

  #render(): void {
    if (!this.#listing) return;
    const isStale = this.#judgedChoice !== JSON.stringify(this.#choice([]));
    this.#form.classList.toggle("stale", isStale);
    // These follow the mode at once, so that a quick click on a row is not lost.
    byId("bulk", HTMLElement).hidden = !this.#named.checked;
    this.#list.setTickable(this.#named.checked);
    if (isStale) return this.#onChoice(undefined);

    const { serverName, complete } = this.#listing;
    const named = this.#named.checked;
    const narrowing = this.#narrowing();
    const rows = this.#rows(this.#judged);
    const granted = rows.filter((row) => row.granted);
    const ticked = rows.filter((row) => row.ticked);
    this.#renderList(rows.length, granted.length);

    const warnings = tickWarnings(ticked);
    if (ticked.length >= this.#maxTicks) warnings.push(capWarning(this.#maxTicks));
    if (this.#unlisted.length)
      warnings.push(["Proposed, but not on this server: ", ...nameList(this.#unlisted), "."]);
    if (!complete)
      warnings.push(["The server's list is too long to read in full, so some tools are missing here."]);
    update(byId("warnings", HTMLElement), ...warnings.map((warning) => element("p", {}, ...warning)));

    const todo = nextStep(narrowing, named && !ticked.length, granted.length);
    const summary = byId("summary", HTMLElement);
    summary.classList.toggle("ready", !todo);
    update(summary, ...(todo ?? grantSentence({ ...narrowing, serverName, named, granted })));
    // A ticked tool that is left out is not named, or a change on the server could bring it in later.
    this.#onChoice(todo ? undefined : this.#choice(granted.map(({ tool }) => tool.name)));
  }

  #renderList(listed: number, granted: number): void {
    this.#list.show(this.#rows(this.#shown));
    byId("no-match", HTMLElement).hidden = this.#shown.length > 0;
    update(byId("tick-reads", HTMLElement), this.#searched ? "Select these reads" : "Select all reads");
    update(byId("found", HTMLElement), this.#searched ? `${number(this.#shown.length)} found` : "");
    update(byId("tally", HTMLElement), `${number(granted)} of ${number(listed)} granted`);
  }
}

/** Without a search, ticked tools come first and those left out come last. */
function group({ ticked, exclusion }: Row): number {
  if (ticked) return 0;
  return exclusion ? 2 : 1;
}

/** What the person still has to do before there is anything to grant. */
function nextStep({ limits }: Narrowing, needsTick: boolean, granted: number): Content | undefined {
  const blank = limits.find(({ values }) => !values.length);
  if (blank) return ["Type a value for ", code(blank.argument), ", or remove that limit."];
  if (needsTick) return ["Tick at least one tool."];
  return granted ? undefined : ["The restrictions leave no tool to grant."];
}
