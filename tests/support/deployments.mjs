// One way to bind a grant in either Worker, over a server whose tools a test can change.
import assert from "node:assert/strict";
import { after } from "node:test";
import { startServer } from "../../harness/index.mjs";
import { readTool, rigForFile } from "./fixtures.mjs";
import { announceChange, on } from "./wire.mjs";

export const READ = { readOnlyHint: true };
export const REPEATABLE = { destructiveHint: false, idempotentHint: true };
const RELISTING = ["hub_ping", "portal_list_servers"];

/** Starts `"mcp"`, or a vetted `"portal"` whose one upstream server is `hub`, for a file's tests. */
export async function deploy(worker, serverOptions) {
  const server = await startServer(serverOptions);
  after(() => server.stop());
  const isPortal = worker === "portal";
  const portalVars = {
    MCP_PORTAL_URL: server.url,
    MCP_PORTAL_AUTH: "none",
    MCP_PORTAL_TRUST_ANNOTATIONS: "true",
  };
  const rig = await rigForFile({ worker, vars: isPortal ? portalVars : {} });

  /** Lists `tools`, and binds `keys` and any `permissions` on a new account. Every tool's name must start with `hub_`. */
  async function bind(tools, keys = "", permissions) {
    const list = (next) => {
      server.options.tools = isPortal ? [readTool("portal_list_servers"), ...next] : next;
    };
    list(tools);
    server.options.override = listServers(server.options.name ?? "Hub");
    const account = await rig.connect(isPortal ? undefined : server.url);
    const urlOf = (more) => `${server.url}#${isPortal ? "server=hub&" : ""}${more}`;
    const binding = await (permissions
      ? rig.permit(account, urlOf(keys), permissions)
      : rig.bind(account, urlOf(keys)));
    server.log.length = 0;
    const own = (records) => records.filter((it) => it.binding === binding).map((it) => it.description);
    return {
      account,
      binding,
      urlOf,
      list,
      call: (name, args) => rig.call(binding, name, args),
      listed: (...options) => rig.session(binding, "listTools", ...options),
      actions: () => own(rig.actions),
      observations: () => own(rig.observations),
      /** The arguments that have reached the server, but for those of `relist`. */
      sent: () => server.calls().flatMap((call) => (RELISTING.includes(call.name) ? [] : [call.arguments])),
      /** Lists `next` instead, and has the binding adopt it. Both lists must have a granted `hub_ping`. */
      async relist(next) {
        list(next);
        server.options.override = on("tools/call", announceChange);
        const { actionId } = await rig.call(binding, "hub_ping");
        if (actionId) await rig.approve(binding, actionId);
        server.options.override = listServers(server.options.name ?? "Hub");
        const before = server.log.length;
        await rig.session(binding, "listTools");
        assert.ok(server.log.slice(before).some(({ rpc }) => rpc?.method === "tools/list"));
      },
    };
  }
  return { rig, server, bind };
}

/** A tool that declares `properties`, given as `{ name: type }`. A name that ends in `?` is optional. */
export function typedTool(name, properties, annotations) {
  const entries = Object.entries(properties);
  const inputSchema = {
    type: "object",
    properties: Object.fromEntries(entries.map(([key, type]) => [key.replace("?", ""), { type }])),
    required: Object.keys(properties).filter((key) => !key.endsWith("?")),
  };
  return { name, inputSchema, annotations };
}

function listServers(name) {
  const reply = { result: { content: [], structuredContent: [{ id: "hub", name }] } };
  return ({ rpc }) => (rpc?.params?.name === "portal_list_servers" ? reply : undefined);
}
