// Kills workerd at random moments while it queues, approves, runs batches and refreshes, then counts at the server.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { start, startServer } from "../../harness/index.mjs";

const LANES = 3;
const BATCH_CALLS = 12;
const LONGEST_LIFE_MS = 250;
/** A kill in each lane can leave an action that nobody heard of, which holds one of 50 slots for ten minutes. */
const KILLS_PER_BINDING = 15;

/** Throws if a promise is broken. Returns what happened, in counts. */
export async function survive(kills) {
  const server = await startServer({ oauth: { expiresIn: 1 }, latencyMs: 2 });
  const rig = await start();
  try {
    const run = new Run(rig, server);
    await run.connect();
    for (let kill = 0; kill < kills; kill++) {
      if (kill % KILLS_PER_BINDING === 0) await run.bind();
      await run.liveAndDie();
    }
    return run.counts();
  } finally {
    await Promise.all([rig.stop(), server.stop()]);
  }
}

class Run {
  /** The titles of the calls of each action that a Gadget was told is pending, by id. */
  #accepted = new Map();
  #approved = new Set();
  #unsettled = new Set();
  #endings = { ok: 0, rejected: 0, failed: 0 };
  #everAccepted = 0;
  #cutBatches = 0;
  #reconnects = 0;
  #titles = 0;
  #account;
  #binding;

  constructor(rig, server) {
    this.rig = rig;
    this.server = server;
  }

  async connect() {
    this.#account = await this.rig.connect(this.server.url);
  }

  async bind() {
    this.#binding = await this.rig.bind(this.#account, this.server.url);
    this.#accepted.clear();
  }

  async liveAndDie() {
    const life = { isOver: false };
    const lanes = Array.from({ length: LANES }, () => this.#work(life));
    // Half of the kills aim at a refresh, which takes too little of the time to be hit by chance.
    const refreshing = Promise.withResolvers();
    const aims = Math.random() < 0.5;
    this.server.options.override = ({ path }) => void (aims && path === "/token" && refreshing.resolve());
    await (aims ? Promise.race([refreshing.promise, sleep(1000)]) : sleep(Math.random() * LONGEST_LIFE_MS));
    life.isOver = true;
    await this.rig.kill();
    await Promise.all(lanes);
    await this.rig.restart();
    await this.#signInAgainIfAsked();
    await this.#settleAll();
    this.#checkServer();
  }

  counts() {
    const sent = this.server.calls("create_item").length;
    return {
      accepted: this.#everAccepted,
      sent,
      ...this.#endings,
      cutBatches: this.#cutBatches,
      reconnects: this.#reconnects,
    };
  }

  async #work(life) {
    while (!life.isOver) {
      try {
        const size = Math.random() < 0.5 ? 1 : BATCH_CALLS;
        const titles = Array.from({ length: size }, () => `write-${this.#titles++}`);
        const calls = titles.map((title) => ({ name: "create_item", args: { title } }));
        const { actionId } = await (size === 1
          ? this.rig.call(this.#binding, calls[0].name, calls[0].args)
          : this.rig.session(this.#binding, "$batch", calls));
        assert.ok(!this.#accepted.has(actionId), `The id ${actionId} was used twice.`);
        this.#accepted.set(actionId, titles);
        this.#everAccepted++;
        this.#unsettled.add(actionId);
        await this.#decide(actionId);
      } catch (error) {
        if (!life.isOver || error instanceof assert.AssertionError) throw error;
      }
    }
  }

  async #decide(id) {
    if (Math.random() < 0.2) {
      await this.rig.reject(this.#binding, id);
    } else {
      for (const title of this.#accepted.get(id)) this.#approved.add(title);
      await this.rig.approve(this.#binding, id);
    }
    await this.#checkSettled(id);
  }

  /** A refresh token that was spent, with its successor lost in the kill, must end in a request to reconnect. */
  async #signInAgainIfAsked() {
    const failure = await this.rig.call(this.#binding, "get_item", { id: "1" }).then(
      () => undefined,
      (error) => error,
    );
    // The host is asked as soon as the refresh is refused, even if the access token still works.
    const isAsked = this.rig.callbacks.at(-1).method === "credentialsExpired";
    assert.ok(isAsked || !failure, failure);
    if (!isAsked) return;
    await this.rig.reconnect(this.#account);
    this.#reconnects++;
  }

  /** As a user would: approve again, and reject what then cannot be applied. */
  async #settleAll() {
    for (const id of this.#unsettled) {
      for (const title of this.#accepted.get(id)) this.#approved.add(title);
      await this.rig.approve(this.#binding, id).catch(() => this.rig.reject(this.#binding, id));
      await this.#checkSettled(id);
    }
  }

  async #checkSettled(id) {
    const outcome = await this.rig.result(this.#binding, id);
    const { status, results } = outcome;
    assert.ok(status in this.#endings, `Action ${id} is still ${status}.`);
    const arrived = new Set(this.server.calls("create_item").map((call) => call.arguments.title));
    for (const [position, title] of this.#accepted.get(id).entries()) {
      const result = results?.[position] ?? outcome;
      if (result.status === "failed")
        assert.ok(!arrived.has(title) || /may or may not/.test(result.message), result.message);
      else assert.equal(arrived.has(title), result.status === "ok", `${title} is ${result.status}.`);
    }
    if (results && outcome.isError) this.#cutBatches++;
    this.#endings[status]++;
    this.#unsettled.delete(id);
  }

  #checkServer() {
    const titles = this.server.calls("create_item").map((call) => call.arguments.title);
    assert.equal(new Set(titles).size, titles.length, "A write was sent twice.");
    assert.deepEqual(
      titles.filter((title) => !this.#approved.has(title)),
      [],
    );
  }
}
