import { DurableObject, RpcTarget } from "cloudflare:workers";
import * as scripts from "scripts";
import { Approvals } from "./approvals.mjs";
import { ApprovalQueue, Hold } from "./queue.mjs";
import { checked } from "./shapes.mjs";

export const hostOf = (env) => env.HOST.getByName("host");

/** Every user's accounts and one workspace, whose bindings are facets of this object. */
export class Host extends DurableObject {
  /** `[list, record]` pairs that Node has not collected yet. */
  records = [];
  queues = { opened: 0, disposed: 0 };
  #settings = { refuse: {}, newerHost: false };
  /** Numbered records. Every reply repeats them until Node has them, since replies can overtake each other. */
  #unacknowledged = [];
  #numbered = 0;
  #holds = new Map();
  #kv = this.ctx.storage.kv;
  #approvals = new Approvals(this.#kv, (binding, id) => this.#apply(binding, id));

  async fetch(request) {
    const { command, args, settings, collected } = await request.json();
    this.#unacknowledged = this.#unacknowledged.filter(([number]) => number > collected);
    this.#settings = settings;
    const outcome = await this[command](...args).then(
      (value) => ({ value }),
      (error) => ({ error: messageOf(error) }),
    );
    for (const entry of this.records.splice(0)) this.#unacknowledged.push([++this.#numbered, ...entry]);
    return Response.json({ ...outcome, records: this.#unacknowledged, queues: this.queues });
  }

  // Called by the queue, the callbacks, the loopback and scripts.

  async admit(list, record) {
    await this.#holds.get(list)?.wait(record);
    if (this.#settings.refuse[list]) throw new Error(`The host refuses ${list}.`);
    this.records.push([list, record]);
  }

  /** The host calls back into the account before it answers, so the account must be re-entrant. */
  async onCallback({ owner, ...record }, user) {
    checked("expiresAt", record.expiresAt);
    if (record.method === "complete")
      record.duplicateOf = await this.#addAccount(owner, record.account, user);
    if (record.method === "credentialsRestored")
      checked("account", await this.account(record.account).describe());
    await this.admit("callbacks", record);
  }

  account(account) {
    return this.#stored(`user:${account}`);
  }

  facet(binding) {
    const stored = () => ({ class: this.#stored(`class:${binding}`) });
    return this.ctx.facets.get(binding, stored);
  }

  openSession(binding, approvals = this.#approvals) {
    return this.facet(binding).startSession(new ApprovalQueue(this, binding, approvals));
  }

  /** Stores a binding's class without starting it. Returns the resource that the URL matched. */
  async mount(account, resourceUrl, binding) {
    const granted = await this.account(account).getGatekeeperClassFor(resourceUrl);
    this.#kv.put(`class:${binding}`, granted.class);
    return granted.resource;
  }

  // Commands, sent by the rig.

  async ping() {}

  async connect(props) {
    const callback = this.#settings.newerHost ? "NewerConnectCallback" : "ConnectCallback";
    return this.env.VENDOR.connectAccount(this.ctx.exports[callback]({ props }));
  }

  async disconnect(account) {
    await this.account(account).revoke();
    this.#kv.delete(`user:${account}`);
  }

  async bind(account, resourceUrl, binding) {
    await this.mount(account, resourceUrl, binding);
    try {
      checked("resource", await this.facet(binding).describe());
    } catch (error) {
      await this.unbind(binding);
      throw error;
    }
  }

  async unbind(binding) {
    this.ctx.facets.delete(binding);
    this.#kv.delete(`class:${binding}`);
  }

  async evict(binding) {
    this.ctx.facets.abort(binding, new Error("The host stopped the binding."));
  }

  async approve(binding, id) {
    await this.#approvals.approve(binding, id);
  }

  async reject(binding, id) {
    await this.facet(binding).rejectAction(id);
    this.#approvals.remove(binding, id);
  }

  async addRule(binding, tag) {
    this.#approvals.addRule(binding, tag);
  }

  async rulesIdle() {
    await this.#approvals.idle();
  }

  async waiting(binding) {
    return this.#approvals.waiting(binding).map(({ id }) => id);
  }

  async share(binding, visitorAccount) {
    await this.facet(binding).addObserver("visitor", await this.account(visitorAccount).getVerifier());
  }

  async verifyObservers(binding, visitorAccounts) {
    const observers = await Promise.all(
      visitorAccounts.map(async (id) => ({ id, verifier: await this.account(id).getVerifier() })),
    );
    const facet = this.facet(binding);
    const subresources = await facet.getHistoricalSubresources();
    return [...(await facet.verifyObserverAccess(observers, subresources)).allowedObserverIds];
  }

  async hold(list) {
    this.#holds.set(list, new Hold());
  }

  async reached(list) {
    return this.#holds.get(list).reached;
  }

  async release(list) {
    this.#holds.get(list)?.release();
    this.#holds.delete(list);
  }

  async vendor(method, args) {
    return this.env.VENDOR[method](...args);
  }

  async user(account, method, args) {
    return this.account(account)[method](...args);
  }

  async configurator(account, method, args) {
    const user = this.account(account);
    const [resource] = await user.getSupportedResources();
    using frame = await user.startResourceConfigurator(resource.urlPattern);
    return method === "iframeHtml" ? frame.iframeHtml : await frame.ui[method](...args);
  }

  async gatekeeper(binding, method, args) {
    return this.facet(binding)[method](...args);
  }

  /** Calls a method as a Gadget does: on a service stub, which opens a session for each call. */
  async session(binding, method, args) {
    return this.ctx.exports.Loopback({ props: { binding } })[method](...args);
  }

  async run(name, args) {
    return scripts[name](this, ...args);
  }

  /** A newer host first probes for a batch method, and passes a stub that gatekeepers must ignore. */
  async #apply(binding, id) {
    const facet = this.facet(binding);
    if (!this.#settings.newerHost) return facet.applyAction(id);
    const probe = await facet.applyActionsThrough(id).then(() => "It exists.", messageOf);
    if (!/does not implement (the method )?"applyActionsThrough"/.test(probe)) {
      throw new Error(`applyActionsThrough must be missing. ${probe}`);
    }
    return facet.applyAction(id, new GitCache());
  }

  /** A second account with the same owner and unique name is revoked. Returns the first one's id then. */
  async #addAccount(owner, account, user) {
    const { uniqueName = account } = checked("account", await user.describe());
    const nameKey = `name:${owner}:${uniqueName}`;
    const first = this.#kv.get(nameKey);
    if (first && this.#kv.get(`user:${first}`)) {
      await user.revoke();
      return first;
    }
    this.#kv.put(nameKey, account);
    this.#kv.put(`user:${account}`, user);
    return undefined;
  }

  #stored(key) {
    const value = this.#kv.get(key);
    if (!value) throw new Error(`The host has no ${key}.`);
    return value;
  }
}

class GitCache extends RpcTarget {}

function messageOf(error) {
  return String(error?.message ?? error);
}
