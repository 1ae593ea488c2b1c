// Messages, replies and a modern server for the tests of the wire protocol.
import { bindServer } from "../support/fixtures.mjs";

export const MODERN = "2026-07-28";
export const JSON_TYPE = { "content-type": "application/json" };
export const SSE_TYPE = { "content-type": "text/event-stream" };
export const UNCERTAIN = /may or may not have taken effect/;

export const textResult = (text) => ({ content: [{ type: "text", text }] });
export const response = (id, result) => ({ jsonrpc: "2.0", id, result });
export const event = (message) => `data: ${JSON.stringify(message)}\n\n`;
export const stream = (body) => ({ status: 200, headers: SSE_TYPE, body });

/** A JSON-RPC error inside an HTTP status. */
export const refusal = (status, code, message, data) => ({
  status,
  headers: JSON_TYPE,
  body: { jsonrpc: "2.0", id: null, error: { code, message, data } },
});
export const wrongRevision = (...supported) => refusal(400, -32022, "Unsupported", { supported });

export const requestsOf = (server, method) => server.log.filter(({ rpc }) => rpc?.method === method);

/** The method of each request since the last look: the JSON-RPC one, or else the HTTP one. */
export const drain = (server) => server.log.splice(0).map(({ rpc, method }) => rpc?.method ?? method);

/** An override for one JSON-RPC method. `reply` is a value or `(request, res) => value`. */
export function on(method, reply) {
  return (request, res) => {
    if (request.rpc?.method !== method) return undefined;
    return typeof reply === "function" ? reply(request, res) : reply;
  };
}

/** Like `on`, but gives each reply once, in order, and then stands aside. */
export function inTurn(method, ...replies) {
  return on(method, (request, res) => on(method, replies.shift())(request, res));
}

/** An override that makes a test server speak 2026-07-28 alone. `first` is an override that goes before it. */
export function modern(tools, first) {
  return async (request, res) => {
    const { rpc, headers } = request;
    const early = await first?.(request, res);
    if (early || res.headersSent || res.destroyed) return early;
    if (!rpc) return { status: 405 };
    const version = rpc.params?._meta?.["io.modelcontextprotocol/protocolVersion"];
    if (version !== MODERN || headers["mcp-protocol-version"] !== MODERN) return wrongRevision(MODERN);
    if (headers["mcp-method"] !== rpc.method) return refusal(400, -32020, "Mcp-Method does not match");
    const results = {
      "server/discover": { supportedVersions: [MODERN], capabilities: { tools: {} } },
      "tools/list": { tools },
      "tools/call": textResult(JSON.stringify({ tool: rpc.params.name, args: rpc.params.arguments })),
    };
    return { result: { resultType: "complete", ...results[rpc.method] } };
  };
}

export const ITEM_TOOLS = [
  { name: "get_item", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "create_item", inputSchema: { type: "object" } },
];

/** `bindServer` for either era, with an empty log. `misbehave(override)` sets what goes before the usual replies. */
export async function bindEra(t, rig, era, tools = ITEM_TOOLS) {
  const wrap = (override) => (era === "modern" ? modern(tools, override) : override);
  const bound = await bindServer(t, rig, { tools, override: wrap() });
  drain(bound.server);
  return { ...bound, misbehave: (override) => void (bound.server.options.override = wrap(override)) };
}
