// The user's accounts. A connect page finishes in its own tab, and an account expires during some call, so the
// host's callbacks are the only word of either.

export class Accounts {
  #rigs;
  #samples;
  /** By id: `{ rig, sample?, description?, isDisconnected? }`. */
  #accounts = new Map();
  /** The ids of the accounts whose connect link the user has opened. */
  #linked = new Set();

  constructor(rigs, samples) {
    this.#rigs = rigs;
    this.#samples = samples;
  }

  /** Returns `{ accounts, connects }`. The second has the ending of each visit to the connect page. */
  async state() {
    const { mcp, portal } = this.#rigs;
    await Promise.all([mcp.sync(), portal.sync()]);
    const connects = mcp.callbacks
      .filter(({ method, account }) => method === "complete" && this.#linked.has(account))
      .map(({ account, duplicateOf }) => ({ account: duplicateOf ?? account, isNew: !duplicateOf }));
    for (const { account, isNew } of connects) {
      if (isNew && !this.#accounts.has(account)) this.#accounts.set(account, { rig: mcp });
    }
    const connected = [...this.#accounts].filter(([, account]) => !account.isDisconnected);
    return { accounts: await Promise.all(connected.map(([id, account]) => view(id, account))), connects };
  }

  async connectLink() {
    const { account, url } = await this.#rigs.mcp.connectLink({ owner: "user" });
    this.#linked.add(account);
    return url;
  }

  async reconnectLink(id) {
    return (await this.rigOf(id).user(id, "reconnect")).url;
  }

  /** Goes through the Worker's own connect page, filling in the sample's address. */
  async connectSample(sample) {
    const [rig, url] = sample === "portal" ? [this.#rigs.portal] : [this.#rigs.mcp, this.#samples.todoUrl];
    const id = await rig.connect(url, {}, { owner: "samples" });
    this.#accounts.set(id, { rig, sample });
    return id;
  }

  async disconnect(id) {
    await this.rigOf(id).disconnect(id);
    this.#accounts.get(id).isDisconnected = true;
  }

  rigOf(id) {
    const account = this.#accounts.get(id);
    if (!account || account.isDisconnected) throw new Error("That account is not connected.");
    return account.rig;
  }
}

async function view(id, account) {
  const { rig, sample } = account;
  account.description ??= await rig.user(id, "describe");
  const { displayName: name, uniqueName: address } = account.description;
  const isExpired =
    rig.callbacks.findLast((callback) => callback.account === id).method === "credentialsExpired";
  return { id, name, address, sample, isExpired };
}
