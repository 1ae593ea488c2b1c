// Refusals and a modern server, for the tests of the wire protocol.
import { bindServer, readTool, tool } from "./fixtures.mjs";
import { json, on, textResult } from "./wire.mjs";

export const MODERN = "2026-07-28";
export const UNCERTAIN = /may or may not have taken effect/;

/** A JSON-RPC error inside an HTTP status. */
export const refusal = (status, code, message, data) =>
  json({ jsonrpc: "2.0", id: null, error: { code, message, data } }, status);
export const wrongRevision = (...supported) => refusal(400, -32022, "Unsupported", { supported });

/** The method of each request since the last look: the JSON-RPC one, or else the HTTP one. */
export const drain = (server) => server.log.splice(0).map(({ rpc, method }) => rpc?.method ?? method);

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

export const ITEM_TOOLS = [readTool("get_item"), tool("create_item")];

/** `bindServer` for either era, with an empty log. `misbehave(override)` sets what goes before the usual replies. */
export async function bindEra(t, rig, era, tools = ITEM_TOOLS) {
  const wrap = (override) => (era === "modern" ? modern(tools, override) : override);
  const bound = await bindServer(t, rig, { tools, override: wrap() });
  drain(bound.server);
  return { ...bound, misbehave: (override) => void (bound.server.options.override = wrap(override)) };
}
