// Each binding has an MCP session of its own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { spawnEverything } from "../../harness/index.mjs";
import { bindServer, rigForFile } from "../support/fixtures.mjs";
import { requestsOf } from "../support/wire.mjs";

const rig = await rigForFile();

test("what one binding does in its session is not seen by another, before or after a restart", async (t) => {
  const server = await spawnEverything();
  t.after(() => server.stop());
  const account = await rig.connect(server.url);
  const [one, other] = [await rig.bind(account, server.url), await rig.bind(account, server.url)];
  // The tool flips a switch that the server keeps for each session.
  async function toggle(binding) {
    const { actionId } = await rig.session(binding, "toggleSubscriberUpdates");
    await rig.approve(binding, actionId);
    return (await rig.result(binding, actionId)).text.split(" ")[0];
  }
  assert.deepEqual([await toggle(one), await toggle(other)], ["Started", "Started"]);
  await rig.restart();
  assert.deepEqual([await toggle(one), await toggle(other)], ["Stopped", "Stopped"]);
});

test("an account's first binding makes its first call with no handshake, even after a restart", async (t) => {
  const { server, read } = await bindServer(t, rig);
  await rig.restart();
  await read();
  const methods = server.log.map(({ rpc }) => rpc.method);
  const connecting = ["server/discover", "initialize", "notifications/initialized"];
  assert.deepEqual(methods, [...connecting, "tools/list", "tools/call"]);
});

test("bindings that are made at once, and the picker, never share a session", async (t) => {
  const { server, account, binding } = await bindServer(t, rig);
  const bindings = [binding, ...(await Promise.all([1, 2, 3].map(() => rig.bind(account, server.url))))];
  for (const each of bindings) await rig.call(each, "get_item", { id: "1" });
  await rig.configurator(account, "listTools");
  const used = [...requestsOf(server, "tools/call"), requestsOf(server, "tools/list").at(-1)];
  assert.equal(new Set(used.map(({ headers }) => headers["mcp-session-id"])).size, 5);
});
