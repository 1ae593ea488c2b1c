// Loads the account, the proposed grant, a portal's servers and their tools, and says how that is going.
import type { Choice, Gatekeeper, Host, Listing, Server } from "./contract.ts";
import { byId, element, messageOf, update } from "./dom.ts";
import { Editor } from "./editor.ts";
import { Pacer } from "./pacer.ts";
import { Previewer } from "./previewer.ts";
import { showReplaceControl } from "./replace.ts";
import { literal, prose, setInvisible } from "./wording.ts";

const ALL_TOOLS: Choice = { readOnly: false, askAll: false, limits: [] };
const NO_TOOLS: Choice = { ...ALL_TOOLS, tools: [] };
/** Arrow keys change a closed menu at every step, which would soon use up the host's allowance of calls. */
const SERVER_SETTLE_MS = 150;

export class Picker {
  readonly #host: Host;
  readonly #gatekeeper: Gatekeeper;
  readonly #pacer = new Pacer();
  readonly #listings = new Map<string | undefined, Listing>();
  #choice: Choice | undefined;
  /** Counts loads, so that a slow reply cannot replace a later one. */
  #turn = 0;

  constructor(host: Host) {
    this.#host = host;
    this.#gatekeeper = host.gatekeeper;
  }

  start(): void {
    this.#choose(undefined);
    void this.#load(
      "Loading…",
      () => this.#readAccount(),
      ({ account, start, servers }) => {
        const previewer = new Previewer(this.#gatekeeper, this.#pacer);
        const editor = new Editor(account, start, previewer, (choice) => this.#choose(choice));
        if (servers) this.#offerServers(editor, servers, start.server);
        else this.#loadTools(editor, undefined, account.name);
      },
    );
  }

  async resourceUrl(): Promise<string> {
    if (!this.#choice) throw new Error("Nothing has been chosen to grant yet.");
    return await this.#gatekeeper.resourceUrl(this.#choice);
  }

  #choose(choice: Choice | undefined): void {
    this.#choice = choice;
    this.#host.setSelectionReady(choice !== undefined);
  }

  async #paced<Value>(call: () => Promise<Value>): Promise<Value> {
    await this.#pacer.turn();
    return await call();
  }

  async #readAccount() {
    const describing = this.#paced(() => this.#gatekeeper.describe());
    const [account, start] = await Promise.all([describing, this.#readProposal()]);
    setInvisible(account.invisible);
    update(byId("name", HTMLElement), prose(account.name));
    update(byId("endpoint", HTMLElement), literal(account.endpoint));
    if (!account.portal) showReplaceControl(() => this.#paced(() => this.#gatekeeper.offerReconnect()));
    const servers = account.portal ? await this.#paced(() => this.#gatekeeper.listServers()) : undefined;
    if (servers?.length === 0) throw new Error("This portal offers you no servers.");
    return { account, start, servers };
  }

  /** A proposal that cannot be read starts from nothing: it may have meant far less than all tools. */
  async #readProposal(): Promise<Choice> {
    const url = (await this.#host.getInitialResource())?.resourceUrl;
    if (!url) return ALL_TOOLS;
    try {
      const choice = await this.#paced(() => this.#gatekeeper.readChoice(url));
      if (!choice && url.includes("#")) throw new Error("It is for another address.");
      return choice ?? ALL_TOOLS;
    } catch (error) {
      showProposalProblem(messageOf(error));
      return NO_TOOLS;
    }
  }

  #offerServers(editor: Editor, servers: Server[], proposed: string | undefined): void {
    const menu = byId("server", HTMLSelectElement);
    for (const { id, name, enabled } of servers) {
      const label = name === id ? literal(id) : `${prose(name)} (${literal(id)})`;
      menu.add(new Option(enabled ? label : `${label}, turned off in the portal`, id));
    }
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
      return listing;
    };
    void this.#load("Loading tools…", list, (listing) =>
      editor.open({ ...listing, server: server?.id, serverName }),
    );
  }

  async #load<Value>(label: string, read: () => Promise<Value>, use: (value: Value) => void): Promise<void> {
    const turn = ++this.#turn;
    showStatus("busy", label);
    try {
      const value = await read();
      if (turn !== this.#turn) return;
      showStatus("done", "");
      use(value);
    } catch (error) {
      if (turn === this.#turn)
        showStatus("failed", messageOf(error), () => void this.#load(label, read, use));
    }
  }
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
