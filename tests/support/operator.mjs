import { rigForTest, serve, until } from "./fixtures.mjs";

export const ORG_KEY = "the-organisation-key-0123456789";

/** A server that takes only the bearer tokens in its `keys`. */
export async function serveKeyed(t, options) {
  const keys = new Set([ORG_KEY]);
  const override = ({ headers }) =>
    keys.has(headers.authorization?.replace("Bearer ", "")) ? undefined : { status: 401 };
  return Object.assign(await serve(t, { override, ...options }), { keys });
}

/** A rig whose `MCP_SERVERS` is `entries`, and whose secret `ORG_KEY` is set. */
export const listing = (t, entries, vars) =>
  rigForTest(t, { vars: { MCP_SERVERS: entries, ORG_KEY, ...vars } });

/** Connects a new user by pressing a listed server's button. */
export const press = (rig, url, fields) => rig.connect(url, { url: "", server: url, ...fields });

export const read = async (rig, binding) => (await rig.call(binding, "get_item", { id: "1" })).status;

/** Waits for `count` events whose name starts with `prefix`, and returns them. */
export async function events(rig, prefix, count = 1) {
  const found = () =>
    rig.logs
      .filter(({ message }) => message.startsWith(`{"event":"${prefix}`))
      .map(({ message }) => JSON.parse(message));
  await until(() => found().length >= count, `${prefix} is logged`);
  return found();
}
