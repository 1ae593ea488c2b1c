import { loadBuild, typecheck } from "../../harness/index.mjs";
import { answer } from "../support/fixtures.mjs";

export const object = (properties, required) => ({ type: "object", properties, required });
export const string = { type: "string" };

export const requestsOf = (server, method) => server.log.filter(({ rpc }) => rpc?.method === method).length;

/** The Worker, with its clock set this many minutes ahead. */
export function aheadBy(minutes) {
  const built = loadBuild("mcp");
  const [main] = built.modules;
  main.contents = `{ const { now } = Date; Date.now = () => now() + ${minutes * 60_000}; }\n${main.contents}`;
  return built;
}

/** Makes the server say, on the stream of each call, that its tools have changed. */
export function announceChanges(server) {
  answer(server, "tools/call", ({ rpc }) => ({
    status: 200,
    headers: { "content-type": "text/event-stream" },
    body: [{ method: "notifications/tools/list_changed" }, { id: rpc.id, result: { content: [] } }]
      .map((message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`)
      .join(""),
  }));
}

/** Compiles a Gadget against a binding's types. Its session is `s`, and each `refused` line must be an error. */
export async function compileGadget(rig, binding, { accepted = [], refused = [], beside = {} }) {
  const { tsType } = await rig.describe(binding);
  const gadget = [
    `import type { ${tsType} } from "./session";`,
    `declare const s: ${tsType};`,
    ...accepted.map((line) => `${line};`),
    ...refused.map((line) => `// @ts-expect-error\n${line};`),
  ];
  await typecheck({ ...beside, "session.ts": await rig.types(binding), "gadget.ts": gadget.join("\n") });
}
