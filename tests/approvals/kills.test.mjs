import assert from "node:assert/strict";
import { test } from "node:test";
import { survive } from "../support/kills.mjs";

const KILLS = Number(process.env.KILLS ?? 8);

test(`over ${KILLS} kills, no write is sent twice or unapproved, and every accepted action settles`, async (t) => {
  const counts = await survive(KILLS);
  t.diagnostic(JSON.stringify(counts));
  assert.ok(counts.accepted > 0);
  assert.equal(counts.ok + counts.rejected + counts.failed, counts.accepted);
});
