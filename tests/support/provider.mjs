// An MCP server behind an authorization server of another origin, which can take the shape of a large provider.
import { createHash, randomUUID } from "node:crypto";
import { serve } from "./fixtures.mjs";
import { backTo, issue, oauthServer, RESOURCE_METADATA, SERVER_METADATA } from "./signin.mjs";
import { formOf, json, requestsTo } from "./wire.mjs";

export const OWN_CLIENT = { client_id: "registered-by-hand", client_secret: "its-secret" };
export const OPENID = "/.well-known/openid-configuration";

/**
 * Starts both. The issuer always demands and checks S256. Each part of `shape` is optional:
 *
 * - `path`: of the issuer. `documentAt`: where its metadata is. `authorizeAt`: its authorization endpoint.
 * - `metadata(origin)`: members to change in it. `scopes`: what the resource lists.
 * - `askedAtServer`: the MCP server's origin is the advertised issuer, and serves the metadata.
 * - `register(metadata)`: a refusal, or nothing to accept. Without it there is no registration.
 * - `refuse(query)`: the error that `/authorize` sends back, if any. `refuseToken(form)`: the same for `/token`.
 * - `refreshes(query)`: whether that request earns a refresh token. `secretInBody`: HTTP Basic is refused.
 * - `callsOnly`: only `tools/call` needs a token. `reply(tokens)`: the token endpoint's reply.
 */
export async function provider(t, shape) {
  const { path = "", authorizeAt = "/authorize", refreshes = () => true } = shape;
  const [server, issuer] = [await oauthServer(t), await serve(t)];
  const { origin } = new URL(issuer.url);
  const document = json({
    issuer: origin + path,
    authorization_endpoint: origin + authorizeAt,
    token_endpoint: `${origin}/token`,
    registration_endpoint: shape.register && `${origin}/register`,
    code_challenge_methods_supported: ["S256"],
    ...shape.metadata?.(origin),
  });
  server.patch(RESOURCE_METADATA, {
    authorization_servers: [shape.askedAtServer ? server.origin : origin + path],
    scopes_supported: shape.scopes,
  });
  if (shape.askedAtServer) server.on(SERVER_METADATA, document);
  if (shape.callsOnly) {
    const usual = server.oauth.challenge.bind(server.oauth);
    server.oauth.challenge = (request) => (request.rpc?.method === "tools/call" ? usual(request) : undefined);
  }

  const codes = new Map();
  function authorize({ query }) {
    const refusal =
      query.code_challenge_method === "S256" ? shape.refuse?.(query) : { error: "invalid_request" };
    if (refusal) return backTo(query, refusal);
    const code = randomUUID();
    codes.set(code, query);
    return backTo(query, { code });
  }

  function token(request) {
    const form = formOf(request);
    const basic = shape.secretInBody ? undefined : request.headers.authorization?.split(" ")[1];
    const [id, secret] = basic ? atob(basic).split(":") : [form.client_id, form.client_secret];
    if (id !== "dynamic" && secret !== OWN_CLIENT.client_secret)
      return json({ error: "invalid_client" }, 401);
    const asked = codes.get(form.code);
    codes.delete(form.code);
    const refusal = shape.refuseToken?.(form);
    if (refusal) return json(refusal, 400);
    const proof = createHash("sha256")
      .update(form.code_verifier ?? "")
      .digest("base64url");
    const isValid = asked
      ? asked.code_challenge === proof
      : server.oauth.refreshTokens.has(form.refresh_token);
    if (!isValid) return json({ error: "invalid_grant" }, 400);
    // With no stated lifetime, a test can end a token at once and see whether it is refreshed.
    const { body } = issue(server, { expires_in: undefined });
    if (asked && !refreshes(asked)) delete body.refresh_token;
    return (shape.reply ?? json)(body);
  }

  const routes = {
    [shape.documentAt ?? SERVER_METADATA + path]: () => document,
    [authorizeAt]: authorize,
    "/token": token,
    "/register": ({ body }) => shape.register(JSON.parse(body)) ?? json({ client_id: "dynamic" }, 201),
  };
  issuer.options.override = (request) => routes[request.path]?.(request);
  return { server, issuer, authorizations: () => requestsTo(issuer, authorizeAt).map(({ query }) => query) };
}
