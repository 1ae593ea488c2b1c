// What an approver sees, as the Markdown parser of Cloudflare OS reads it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { remark } from "remark";
import remarkGfm from "remark-gfm";
import { deploy, READ, typedTool } from "../support/deployments.mjs";
import { KIB, readTool, serve, times, tool } from "../support/fixtures.mjs";

const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cc}\u2028\u2029]/u;
const PIECES = [
  ["`", "``", "```", "\n```\n", "~~~", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", '"', "”", "a", "é", "🙂"],
  ["# ", "> ", "- ", "1. ", "**", "_", "~~", "\n===", "\n---", "|a|\n|-|", "- [x] ", "[^1]", "\n[a]: b"],
  [
    "[a](b)",
    "![a](b)",
    "<b>",
    "<!--",
    "<a:b>",
    "&amp;",
    "&#119;",
    "(",
    ")",
    ".",
    ":",
    "/",
    "@",
    "www",
    "http",
  ],
  ["www.example.com", "WWW.example.com", "https://example.com", "me@example.com", "mailto:me@example.com"],
  ["\0", "\x1b", "\x7f", "\x85", "\xa0", "\u200b", "\u202e", "\u2028", "\ufeff", "\u{e0041}"],
].flat();

const markdown = remark().use(remarkGfm);
const deployments = { mcp: await deploy("mcp"), portal: await deploy("portal") };
const generic = deployments.mcp;

for (const [worker, deployment] of Object.entries(deployments)) {
  test(`${worker}: no text changes a prompt's structure, and its fence holds what is sent`, async () => {
    const { text, value } = generator(worker.length);
    const ours = await outlines(deployment, "Name", [{ name: "", words: "Words", args: {}, query: "q" }]);
    for (let round = 0; round < 4; round++) {
      const cases = times(10, (n) => ({
        name: `${n}${text()}`,
        words: `${text()}a${text()}`,
        args: { [text()]: value(2), text: `${text()}\ud800` },
        query: `${text()} q`,
      }));
      const theirs = await outlines(deployment, `${text()}a`, cases);
      assert.deepEqual(theirs, times(10, () => ours).flat());
    }
  });
}

test("an action is shown whole: with a field, then without, then compact; or else abridged or refused", async () => {
  const { binding, call, actions, sent } = await generic.bind([tool("hub_write")]);
  for (const [args, hasField, isIndented] of [
    [{ text: "x".repeat(40 * KIB) }, true, true],
    [{ text: "x".repeat(63 * KIB) }, false, true],
    [{ list: Array(30_000).fill(0) }, false, false],
    [{ text: "\u200b".repeat(15 * KIB) }, false, true],
  ]) {
    await generic.rig.approve(binding, (await call("hub_write", args)).actionId);
    const { title, description, fields = [], descriptionIsComplete } = actions().at(-1);
    const json = fenceOf(description);
    assert.deepEqual([JSON.parse(json), sent().at(-1), descriptionIsComplete], [args, args, true]);
    assert.deepEqual(fields, hasField ? [{ label: "Arguments", kind: "json", value: json }] : []);
    assert.equal(json.includes("\n"), isIndented);
    const charged = fields.map(({ label, value }) => label + value + " ".repeat(128));
    assert.ok(Buffer.byteLength([title, description, ...charged].join("")) <= 96 * KIB);
  }
  await call("hub_write", { text: "\u200b".repeat(16 * KIB) });
  assert.match(actions().at(-1).title, /^hub_write \(abridged\)$/);
  await assert.rejects(
    call("hub_write", { lines: Array(16).fill("\u200b".repeat(KIB)) }),
    /too large to show.*96 KiB/,
  );
  assert.equal(actions().length, 5);
});

test("a read's long arguments are shortened in its observation, and sent whole", async () => {
  const { call, observations, sent } = await generic.bind(
    [typedTool("hub_get", { id: "string", q: "string" }, READ)],
    "arg.id=7",
  );
  await call("hub_get", { q: "é".repeat(100 * KIB) });
  const [{ description }] = observations();
  assert.match(description, /shortened from 204817 bytes/);
  assert.match(fenceOf(description), /^\{"id":"7","q":"é{2000,2048}…$/);
  assert.equal(sent()[0].q.length, 100 * KIB);
});

test("a key in the endpoint's query is in nothing that is shown", async (t) => {
  const { rig } = generic;
  const url = `${(await serve(t)).url}?api_key=hunter2hunter2&hunter2`;
  const binding = await rig.bind(await rig.connect(url), url);
  const seen = rig.observations.length;
  const { actionId } = await rig.call(binding, "create_item", { title: "A" });
  await rig.approve(binding, actionId);
  await rig.result(binding, actionId);
  await rig.call(binding, "get_item", { id: "1" });
  await rig.session(binding, "listTools");

  const shown = [rig.actions.at(-1), ...rig.observations.slice(seen)].map((it) => it.description);
  assert.equal(shown.length, 4);
  for (const { title, description } of shown) {
    assert.ok(description.includes("/mcp?api_key=***&***"), description);
    assert.doesNotMatch(title + description, /hunter2/);
  }
  const { title, snippet } = await rig.describe(binding);
  assert.doesNotMatch(title + snippet + (await rig.types(binding)), /hunter2/);
});

/** Makes every kind of prompt for each case, checks their fences, and returns their outlines. */
async function outlines({ rig, server, bind }, serverName, cases) {
  server.options.name = serverName;
  const { binding, call, listed, actions, observations, sent } = await bind(
    cases.flatMap(({ name, words: description }) => [
      { ...readTool(`hub_r${name}`), description },
      { ...tool(`hub_w${name}`, { destructiveHint: true }), description },
      typedTool(`hub_v${name}`, { needed: "string" }),
    ]),
  );
  const shown = [];
  for (const { name, args, query } of cases) {
    const seen = observations().length;
    await call(`hub_r${name}`, args);
    const { actionId } = await call(`hub_w${name}`, args);
    await rig.approve(binding, actionId);
    await rig.result(binding, actionId);
    await assert.rejects(call(`hub_v${name}`), /needed/);
    await listed({ name: `hub_r${name}` });
    await listed({ search: query });

    const [action, read, ...others] = [actions().at(-1), ...observations().slice(seen)];
    const fences = [read, action].map(({ description }) => fenceOf(description));
    assert.deepEqual(
      fences.map((json) => JSON.parse(json)),
      sent().slice(-2),
    );
    assert.deepEqual(sent().slice(-2), [args, args]);
    assert.equal(action.fields[0].value, fences[1]);
    shown.push(action, read, ...others);
  }
  return shown.map(({ title, description }) => {
    assert.doesNotMatch(title + description.replaceAll("\n", ""), INVISIBLE);
    // The arguments decide how many spans the first line has, and how many lines of long text are quoted.
    return outline(markdown.parse(description))
      .replace(/Sends (no arguments|<inlineCode><\/>(, <inlineCode><\/>)*)\./, "Sends.")
      .replaceAll(/<paragraph>The text of <inlineCode><\/> is:<\/><blockquote>(<paragraph><\/>)+<\/>/g, "");
  });
}

/** Every element, and all text outside code and the quotation but for numbers and their plurals. */
function outline(node, isQuoted = false) {
  if (node.type === "text") return isQuoted ? "" : node.value.replace(/\d+( tools?)?/g, "N");
  if (node.type === "inlineCode" && isQuoted) return "";
  const inner = (node.children ?? []).map((child) => outline(child, isQuoted || node.type === "blockquote"));
  return `<${node.type}>${inner.join("")}</>`;
}

function fenceOf(description) {
  const [fence, ...more] = markdown.parse(description).children.filter(({ type }) => type === "code");
  assert.deepEqual([fence.lang, more], ["json", []]);
  return fence.value;
}

function generator(seed) {
  const below = (bound) => (seed = (seed * 48_271) % 0x7fff_ffff) % bound;
  const text = () => times(below(9), () => PIECES[below(PIECES.length)]).join("");
  const value = (depth) => {
    const leaves = [text, text, () => (below(1e9) - 5e8) * 10 ** (below(60) - 30), () => null, () => true];
    const nests = [
      () => times(below(3), () => value(depth - 1)),
      () => Object.fromEntries(times(below(3), () => [text(), value(depth - 1)])),
    ];
    const kinds = depth > 0 ? [...leaves, ...nests, ...nests] : leaves;
    return kinds[below(kinds.length)]();
  };
  return { text, value };
}
