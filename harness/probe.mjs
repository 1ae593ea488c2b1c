// Looks inside a gatekeeper from outside: its memory, its hops to the account object and its commits.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./ports.mjs";
import { start } from "./rig.mjs";

const MIB = 1024 * 1024;

/** Runs before the Worker, to see each wasm instance that it makes. */
const BEFORE = `
const probe = (globalThis.probe = { hops: 0, commits: 0, memories: [] });
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...args) {
    super(...args);
    probe.memories.push(new WeakRef(this.exports.memory));
  }
};
// Writes to one object with no await between them share a commit.
const open = new WeakSet();
probe.watch = ({ storage }) => {
  const watch = (target, method, isWrite = () => true) => {
    const original = target[method];
    target[method] = (...args) => {
      if (isWrite(...args) && !open.has(storage)) {
        open.add(storage);
        probe.commits++;
        queueMicrotask(() => open.delete(storage));
      }
      return original.apply(target, args);
    };
  };
  watch(storage.kv, "put");
  watch(storage.kv, "delete");
  watch(storage.sql, "exec", (query) => !/^\\s*(SELECT|CREATE TABLE IF)/.test(query));
};`;

const wrapper = (main) => `
import "./probe-before.js";
import { DurableObject } from "cloudflare:workers";
import * as worker from "./${main}";
export * from "./${main}";
export default worker.default;
export class McpGatekeeperImpl extends worker.McpGatekeeperImpl {
  constructor(ctx, env) { probe.watch(ctx); super(ctx, env); }
}
export class McpAccount extends DurableObject {
  constructor(ctx, env) { super(ctx, env); probe.watch(ctx); this.inner = new worker.McpAccount(ctx, env); }
}
for (let type = worker.McpAccount.prototype; type !== DurableObject.prototype; type = Object.getPrototypeOf(type)) {
  for (const name of Object.getOwnPropertyNames(type).filter((name) => name !== "constructor")) {
    McpAccount.prototype[name] = function (...args) { probe.hops++; return this.inner[name](...args); };
  }
}`;

/** Starts a rig whose Worker is wrapped in the probe. The wrapper costs time, so speed is not measured on it. */
export async function startProbed({ built, ...options }) {
  const script = (path, contents) => ({ type: "ESModule", path, contents });
  const modules = [script("probe.js", wrapper(built.modules[0].path)), script("probe-before.js", BEFORE)];
  const inspectorPort = await freePort();
  const rig = await start({
    ...options,
    inspectorPort,
    built: { ...built, modules: [...modules, ...built.modules] },
  });
  return { rig, probe: new Probe(inspectorPort) };
}

/** The most memory seen until `work` ends. Unless `collect` is false, that is live memory. */
export async function peakDuring(work, probe, { pauseMs, collect = true }) {
  let peak = { total: 0 };
  const ended = work.then(() => true);
  while (!(await Promise.race([ended, sleep(pauseMs)]))) {
    const memory = await probe.memory({ collect });
    if (memory.total > peak.total) peak = memory;
  }
  return peak;
}

class Probe {
  #port;
  #socket;
  #replies = new Map();
  #lastId = 0;
  #contextId;

  constructor(port) {
    this.#port = port;
  }

  /** `{ hops, commits, instances }` since the process started. */
  counts() {
    return this.#evaluate("({ hops: probe.hops, commits: probe.commits, instances: probe.memories.length })");
  }

  /** In MiB: the JavaScript heap with its buffers, and wasm memory. `collect` leaves garbage out. */
  async memory({ collect = false } = {}) {
    await this.#connect();
    const wasmBytes = "probe.memories.reduce((sum, it) => sum + (it.deref()?.buffer.byteLength ?? 0), 0)";
    // Sent together, or a busy Worker would make new garbage between the two.
    const [wasm, { usedSize, backingStorageSize }] = await Promise.all([
      this.#evaluate(collect ? `(gc(), gc(), ${wasmBytes})` : wasmBytes),
      this.#send("Runtime.getHeapUsage"),
    ]);
    const js = usedSize + backingStorageSize;
    return { js: js / MIB, wasm: wasm / MIB, total: (js + wasm) / MIB };
  }

  async #evaluate(expression) {
    const { result, exceptionDetails } = await this.#send("Runtime.evaluate", {
      expression,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  async #send(method, params) {
    await this.#connect();
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ id, method, params: { ...params, contextId: this.#contextId } }));
    const { result, error } = await new Promise((resolve) => this.#replies.set(id, resolve));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async #connect() {
    if (this.#socket?.readyState === WebSocket.OPEN) return;
    const targets = await (await fetch(`http://127.0.0.1:${this.#port}/json`)).json();
    const { id } = targets.find((target) => target.id.endsWith("gatekeeper"));
    this.#socket = new WebSocket(`ws://127.0.0.1:${this.#port}/${id}`);
    this.#socket.addEventListener("message", ({ data }) => {
      const reply = JSON.parse(data);
      if (reply.method === "Runtime.executionContextCreated") this.#contextId = reply.params.context.id;
      this.#replies.get(reply.id)?.(reply);
      this.#replies.delete(reply.id);
    });
    await once(this.#socket, "open");
    await this.#send("Runtime.enable");
  }
}

// Gives the Worker `gc()`, which the probe needs to tell live memory from garbage.
process.env.MINIFLARE_WORKERD_V8_FLAGS = "--expose-gc";
