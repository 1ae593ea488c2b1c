// Copies an account and its bindings out of one rig as JSON, and into another at a later time and another address.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loadBuild } from "../../harness/index.mjs";

/** As long as a real origin with a port of five digits, because stored bytes hold lengths and offsets. */
const SERVER_ORIGIN = "http://127.0.0.1:$PORT";
const DAY = 86_400_000;

const contents = readFileSync(new URL("./workerd/predecessor.mjs", import.meta.url), "utf8");
/** The Worker that a rig must be running while storage is copied. */
export const predecessor = {
  ...loadBuild("mcp"),
  modules: [{ type: "ESModule", path: "index.js", contents }],
};

/** `bindings` maps names to ids. The server's sessions and tokens are kept too, since they outlive a deploy. */
export async function takeSnapshot(rig, { server, account, bindings, ...notes }) {
  const snapshot = {
    notes,
    server: liveOn(server),
    account: await rig.user(account, "dump"),
    bindings: {},
  };
  for (const [name, binding] of Object.entries(bindings)) {
    const props = { ...(await rig.gatekeeper(binding, "props")), accountObjectId: undefined };
    snapshot.bindings[name] = { props, ...(await rig.gatekeeper(binding, "dump")) };
  }
  const now = Date.now();
  const isTime = (value) => typeof value === "number" && Math.abs(value - now) < DAY;
  const text = JSON.stringify(snapshot, (_, value) => (isTime(value) ? { $fromNow: value - now } : value));
  return JSON.parse(text.replaceAll(originOf(server), SERVER_ORIGIN));
}

/** Returns `{ account, bindings }` as ids, beside the notes. `ageMs` is how long ago the snapshot seems taken. */
export async function restoreSnapshot(rig, server, recorded, ageMs = 0) {
  const then = Date.now() - ageMs;
  const text = JSON.stringify(recorded).replaceAll(SERVER_ORIGIN, originOf(server));
  const snapshot = JSON.parse(text, (_, value) =>
    value?.$fromNow === undefined ? value : then + value.$fromNow,
  );
  for (const id of snapshot.server.sessions) server.sessions.add(id);
  for (const token of snapshot.server.accessTokens) server.oauth.accessTokens.add(token);
  for (const token of snapshot.server.refreshTokens) server.oauth.refreshTokens.add(token);

  const { account } = await rig.connectLink();
  await rig.user(account, "restore", snapshot.account);
  const bindings = {};
  for (const [name, { props, ...dump }] of Object.entries(snapshot.bindings)) {
    bindings[name] = await rig.bind(account, props);
    await rig.gatekeeper(bindings[name], "restore", dump);
  }
  return { ...snapshot.notes, account, bindings };
}

function liveOn({ sessions, oauth }) {
  return {
    sessions: [...sessions],
    accessTokens: [...(oauth?.accessTokens ?? [])],
    refreshTokens: [...(oauth?.refreshTokens ?? [])],
  };
}

function originOf(server) {
  const { origin } = new URL(server.url);
  assert.equal(origin.length, SERVER_ORIGIN.length, "The server's port must have five digits.");
  return origin;
}
