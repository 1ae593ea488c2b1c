// Replies for a test server to give, and ways to read the requests that it has had.

export const JSON_TYPE = { "content-type": "application/json" };
export const SSE_TYPE = { "content-type": "text/event-stream" };

export const textResult = (text) => ({ content: [{ type: "text", text }] });
export const response = (id, result) => ({ jsonrpc: "2.0", id, result });
export const event = (message) => `data: ${JSON.stringify(message)}\n\n`;

export const json = (body, status = 200) => ({ status, headers: JSON_TYPE, body });
export const stream = (body) => ({ status: 200, headers: SSE_TYPE, body });
export const redirect = (status, location) => ({ status, headers: { location } });

/** Answers a call with a stream that first says that the server's tools have changed. */
export function announceChange({ rpc }) {
  const changed = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
  return stream(event(changed) + event(response(rpc.id, { content: [] })));
}

/** An override for one JSON-RPC method. `reply` is a value or `(request, res) => value`. */
export function on(method, reply) {
  return (request, res) => {
    if (request.rpc?.method !== method) return undefined;
    return typeof reply === "function" ? reply(request, res) : reply;
  };
}

export const requestsOf = (server, method) => server.log.filter(({ rpc }) => rpc?.method === method);
export const requestsTo = (server, path) => server.log.filter((request) => request.path === path);
export const formOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));
