// One loopback server for the page, its API and the sample MCP servers, all under a secret path.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";
import { createSamples } from "./samples/index.mjs";
import { Workspace } from "./workspace.mjs";

const PAGE_DIR = join(import.meta.dirname, "page");
const HEADERS = {
  "cache-control": "no-store",
  // The picker's frame inherits this policy, and its script and style are inline.
  "content-security-policy":
    "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
    "connect-src 'self'; img-src data:; base-uri 'none'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};
const COMMANDS = [
  "state",
  "card",
  "connectSample",
  "disconnect",
  "configurator",
  "bind",
  "binding",
  "listTools",
  "callTool",
  "batch",
  "approve",
  "alwaysApprove",
  "reject",
];

/**
 * Returns `{ url, redirectUri, stop }`. The page is served on `port` and gatekeeper-mcp on the next, so that an
 * OAuth client which was registered for one run works in the next. For a busy port, a free one is used.
 */
export async function startPlayground({ port = 0 } = {}) {
  const routes = await pageRoutes();
  const token = randomBytes(16).toString("base64url");
  const http = createServer((req, res) => {
    serve(routes, token, req, res).catch((error) => send(res, 500, "text/plain", error.message));
  });
  await listen(http, port);
  const url = `http://127.0.0.1:${http.address().port}/${token}/`;
  const close = () => http.close().closeAllConnections();

  const samples = createSamples(url);
  const workspace = await Workspace.start(samples, port ? port + 1 : undefined).catch((error) => {
    close();
    throw error;
  });
  for (const [path, handler] of samples.routes) routes.set(path, handler);
  for (const command of COMMANDS) routes.set(`api/${command}`, apiRoute(workspace, command));
  routes.set("connect", async (req, res) => {
    const expired = new URL(req.url, url).searchParams.get("account");
    const { accounts } = workspace;
    const location = await (expired ? accounts.reconnectLink(expired) : accounts.connectLink());
    res.writeHead(303, { ...HEADERS, location }).end();
  });

  let stopping;
  return {
    url,
    redirectUri: workspace.redirectUri,
    stop: () => (stopping ??= workspace.stop().finally(close)),
  };
}

async function serve(routes, token, req, res) {
  const [, given = "", ...rest] = req.url.split("?")[0].split("/");
  if (!sameSecret(given, token)) {
    return send(
      res,
      403,
      "text/plain",
      "Open the whole address that the playground printed when it started.",
    );
  }
  if (!rest.length) return res.writeHead(308, { ...HEADERS, location: `/${token}/` }).end();
  const route = routes.get(rest.join("/"));
  return route ? route(req, res) : send(res, 404, "text/plain", "There is no such page.");
}

function apiRoute(workspace, command) {
  return async (req, res) => {
    if (req.method !== "POST") return send(res, 405, "text/plain", "Use POST.");
    const outcome = await json(req)
      .then((args) => workspace[command](...args))
      .then(
        (value) => ({ value }),
        (error) => ({ error: error.message }),
      );
    send(res, 200, "application/json", JSON.stringify(outcome));
  };
}

async function pageRoutes() {
  const file = (type, body) => (_req, res) => send(res, 200, type, body);
  return new Map([
    ["", file("text/html", await readFile(join(PAGE_DIR, "index.html")))],
    ["page.js", file("text/javascript", await bundled("main.ts"))],
    ["page.css", file("text/css", await bundled("page.css"))],
  ]);
}

async function bundled(entry) {
  const options = { entryPoints: [join(PAGE_DIR, entry)], bundle: true, format: "esm", write: false };
  return (await build(options)).outputFiles[0].text;
}

async function listen(http, port) {
  try {
    await once(http.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    if (error.code !== "EADDRINUSE") throw error;
    await once(http.listen(0, "127.0.0.1"), "listening");
  }
}

function sameSecret(given, token) {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

function send(res, status, type, body) {
  if (res.headersSent) return res.destroy();
  res.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}
