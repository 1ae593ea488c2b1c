// Each method of the rig is one thing that Cloudflare OS does to a gatekeeper.
import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadBuild } from "./build.mjs";
import { bundle } from "./bundle.mjs";
import { onFreePort } from "./ports.mjs";
import { launch } from "./runtime.mjs";
import { pageText, visit } from "./visit.mjs";

/**
 * Starts workerd with the stand-in host and one gatekeeper.
 *
 * - `worker`: `"mcp"` (default), `"portal"` or `"faults"`, from `build/`. Or `config`, which goes
 *   through wrangler; or `built`, from `bundle` or `loadBuild`.
 * - `vars`: added to `BASE_URL` and `MCP_ALLOW_INSECURE=true`. An `undefined` value unsets one.
 * - `compatibilityDate`: instead of the configured one.
 * - `outbound(request)`: answers every request that the gatekeeper makes, instead of the network.
 * - `external`: or workerd itself sends them all to this server, `{ address, https }` as Miniflare takes it.
 * - `scripts`: the path of a module whose exports `rig.run` calls inside the host.
 * - `port`: the one to try first.
 * - `inspectorPort`: where the DevTools protocol is served, at `/gatekeeper`.
 */
export async function start({ worker = "mcp", config, built, vars, port: preferredPort, ...runtime } = {}) {
  built ??= config ? await bundle({ config }) : loadBuild(worker);
  const path = worker === "portal" ? "/gatekeeper/mcp-portal" : "/gatekeeper/mcp";
  // The port is chosen up front because BASE_URL contains it and must survive restarts.
  return onFreePort(async (port) => {
    const stateDir = await mkdtemp(join(tmpdir(), "gatekeeper-state-"));
    const rig = new Rig({ ...runtime, port, stateDir }, path);
    try {
      await rig.restart({ built, vars });
    } catch (error) {
      await rig.stop();
      throw error;
    }
    return rig;
  }, preferredPort);
}

class Rig {
  /** `{ binding, description }` for each authorizeObservation. */
  observations = [];
  /** `{ binding, id, description }` for each submitAction. */
  actions = [];
  /** `{ account, method, expiresAt?, duplicateOf?, stageId?, ticket? }` for each call to a connect callback. */
  callbacks = [];
  /** How many approval queues the running host has handed out, and how many have been disposed. */
  queues = { opened: 0, disposed: 0 };
  /** What the Workers wrote to the console. */
  logs = [];
  /** Set one to make the host throw, as it does when it refuses. */
  refuse = { observations: false, actions: false, callbacks: false };
  /** Set to act as hosts do since September 2026: handoff tickets, staged reconnects, surplus arguments. */
  newerHost = false;
  /** The last page of the latest connect or reconnect: `{ url, status, headers, html }`. */
  page;

  #options;
  #miniflare;
  /** The number of the last record collected from the running process. */
  #progress;

  constructor(options, path) {
    this.origin = `http://127.0.0.1:${options.port}`;
    this.baseUrl = this.origin + path;
    this.#options = {
      ...options,
      token: randomUUID(),
      vars: { BASE_URL: this.baseUrl, MCP_ALLOW_INSECURE: "true" },
      onLog: (entry) => this.logs.push(entry),
    };
  }

  /** Asks for a connect link and returns `{ account, url }`. Without `owner`, it is a new user's. */
  async connectLink({ owner = randomUUID() } = {}) {
    const account = randomUUID();
    const { url } = await this.send("connect", { account, owner, origin: this.origin });
    return { account, url };
  }

  /**
   * Connects an account through its web pages, typing `serverUrl` and any other `fields` into the form.
   * A portal has no form, so needs neither. Returns the account, or the owner's earlier one of that name.
   */
  async connect(serverUrl, fields, { owner } = {}) {
    const { account, url } = await this.connectLink({ owner });
    const ending = await this.#browse(account, url, serverUrl && { url: serverUrl, ...fields }, ["complete"]);
    return ending.duplicateOf ?? account;
  }

  /** Returns the `stageId` if the gatekeeper staged the reconnect; the caller then commits it. */
  async reconnect(account, serverUrl, fields) {
    const { url } = await this.user(account, "reconnect");
    const endings = ["credentialsRestored", "reconnectComplete"];
    return (await this.#browse(account, url, serverUrl && { url: serverUrl, ...fields }, endings)).stageId;
  }

  /** Revokes an account and forgets it. Its bindings stay. */
  disconnect(account) {
    return this.send("disconnect", account);
  }

  /** Starts and describes the gatekeeper of a resource URL. Returns the binding's id. */
  async bind(account, resourceUrl) {
    const binding = randomUUID();
    await this.send("bind", account, resourceUrl, binding);
    return binding;
  }

  /** Binds as a person who has given tools permissions in the picker: `{ rules, reads }`, lists of names. */
  async permit(account, resourceUrl, permissions) {
    return this.bind(account, await this.configurator(account, "permit", resourceUrl, permissions));
  }

  unbind(binding) {
    return this.send("unbind", binding);
  }
  /** Ends a binding's object and keeps its storage. The next use starts it anew. */
  evict(binding) {
    return this.send("evict", binding);
  }
  describe(binding) {
    return this.gatekeeper(binding, "describe");
  }
  types(binding) {
    return this.gatekeeper(binding, "getTypeScriptTypes");
  }
  call(binding, tool, args = {}) {
    return this.session(binding, "callTool", tool, args);
  }
  result(binding, actionId) {
    return this.session(binding, "getActionResult", actionId);
  }
  approve(binding, actionId) {
    return this.send("approve", binding, actionId);
  }
  reject(binding, actionId) {
    return this.send("reject", binding, actionId);
  }
  /** Adds a user's rule for auto-approvable actions with this tag, also those that are waiting already. */
  autoApprove(binding, tag) {
    return this.send("addRule", binding, tag);
  }
  /** Rules run in the background. This waits until they have applied all that they can. */
  rulesIdle() {
    return this.send("rulesIdle");
  }
  /** The ids of the actions that the host shows as waiting for a decision, oldest first. */
  waiting(binding) {
    return this.send("waiting", binding);
  }
  /** Opens a binding as the holder of another account. */
  share(binding, visitorAccount) {
    return this.send("share", binding, visitorAccount);
  }
  /** Those of these accounts whose holders may see all that a binding has read, as later hosts ask it. */
  verifyObservers(binding, visitorAccounts) {
    return this.send("verifyObservers", binding, visitorAccounts);
  }

  // Any other method of the contract, by name.
  vendor(method, ...args) {
    return this.send("vendor", method, args);
  }
  user(account, method, ...args) {
    return this.send("user", account, method, args);
  }
  configurator(account, method, ...args) {
    return this.send("configurator", account, method, args);
  }
  gatekeeper(binding, method, ...args) {
    return this.send("gatekeeper", binding, method, args);
  }
  /** Calls a method of a Gadget's binding. */
  session(binding, method, ...args) {
    return this.send("session", binding, method, args);
  }

  /** Calls `name(host, ...args)` of the `scripts` module: for timed loops, and values that JSON cannot carry. */
  run(name, ...args) {
    return this.send("run", name, args);
  }

  /**
   * Keeps the host from answering `"observations"`, `"actions"` or `"callbacks"` until `release()`.
   * `reached()` resolves to the first record that is kept waiting.
   */
  async hold(list = "observations") {
    await this.send("hold", list);
    return { reached: () => this.send("reached", list), release: () => this.send("release", list) };
  }

  /** Collects the records that the host has made since the last command. */
  sync() {
    return this.send("ping");
  }

  /** A new process on the same storage, optionally with other `vars` or another `built` Worker. */
  async restart({ vars, ...changes } = {}) {
    await this.halt();
    this.#options = { ...this.#options, ...changes, vars: { ...this.#options.vars, ...vars } };
    this.#progress = { collected: 0 };
    this.#miniflare = await launch(this.#options);
  }

  /** Collects the last records, then ends the process and keeps the storage. */
  async halt() {
    if (this.#miniflare) await this.sync();
    await this.kill();
  }

  /** Ends the process at once, whatever it is doing, and keeps the storage. */
  async kill() {
    const miniflare = this.#miniflare;
    this.#miniflare = undefined;
    await miniflare?.dispose(); // Sends SIGKILL to its workerd before it tidies anything else.
  }

  /** Ends the process and deletes the storage. */
  async stop() {
    await this.kill();
    await rm(this.#options.stateDir, { recursive: true, force: true });
  }

  /** Runs one command of the host. Arguments and results travel as JSON; errors keep their message. */
  async send(command, ...args) {
    const progress = this.#progress;
    const settings = { refuse: this.refuse, newerHost: this.newerHost };
    const response = await fetch(`${this.origin}/rig`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.#options.token}` },
      body: JSON.stringify({ command, args, settings, ...progress }),
    });
    if (!response.ok) throw new Error(`The host failed on ${command}: ${await response.text()}`);
    const { value, error, records, queues } = await response.json();
    for (const [number, list, record] of records) {
      if (number > progress.collected) this[list].push(record);
      progress.collected = Math.max(progress.collected, number);
    }
    this.queues = queues;
    if (error !== undefined) throw new Error(error);
    return value;
  }

  async #browse(account, url, fields, endings) {
    const seen = this.callbacks.length;
    const page = (this.page = await visit(url, fields));
    await this.sync();
    const ending = this.callbacks
      .slice(seen)
      .find((call) => call.account === account && endings.includes(call.method));
    if (ending) return ending;
    throw Object.assign(new Error(`Connecting ended on HTTP ${page.status}: ${pageText(page)}`), { page });
  }
}
