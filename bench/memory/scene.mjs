// One isolate under a load, with an honest neighbour in it. The benchmark and the isolation tests both use it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../../harness/index.mjs";
import { peakDuring, startProbed } from "../../harness/probe.mjs";
import { toolsOf } from "./replies.mjs";

export const MIB = 1024 * 1024;
export const LIVE_BOUND_MIB = 80;

const NEIGHBOURS_READ_BYTES = 200_000;
const NEIGHBOURS_TOOLS = toolsOf(4 * MIB);
const PAUSE_MS = 100;

/**
 * Runs `load(scene)` in a new isolate. Gives the most memory that was seen, in MiB, and the neighbour's times.
 * With `collect: false` the memory includes garbage. `quick` makes the load smaller.
 */
export async function runLoad(load, { built, collect = true, ...options }) {
  const { rig, probe } = await startProbed({ built, scripts: join(import.meta.dirname, "gadget.mjs") });
  const scene = new Scene(rig, probe, options);
  try {
    await scene.addNeighbour();
    const running = load(scene);
    const peak = await peakDuring(running, probe, { collect, pauseMs: collect ? PAUSE_MS : 5 });
    const after = await probe.memory({ collect: true });
    const errors = rig.logs.filter(({ level }) => level === "error");
    assert.deepEqual(errors, []);
    const { readMs, listingMs, refused } = scene;
    return { peak: Math.max(peak.total, after.total), after: after.total, readMs, listingMs, refused };
  } finally {
    await scene.stop();
  }
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

class Scene {
  /** The neighbour's slowest read and slowest listing. */
  readMs = 0;
  listingMs = 0;
  /** How many of the load's own calls were refused for want of memory. */
  refused = 0;
  #servers = [];
  #neighbour;
  #isQuick;

  constructor(rig, probe, { quick = false, catalogs = [] }) {
    this.rig = rig;
    this.probe = probe;
    this.catalogs = catalogs;
    this.#isQuick = quick;
  }

  /** One number for the benchmark, and another for the tests. */
  size(full, quick) {
    return this.#isQuick ? quick : full;
  }

  async serve(options) {
    const server = await startServer(options);
    this.#servers.push(server);
    return server;
  }

  async accounts(url, count) {
    const accounts = [];
    while (accounts.length < count) accounts.push(await this.rig.connect(url));
    return accounts;
  }

  /** Each binding has an account of its own. */
  async bindings({ url }, count) {
    const bindings = [];
    for (const account of await this.accounts(url, count)) bindings.push(await this.rig.bind(account, url));
    return bindings;
  }

  /** Runs a script of `gadget.mjs`, and fails unless every call ends in `ending`. */
  async expect(ending, script, ...args) {
    assert.deepEqual(Object.keys(await this.rig.run(script, ...args)), [ending]);
  }

  /** The same for calls that are more than one account's share of memory. Some must still succeed. */
  async expectSome(script, ...args) {
    const { ok, ...others } = await this.rig.run(script, ...args);
    assert.ok(ok > 0, `No call succeeded: ${JSON.stringify(others)}`);
    for (const [ending, count] of Object.entries(others)) {
      assert.match(ending, /no memory to spare for this account/);
      this.refused += count;
    }
  }

  async addNeighbour() {
    const small = await this.serve({ resultBytes: NEIGHBOURS_READ_BYTES });
    const large = await this.serve({ tools: NEIGHBOURS_TOOLS, pageSize: NEIGHBOURS_TOOLS.length });
    const [binding] = await this.bindings(small, 1);
    const account = await this.rig.connect(large.url);
    this.#neighbour = {
      read: () => this.expect("ok", "read", [binding], { textLength: small.resultText.length }),
      list: async () => this.rig.unbind(await this.rig.bind(account, large.url)),
    };
    await this.#neighbour.read();
  }

  /** The neighbour binds its large catalog once, and reads again and again until that and `work` have ended. */
  async withNeighbour(work) {
    const listing = timed(this.#neighbour.list);
    const ended = Promise.all([work, listing]).then(() => true);
    const keepReading = async () => {
      do this.readMs = Math.max(this.readMs, await timed(this.#neighbour.read));
      while (!(await Promise.race([ended, sleep(PAUSE_MS)])));
    };
    await Promise.all([ended, keepReading()]);
    this.listingMs = Math.max(this.listingMs, await listing);
  }

  stop() {
    return Promise.all([this.rig.stop(), ...this.#servers.map((server) => server.stop())]);
  }
}
