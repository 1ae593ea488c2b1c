// The playground's one user: their bindings and their calls. It reaches the Workers only as a host does.
// The shapes that it returns are declared in page/api.ts.
import { isIP } from "node:net";
import { join } from "node:path";
import { start } from "../harness/index.mjs";
import { Accounts } from "./accounts.mjs";
import { Action } from "./action.mjs";

const SETTLED_CALLS_KEPT = 20;

export class Workspace {
  accounts;
  #rigs;
  #samples;
  /** By id: `{ id, rig, rules, view, isDisconnected? }`. Each tab of the page names its own. */
  #bindings = new Map();
  /** By id, oldest first: an `Action`, or a read's `{ view }`. */
  #calls = new Map();
  #lastCall = 0;

  /** `port` is the one that gatekeeper-mcp tries first. */
  static async start(samples, port) {
    const scripts = join(import.meta.dirname, "gadget.mjs");
    const vars = {
      MCP_PORTAL_URL: samples.portalUrl,
      MCP_PORTAL_NAME: "Sample portal",
      MCP_PORTAL_AUTH: "none",
    };
    const mcp = await start({ worker: "mcp", scripts, port });
    try {
      return new Workspace({ mcp, portal: await start({ worker: "portal", scripts, vars }) }, samples);
    } catch (error) {
      await mcp.stop();
      throw error;
    }
  }

  constructor(rigs, samples) {
    this.#rigs = rigs;
    this.#samples = samples;
    this.accounts = new Accounts(rigs, samples);
  }

  get redirectUri() {
    return `${this.#rigs.mcp.baseUrl}/oauth`;
  }

  async stop() {
    await Promise.all(Object.values(this.#rigs).map((rig) => rig.stop()));
  }

  /** A result can be megabytes, so the page asks for a call's `card` only when its `version` has changed. */
  async state() {
    for (const call of this.#calls.values()) if (call instanceof Action) await call.refresh();
    const newestFirst = [...this.#calls].reverse();
    const waiting = newestFirst.filter(([, call]) => call.view.isWaiting);
    const settled = newestFirst.filter(([, call]) => !call.view.isWaiting);
    for (const [id] of settled.splice(SETTLED_CALLS_KEPT)) this.#calls.delete(id);
    const calls = [...waiting, ...settled].map(([id, { view }]) => {
      const { state, isWaiting, rule, error, result } = view;
      return { id, version: JSON.stringify([id, state, isWaiting, rule, error, result.progress]), state };
    });
    return { ...(await this.accounts.state()), calls, received: this.#samples.received };
  }

  card(call) {
    return this.#calls.get(call)?.view;
  }

  connectSample(sample) {
    return this.accounts.connectSample(sample);
  }

  async disconnect(account) {
    await this.accounts.disconnect(account);
    for (const binding of this.#bindings.values())
      binding.isDisconnected ||= binding.view.account === account;
  }

  configurator(account, method, ...args) {
    return this.accounts.rigOf(account).configurator(account, method, ...args);
  }

  async bind(account, resourceUrl) {
    const rig = this.accounts.rigOf(account);
    const id = await rig.bind(account, resourceUrl);
    const [description, types, tools] = await Promise.all([
      rig.describe(id),
      rig.types(id),
      rig.session(id, "listTools"),
    ]);
    const view = { ...description, id, name: bindingName(description), account, types, tools };
    this.#bindings.set(id, { id, rig, rules: new Set(), view });
    return view;
  }

  binding(id) {
    return this.#bindings.get(id)?.view;
  }

  listTools(id, options) {
    return this.#binding(id).rig.session(id, "listTools", options);
  }

  /** Returns the call's id, as does `batch`. */
  async callTool(id, tool, typedArguments) {
    const binding = this.#binding(id);
    const { rig } = binding;
    const seen = rig.observations.length;
    const result = await rig.run("callTool", id, tool, typedArguments);
    if (result.status === "pending") return this.#add(new Action(binding, result));
    // Searches and looks at an action's result are observations too, and may come in between.
    const observations = rig.observations.slice(seen).filter((observation) => observation.binding === id);
    const own = observations.find(({ description }) => description.title.endsWith(`: ${tool}`));
    const prompt = (own ?? observations[0]).description;
    return this.#add({ view: { prompt, state: "read", isWaiting: false, result } });
  }

  async batch(id, typedCalls) {
    const binding = this.#binding(id);
    return this.#add(new Action(binding, await binding.rig.run("batch", id, typedCalls)));
  }

  approve(call) {
    return this.#waiting(call).approve();
  }

  alwaysApprove(call) {
    return this.#waiting(call).alwaysApprove();
  }

  reject(call) {
    return this.#waiting(call).reject();
  }

  #add(call) {
    this.#calls.set(++this.#lastCall, call);
    return this.#lastCall;
  }

  #waiting(id) {
    const call = this.#calls.get(id);
    if (!call?.view.isWaiting) throw new Error("That call is not waiting for a decision.");
    return call;
  }

  #binding(id) {
    if (!this.#bindings.has(id)) throw new Error("Grant some tools first.");
    return this.#bindings.get(id);
  }
}

/** The Worker's suggestion comes from the host name, which on this machine says nothing. The title does. */
function bindingName({ url, title, suggestedBindingName }) {
  const { hostname } = new URL(url);
  const isNameless = hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, ""));
  const [server] = title.split(": "); // The grant follows.
  const words = server.toUpperCase().match(/[A-Z\d]+/g);
  return isNameless && words ? ["MCP", ...words].join("_") : suggestedBindingName;
}
