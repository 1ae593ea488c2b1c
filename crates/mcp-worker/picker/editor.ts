// The form for one server's tools: which are granted, under what restrictions, and with what permissions.
//
// The Worker judges the tools and searches them, so a change of restriction or query asks it for a preview.
// Until the verdicts for the present restrictions arrive, the old ones are hidden and nothing can be granted.
// A tick or a permission needs no preview, because each tool is judged as if it had them.
import { limitProblem, toolProblem, warningsOf, whyEverythingAsks } from "./advice.ts";
import { BulkChoices } from "./bulk.ts";
import type { Account, Choice, Listing, Narrowing, Permission, PermitRequest, Preview } from "./contract.ts";
import { byId, element, update } from "./dom.ts";
import { LimitsEditor } from "./limits.ts";
import type { Previewer } from "./previewer.ts";
import { type JudgedTool, type Row, rowOf } from "./row.ts";
import { Selection } from "./selection.ts";
import { suggestionsOf } from "./suggestions.ts";
import { ToolList } from "./tool-list.ts";
import { count, grantSentence, nameList, number, prose } from "./wording.ts";

export interface ServerListing extends Listing {
  server: string | undefined;
  serverName: string;
}

/** What the form opens with. */
export interface Start {
  choice: Choice;
  /** If false, neither "All tools" nor "Chosen tools" is picked for the person. */
  isRequested: boolean;
}

/** What the person would grant. */
export interface Decision {
  choice: Choice;
  permissions: PermitRequest;
}

export class Editor {
  readonly #form = byId("editor", HTMLElement);
  readonly #all = byId("all", HTMLInputElement);
  readonly #named = byId("named", HTMLInputElement);
  readonly #readOnly = byId("read-only", HTMLInputElement);
  readonly #askAll = byId("ask-all", HTMLInputElement);
  readonly #search = byId("search", HTMLInputElement);
  readonly #box = byId("tools", HTMLElement);
  readonly #list = new ToolList(this.#box, {
    onToggle: (row) => this.#toggle(row),
    onPermit: (row, permission) => this.#permit(row, permission),
  });
  readonly #limits: LimitsEditor;
  readonly #selection: Selection;
  readonly #bulk: BulkChoices;
  readonly #maxLimitChars: number;
  readonly #onDecision: (decision: Decision | undefined) => void;
  readonly #previewer: Previewer;
  #listing: ServerListing | undefined;
  /** Proposed names that the server does not list. */
  #unlisted: string[] = [];
  /** Every tool of the last preview. */
  #judged: JudgedTool[] = [];
  /** The choice that the last preview was for, as JSON. */
  #judgedChoice: string | undefined;
  /** The positions of the search's matches. Ticking leaves their order alone, so that rows hold still under the pointer. */
  #shown: number[] = [];
  #searched = false;

  /** `onDecision` hears of every change, with `undefined` while there is nothing to grant. */
  constructor(
    account: Account,
    { choice, isRequested }: Start,
    previewer: Previewer,
    onDecision: (decision: Decision | undefined) => void,
  ) {
    this.#maxLimitChars = account.maxLimitChars;
    this.#previewer = previewer;
    this.#onDecision = onDecision;
    this.#selection = new Selection(account, choice.tools);
    this.#named.checked = isRequested && choice.tools !== undefined;
    this.#all.checked = isRequested && choice.tools === undefined;
    this.#readOnly.checked = choice.readOnly;
    this.#askAll.checked = choice.askAll;
    this.#limits = new LimitsEditor(account, choice.limits, () => this.refresh());
    this.#bulk = new BulkChoices(this.#selection, (hasTicked) => {
      if (hasTicked) this.#named.checked = true;
      this.#render();
    });

    byId("options", HTMLElement).onchange = () => this.refresh();
    this.#search.oninput = () => this.refresh();
    this.#search.onkeydown = (event) => {
      if (event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#box.focus();
    };
    byId("preview-again", HTMLElement).onclick = () => this.refresh();
  }

  open(listing: ServerListing): void {
    this.#adopt(listing);
    this.#form.hidden = false;
    this.#search.value = "";
    this.refresh();
  }

  /** Ticks and permissions belong to one server. Restrictions stay, so that changing server never lifts one unnoticed. */
  close(): void {
    if (this.#listing) this.#selection.clear();
    this.#previewer.cancel();
    this.#listing = undefined;
    this.#unlisted = [];
    this.#judged = [];
    this.#judgedChoice = undefined;
    this.#shown = [];
    this.#list.show([]);
    this.#form.hidden = true;
    this.#onDecision(undefined);
  }

  /** Asks for a new preview. */
  refresh({ keepsOrder = false } = {}): void {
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
        this.#accept(outcome.preview, listing, keepsOrder);
        this.#showProgress("done");
      }
      this.#render();
    });
    this.#render();
  }

  #adopt(listing: ServerListing): void {
    const earlier = new Map(this.#listing?.tools.map((tool) => [tool.name, tool]));
    this.#listing = listing;
    const listed = new Set(listing.tools.map(({ name }) => name));
    const named = new Set([...this.#unlisted, ...this.#selection.ticks]);
    this.#unlisted = [...named].filter((name) => !listed.has(name));
    for (const name of this.#unlisted) this.#selection.untick(name);
    // The person gave such a permission without the warning.
    for (const { name, destructive } of listing.tools)
      if (destructive && !earlier.get(name)?.destructive) this.#selection.permit(name, undefined);
    this.#search.placeholder = `Search ${count(listing.tools.length, "tool")}`;
    this.#list.reserve(listing.tools.length);
  }

  /** Pointing at a tool means that tool, so it also leaves "All tools". */
  #toggle({ tool, ticked }: Row): void {
    const wasAll = this.#all.checked;
    if (ticked) this.#selection.untick(tool.name);
    else this.#selection.tick(tool.name);
    this.#named.checked = true;
    if (wasAll) this.refresh({ keepsOrder: this.#form.ariaBusy !== "true" });
    else this.#render();
  }

  #permit(row: Row, permission: Permission | undefined): void {
    if (!row.wanted) this.#toggle(row);
    this.#selection.permit(row.tool.name, permission);
    this.#render();
  }

  #narrowing(): Narrowing {
    return { readOnly: this.#readOnly.checked, askAll: this.#askAll.checked, limits: this.#limits.limits };
  }

  /** The form as a choice of `names`, which do not count under "All tools". An unusable limit is left out. */
  #choice(names: string[]): Choice {
    const choice: Choice = this.#narrowing();
    choice.limits = choice.limits.filter((limit) => !limitProblem(limit, this.#maxLimitChars));
    if (this.#listing?.server !== undefined) choice.server = this.#listing.server;
    if (!this.#all.checked) choice.tools = names;
    return choice;
  }

  /** One for each tool of the listing. */
  #rows(): Row[] {
    return this.#judged.map((judged) => rowOf(judged, this.#selection, this.#all.checked));
  }

  #showProgress(state: "waiting" | "failed" | "done", problem = ""): void {
    this.#form.ariaBusy = String(state === "waiting");
    byId("preview-failure", HTMLElement).hidden = state !== "failed";
    update(byId("preview-problem", HTMLElement), prose(problem));
    this.#bulk.setEnabled(state === "done");
  }

  #accept({ listing, verdicts, matches }: Preview, asked: ServerListing, keepsOrder: boolean): void {
    if (listing) this.#adopt({ ...asked, ...listing });
    this.#judged = (listing ?? asked).tools.map((tool, position) => ({
      tool,
      verdicts: verdicts[position] ?? { plain: {} },
    }));
    if (keepsOrder && !listing) return;
    const groups = this.#rows().map(group);
    this.#searched = matches !== undefined;
    this.#shown = matches ?? [...groups.keys()].toSorted((a, b) => (groups[a] ?? 0) - (groups[b] ?? 0));
    this.#list.rewind();
  }

  #render(): void {
    if (!this.#listing) return;
    const isStale = this.#judgedChoice !== JSON.stringify(this.#choice([]));
    this.#form.classList.toggle("stale", isStale);
    this.#form.classList.toggle("all", this.#all.checked);
    if (isStale) return this.#onDecision(undefined);

    const rows = this.#rows();
    const granted = rows.filter((row) => row.granted);
    this.#renderList(rows, granted.length);
    this.#renderNotes(rows, this.#listing);
    this.#limits.offer(suggestionsOf(this.#listing.arguments, rows, this.#named.checked));

    const { serverName, revision } = this.#listing;
    const named = this.#named.checked;
    const narrowing = this.#narrowing();
    const todo =
      narrowing.limits.map((limit) => limitProblem(limit, this.#maxLimitChars)).find(Boolean) ??
      toolProblem(rows, named || this.#all.checked);
    const summary = byId("summary", HTMLElement);
    summary.classList.toggle("ready", !todo);
    update(summary, ...(todo ?? grantSentence({ ...narrowing, serverName, named, granted })));
    if (todo) return this.#onDecision(undefined);

    // A ticked tool that is left out is not named, or a change on the server could bring it in later.
    const permitted = (wanted: Permission) =>
      namesOf(granted.filter(({ permission }) => permission === wanted));
    this.#onDecision({
      choice: this.#choice(namesOf(granted)),
      permissions: { rules: permitted("rule"), reads: permitted("read"), revision },
    });
  }

  #renderList(rows: Row[], granted: number): void {
    const shown = this.#shown.flatMap((position) => rows[position] ?? []);
    this.#list.show(shown);
    this.#bulk.show(shown, this.#searched, this.#all.checked);
    byId("no-match", HTMLElement).hidden = shown.length > 0;
    update(byId("found", HTMLElement), this.#searched ? `${number(shown.length)} found` : "");
    update(byId("tally", HTMLElement), `${number(granted)} of ${number(rows.length)} granted`);
  }

  #renderNotes(rows: Row[], { annotated, complete }: Listing): void {
    update(
      byId("unannotated", HTMLElement),
      ...(annotated ? [] : [whyEverythingAsks(this.#selection.maxPermitted > 0)]),
    );
    byId("whose-word", HTMLElement).hidden = !rows.some(
      ({ granted, runsUnasked, permission }) => granted && runsUnasked && !permission,
    );
    const warnings = warningsOf(rows, this.#selection);
    if (this.#unlisted.length)
      warnings.push(["Proposed, but not on this server: ", ...nameList(this.#unlisted), "."]);
    if (!complete)
      warnings.push(["The server's list is too long to read in full, so some tools are missing here."]);
    update(byId("warnings", HTMLElement), ...warnings.map((warning) => element("p", {}, ...warning)));
  }
}

/** Without a search, ticked tools come first and those left out come last. */
function group({ ticked, exclusion }: Row): number {
  if (ticked) return 0;
  return exclusion ? 2 : 1;
}

function namesOf(rows: Row[]): string[] {
  return rows.map(({ tool }) => tool.name);
}
