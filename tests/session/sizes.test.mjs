// Results and arguments of real size arrive whole, and a result that is not whole says so in a field.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { answer, bindServer, MIB, rigForFile, times } from "../support/fixtures.mjs";
import { textResult } from "../support/wire.mjs";

const rig = await rigForFile();
const LARGEST_TEXT = 8_000_000;

async function applied({ binding, queue }) {
  const id = await queue();
  await rig.approve(binding, id);
  return id;
}

for (const framing of ["json", "sse"]) {
  test(`a reply of 8 MB over ${framing} arrives whole, and a larger one is refused with advice`, async (t) => {
    const { server, read } = await bindServer(t, rig, { framing });
    // With one wide character, the text and its block each take 16 MB of an RPC message.
    const text = "€".padEnd(LARGEST_TEXT, "x");
    answer(server, "tools/call", { result: textResult(text) });
    const result = await read();
    assert.ok(result.text === text && result.content[0].text === text);
    assert.equal(result.truncated, undefined);

    for (const bytes of [LARGEST_TEXT + 1024, 80_000_000]) {
      answer(server, "tools/call", {
        encodedResult: Buffer.from(JSON.stringify(textResult("x".repeat(bytes)))),
      });
      await assert.rejects(read(), /too large.*8 MB.*Ask for less/);
    }
  });
}

test("a picture of 3 MB arrives whole from a server that sends it twice", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const content = [
    { type: "image", mimeType: "image/png", data: Buffer.alloc(3_000_000, 7).toString("base64") },
  ];
  answer(server, "tools/call", { result: { content, structuredContent: { content } } });
  const result = await read();
  assert.ok(result.content[0].data === content[0].data);
  assert.ok(result.structuredContent.content[0].data === content[0].data);
});

test("a reply may have 600,000 values, and no more", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const zeros = (count) => ({ result: { content: [], structuredContent: Array(count).fill(0) } });
  answer(server, "tools/call", zeros(599_990));
  assert.equal((await read()).structuredContent.length, 599_990);
  answer(server, "tools/call", zeros(600_000));
  await assert.rejects(read(), /too large.*600,?000/);
});

test("4 MiB of arguments are abridged in the prompt, and sent whole after a restart", async (t) => {
  const { server, binding, queue, read, actions } = await bindServer(t, rig, { resultBytes: 10 });
  const filling = 4 * MIB - Buffer.byteLength(JSON.stringify({ path: "a.txt", title: "Start é End" }));
  const args = { path: "a.txt", title: `Start é${"x".repeat(filling)} End` };
  const id = await queue(args);

  const { title, description, descriptionIsComplete, fields } = actions()[0].description;
  assert.match(title, /^create_item \(abridged\): /);
  assert.match(description, /^\*\*Abridged: /);
  assert.match(description, /"path": "a.txt",\s+"title": "Start éx+" … "x+ End"/);
  const digest = createHash("sha256").update(args.title).digest("hex");
  assert.ok(description.includes(`${Buffer.byteLength(args.title)} bytes, SHA-256 ${digest}`));
  assert.deepEqual([descriptionIsComplete, fields], [undefined, undefined]);

  await rig.restart();
  await rig.approve(binding, id);
  assert.equal((await read(args)).status, "ok");
  const sent = server.calls().map((call) => JSON.stringify(call.arguments) === JSON.stringify(args));
  assert.deepEqual(sent, [true, true]);
});

test("arguments that are too long to show even when abridged are refused", async (t) => {
  const { queue, actions } = await bindServer(t, rig);
  await assert.rejects(
    queue({ title: "Rows", rows: times(200, () => "x".repeat(1000)) }),
    /too large to show/,
  );
  assert.deepEqual(actions(), []);
});

test("an action's large result is whole after a restart", async (t) => {
  const bound = await bindServer(t, rig);
  const picture = { type: "image", mimeType: "image/png", data: "iVBORw0K".repeat(500_000) };
  const structuredContent = { rows: times(30_000, (id) => ({ id, name: `Café ${id}` })) };
  const text = JSON.stringify(structuredContent);
  const content = [picture, { type: "text", text }];
  answer(bound.server, "tools/call", { result: { content, structuredContent } });
  const id = await applied(bound);
  await rig.restart();
  assert.deepEqual(await rig.result(bound.binding, id), { status: "ok", content, text, structuredContent });
});

test("past 64 MiB of kept results the oldest is truncated, and a long error is still an error", async (t) => {
  const bound = await bindServer(t, rig);
  const failure = { ...textResult("Error: ".padEnd(LARGEST_TEXT, "x")), isError: true };
  const { text } = failure.content[0];
  const encodedResult = Buffer.from(JSON.stringify(failure));
  answer(bound.server, "tools/call", { encodedResult });
  const assertWhole = async (id) => {
    const result = await rig.result(bound.binding, id);
    assert.deepEqual([result.text === text, result.isError, result.truncated], [true, true, undefined]);
  };
  const ids = [];
  while (ids.length < 8) ids.push(await applied(bound));
  await assertWhole(ids[0]);

  await applied(bound);
  assert.deepEqual(await rig.result(bound.binding, ids[0]), {
    status: "ok",
    content: [],
    text: text.slice(0, 4096),
    isError: true,
    truncated: { keptBytes: 4096, totalBytes: encodedResult.length },
  });
  await assertWhole(ids[1]);
});
