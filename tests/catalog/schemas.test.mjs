// Schemas as real servers write them, and as hostile ones might, through types and validation in workerd.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, echoed, KIB, readTool, refusing, rigForFile, times } from "../support/fixtures.mjs";
import { compileGadget, object, string } from "../support/catalog.mjs";

const rig = await rigForFile();
const number = { type: "number" };
const ref = (name) => ({ $ref: `#/$defs/${name}` });

/** The types and the validation both take `good` and both refuse `bad`. Only validation knows of `invalid`. */
const CASES = {
  "keys that are no identifiers are quoted": {
    schema: object({ "a-b": string, "a.b": number }),
    good: [{ "a-b": "x", "a.b": 1 }],
    bad: [{ "a-b": 1 }, { "a.b": "x" }],
  },
  "arguments behind $ref have their type": {
    schema: { ...object({ q: ref("Q") }, ["q"]), $defs: { Q: object({ text: string }, ["text"]) } },
    good: [{ q: { text: "x" } }],
    bad: [{ q: { text: 1 } }, { q: {} }],
  },
  "a recursive $ref is typed, and a dangling one costs only its own node": {
    schema: {
      ...object({ tree: ref("Node"), lost: ref("Missing") }),
      $defs: { Node: object({ size: number, children: { type: "array", items: ref("Node") } }) },
    },
    good: [{ tree: { children: [{ children: [{ size: 1 }] }] }, lost: [1] }],
    bad: [{ tree: { children: [{ children: [{ size: "x" }] }] } }],
  },
  "true allows anything, and false nothing": {
    schema: object({ payload: true, banned: false }),
    good: [{ payload: [1, "x"] }],
    bad: [{ banned: 1 }],
  },
  "a union at the root keeps the shared properties": {
    schema: {
      ...object({ note: string }),
      anyOf: [object({ id: number }, ["id"]), object({ slug: string }, ["slug"])],
    },
    good: [{ id: 1 }, { slug: "x", note: "y" }],
    bad: [{}, { id: "x" }, { id: 1, note: 1 }],
  },
  "a pattern that does not compile is left to the server": {
    schema: object({
      url: { ...string, pattern: "^https\\:\\/\\/" },
      word: { ...string, pattern: "^\\p{L}+(?<!x)$" },
      broken: { ...string, pattern: "([" },
      code: { ...string, pattern: "^[A-Z]{3}$" },
    }),
    good: [{ url: "https://a", word: "é", broken: "x", code: "EUR" }],
    bad: [{ broken: 1 }],
    invalid: [{ code: "euro" }],
  },
  "a draft 4 keyword under a newer $schema costs only itself": {
    schema: {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      ...object({ n: { type: "integer", minimum: 0, exclusiveMinimum: true, required: true } }),
    },
    good: [{ n: 1 }, {}],
    bad: [{ n: "x" }],
    invalid: [{ n: -1 }],
  },
  "an enum that contradicts its type does not make an argument impossible": {
    schema: object({
      tags: { type: "array", enum: ["a", "b"] },
      size: { ...string, enum: [1, 2] },
      n: number,
    }),
    good: [{ tags: ["a", "b"], size: 1 }],
    bad: [{ n: "x" }],
  },
  "a root that is no object does not make a tool impossible": {
    schema: { type: "array", items: string },
    good: [{ a: 1 }],
    bad: [],
  },
};

for (const [title, { schema, good, bad, invalid = [] }] of Object.entries(CASES)) {
  test(title, async (t) => {
    const tools = [{ name: "put", inputSchema: schema, outputSchema: schema }];
    const { binding, actions } = await bindServer(t, rig, { tools });
    for (const args of good) assert.equal((await rig.session(binding, "put", args)).status, "pending");
    for (const args of [...bad, ...invalid])
      await assert.rejects(rig.session(binding, "put", args), /not fit/);
    assert.equal(actions().length, good.length);
    const line = (args) => `s.put(${JSON.stringify(args)})`;
    await compileGadget(rig, binding, { accepted: good.map(line), refused: bad.map(line) });
  });
}

test("tools whose names collide each stay callable, and no method reaches the wrong one", async (t) => {
  const tools = ["foo-bar", "foo.bar", "delete", "new", "__proto__"].map(readTool);
  const { binding } = await bindServer(t, rig, { tools });
  for (const { name } of tools) assert.equal(echoed(await rig.call(binding, name)).tool, name);
  assert.equal(echoed(await rig.session(binding, "delete")).tool, "delete");
  await assert.rejects(rig.session(binding, "fooBar"), /Unknown tool "fooBar"/);
  const accepted = ["s.delete()", "s.new()", ...tools.map(({ name }) => `s.callTool("${name}")`)];
  await compileGadget(rig, binding, { accepted, refused: ["s.fooBar()"] });
});

test("outputSchema types structuredContent, through getActionResult too", async (t) => {
  const tools = [{ name: "put", outputSchema: object({ total: number }, ["total"]) }];
  const { binding } = await bindServer(t, rig, { tools });
  const total = (type) =>
    `s.put().then((call) => (call.status === "pending" ? s.getActionResult(call.actionId) : undefined)).then(` +
    `(end): ${type} | undefined => (end?.status === "ok" ? end.structuredContent?.total : undefined))`;
  await compileGadget(rig, binding, { accepted: [total("number")], refused: [total("string")] });
});

test("a refusal says what to fix, but quotes the server only once the host has observed that", async (t) => {
  const properties = { title: string, labels: { items: string }, state: { enum: ["open", "closed"] } };
  const inputSchema = { ...object(properties, ["title"]), additionalProperties: false };
  const tools = [{ name: "create_issue", inputSchema }];
  const { server, binding, actions, observations } = await bindServer(t, rig, { tools });
  const refusals = [
    ["create_issue", { titel: "x" }, /args\.title: is required \(found "titel": did you mean "title"\?\)/],
    ["create_issue", { title: "x", labels: ["a", 7] }, /args\.labels\[1\]: expected string, got 7/],
    ["create_issue", { title: "x", state: "close" }, /args\.state: expected "closed" or "open"/],
    ["createIssue", {}, /Did you mean "create_issue"\?/],
  ];
  for (const [name, args, detail] of refusals) {
    await assert.rejects(rig.call(binding, name, args), detail);
    const unobserved = refusing(rig, "observations", () => rig.call(binding, name, args));
    await assert.rejects(unobserved, ({ message }) => message.includes(name) && !detail.test(message));
  }
  assert.deepEqual([observations().length, actions(), server.calls()], [refusals.length, [], []]);
});

test("a suggestion never names a tool outside the grant", async (t) => {
  const { binding } = await bindServer(t, rig, { fragment: "#access=read" });
  await assert.rejects(rig.call(binding, "create_itm"), ({ message }) => !message.includes("create_item"));
  await assert.rejects(rig.call(binding, "get_itm"), /Did you mean "get_item"/);
});

test("a read, a null for an optional argument and a format are left to the server", async (t) => {
  const inputSchema = object({ day: { ...string, format: "date" }, note: string }, ["day"]);
  const tools = [
    { ...readTool("look"), inputSchema },
    { name: "put", inputSchema },
  ];
  const { binding } = await bindServer(t, rig, { tools });
  assert.equal((await rig.call(binding, "look", { note: 1 })).status, "ok");
  assert.equal((await rig.call(binding, "put", { day: "today", note: null })).status, "pending");
});

test("a server's words cannot end a comment or the host's code fence", async (t) => {
  const words = '*/ declare global { const injected: 1 } /* "\n```\n';
  const inputSchema = object({ [words]: { enum: [words], description: words, default: words } });
  const tools = [{ name: words, description: words, inputSchema }];
  const { binding } = await bindServer(t, rig, { tools, name: words });
  assert.doesNotMatch(await rig.types(binding), /```/);
  await compileGadget(rig, binding, { refused: ["injected"] });
});

const nest = (depth, wrap, inner) => times(depth, () => wrap).reduce((value, next) => next(value), inner);
const beside = (x) => object({ n: number, x });
function chain(length, link) {
  const definitions = times(length, (n) => [`d${n}`, link(ref(`d${(n + 1) % length}`))]);
  return { ...beside(ref("d0")), $defs: Object.fromEntries(definitions) };
}

/** Each allows every value of `HARD_VALUES` as `x`, or is too costly to tell. */
const RUNAWAY_SCHEMAS = [
  chain(5000, (next) => next),
  chain(5000, (next) => ({ allOf: [next] })),
  chain(60, (next) => ({ anyOf: [next, next, { allOf: [next, next] }] })),
  chain(60, (next) => ({ not: next, if: next, else: next })),
  chain(3000, (next) => ({ properties: { x: next, y: next }, items: next, nullable: true })),
  chain(9, (next) => ({ anyOf: [{ type: "array", items: next }, { properties: { x: next } }] })),
  chain(1, (next) => ({ dependencies: { x: next }, patternProperties: { x: next }, prefixItems: [next] })),
  beside(nest(120, (items) => ({ items }), {})),
  beside(nest(120, (items) => ({ $id: "a", items }), { examples: times(200_000, () => 0) })),
  beside({ anyOf: [{ const: nest(120, (item) => [item], 1) }, {}] }),
  beside({ anyOf: [...times(20_000, (n) => ({ minItems: 90_000 - n })), {}] }),
  beside({ allOf: times(2000, () => ({ pattern: "^((a{1,900}){1,900}b|(a+)+)$" })) }),
  beside({ pattern: nest(245, (inner) => `(${inner})`, "a") }),
  beside({ pattern: nest(120, (inner) => `(${inner})*`, "a") }),
  beside({ pattern: `a${"+".repeat(240)}` }),
];
const HARD_VALUES = [
  nest(95, (x) => ({ x }), 1),
  nest(95, (x) => [x], 1),
  times(30_000, () => 0),
  "a".repeat(4000),
];

test("runaway schemas fit the Worker's stack, and harm neither other tools nor other bindings", async (t) => {
  const neighbour = await bindServer(t, rig);
  const runaways = RUNAWAY_SCHEMAS.map((inputSchema, n) => ({ name: `runaway${n}`, inputSchema }));
  const tools = [...runaways, { name: "fine", inputSchema: object({ a: string }) }];
  const { account, binding } = await bindServer(t, rig, { tools });
  const logged = rig.logs.length;
  const declarations = {};
  for (const { name } of runaways) {
    for (const x of HARD_VALUES) {
      await assert.rejects(rig.call(binding, name, { n: "x", x }), /args\.n: expected number/, name);
    }
    assert.equal((await rig.call(binding, name, { n: 1, x: HARD_VALUES[3] })).status, "pending", name);
    declarations[`${name}.ts`] = (await rig.session(binding, "listTools", { name }))[0].declaration;
  }
  assert.equal((await rig.configurator(account, "listTools")).tools.length, tools.length);
  assert.ok(Buffer.byteLength(await rig.types(binding)) <= 48 * KIB);
  await compileGadget(rig, binding, { refused: ["s.fine({ a: 1 })"], beside: declarations });
  assert.equal((await neighbour.read()).status, "ok");
  assert.doesNotMatch(JSON.stringify(rig.logs.slice(logged)), /panic|RuntimeError|RangeError/);
});
