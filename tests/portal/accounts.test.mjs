// What a portal's accounts tell the host, and what its pages show of the deployment's secrets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { acceptAnyClient, attempt, oauthServer } from "../support/signin.mjs";

const rig = await rigForFile({ worker: "portal" });

test("the host hears once that a portal has moved, so that it offers to reconnect", async (t) => {
  const [first, second] = [await serve(t), await serve(t)];
  await rig.restart({ vars: { MCP_PORTAL_URL: first.url } });
  const account = await rig.connect();
  const expiries = async () => {
    await rig.user(account, "describe");
    return rig.callbacks.filter(({ method }) => method === "credentialsExpired").length;
  };
  assert.equal(await expiries(), 0);
  await rig.restart({ vars: { MCP_PORTAL_URL: second.url } });
  assert.deepEqual([await expiries(), await expiries()], [1, 1]);
  await rig.reconnect(account);
  assert.equal(await expiries(), 1);
});

for (const [path, vars] of [
  ["/mcp", { MCP_PORTAL_AUTH: "token", MCP_PORTAL_TOKEN: "marked-token" }],
  [
    "/token",
    { MCP_PORTAL_AUTH: "oauth", MCP_PORTAL_CLIENT_ID: "ours", MCP_PORTAL_CLIENT_SECRET: "marked-secret" },
  ],
]) {
  test(`with ${vars.MCP_PORTAL_AUTH}, a user is not shown the secret that a portal echoes`, async (t) => {
    const server = await oauthServer(t);
    acceptAnyClient(server);
    server.on(path, ({ headers }) => ({ status: 401, body: `Bad ${headers.authorization}` }));
    await rig.restart({ vars: { ...vars, MCP_PORTAL_URL: server.url } });
    assert.match((await attempt(rig)).text, /"Bad (Bearer|Basic) \[redacted\]".*administrator/);
  });
}
