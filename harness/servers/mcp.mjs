// A loopback MCP server for tests: Streamable HTTP, revision 2025-06-18.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { OAuthServer } from "./oauth.mjs";
import { sampleText, sampleTools } from "./samples.mjs";

const REVISIONS = ["2025-06-18", "2025-03-26", "2024-11-05"];
const LIST_SERVERS = {
  name: "portal_list_servers",
  description: "List the servers behind this portal.",
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
};

const textResult = (text) => ({ content: [{ type: "text", text }] });
const rpcError = (code, message) => ({ error: { code, message } });
const httpError = (status, code, message) => ({
  status,
  headers: { "content-type": "application/json" },
  body: { jsonrpc: "2.0", ...rpcError(code, message), id: null },
});

/**
 * Starts a server. Apart from `oauth` and `tls`, `server.options` may be changed while it runs.
 *
 * - `tools`, `pageSize`: tool definitions (default `sampleTools()`), served 50 to a page.
 * - `name`: what the server calls itself.
 * - `path`: another path that is served, and logged, as `/mcp`. `cookie`: one that each reply sets.
 * - `framing`: `"json"` (default) or `"sse"`. `stateless`: no sessions.
 * - `resultBytes`: the size of each result (default: echo the call). `latencyMs`: a delay before each reply.
 * - `oauth: { expiresIn? }`: metadata, dynamic registration, PKCE, rotating refresh tokens, revocation.
 * - `tls: { key, cert, origin }`: serves HTTPS on `server.port`, and gives `origin` as its own address.
 * - `portal: { id: tools }`: adds `portal_list_servers` and names tools `{id}_{tool}`.
 * - `override(request, res)`: returns `{ result }`, `{ error }` or `{ status, headers, body }`; or writes to
 *   or destroys `res`; or returns nothing, for the usual reply. It may be async.
 */
export async function startServer(options = {}) {
  const create = options.tls ? createTlsServer : createServer;
  const http = create({ keepAliveTimeout: 300_000, ...options.tls }).listen(0, "127.0.0.1");
  await once(http, "listening");
  return new McpServer(http, options);
}

class McpServer {
  /** Every HTTP request: `{ method, path, query, headers, body, rpc }`. */
  log = [];
  /** Live session ids. Clear it to expire them. */
  sessions = new Set();
  #http;
  #samples = new Map();

  constructor(http, options) {
    this.port = http.address().port;
    const origin = options.tls?.origin ?? `http://127.0.0.1:${this.port}`;
    this.url = `${origin}/mcp`;
    /** Read on each request, so it may be changed at any time. */
    this.options = { tools: sampleTools(), pageSize: 50, framing: "json", latencyMs: 0, ...options };
    this.oauth = options.oauth && new OAuthServer(origin, options.oauth);
    this.#http = http.on("request", (req, res) =>
      this.#serve(req, res).catch((error) => {
        console.error("Test server:", error);
        res.destroy();
      }),
    );
  }

  /** The params of each `tools/call` received, optionally of one tool. */
  calls(tool) {
    return this.log
      .filter(({ rpc }) => rpc?.method === "tools/call" && (!tool || rpc.params.name === tool))
      .map(({ rpc }) => rpc.params);
  }

  /** The text every tool returns while `resultBytes` is set. */
  get resultText() {
    return this.#sample().text;
  }

  async stop() {
    const closed = once(this.#http.close(), "close");
    this.#http.closeAllConnections();
    await closed;
  }

  async #serve(req, res) {
    const url = new URL(req.url, this.url);
    if (url.pathname === this.options.path) url.pathname = "/mcp";
    if (this.options.cookie) res.setHeader("set-cookie", this.options.cookie);
    const body = await text(req);
    const request = {
      method: req.method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: req.headers,
      body,
      rpc: url.pathname === "/mcp" ? parseJson(body) : undefined,
    };
    this.log.push(request);
    if (this.options.latencyMs) await sleep(this.options.latencyMs);

    const overridden = await this.options.override?.(request, res);
    if (res.headersSent || res.destroyed) return;
    const reply = overridden ?? this.#route(request);
    const { status, headers, body: payload = "" } = reply.status ? reply : this.#frame(request.rpc.id, reply);
    res.writeHead(status, headers);
    res.end(typeof payload === "string" || payload instanceof Uint8Array ? payload : JSON.stringify(payload));
  }

  #route(request) {
    if (request.path !== "/mcp") return this.oauth?.answer(request) ?? { status: 404 };
    return this.oauth?.challenge(request) ?? this.#transport(request);
  }

  /** Statuses, codes and the order of checks follow the official TypeScript SDK 1.24. */
  #transport({ method, headers, rpc }) {
    const sessionId = headers["mcp-session-id"];
    if (method === "DELETE") return { status: this.sessions.delete(sessionId) ? 200 : 404 };
    if (method !== "POST") return httpError(405, -32000, "Method not allowed.");
    if (!["application/json", "text/event-stream"].every((type) => headers.accept?.includes(type))) {
      return httpError(
        406,
        -32000,
        "Not Acceptable: Client must accept both application/json and text/event-stream",
      );
    }
    if (!headers["content-type"]?.includes("application/json")) {
      return httpError(415, -32000, "Unsupported Media Type: Content-Type must be application/json");
    }
    if (rpc?.jsonrpc !== "2.0") return httpError(400, -32700, "Parse error");
    if (rpc.method === "initialize") return this.#initialize(rpc.params);

    if (!this.options.stateless) {
      if (!sessionId) return httpError(400, -32000, "Bad Request: Server not initialized");
      if (!this.sessions.has(sessionId)) return httpError(404, -32001, "Session not found");
    }
    if (!REVISIONS.includes(headers["mcp-protocol-version"] ?? "2025-03-26")) {
      const supported = `supported versions: ${REVISIONS.join(", ")}`;
      return httpError(400, -32000, `Bad Request: Unsupported protocol version (${supported})`);
    }
    if (rpc.id === undefined || rpc.method === undefined) return { status: 202 };
    switch (rpc.method) {
      case "ping":
        return { result: {} };
      case "tools/list":
        return this.#listTools(rpc.params ?? {});
      case "tools/call":
        return this.#callTool(rpc.params);
      default:
        return rpcError(-32601, "Method not found");
    }
  }

  #initialize({ protocolVersion }) {
    const result = {
      protocolVersion: REVISIONS.includes(protocolVersion) ? protocolVersion : REVISIONS[0],
      capabilities: { tools: {} },
      serverInfo: { name: this.options.name ?? "Test server", version: "1.0.0" },
    };
    if (this.options.stateless) return { result };
    const sessionId = randomUUID();
    this.sessions.add(sessionId);
    return { result, headers: { "mcp-session-id": sessionId } };
  }

  #tools() {
    const { portal, tools } = this.options;
    if (!portal) return tools;
    const prefixed = ([id, own]) => own.map((tool) => ({ ...tool, name: `${id}_${tool.name}` }));
    return [LIST_SERVERS, ...Object.entries(portal).flatMap(prefixed)];
  }

  #listTools({ cursor = "0" }) {
    const tools = this.#tools();
    const end = Number(cursor) + this.options.pageSize;
    return {
      result: {
        tools: tools.slice(Number(cursor), end),
        nextCursor: end < tools.length ? `${end}` : undefined,
      },
    };
  }

  #callTool({ name, arguments: args }) {
    const { portal, resultBytes } = this.options;
    if (!this.#tools().some((tool) => tool.name === name)) return rpcError(-32602, `Tool ${name} not found`);
    if (portal && name === LIST_SERVERS.name) {
      const lines = Object.keys(portal).map((id) => `- ${id} (${id}): enabled`);
      return { result: textResult(["Available MCP Servers:", ...lines].join("\n")) };
    }
    if (resultBytes) return { encodedResult: this.#sample().encoded };
    return { result: textResult(JSON.stringify({ tool: name, args })) };
  }

  /** Sized results are encoded once, so that the server's own work stays out of measurements. */
  #sample() {
    const { resultBytes } = this.options;
    if (!this.#samples.has(resultBytes)) {
      const text = sampleText(resultBytes);
      this.#samples.set(resultBytes, { text, encoded: Buffer.from(JSON.stringify(textResult(text))) });
    }
    return this.#samples.get(resultBytes);
  }

  #frame(id, { result, encodedResult, error, headers }) {
    const sse = this.options.framing === "sse";
    const body = Buffer.concat([
      Buffer.from(`${sse ? "event: message\ndata: " : ""}{"${error ? "error" : "result"}":`),
      encodedResult ?? Buffer.from(JSON.stringify(error ?? result)),
      Buffer.from(`,"jsonrpc":"2.0","id":${JSON.stringify(id)}}${sse ? "\n\n" : ""}`),
    ]);
    const framing = sse
      ? { "content-type": "text/event-stream" }
      : { "content-type": "application/json", "content-length": body.length };
    return { status: 200, headers: { ...framing, ...headers }, body };
  }
}

function parseJson(body) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
