// The floor: the least work a gatekeeper with the host's facet and session shape can do.
// It has no scopes, limits, credentials or error handling. It is a yardstick, never a product.
import { DurableObject, RpcTarget, WorkerEntrypoint } from "cloudflare:workers";

let lastRequestId = 0;

function post({ endpoint, sessionId }, message) {
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": "2025-06-18",
  };
  if (sessionId) headers["mcp-session-id"] = sessionId;
  return fetch(endpoint, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
}

async function request(server, method, params) {
  const response = await post(server, { id: ++lastRequestId, method, params });
  const body = await response.text();
  return JSON.parse(body[0] === "{" ? body : body.slice(body.indexOf("data:") + 5)).result;
}

async function runTool(server, name, args) {
  const { content, structuredContent, isError } = await request(server, "tools/call", {
    name,
    arguments: args,
  });
  return {
    status: "ok",
    content,
    text: content.map((block) => block.text).join("\n"),
    structuredContent,
    isError,
  };
}

export default {
  async fetch(request, env, ctx) {
    if (request.method === "GET") return new Response('<form method="post"><input name="url"></form>');
    const id = new URL(request.url).pathname.split("/").pop();
    await ctx.exports.Connecting.getByName(id).finish((await request.formData()).get("url"));
    return new Response("Connected");
  },
};

export class GatekeeperVendor extends WorkerEntrypoint {
  async connectAccount(callback) {
    const id = crypto.randomUUID();
    await this.ctx.exports.Connecting.getByName(id).begin(callback);
    return { url: `${this.env.BASE_URL}/${id}` };
  }
}

export class Connecting extends DurableObject {
  begin(callback) {
    this.ctx.storage.kv.put("callback", callback);
  }

  async finish(endpoint) {
    const params = {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "floor", version: "0" },
    };
    const response = await post({ endpoint }, { id: 0, method: "initialize", params });
    await response.text();
    const server = { endpoint, sessionId: response.headers.get("mcp-session-id") };
    await post(server, { method: "notifications/initialized" });
    await this.ctx.storage.kv.get("callback").complete(this.ctx.exports.User({ props: server }));
  }
}

export class User extends WorkerEntrypoint {
  describe() {
    return { displayName: "Floor", avatar: { url: "" } };
  }

  getGatekeeperClassFor() {
    return { class: this.ctx.exports.Binding({ props: this.ctx.props }), resource: {} };
  }
}

export class Binding extends DurableObject {
  #types;
  #hasTable = false;

  async describe() {
    await this.getTypeScriptTypes();
    return {
      url: this.ctx.props.endpoint,
      title: "Floor",
      snippet: "",
      suggestedBindingName: "FLOOR",
      tsType: "Floor",
    };
  }

  /** Lists the tools once and returns them as JSON, which is about as long as real typings. */
  async getTypeScriptTypes() {
    if (this.#types) return this.#types;
    const tools = [];
    let cursor;
    do {
      const page = await request(this.ctx.props, "tools/list", { cursor });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    return (this.#types = `type Floor = ${JSON.stringify(tools)};`);
  }

  startSession(queue) {
    return new Session(this, queue.dup());
  }

  async applyAction(id) {
    const claim =
      "UPDATE actions SET state = 'applying' WHERE id = ? AND state = 'pending' RETURNING tool, args";
    const { tool, args } = this.sql(claim, id).one();
    const result = await runTool(this.ctx.props, tool, JSON.parse(args));
    this.sql("UPDATE actions SET state = 'applied', result = ? WHERE id = ?", JSON.stringify(result), id);
  }

  sql(query, ...values) {
    const { sql } = this.ctx.storage;
    if (!this.#hasTable)
      sql.exec("CREATE TABLE IF NOT EXISTS actions (id INTEGER PRIMARY KEY, state, tool, args, result)");
    this.#hasTable = true;
    return sql.exec(query, ...values);
  }
}

class Session extends RpcTarget {
  #binding;
  #queue;

  constructor(binding, queue) {
    super();
    this.#binding = binding;
    this.#queue = queue;
  }

  [Symbol.dispose]() {
    this.#queue[Symbol.dispose]();
  }

  async callTool(name, args) {
    const description = { title: name, description: JSON.stringify(args) };
    if (name.startsWith("get_")) {
      const result = await runTool(this.#binding.ctx.props, name, args);
      await this.#queue.authorizeObservation(description);
      return result;
    }
    const insert = "INSERT INTO actions (state, tool, args) VALUES ('pending', ?, ?) RETURNING id";
    const { id } = this.#binding.sql(insert, name, description.description).one();
    await this.#queue.submitAction(id, { ...description, implementsRevert: false });
    return { status: "pending", actionId: id, message: "Waiting for approval." };
  }

  async getActionResult(id) {
    const { tool, result } = this.#binding.sql("SELECT tool, result FROM actions WHERE id = ?", id).one();
    await this.#queue.authorizeObservation({ title: tool, description: "Result" });
    return JSON.parse(result);
  }
}
