// A fault in an account, an entrypoint or the scratch instance is as local as one in a binding.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, holdCalls, rigForFile, times, until } from "../support/fixtures.mjs";

const rig = await rigForFile({ worker: "faults" });

/** The `faults` build crashes where it meets one of these markers. */
const PLACES = {
  account: ({ account }, kind) => rig.user(account, "commitReconnect", `fault@account:${kind}`),
  entrypoint: ({ account, server }, kind) => rig.bind(account, `${server.url}#fault@entrypoint:${kind}`),
  scratch: ({ binding }, kind) => rig.session(binding, "listTools", { name: `fault@scratch:${kind}` }),
};

for (const [place, crash] of Object.entries(PLACES)) {
  for (const kind of ["panic", "stack", "recursion", "memory"]) {
    test(`${kind} in the ${place} fails no neighbour, and the next call works`, async (t) => {
      const victim = await bindServer(t, rig);
      const neighbour = await bindServer(t, rig);
      const release = holdCalls(neighbour.server);
      const theirs = Promise.all(times(10, () => neighbour.read()));
      await until(() => neighbour.server.calls().length === 10, "the server holds every call");

      rig.logs.length = 0;
      await assert.rejects(crash(victim, kind), /internal fault|could not be processed/);
      await until(() => rig.logs.some(({ message }) => message.includes('"event":"fault"')), "it is logged");
      release();
      assert.deepEqual(new Set((await theirs).map(({ status }) => status)), new Set(["ok"]));
      assert.equal((await victim.read()).status, "ok");
      const again = await rig.bind(victim.account, victim.server.url);
      assert.equal((await rig.session(again, "listTools", { search: "item" })).length, 2);
    });
  }
}
