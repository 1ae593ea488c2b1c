// One small notes server, built on each version of the official TypeScript SDK and served on loopback.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { textResult } from "./wire.mjs";

const require = createRequire(import.meta.url);
const INFO = { name: "Notes", version: "1.0.0" };

/** SDK 2.x. `options` are those of its `createMcpHandler`. */
export function serveSdk2(t, options) {
  const notes = [];
  const schema = z.object({ text: z.string().meta({ "x-mcp-header": "Text" }) });
  const handler = createMcpHandler(() => withTools(new McpServer(INFO), notes, schema), options);
  return listen(t, toNodeHandler(handler), { notes });
}

/** SDK 1.x, from the package `name`. `options` are those of its transport, and `stateless`. */
export function serveSdk1(t, name, { stateless, ...options } = {}) {
  const sdk = createRequire(require.resolve(`${name}/server/mcp.js`));
  const [notes, sessions] = [[], new Map()];

  async function open() {
    const transport = new (sdk("./streamableHttp.js").StreamableHTTPServerTransport)({
      sessionIdGenerator: stateless ? undefined : randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      ...options,
    });
    const server = new (sdk("./mcp.js").McpServer)(INFO);
    await withTools(server, notes, { text: sdk("zod").z.string() }).connect(transport);
    return transport;
  }

  // As in the SDK's examples, a session that is not known gets 400.
  async function handle(req, res) {
    const body = req.method === "POST" ? await json(req) : undefined;
    const isNew = stateless || body?.method === "initialize";
    const transport = isNew ? await open() : sessions.get(req.headers["mcp-session-id"]);
    if (transport) return transport.handleRequest(req, res, body);
    const error = { code: -32000, message: "Bad Request: No valid session ID provided" };
    res.writeHead(400).end(JSON.stringify({ jsonrpc: "2.0", error, id: null }));
  }
  return listen(t, handle, { notes, sessions });
}

/** What an SDK 1.x transport needs to let its streams be resumed. */
export function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message }) - 1),
    async replayEventsAfter(last, { send }) {
      const { stream } = events[last];
      for (const [id, event] of events.entries()) {
        if (id > last && event.stream === stream) await send(String(id), event.message);
      }
      return stream;
    },
  };
}

function withTools(server, notes, inputSchema) {
  server.registerTool("list_notes", { annotations: { readOnlyHint: true } }, () => textResult(notes.join()));
  server.registerTool("add_note", { inputSchema }, ({ text }, { closeSSEStream }) => {
    // Present only with an event store. The answer must then be fetched by resuming.
    closeSSEStream?.();
    return textResult(`Note ${notes.push(text)}`);
  });
  return server;
}

async function listen(t, handle, state) {
  const requests = [];
  const http = createServer((req, res) => {
    requests.push(req);
    return handle(req, res);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  t.after(() => http.close().closeAllConnections());
  return { url: `http://127.0.0.1:${http.address().port}/mcp`, requests, ...state };
}
