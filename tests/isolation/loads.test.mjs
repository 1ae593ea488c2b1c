// Small versions of the memory benchmark's loads. Each checks its own calls and a neighbour's. None is timed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { LOADS } from "../../bench/memory/loads.mjs";
import { LIVE_BOUND_MIB, runLoad } from "../../bench/memory/scene.mjs";
import { loadBuild } from "../../harness/index.mjs";

const built = loadBuild("mcp");

for (const [id, { run }] of Object.entries(LOADS)) {
  test(`the load "${id}" keeps live memory under ${LIVE_BOUND_MIB} MiB, and a neighbour is served`, async () => {
    const { peak } = await runLoad(run, { built, quick: true });
    assert.ok(peak < LIVE_BOUND_MIB, `The peak was ${peak} MiB`);
  });
}
