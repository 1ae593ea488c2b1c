// The playground's one user: their accounts, their binding and their calls. It reaches the Workers
// only as a host does. The shapes that it returns are declared in page/api.ts.
import { start } from "../harness/index.mjs";

const OWNER = { owner: "playground" };
const SETTLED_CALLS_KEPT = 20;

export class Workspace {
  #rigs;
  #samples;
  /** By id: `{ id, rig, name, sample? }`. */
  #accounts = new Map();
  /** Newest first: `{ rig, binding, actionId?, view }`. */
  #calls = [];
  #nextCall = 1;
  #binding;

  static async start(samples) {
    const vars = {
      MCP_PORTAL_URL: samples.portalUrl,
      MCP_PORTAL_NAME: "Sample portal",
      MCP_PORTAL_AUTH: "none",
    };
    const mcp = await start({ worker: "mcp" });
    try {
      return new Workspace({ mcp, portal: await start({ worker: "portal", vars }) }, samples);
    } catch (error) {
      await mcp.stop();
      throw error;
    }
  }

  constructor(rigs, samples) {
    this.#rigs = rigs;
    this.#samples = samples;
  }

  async stop() {
    await Promise.all(Object.values(this.#rigs).map((rig) => rig.stop()));
  }

  async state() {
    // A connect page finishes in its own tab, and the host's callback is the only word of it.
    const { mcp } = this.#rigs;
    await mcp.sync();
    for (const { method, account, duplicateOf } of mcp.callbacks) {
      if (method === "complete" && !duplicateOf) await this.#remember(mcp, account);
    }
    return {
      accounts: Array.from(this.#accounts.values(), ({ id, name, sample }) => ({ id, name, sample })),
      calls: this.#calls.map(({ view }) => view),
      received: this.#samples.received,
    };
  }

  async connectLink() {
    return (await this.#rigs.mcp.connectLink(OWNER)).url;
  }

  /** Goes through the Worker's own connect page, filling in the sample's address. */
  async connectSample(sample) {
    const [rig, url] = sample === "portal" ? [this.#rigs.portal] : [this.#rigs.mcp, this.#samples.todoUrl];
    const account = await this.#remember(rig, await rig.connect(url, {}, OWNER));
    account.sample = sample;
    return account.id;
  }

  configurator(account, method, ...args) {
    return this.#rigOf(account).configurator(account, method, ...args);
  }

  async bind(account, resourceUrl) {
    const rig = this.#rigOf(account);
    const id = await rig.bind(account, resourceUrl);
    const [description, types, tools] = await Promise.all([
      rig.describe(id),
      rig.types(id),
      rig.session(id, "listTools"),
    ]);
    this.#binding = { id, rig, view: { ...description, account, types, tools } };
    return this.#binding.view;
  }

  binding() {
    return this.#binding?.view;
  }

  async call(tool, args) {
    if (!this.#binding) throw new Error("Grant some tools first.");
    const { id: binding, rig } = this.#binding;
    const seen = rig.observations.length;
    const result = await rig.call(binding, tool, args);
    const { actionId } = result;
    const pending = result.status === "pending";
    const { description: prompt } = pending
      ? rig.actions.find((action) => action.binding === binding && action.id === actionId)
      : rig.observations[seen];
    const outcome = pending ? { state: "pending" } : { state: "read", result };
    this.#calls.unshift({ rig, binding, actionId, view: { id: this.#nextCall++, prompt, ...outcome } });
    this.#calls = this.#calls.filter(({ view }, age) => view.state === "pending" || age < SETTLED_CALLS_KEPT);
  }

  approve(id) {
    return this.#decide(id, "approve", "approved");
  }

  reject(id) {
    return this.#decide(id, "reject", "rejected");
  }

  /** As in Cloudflare OS, an action whose decision throws stays waiting, and either can be tried again. */
  async #decide(id, decision, state) {
    const call = this.#calls.find(({ view }) => view.id === id && view.state === "pending");
    if (!call) throw new Error("That call is not waiting for a decision.");
    const { rig, binding, actionId, view } = call;
    try {
      await rig[decision](binding, actionId);
      call.view = { id, prompt: view.prompt, state, result: await rig.result(binding, actionId) };
    } catch (error) {
      call.view.error = error.message;
    }
  }

  async #remember(rig, id) {
    if (!this.#accounts.has(id)) {
      const { displayName } = await rig.user(id, "describe");
      if (!this.#accounts.has(id)) this.#accounts.set(id, { id, rig, name: displayName });
    }
    return this.#accounts.get(id);
  }

  #rigOf(account) {
    const rig = this.#accounts.get(account)?.rig;
    if (!rig) throw new Error("That account is not connected.");
    return rig;
  }
}
