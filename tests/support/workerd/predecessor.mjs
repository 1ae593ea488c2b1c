// A Worker that stands where Cloudflare's gatekeeper stood. It has no logic: it stores what a test gives it
// under the names that the host keeps, and shows what is stored there after a rollback.
import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";

const ACTIONS_TABLE = `CREATE TABLE mcp_actions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  tool_name TEXT NOT NULL,
  args_json TEXT NOT NULL CHECK (json_type(args_json) = 'object'),
  state TEXT NOT NULL CHECK (state IN ('applied', 'applying', 'failed', 'pending', 'rejected')),
  submitted_at INTEGER NOT NULL,
  claimed_at INTEGER,
  retryable INTEGER CHECK (retryable BETWEEN 0 AND 1),
  result_json TEXT CHECK (json_type(result_json) = 'object'),
  error TEXT
) STRICT`;

export default { fetch: () => new Response(null, { status: 404 }) };

export class GatekeeperVendor extends WorkerEntrypoint {
  async connectAccount(callback) {
    const { McpAccount, GatekeeperUserImpl } = this.ctx.exports;
    const id = McpAccount.newUniqueId();
    await McpAccount.get(id).store({ callback });
    await callback.complete(GatekeeperUserImpl({ props: { accountObjectId: id.toString() } }));
    return {};
  }
}

export class GatekeeperUserImpl extends WorkerEntrypoint {
  describe() {
    return { avatar: { url: "" } };
  }

  /** Takes the props themselves, where a gatekeeper takes a URL. */
  getGatekeeperClassFor(props) {
    return { class: this.ctx.exports.McpGatekeeperImpl({ props: { ...this.ctx.props, ...props } }) };
  }

  store(records) {
    return this.#account().store(records);
  }

  stored(key) {
    return this.#account().stored(key);
  }

  #account() {
    const { McpAccount } = this.ctx.exports;
    return McpAccount.get(McpAccount.idFromString(this.ctx.props.accountObjectId));
  }
}

export class McpAccount extends DurableObject {
  store(records) {
    for (const [key, value] of Object.entries(records)) this.ctx.storage.kv.put(key, value);
  }

  stored(key) {
    return this.ctx.storage.kv.get(key);
  }
}

export class McpGatekeeperImpl extends DurableObject {
  #sql = this.ctx.storage.sql;

  describe() {
    return { url: "", title: "", snippet: "", suggestedBindingName: "MCP", tsType: "" };
  }

  props() {
    return this.ctx.props;
  }

  /** Stores each text as UTF-8, and each number as it is. */
  storeBytes(values) {
    for (const [key, value] of Object.entries(values))
      this.ctx.storage.kv.put(key, typeof value === "string" ? new TextEncoder().encode(value) : value);
  }

  createTable() {
    this.#sql.exec(ACTIONS_TABLE);
  }

  /** Returns the row's id. */
  insert(row) {
    const columns = Object.keys(row);
    const query = `INSERT INTO mcp_actions (${columns}) VALUES (${columns.map(() => "?")}) RETURNING id`;
    return this.#sql.exec(query, ...Object.values(row)).one().id;
  }

  sql(query) {
    return this.#sql.exec(query).toArray();
  }
}
