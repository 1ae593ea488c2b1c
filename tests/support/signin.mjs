// A test server whose OAuth replies can be bent one at a time, and an account that is signed in to it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pageText, visit } from "../../harness/index.mjs";
import { serve } from "./fixtures.mjs";
import { formOf, json, redirect, requestsTo } from "./wire.mjs";

export const RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp";
export const SERVER_METADATA = "/.well-known/oauth-authorization-server";
export const NOT_FOUND = { status: 404 };

export const html = (status) => ({ status, headers: { "content-type": "text/html" }, body: "<p>Welcome" });
export const challenge = (header, status = 401) => ({ status, headers: { "www-authenticate": header } });

/** `on` takes a path or a JSON-RPC method, and a reply or `(request, usual, res) => reply`. */
export async function oauthServer(t, { expiresIn, ...options } = {}) {
  const server = await serve(t, { oauth: { expiresIn }, ...options });
  const routes = new Map();
  const on = (route, reply) => void routes.set(route, reply);
  const to = (path) => requestsTo(server, path);
  server.options.override = (request, res) => {
    const reply = routes.get(request.rpc?.method) ?? routes.get(request.path);
    return typeof reply === "function" ? reply(request, () => server.oauth.answer(request), res) : reply;
  };
  return Object.assign(server, {
    origin: new URL(server.url).origin,
    on,
    to,
    /** Changes members of the usual reply at `path`. */
    patch: (path, members) =>
      on(path, (_, usual) => {
        const reply = usual();
        return reply.status < 300 ? { ...reply, body: { ...reply.body, ...members } } : reply;
      }),
    /** Serves the document of the path `from` at `path` instead. */
    move(from, path, members) {
      on(path, json({ ...server.oauth.answer({ path: from }).body, ...members }));
      on(from, NOT_FOUND);
    },
    challengeWith: (header) => on("/mcp", (request) => server.oauth.challenge(request) && challenge(header)),
    onRefresh: (reply) =>
      on("/token", (request, usual, res) => {
        if (formOf(request).grant_type !== "refresh_token") return usual();
        return typeof reply === "function" ? reply(request, usual, res) : reply;
      }),
    authorizations: () => to("/authorize").map(({ query }) => query),
    refreshes: () =>
      to("/token")
        .map(formOf)
        .filter((form) => form.grant_type === "refresh_token"),
    /** Outlives the tokens of a server with `expiresIn: 1`, and empties its log. Later ones last an hour. */
    async expire() {
      server.oauth.expiresIn = 3600;
      await sleep(1050);
      server.oauth.accessTokens.clear();
      server.log.length = 0;
    },
  });
}

/** Makes `server` sign in any client, as if a person had registered it, and register none. */
export function acceptAnyClient(server, metadata) {
  server.patch(SERVER_METADATA, {
    registration_endpoint: undefined,
    token_endpoint_auth_methods_supported: undefined,
    ...metadata,
  });
  server.on("/authorize", ({ query }) => backTo(query, { code: "the-code" }));
  server.on("/token", () => issue(server));
}

export function issue(server, members) {
  const tokens = { access_token: crypto.randomUUID(), refresh_token: crypto.randomUUID(), ...members };
  server.oauth.accessTokens.add(tokens.access_token);
  server.oauth.refreshTokens.add(tokens.refresh_token);
  return json({ token_type: "Bearer", expires_in: server.oauth.expiresIn, ...tokens });
}

/** The authorization server's redirect for the authorization request `query`. */
export function backTo({ redirect_uri, state }, answer) {
  return redirect(302, `${redirect_uri}?${new URLSearchParams({ state, ...answer })}`);
}

/** A server that takes only requests with the header `server.key`, a `[name, value]`. */
export async function keyServer(t, name, value) {
  const server = await serve(t);
  server.key = [name, value];
  server.options.override = ({ path, headers }) =>
    path === "/mcp" && headers[server.key[0]] !== server.key[1] ? json({ error: "Bad key" }, 401) : undefined;
  return server;
}

export async function connected(rig, server, fields, url = server.url) {
  const account = await rig.connect(url, fields);
  const binding = await rig.bind(account, url);
  return {
    account,
    binding,
    read: () => rig.call(binding, "get_item", { id: "1" }),
    async assertWorks() {
      assert.equal((await this.read()).status, "ok");
    },
    /** The calls of `method` that the host has had about this account. */
    async heard(method = "credentialsExpired") {
      await rig.sync();
      return rig.callbacks.filter((call) => call.account === account && call.method === method);
    },
  };
}

/** A new OAuth server, and an account on it. `members` are changed in each token reply. */
export async function signedIn(t, rig, { members, ...options } = {}) {
  const server = await oauthServer(t, options);
  if (members) server.patch("/token", members);
  return { server, user: await connected(rig, server) };
}

/** An account whose token has no stated lifetime, and has just stopped working. */
export async function withStaleToken(t, rig) {
  const { server, user } = await signedIn(t, rig, { members: { expires_in: undefined } });
  server.oauth.accessTokens.clear();
  return { server, user };
}

export const reconnectLink = async (rig, account) => (await rig.user(account, "reconnect")).url;

/** The page on which connecting ends, with its `text`. */
export async function attempt(rig, url, fields) {
  const page = await visit((await rig.connectLink()).url, { url, ...fields });
  return { ...page, text: pageText(page) };
}

/** A reply that waits for `release()`. `reached` resolves once it is asked for. */
export function gate(reply = (_, usual) => usual()) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  return {
    reached: reached.promise,
    release: released.resolve,
    async reply(...args) {
      const made = reply(...args);
      reached.resolve();
      await released.promise;
      return made;
    },
  };
}
