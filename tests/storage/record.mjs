// Drives a built release through each kind of thing that it stores, and dumps the storage for upgrade.test.mjs.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { format, resolveConfig } from "prettier";
import { loadBuild, start, startServer } from "../../harness/index.mjs";
import { answer, holdCalls, KIB, readTool, tool, until } from "../support/fixtures.mjs";
import { predecessor, takeSnapshot } from "../support/snapshots.mjs";
import { announceChange, textResult } from "../support/wire.mjs";

const [checkout, output] = process.argv.slice(2);
assert.ok(output, "Usage: node tests/storage/record.mjs CHECKOUT OUTPUT.json");

const servers = [];
const rig = await start({ built: loadBuild("mcp", checkout) });
try {
  const made = {
    oauth: await connect({ oauth: {} }),
    key: await connect({}, { api_key: "k-123", api_key_header: "X-API-Key", label: "Work" }),
    grants: await grants(),
    claims: await claims(),
    actions: await actions(),
    expired: await expired(),
    staged: await staged(),
  };
  await rig.restart({ built: predecessor });
  const snapshots = {};
  for (const [name, subject] of Object.entries(made)) snapshots[name] = await takeSnapshot(rig, subject);
  const style = { ...(await resolveConfig(output)), filepath: output };
  writeFileSync(output, await format(JSON.stringify(snapshots), style), { flag: "wx" });
} finally {
  await Promise.all([rig, ...servers].map((running) => running.stop()));
}

/** An account on a new server, with a binding of all its tools that has been used. */
async function connect(options, fields) {
  const server = await startServer(options);
  servers.push(server);
  const account = await rig.connect(server.url, fields);
  return { server, account, bindings: { all: await bind(account, server.url) } };
}

async function bind(account, url) {
  const binding = await rig.bind(account, url);
  await rig.session(binding, "listTools");
  return binding;
}

async function grants() {
  const made = await connect();
  const { server, account, bindings } = made;
  bindings.named = await bind(account, `${server.url}#tool=create_item`);
  bindings.reads = await bind(account, `${server.url}#access=read`);
  bindings.limited = await bind(account, `${server.url}#access=read&arg.id=7`);
  return made;
}

/** The binding sees `wipe` listed as an action, and then as a read. */
async function claims() {
  const made = await connect({ tools: [readTool("ping"), tool("wipe")] });
  const { server, bindings } = made;
  server.options.tools = [readTool("ping"), readTool("wipe"), readTool("added")];
  answer(server, "tools/call", announceChange);
  await rig.call(bindings.all, "ping");
  assert.equal((await rig.session(bindings.all, "listTools")).length, 3);
  return made;
}

/** Each action's title is its name in `ids`. */
async function actions() {
  const made = await connect();
  const { server } = made;
  const binding = made.bindings.all;
  const ids = {};
  for (const title of [
    "pending",
    "unwanted",
    "applied",
    "cut",
    "rejected",
    "retryable",
    "unknown",
    "interrupted",
  ]) {
    ids[title] = (await rig.call(binding, "create_item", { title })).actionId;
  }
  await rig.approve(binding, ids.applied);
  await rig.reject(binding, ids.rejected);
  answer(server, "tools/call", { result: textResult("x".repeat(200 * KIB)) });
  await rig.approve(binding, ids.cut);
  answer(server, "tools/call", { status: 403 });
  await assert.rejects(rig.approve(binding, ids.retryable), /403/);
  answer(server, "tools/call", { status: 500 });
  await assert.rejects(rig.approve(binding, ids.unknown), /may or may not/);

  // A binding notes only after a short delay that the host has queued an action.
  await sleep(1000);
  server.log.length = 0;
  holdCalls(server);
  const interrupted = assert.rejects(rig.approve(binding, ids.interrupted), /stopped the binding/);
  await until(() => server.calls().length, "the write arrives");
  await rig.evict(binding);
  await interrupted;
  return { ...made, ids };
}

async function expired() {
  const made = await connect({ oauth: {} });
  made.server.oauth.accessTokens.clear();
  made.server.oauth.refreshTokens.clear();
  await assert.rejects(rig.call(made.bindings.all, "get_item", { id: "1" }), /Reconnect/);
  return made;
}

async function staged() {
  rig.newerHost = true;
  const made = await connect({ oauth: {} });
  const stageId = await rig.reconnect(made.account);
  rig.newerHost = false;
  return { ...made, stageId };
}
