// Small versions of the memory benchmark's loads. Each checks its own calls and a neighbour's. None is timed.
import assert from "node:assert/strict";
import { suite, test } from "node:test";
import { LOADS } from "../../bench/memory/loads.mjs";
import { LIVE_BOUND_MIB, runLoad } from "../../bench/memory/scene.mjs";
import { loadBuild } from "../../harness/index.mjs";

const built = loadBuild("mcp");

suite(`live memory stays under ${LIVE_BOUND_MIB} MiB, and a neighbour is served`, { concurrency: 2 }, () => {
  for (const [id, { run }] of Object.entries(LOADS)) {
    test(`under the load "${id}"`, async () => {
      const { peak } = await runLoad(run, { built, quick: true });
      assert.ok(peak < LIVE_BOUND_MIB, `The peak was ${peak} MiB`);
    });
  }
});
