// The stand-in host's own guards, on which the other tests and the playground rely.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checked } from "../../harness/host/shapes.mjs";
import { typecheck } from "../../harness/index.mjs";
import { rigForFile } from "../support/fixtures.mjs";

const rig = await rigForFile();

test("the host takes no command without its token", async () => {
  const body = JSON.stringify({ command: "ping", args: [] });
  for (const headers of [{}, { authorization: "Bearer guess" }]) {
    assert.equal((await fetch(`${rig.origin}/rig`, { method: "POST", headers, body })).status, 403);
  }
});

test("the host refuses a description with a missing, mistyped or null property", () => {
  const action = { title: "a", description: "b", implementsRevert: false, unknown: null };
  assert.equal(checked("action", action), action);
  for (const change of [{ title: undefined }, { autoApprovable: null }, { actionKind: new Map() }]) {
    assert.throws(() => checked("action", { ...action, ...change }), new RegExp(Object.keys(change)[0]));
  }
});

test("the type check is strict, and covers declaration files", async () => {
  await assert.rejects(typecheck({ "loose.d.ts": "export declare function f(x): void;" }), /TS7006/);
});
