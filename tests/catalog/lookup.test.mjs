// Searching, and the budgets of `listTools` and the `.d.ts`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sampleTools, typecheck } from "../../harness/index.mjs";
import { announceChange } from "../support/wire.mjs";
import { answer, bindServer, KIB, namesOf, readTool, rigForFile, times } from "../support/fixtures.mjs";
import { compileGadget, object, string } from "../support/catalog.mjs";

const rig = await rigForFile();
const list = (binding, ...options) => rig.session(binding, "listTools", ...options);
const search = async (binding, query) => namesOf(await list(binding, { search: query }));
const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));

test("a search puts the exact name first, then names, titles, descriptions and arguments", async (t) => {
  const ranked = [
    { name: "issue" },
    { name: "Issue" },
    { name: "get_issue" },
    { name: "get_issue_comments" },
    { name: "titled", title: "An issue" },
    { name: "described", description: "Closes some issues." },
    { name: "keyed", inputSchema: object({ issue: string }) },
    { name: "listed", inputSchema: object({ kind: { enum: ["issue", "epic"] } }) },
  ];
  const { binding } = await bindServer(t, rig, { tools: [{ name: "other" }, ...ranked.toReversed()] });
  assert.deepEqual(await search(binding, "issue"), namesOf(ranked));
});

test("a sentence finds its tool, though most of its words are in none", async (t) => {
  const tools = [
    { name: "send-mail", description: "Sends a message." },
    { name: "send-draft", description: "Sends a mail that was saved. Use send-mail to send new mail." },
    { name: "tracker_search", description: "Search issues using JQL." },
    { name: "remove_branch" },
    { name: "translate", description: "翻译文本" },
  ];
  const { binding } = await bindServer(t, rig, { tools });
  for (const [query, first] of [
    ["send mail", "send-mail"],
    ["I would like to send an email to my team", "send-mail"],
    ["searching for an issue with JQL", "tracker_search"],
    ["delete", "remove_branch"],
    ["transl", "translate"],
    ["文本", "translate"],
    ["weather", undefined],
  ]) {
    assert.equal((await search(binding, query))[0], first, query);
  }
});

test("a search lasts across a restart, and follows the server's tools", async (t) => {
  const { server, binding, read } = await bindServer(t, rig, { tools: sampleTools(100) });
  const found = await search(binding, "record 77");
  assert.equal(found[0], "update_record_77");
  await rig.restart();
  assert.deepEqual(await search(binding, "record 77"), found);
  server.options.tools = [readTool("record_player")];
  answer(server, "tools/call", announceChange);
  await read();
  assert.deepEqual(await search(binding, "record 77"), ["record_player"]);
});

test("tools are looked up by wire name or method, up to 20 at once, and come with a signature", async (t) => {
  const { binding } = await bindServer(t, rig, { tools: sampleTools(4) });
  const found = await list(binding, { names: ["getRecord2", "absent", "create_item", "get_record_2"] });
  assert.deepEqual(namesOf(found), ["get_record_2", "create_item"]);
  await typecheck(Object.fromEntries(found.map(({ name, declaration }) => [`${name}.ts`, declaration])));
  const signature =
    'getRecord2({ project: string, state?: "open" | "closed" | "all", labels?: string[], limit?: number, range?: object })';
  for (const options of [{ name: "getRecord2" }, { search: "getRecord2" }]) {
    const [tool] = await list(binding, options);
    assert.deepEqual([tool.name, tool.method, tool.signature], ["get_record_2", "getRecord2", signature]);
  }
  for (const names of ["get_item", times(21, String)])
    await assert.rejects(list(binding, { names }), /at most 20/);
});

test("a search takes words as people type them", async (t) => {
  const tools = [
    { name: "repos.search-code_v2", description: "Looks through GitHub." },
    { name: "repos_search_code_v2_all" },
    { name: "listOneDriveFiles", description: "Ändert nichts." },
  ];
  const { binding } = await bindServer(t, rig, { tools });
  for (const [query, found] of [
    ["github", [0]],
    ["GITHUB", [0]],
    ["  code,  GitHub ", [0, 1]],
    ["reposSearchCodeV2", [0, 1]],
    ["onedrive", [2]],
    ["one drive ändert", [2]],
    ["gitlab", []],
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

test("past 400 tools the rest are named, and each has a declaration that compiles alone", async (t) => {
  const { binding } = await bindServer(t, rig, { tools: sampleTools(460) });
  const listed = await list(binding);
  assert.deepEqual([listed.length, bytesOf(listed) <= 96 * KIB], [400, true]);
  const types = await rig.types(binding);
  assert.match(types, /updateRecord399\(/);
  assert.match(types, /Look a tool up/);
  assert.doesNotMatch(types, /getRecord400\(/);
  assert.match(types, /listTools\(\{ name \}\).*\n.* get_record_400 .* update_record_459 /);

  const [{ declaration, inputSchema }] = await list(binding, { name: "update_record_459" });
  assert.deepEqual(inputSchema, sampleTools(460)[459].inputSchema);
  assert.match(declaration, /Needs approval.*\n\tupdateRecord459\(/);
  const accepted = ['s.callTool("update_record_459", { project: "p" })'];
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
  assert.ok(Buffer.byteLength(types) <= 48 * KIB);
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
  assert.ok(Buffer.byteLength(await rig.types(binding)) <= 48 * KIB);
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
