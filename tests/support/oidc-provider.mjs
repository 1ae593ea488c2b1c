// A real OpenID provider, and an MCP server that takes only its tokens.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider, { errors } from "oidc-provider";
import { serve } from "./fixtures.mjs";
import { json } from "./wire.mjs";
import { challenge, RESOURCE_METADATA } from "./signin.mjs";

const SCOPE = "items";
// The provider's own pages load a web font, and tests stay on loopback.
const LOGIN_PAGE = `<!doctype html><title>Sign in</title>
  <form method="post"><label>User <input name="user"></label><button>Allow</button></form>`;

/** `state.lifetime` is that of new access tokens, in seconds. `state.grants` lists each token request. */
export async function protectedServer(t) {
  const server = await serve(t);
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  t.after(() => http.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${http.address().port}`;
  const state = { lifetime: 3600, grants: [], user: undefined };
  const provider = new Provider(issuer, configuration(server.url, state));
  provider.on("grant.success", ({ oidc, body }) => state.grants.push({ sent: oidc.params, issued: body }));
  const answer = provider.callback();
  http.on("request", (req, res) =>
    req.url.startsWith("/interaction/") ? logIn(provider, req, res) : answer(req, res),
  );

  server.options.override = async ({ path, headers }) => {
    if (path === RESOURCE_METADATA) {
      return json({ resource: server.url, authorization_servers: [issuer], scopes_supported: [SCOPE] });
    }
    const token = await provider.AccessToken.find(headers.authorization?.replace("Bearer ", ""));
    if (token?.aud !== server.url || !token.scopes.has(SCOPE)) return challenge("Bearer");
    state.user = token.accountId;
    return undefined;
  };
  return { server, provider, state };
}

function configuration(resource, state) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return {
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", "offline_access", SCOPE],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ttl: {
      AccessToken: () => state.lifetime,
      RefreshToken: 3600,
      Grant: 3600,
      Interaction: 600,
      Session: 3600,
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        getResourceServerInfo(_, named) {
          if (named !== resource) throw new errors.InvalidTarget();
          return { scope: SCOPE, accessTokenFormat: "opaque" };
        },
      },
    },
  };
}

async function logIn(provider, req, res) {
  if (req.method === "GET") return res.writeHead(200, { "content-type": "text/html" }).end(LOGIN_PAGE);
  const accountId = new URLSearchParams(await text(req)).get("user");
  const { params } = await provider.interactionDetails(req, res);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, SCOPE);
  return provider.interactionFinished(req, res, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}
