// The form for one server's tools: which are granted, and under what restrictions.
import type { Account, Choice, Listing, Tool } from "./contract.ts";
import { byId, type Content, element, update } from "./dom.ts";
import { type Narrowing, type Standing, standingOf } from "./grant.ts";
import { LimitsEditor } from "./limits.ts";
import { matcher } from "./search.ts";
import { ToolList } from "./tool-list.ts";
import { capWarning, code, count, grantSentence, nameList, number, tickWarnings } from "./wording.ts";

export interface Catalog extends Listing {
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
  #catalog: Catalog | undefined;
  /** Proposed names that the server does not list. */
  #unlisted: string[] = [];
  /** The search's matches. Ticking leaves their order alone, so that rows hold still under the pointer. */
  #shown: Tool[] = [];

  /** `onChoice` hears of every change, with `undefined` while there is nothing to grant. */
  constructor(account: Account, start: Choice, onChoice: (choice: Choice | undefined) => void) {
    this.#maxTicks = account.maxNamedTools;
    this.#onChoice = onChoice;
    this.#ticks = new Set(start.tools);
    this.#named.checked = start.tools !== undefined;
    byId("all", HTMLInputElement).checked = start.tools === undefined;
    this.#readOnly.checked = start.readOnly;
    this.#askAll.checked = start.askAll;
    this.#limits = new LimitsEditor(account, start.limits, () => this.#arrange());

    byId("options", HTMLElement).onchange = () => this.#arrange();
    this.#search.oninput = () => this.#arrange();
    this.#search.onkeydown = (event) => {
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#box.focus();
    };
    byId("tick-reads", HTMLElement).onclick = () => this.#tickReads();
    byId("clear", HTMLElement).onclick = () => {
      this.#ticks.clear();
      this.#render();
    };
  }

  open(catalog: Catalog): void {
    this.#catalog = catalog;
    const listed = new Set(catalog.tools.map(({ name }) => name));
    this.#unlisted = [...this.#ticks].filter((name) => !listed.has(name));
    for (const name of this.#unlisted) this.#ticks.delete(name);
    this.#form.hidden = false;
    this.#search.value = "";
    this.#search.placeholder = `Search ${count(catalog.tools.length, "tool")}`;
    this.#limits.offer(catalog);
    this.#list.reserve(catalog.tools.length);
    this.#arrange();
  }

  /** Ticks belong to one server. Restrictions stay, so that changing server never lifts one unnoticed. */
  close(): void {
    if (this.#catalog) this.#ticks.clear();
    this.#catalog = undefined;
    this.#form.hidden = true;
    this.#onChoice(undefined);
  }

  #toggle({ tool }: Standing): void {
    if (!this.#ticks.delete(tool.name)) this.#tick(tool);
    this.#render();
  }

  /** Passes over reads that might ignore a limit: each of those deserves its own decision. */
  #tickReads(): void {
    for (const { tool, exclusion, optional } of this.#standings(this.#shown)) {
      if (tool.mode === "read" && !exclusion && !optional.length) this.#tick(tool);
    }
    this.#render();
  }

  #tick({ name }: Tool): void {
    if (this.#ticks.size < this.#maxTicks) this.#ticks.add(name);
  }

  #narrowing(): Narrowing {
    return { readOnly: this.#readOnly.checked, askAll: this.#askAll.checked, limits: this.#limits.limits };
  }

  #standings(tools: Tool[]): Standing[] {
    const narrowing = this.#narrowing();
    const ticks = this.#named.checked ? this.#ticks : undefined;
    return tools.map((tool) => standingOf(tool, narrowing, ticks));
  }

  #arrange(): void {
    const matches = this.#catalog?.tools.filter(matcher(this.#search.value)) ?? [];
    this.#shown = this.#standings(matches)
      .toSorted((a, b) => rank(a) - rank(b))
      .map(({ tool }) => tool);
    this.#list.rewind();
    this.#render();
  }

  #render(): void {
    if (!this.#catalog) return;
    const { server, serverName, tools, complete } = this.#catalog;
    const named = this.#named.checked;
    const narrowing = this.#narrowing();
    const standings = this.#standings(tools);
    const granted = standings.filter((standing) => standing.granted);
    const ticked = standings.filter((standing) => standing.ticked);
    this.#renderList(tools.length, granted.length);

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
    const names = named ? { tools: granted.map(({ tool }) => tool.name) } : {};
    this.#onChoice(
      todo ? undefined : { ...(server === undefined ? {} : { server }), ...names, ...narrowing },
    );
  }

  #renderList(listed: number, granted: number): void {
    const named = this.#named.checked;
    const searching = this.#search.value.trim() !== "";
    this.#list.show(this.#standings(this.#shown), named);
    byId("no-match", HTMLElement).hidden = this.#shown.length > 0;
    byId("bulk", HTMLElement).hidden = !named;
    update(byId("tick-reads", HTMLElement), searching ? "Select these reads" : "Select all reads");
    update(byId("found", HTMLElement), searching ? `${number(this.#shown.length)} found` : "");
    update(byId("tally", HTMLElement), `${number(granted)} of ${number(listed)} granted`);
  }
}

function rank({ ticked, exclusion }: Standing): number {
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
