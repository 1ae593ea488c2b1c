// The same path under each runtime date and host generation that is in use.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, echoed, rigForFile } from "../support/fixtures.mjs";

const rig = await rigForFile();

for (const compatibilityDate of ["2026-02-02", "2026-09-04"]) {
  for (const newerHost of [false, true]) {
    test(`connect, read and write work on ${compatibilityDate} under ${newerHost ? "a newer" : "an older"} host`, async (t) => {
      await rig.restart({ compatibilityDate });
      rig.newerHost = newerHost;
      const { server, binding, read, queue } = await bindServer(t, rig, { framing: "sse" });
      assert.deepEqual(echoed(await read({ id: "é" })), { tool: "get_item", args: { id: "é" } });
      const id = await queue({ title: "Tea" });
      await rig.approve(binding, id);
      assert.deepEqual(echoed(await rig.result(binding, id)), {
        tool: "create_item",
        args: { title: "Tea" },
      });
      assert.equal(server.calls().length, 2);
    });
  }
}

test("the last page takes a newer host's ticket back to it", async (t) => {
  rig.newerHost = true;
  await bindServer(t, rig);
  const { ticket } = rig.callbacks.at(-1);
  assert.ok(rig.page.html.includes(`${rig.origin}/connect/handoff#${ticket}`));
  assert.doesNotMatch(rig.page.html, /window\.close\(\)/);
});
