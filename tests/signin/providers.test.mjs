// Mocks in the shapes that large providers are reported to have. None of this reaches a real one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile } from "../support/fixtures.mjs";
import { OPENID, OWN_CLIENT, provider } from "../support/provider.mjs";
import { connected, SERVER_METADATA } from "../support/signin.mjs";
import { json } from "../support/wire.mjs";

const rig = await rigForFile();

const accept = () => undefined;
const asksFor = (scope) => (query) => query.scope?.split(" ").includes(scope);
const unlistedPkce = { code_challenge_methods_supported: undefined };
const noResource = ({ resource }) =>
  resource && { error: "invalid_target", error_description: "AADSTS9010010" };
const entra = (tenant, named) => ({
  path: `/${tenant}/v2.0`,
  documentAt: `/${tenant}/v2.0${OPENID}`,
  authorizeAt: `/${tenant}/oauth2/v2.0/authorize`,
  metadata: (origin) => ({
    issuer: `${origin}/${named}/v2.0`,
    scopes_supported: ["offline_access"],
    ...unlistedPkce,
  }),
  scopes: ["https://mcp.example/Tools.Use"],
  refuse: (query) =>
    noResource(query) || (query.prompt && { error: "access_denied", error_description: "Approval required" }),
  refuseToken: noResource,
  refreshes: asksFor("offline_access"),
});

/** Each has its shape, what the user types, and how often the browser is sent to sign in, if not once. */
const PROVIDERS = {
  GitHub: {
    path: "/login/oauth",
    scopes: ["repo"],
    reply: (tokens) => ({ status: 200, body: `${new URLSearchParams({ ...tokens, expires_in: "" })}` }),
    typed: OWN_CLIENT,
  },
  Slack: {
    askedAtServer: true,
    secretInBody: true,
    metadata: () => ({ token_endpoint_auth_methods_supported: ["client_secret_post"] }),
    reply: (tokens) => json({ ok: true, ...tokens, token_type: "user" }),
    typed: OWN_CLIENT,
  },
  Google: {
    path: "/",
    documentAt: OPENID,
    metadata: (origin) => ({ issuer: origin }),
    callsOnly: true,
    scopes: ["https://www.googleapis.com/auth/calendar"],
    refreshes: (query) => query.access_type === "offline" && query.prompt === "consent",
    typed: OWN_CLIENT,
  },
  "Entra, for one tenant": { ...entra("a-tenant", "a-tenant"), typed: OWN_CLIENT, trips: 2 },
  "Entra, for any organisation": { ...entra("organizations", "{tenantid}"), typed: OWN_CLIENT, trips: 2 },
  Cognito: { path: "/pool", documentAt: `/pool${OPENID}`, metadata: () => unlistedPkce, typed: OWN_CLIENT },
  Okta: {
    path: "/oauth2/default",
    documentAt: `/oauth2/default${SERVER_METADATA}`,
    metadata: () => ({ scopes_supported: ["offline_access"] }),
    scopes: ["tools"],
    register: () => json({ errorCode: "E0000005" }, 403),
    refreshes: asksFor("offline_access"),
    typed: OWN_CLIENT,
  },
  Auth0: {
    path: "/",
    documentAt: OPENID,
    metadata: () => ({ scopes_supported: ["offline_access"] }),
    scopes: ["tools"],
    register: accept,
    refuse: ({ resource }) => !resource && { error: "access_denied" },
    refreshes: asksFor("offline_access"),
  },
  Keycloak: {
    path: "/realms/work",
    documentAt: `/realms/work${OPENID}`,
    scopes: ["mcp:tools"],
    register: ({ scope }) => (scope ? json({ error: "insufficient_scope" }, 403) : undefined),
  },
  Salesforce: {
    askedAtServer: true,
    scopes: ["mcp_api", "refresh_token"],
    refreshes: asksFor("refresh_token"),
    typed: OWN_CLIENT,
  },
  "Atlassian, with another host as its issuer": { askedAtServer: true, register: accept },
  "Atlassian, with the path dropped from its issuer": {
    path: "/app123",
    metadata: (origin) => ({ issuer: origin }),
    register: accept,
  },
  Snowflake: {
    documentAt: OPENID,
    metadata: () => ({ scopes_supported: ["offline_access"] }),
    scopes: ["session:role:all"],
    refuse: ({ scope }) => scope !== "session:role:REPORTING" && { error: "invalid_scope" },
    typed: { ...OWN_CLIENT, scope: "session:role:REPORTING" },
  },
};

for (const [name, { typed, trips = 1, ...shape }] of Object.entries(PROVIDERS)) {
  test(`${name}: a user signs in, stays signed in past the first token, and reconnects`, async (t) => {
    const { server, authorizations } = await provider(t, shape);
    const user = await connected(rig, server, typed);
    await user.assertWorks();
    server.oauth.accessTokens.clear();
    await user.assertWorks();
    assert.equal(authorizations().length, trips);
    assert.deepEqual(await user.heard(), []);

    await rig.reconnect(user.account, server.url);
    await user.assertWorks();
    assert.equal(authorizations().length, 2 * trips);
  });
}
