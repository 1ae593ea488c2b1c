// Connecting, listing, reading and writing against the official TypeScript SDK, in every revision.
import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf, rigForFile } from "../support/fixtures.mjs";
import { eventStore, serveSdk1, serveSdk2 } from "../support/sdk-servers.mjs";

const rig = await rigForFile();

const SDK_1 = "@modelcontextprotocol/sdk";

async function useNotes({ url, notes, requests }, revision) {
  const binding = await rig.bind(await rig.connect(url), url);
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["list_notes", "add_note"]);
  const { actionId } = await rig.session(binding, "addNote", { text: "Käse" });
  assert.deepEqual(notes, []);
  await rig.approve(binding, actionId);
  assert.equal((await rig.result(binding, actionId)).text, "Note 1");
  assert.equal((await rig.session(binding, "listNotes")).text, "Käse");
  assert.equal(requests.at(-1).headers["mcp-protocol-version"], revision);
  return binding;
}

for (const [name, revision] of [
  ["mcp-sdk-1.12", "2025-03-26"],
  ["mcp-sdk-1.22", "2025-06-18"],
  [SDK_1, "2025-11-25"],
]) {
  test(`${name} with sessions and streams speaks ${revision}, and may lose its session`, async (t) => {
    const server = await serveSdk1(t, name);
    const binding = await useNotes(server, revision);
    server.sessions.clear();
    assert.equal((await rig.session(binding, "listNotes")).text, "Käse");
  });

  test(`${name} with no sessions and plain JSON speaks ${revision}`, async (t) => {
    await useNotes(await serveSdk1(t, name, { stateless: true, enableJsonResponse: true }), revision);
  });
}

test("SDK 1.x hangs up during a write, and its answer is fetched by resuming", async (t) => {
  const server = await serveSdk1(t, SDK_1, { eventStore: eventStore(), retryInterval: 20 });
  await useNotes(server, "2025-11-25");
  assert.ok(server.requests.some(({ headers }) => headers["last-event-id"]));
});

for (const [what, options] of [
  ["both eras", {}],
  ["the modern era alone", { legacy: "reject" }],
]) {
  test(`SDK 2.x serving ${what} speaks 2026-07-28, and checks our headers`, async (t) => {
    const server = await serveSdk2(t, options);
    await useNotes(server, "2026-07-28");
    assert.ok(server.requests.some(({ headers }) => headers["mcp-param-text"]));
  });
}
