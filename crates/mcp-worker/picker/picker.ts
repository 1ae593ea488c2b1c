// Loads the account, the proposed grant, a portal's servers and their tools, and says how that is going.
import type { Choice, Gatekeeper, Host, Listing, Server } from "./contract.ts";
import { byId, element, messageOf, update } from "./dom.ts";
import { type Decision, Editor, type Start } from "./editor.ts";
import { Pacer } from "./pacer.ts";
import { Previewer } from "./previewer.ts";
import { showReplaceControl } from "./replace.ts";
import { revealGrant } from "./scrolling.ts";
import { literal, prose, setInvisible } from "./wording.ts";

const UNRESTRICTED: Choice = { readOnly: false, askAll: false, limits: [] };
/** Arrow keys change a closed menu at every step, which would soon use up the host's allowance of calls. */
const SERVER_SETTLE_MS = 150;

export class Picker {
  readonly #host: Host;
  readonly #gatekeeper: Gatekeeper;
  readonly #pacer = new Pacer();
  readonly #listings = new Map<string | undefined, Listing>();
  #editor: Editor | undefined;
  #decision: Decision | undefined;
  /** Counts loads, so that a slow reply cannot replace a later one. */
  #turn = 0;

  constructor(host: Host) {
    this.#host = host;
    this.#gatekeeper = host.gatekeeper;
  }

  start(): void {
    this.#decide(undefined);
    void this.#load(
      "Loading…",
      () => this.#readAccount(),
      ({ account, proposal, servers }) => {
        // On a portal, a URL that names no server has asked for no tools.
        const isRequested =
          proposal !== undefined &&
          (!account.portal || proposal.server !== undefined || proposal.tools !== undefined);
        const start: Start = { choice: proposal ?? UNRESTRICTED, isRequested };
        const previewer = new Previewer(this.#gatekeeper, this.#pacer);
        const editor = new Editor(account, start, previewer, (decision) => this.#decide(decision));
        this.#editor = editor;
        if (servers) this.#offerServers(editor, servers, proposal?.server);
        else this.#loadTools(editor, undefined, account.name);
      },
    );
  }

  async resourceUrl(): Promise<string> {
    if (!this.#decision) throw new Error("Nothing has been chosen to grant yet.");
    const { choice, permissions } = this.#decision;
    const url = await this.#gatekeeper.resourceUrl(choice);
    if (!permissions.rules.length && !permissions.reads.length) return url;
    try {
      return await this.#gatekeeper.permit(url, permissions);
    } catch (error) {
      // The tools may have changed, and the person must see them as they are now.
      this.#editor?.refresh();
      throw error;
    }
  }

  #decide(decision: Decision | undefined): void {
    this.#decision = decision;
    this.#host.setSelectionReady(decision !== undefined);
    if (decision) void revealGrant(this.#host);
  }

  async #paced<Value>(call: () => Promise<Value>): Promise<Value> {
    await this.#pacer.turn();
    return await call();
  }

  async #readAccount() {
    const describing = this.#paced(() => this.#gatekeeper.describe());
    const [account, proposal] = await Promise.all([describing, this.#readProposal()]);
    setInvisible(account.invisible);
    update(byId("name", HTMLElement), prose(account.name));
    update(byId("endpoint", HTMLElement), literal(account.endpoint));
    if (!account.portal) showReplaceControl(() => this.#paced(() => this.#gatekeeper.offerReconnect()));
    const servers = account.portal ? await this.#paced(() => this.#gatekeeper.listServers()) : undefined;
    if (servers?.length === 0) throw new Error("This portal offers you no servers.");
    return { account, proposal, servers };
  }

  /** A proposal that cannot be read starts from nothing: it may have meant far less than all tools. */
  async #readProposal(): Promise<Choice | undefined> {
    const url = (await this.#host.getInitialResource())?.resourceUrl;
    if (!url) return undefined;
    try {
      const choice = await this.#paced(() => this.#gatekeeper.readChoice(url));
      if (!choice && !url.endsWith("*")) throw new Error("It is for another address.");
      return choice ?? undefined;
    } catch (error) {
      showProposalProblem(messageOf(error));
      return { ...UNRESTRICTED, tools: [] };
    }
  }

  #offerServers(editor: Editor, servers: Server[], proposed: string | undefined): void {
    const menu = byId("server", HTMLSelectElement);
    for (const server of servers) menu.add(new Option(menuLabel(server), server.id));
    byId("servers", HTMLElement).hidden = false;

    const load = (id: string | undefined) => {
      const server = servers.find((candidate) => candidate.id === id);
      menu.value = server?.id ?? "";
      if (server) this.#loadTools(editor, server, server.name);
      else showStatus("idle", "Choose a server to see its tools. A grant covers one server.");
      return server;
    };
    let settling: number | undefined;
    menu.onchange = () => {
      this.#turn++;
      editor.close();
      showStatus("busy", "Loading tools…");
      clearTimeout(settling);
      settling = setTimeout(() => load(menu.value), SERVER_SETTLE_MS);
    };
    const found = load(proposed ?? (servers.length === 1 ? servers[0]?.id : undefined));
    if (proposed !== undefined && !found)
      showProposalProblem(`This portal offers no server “${literal(proposed)}”.`);
  }

  #loadTools(editor: Editor, server: Server | undefined, serverName: string): void {
    const list = async () => {
      const listing =
        this.#listings.get(server?.id) ??
        (await this.#paced(() =>
          server ? this.#gatekeeper.listTools(server.id) : this.#gatekeeper.listTools(),
        ));
      if (!listing.tools.length) throw new Error(whyEmpty(server, listing));
      this.#listings.set(server?.id, listing);
      if (server?.enabled === false) markEnabled(server);
      return listing;
    };
    void this.#load("Loading tools…", list, (listing) =>
      editor.open({ ...listing, server: server?.id, serverName }),
    );
  }

  async #load<Value>(
    label: string,
    read: () => Promise<Value>,
    use: (value: Value) => void,
    isRetry = false,
  ): Promise<void> {
    const turn = ++this.#turn;
    showStatus("busy", label);
    try {
      // The person may just have fixed the server, so the listing that the Worker keeps will not do.
      if (isRetry) await this.#paced(() => this.#gatekeeper.listAgain());
      const value = await read();
      if (turn !== this.#turn) return;
      showStatus("done", "");
      use(value);
    } catch (error) {
      if (turn === this.#turn)
        showStatus("failed", messageOf(error), () => void this.#load(label, read, use, true));
    }
  }
}

function menuLabel({ id, name, enabled }: Server): string {
  const label = name === id ? literal(id) : `${prose(name)} (${literal(id)})`;
  return enabled ? label : `${label}, turned off in the portal`;
}

/** For a server that was turned off when the menu was made, and now has tools. */
function markEnabled(server: Server): void {
  server.enabled = true;
  const option = [...byId("server", HTMLSelectElement).options].find(({ value }) => value === server.id);
  if (option) option.text = menuLabel(server);
}

function showStatus(state: "idle" | "busy" | "failed" | "done", message: string, retry?: () => void): void {
  const status = byId("status", HTMLElement);
  status.className = state;
  status.replaceChildren(element("span", {}, prose(message)));
  if (retry) status.append(element("button", { onclick: retry }, "Try again"));
}

function showProposalProblem(reason: string): void {
  update(
    byId("proposal", HTMLElement),
    element("p", {}, `The proposed grant cannot be used. ${prose(reason)}`),
  );
}

function whyEmpty(server: Server | undefined, { complete }: Listing): string {
  if (server?.enabled === false)
    return "This server is turned off in the portal, so it has no tools to grant.";
  if (!complete) return "The list of tools is too long to read in full, and none were found for this server.";
  return "This server has no tools to grant.";
}
