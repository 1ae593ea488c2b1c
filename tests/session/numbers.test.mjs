// A number is never changed on its way. One that JavaScript or JSON cannot hold keeps its digits, or is refused.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { answer, bindServer, rigForFile, serve } from "../support/fixtures.mjs";

const rig = await rigForFile({ scripts: join(import.meta.dirname, "../support/workerd/host-calls.mjs") });
/** A JavaScript number would round it to ...800. */
const LARGE = "1234567890123456789";
const NEXT = "1234567890123456790";

for (const [framing, padding] of [
  ["json", 0],
  ["sse", 0],
  ["json", 2_000_000],
]) {
  test(`large integers keep their digits in a result over ${framing} with ${padding} more bytes`, async (t) => {
    const { server, binding, read, queue } = await bindServer(t, rig, { framing });
    const numbers = `[${LARGE},-${LARGE},9007199254740991,9007199254740992,1.5,1e20,1e400]`;
    const result = `{"content":[],"structuredContent":{"numbers":${numbers}},"_meta":"${"x".repeat(padding)}"}`;
    answer(server, "tools/call", { encodedResult: Buffer.from(result) });
    const id = await queue();
    await rig.approve(binding, id);
    for (const { structuredContent } of [await read(), await rig.result(binding, id)]) {
      const expected = [LARGE, `-${LARGE}`, 9007199254740991, "9007199254740992", 1.5, 1e20, "1e400"];
      assert.deepEqual(structuredContent.numbers, expected);
    }
  });
}

test("a bigint argument is shown and sent as its digits", async (t) => {
  const { server, binding, actions } = await bindServer(t, rig);
  await rig.run("callWithBigint", binding, "get_item", { id: "1" }, LARGE);
  assert.ok(server.log.at(-1).body.includes(`"arguments":{"id":"1","count":${LARGE}}`));

  const { actionId } = await rig.run("callWithBigint", binding, "create_item", { title: "A" }, `-${LARGE}`);
  assert.ok(actions()[0].description.description.includes(`"count": -${LARGE}`));
  await rig.approve(binding, actionId);
  assert.ok(server.log.at(-1).body.includes(`"arguments":{"title":"A","count":-${LARGE}}`));
});

test("a large integer in a schema's enum is exact in the types, in listTools and in validation", async (t) => {
  const server = await serve(t);
  const schema = `{"type":"object","properties":{"count":{"type":"integer","enum":[7,${LARGE}]}}}`;
  const encodedResult = Buffer.from(`{"tools":[{"name":"pick","inputSchema":${schema}}]}`);
  answer(server, "tools/list", { encodedResult });
  const binding = await rig.bind(await rig.connect(server.url), server.url);

  assert.ok((await rig.types(binding)).includes(`7 | ${LARGE}`));
  const [{ inputSchema }] = await rig.session(binding, "listTools");
  assert.deepEqual(inputSchema.properties.count.enum, [7, LARGE]);
  assert.equal((await rig.run("callWithBigint", binding, "pick", {}, LARGE)).status, "pending");
  await assert.rejects(rig.run("callWithBigint", binding, "pick", {}, NEXT), new RegExp(`count.*${LARGE}`));
});

for (const kind of ["NaN", "Infinity", "-Infinity"]) {
  test(`${kind} is refused as an argument, and not sent as null`, async (t) => {
    const { server, binding, actions } = await bindServer(t, rig);
    for (const tool of ["get_item", "create_item"]) {
      await assert.rejects(
        rig.run("callWithOddArguments", binding, tool, kind),
        /not JSON.*no NaN, Infinity/,
      );
    }
    assert.deepEqual([server.calls(), actions()], [[], []]);
  });
}
