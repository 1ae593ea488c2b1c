// Serves the sample tools with the official MCP SDK: the to-do list by itself, and a portal in front of
// it and an issue tracker.
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { issueTracker } from "./issues.mjs";
import { todoList } from "./todo.mjs";

const RECEIVED_KEPT = 20;
/** A write takes about as long as on a real server, so that a batch's progress can be watched. */
const WRITE_MS = 400;

/** `routes` are relative to `baseUrl`. `received` holds the latest tool calls, newest first. */
export function createSamples(baseUrl) {
  const received = [];
  const record = (call) => {
    received.unshift(call);
    received.splice(RECEIVED_KEPT);
  };
  const todo = todoList();
  return {
    todoUrl: `${baseUrl}todo`,
    portalUrl: `${baseUrl}portal`,
    received,
    routes: [
      ["todo", endpoint(todo, record)],
      ["portal", endpoint(portal({ todo, tracker: issueTracker() }), record)],
    ],
  };
}

function portal(upstreams) {
  const servers = Object.entries(upstreams);
  const lines = servers.map(([id, { name }]) => `- ${name} (${id}): enabled`);
  const listServers = {
    name: "portal_list_servers",
    description: "List the servers behind this portal.",
    annotations: { readOnlyHint: true },
    run: () => ["Available MCP Servers:", ...lines].join("\n"),
  };
  const prefixed = ([id, { tools }]) => tools.map((tool) => ({ ...tool, name: `${id}_${tool.name}` }));
  return { name: "Sample portal", tools: [listServers, ...servers.flatMap(prefixed)] };
}

function endpoint({ name, tools }, record) {
  const createServer = () => {
    const server = new McpServer({ name, version: "1.0.0" });
    for (const { name: tool, run, ...definition } of tools) {
      server.registerTool(tool, definition, async (args) => {
        if (definition.inputSchema) record({ tool, args });
        if (!definition.annotations.readOnlyHint) await sleep(WRITE_MS);
        const answer = run(args);
        return { content: typeof answer === "string" ? [{ type: "text", text: answer }] : answer };
      });
    }
    return server;
  };
  return toNodeHandler(createMcpHandler(createServer));
}
