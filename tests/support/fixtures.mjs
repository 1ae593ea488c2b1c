// What most end-to-end tests start from: one workerd per file, and a server and binding per test.
import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inputsOf, start, startServer } from "../../harness/index.mjs";
import { on } from "./wire.mjs";

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** Starts a rig that lasts until the file's tests have ended. */
export async function rigForFile(options) {
  const rig = await start(options);
  after(() => rig.stop());
  return rig;
}

/** Starts a rig that lasts as long as the test `t`. */
export async function rigForTest(t, options) {
  const rig = await start(options);
  t.after(() => rig.stop());
  return rig;
}

/** Starts a server that lasts as long as the test `t`. */
export async function serve(t, options) {
  const server = await startServer(options);
  t.after(() => server.stop());
  return server;
}

/** A new server, an account on it, and a binding of it with the grant `fragment`. */
export async function bindServer(t, rig, { fragment = "", ...options } = {}) {
  const server = await serve(t, options);
  const account = await rig.connect(server.url);
  const binding = await rig.bind(account, server.url + fragment);
  const own = (records) => records.filter((record) => record.binding === binding);
  return {
    server,
    account,
    binding,
    read: (args = { id: "1" }) => rig.call(binding, "get_item", args),
    /** Queues a write and returns its id. */
    queue: async (args = { title: "Milk" }) => (await rig.call(binding, "create_item", args)).actionId,
    status: async (id) => (await rig.result(binding, id)).status,
    observations: () => own(rig.observations),
    actions: () => own(rig.actions),
  };
}

/** Makes the host refuse `"observations"` or `"actions"` while `body` runs. */
export async function refusing(rig, list, body) {
  rig.refuse[list] = true;
  try {
    return await body();
  } finally {
    rig.refuse[list] = false;
  }
}

/** Overrides a server's replies to one JSON-RPC method. `reply` is a value or `(request, res) => value`. */
export function answer(server, method, reply) {
  server.options.override = on(method, reply);
}

/** Keeps a server from answering `tools/call` until the returned function is called. */
export function holdCalls(server) {
  const { promise, resolve } = Promise.withResolvers();
  answer(server, "tools/call", () => promise);
  return () => resolve();
}

/** An `outbound` that stands in for the Internet: `server` answers for every host, and `urls` lists the requests. */
export function internetOf(server) {
  const urls = [];
  async function outbound(request) {
    urls.push(request.url);
    const body = request.method === "POST" ? await request.text() : undefined;
    const headers = [...request.headers].filter(([name]) => /^(accept|content-type|mcp-.*)$/.test(name));
    return fetch(server.url, { method: request.method, headers, body, redirect: "manual" });
  }
  return { urls, outbound };
}

/** Waits for `condition()` to hold. */
export async function until(condition, what) {
  const deadline = Date.now() + 30_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `Gave up waiting until ${what}`);
    await sleep(10);
  }
}

/** A tool that takes any arguments. */
export const tool = (name, annotations) => ({ name, inputSchema: { type: "object" }, annotations });
export const readTool = (name) => tool(name, { readOnlyHint: true });

/** The `{ tool, args }` that the test server echoes in a result. */
export const echoed = (result) => JSON.parse(result.text);

/** The tokens that a test server has issued and still honours. */
export const liveTokens = ({ oauth }) => [...oauth.accessTokens, ...oauth.refreshTokens];

/** The attributes of a page's `<input>` of that name. */
export const field = (page, name) => inputsOf(page.html).find((input) => input.name === name);

export const namesOf = (tools) => tools.map(({ name }) => name);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
