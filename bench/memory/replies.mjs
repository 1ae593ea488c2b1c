// What the servers of the memory loads send. A large payload is made once and shared by every reply.
import { sampleText, sampleTools } from "../../harness/index.mjs";

export const JSON_TYPE = { "content-type": "application/json" };
export const EVENTS_TYPE = { "content-type": "text/event-stream" };

/** An override that hands each request for `method` to `reply(request, res)`. */
export const on = (method, reply) => (request, res) =>
  request.rpc?.method === method ? reply(request, res) : undefined;

/** Answers every call with `result`, which is JSON text. */
export function answerCalls(result, framing = "json") {
  const payload = Buffer.from(result);
  return on("tools/call", ({ rpc }, res) => {
    const start = `{"jsonrpc":"2.0","id":${rpc.id},"result":`;
    if (framing === "json") {
      res.writeHead(200, { ...JSON_TYPE, "content-length": start.length + payload.length + 1 }).write(start);
    } else {
      res.writeHead(200, EVENTS_TYPE).write(`data: ${start}`);
    }
    res.write(payload);
    res.end(framing === "json" ? "}" : "}\n\n");
  });
}

/** A result whose reply takes just under `bytes`. Its dashes make JavaScript hold two bytes a character. */
export function textResult(bytes) {
  const text = sampleText(bytes - 300);
  return { json: JSON.stringify({ content: [{ type: "text", text }] }), textLength: text.length };
}

/** A result that lists `value`, which is JSON text, `count` times. */
export const listResult = (value, count) =>
  `{"content":[],"structuredContent":{"items":[${Array(count).fill(value)}]}}`;

/** Tools whose listing takes about `bytes`. */
export function toolsOf(bytes) {
  const tools = sampleTools(Math.ceil(bytes / 4000));
  const padding = "Says more about the records. "
    .repeat(200)
    .slice(0, 4000 - JSON.stringify(tools.at(-1)).length);
  return tools.map((tool) => ({ ...tool, description: tool.description + padding }));
}
