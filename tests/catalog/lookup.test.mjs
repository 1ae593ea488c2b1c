// Searching, and the budgets of `listTools` and the `.d.ts`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sampleTools, typecheck } from "../../harness/index.mjs";
import { bindServer, KIB, namesOf, readTool, rigForFile, times } from "../support/fixtures.mjs";
import { compileGadget, object, string } from "../support/catalog.mjs";

const rig = await rigForFile();
const list = (binding, ...options) => rig.session(binding, "listTools", ...options);
const search = async (binding, query) => namesOf(await list(binding, { search: query }));
const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));

test("a search puts the exact name first, then names, titles and descriptions", async (t) => {
  const ranked = [
    { name: "issue" },
    { name: "Issue" },
    { name: "get_issue" },
    { name: "get_issue_comments" },
    { name: "reissued" },
    { name: "titled", title: "An issue" },
    { name: "described", description: "Closes an issue." },
  ];
  const { binding } = await bindServer(t, rig, { tools: [{ name: "other" }, ...ranked.toReversed()] });
  assert.deepEqual(await search(binding, "issue"), namesOf(ranked));
});

test("a search takes words as people type them, and needs them all", async (t) => {
  const tools = [
    { name: "repos.search-code_v2", description: "Looks through GitHub." },
    { name: "repos_search_code_v2_all" },
    { name: "listOneDriveFiles", description: "Ändert nichts." },
  ];
  const { binding } = await bindServer(t, rig, { tools });
  for (const [query, found] of [
    ["github", [0]],
    ["GITHUB", [0]],
    ["  code,  GitHub ", [0]],
    ["reposSearchCodeV2", [0, 1]],
    ["onedrive", [2]],
    ["one drive ändert", [2]],
    ["github onedrive", []],
  ]) {
    assert.deepEqual(await search(binding, query), namesOf(found.map((index) => tools[index])), query);
  }
});

test("the best match is found behind any number of worse ones, and only within the grant", async (t) => {
  const tools = [...times(300, (n) => readTool(`send_${n}`)), { name: "send" }];
  const { server, account, binding } = await bindServer(t, rig, { tools });
  const found = await search(binding, "send");
  assert.deepEqual([found[0], found.length], ["send", 20]);
  assert.deepEqual(await search(await rig.bind(account, `${server.url}#tool=send_7`), "send"), ["send_7"]);
});

test("past 200 tools the rest are named, and each has a declaration that compiles alone", async (t) => {
  const { binding } = await bindServer(t, rig, { tools: sampleTools(260) });
  const listed = await list(binding);
  assert.deepEqual([listed.length, bytesOf(listed) <= 96 * KIB], [200, true]);
  const types = await rig.types(binding);
  assert.match(types, /updateRecord199\(/);
  assert.doesNotMatch(types, /getRecord200\(/);
  assert.match(types, /listTools\(\{ name \}\).*\n.* get_record_200 .* update_record_259 /);

  const [{ declaration, inputSchema }] = await list(binding, { name: "update_record_259" });
  assert.deepEqual(inputSchema, sampleTools(260)[259].inputSchema);
  assert.match(declaration, /Needs approval.*\n\tupdateRecord259\(/);
  const accepted = ['s.callTool("update_record_259", { project: "p" })'];
  await compileGadget(rig, binding, { accepted, beside: { "declaration.ts": declaration } });
});

test("long descriptions are cut before a tool or a type is left out", async (t) => {
  const tools = times(150, (n) => ({
    name: `tool_${n}`,
    description: `${n} ${"word ".repeat(1000)}`,
    inputSchema: object({ [`key${n}`]: { ...string, description: `${n} ${"more ".repeat(500)}` } }),
  }));
  const { binding } = await bindServer(t, rig, { tools });
  const listed = await list(binding);
  assert.deepEqual([listed.length, bytesOf(listed) <= 96 * KIB], [150, true]);
  const types = await rig.types(binding);
  assert.ok(Buffer.byteLength(types) <= 96 * KIB);
  assert.match(types, /key149\?: string/);
  const [{ description, declaration }] = await list(binding, { name: "tool_149" });
  assert.match(description, /^149 (word ){790,}.{0,5}…$/);
  assert.match(declaration, /(more ){499}/);
});

test("the longest names cannot push a listing or the types past their budget", async (t) => {
  const tools = times(200, (n) => readTool(`t${n}`.padEnd(512, "é")));
  const { binding } = await bindServer(t, rig, { tools });
  const listed = await list(binding);
  assert.ok(listed.length > 50 && bytesOf(listed) <= 96 * KIB);
  assert.ok(Buffer.byteLength(await rig.types(binding)) <= 96 * KIB);
  assert.equal((await rig.session(binding, "t199")).status, "ok");
});

test("a schema too large to describe still types and validates its tool", async (t) => {
  const properties = Object.fromEntries(times(1500, (n) => [`field${n}`, string]));
  const { binding } = await bindServer(t, rig, { tools: [{ name: "put", inputSchema: object(properties) }] });
  const [info] = await list(binding, { name: "put" });
  assert.equal(info.inputSchema, undefined);
  assert.match(info.declaration, /field1499\?: string/);
  await typecheck({ "declaration.ts": info.declaration });
  await assert.rejects(rig.call(binding, "put", { field1499: 1 }), /args\.field1499: expected string/);
});
