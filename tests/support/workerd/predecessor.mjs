// A Worker that stands where Cloudflare's gatekeeper, or an earlier release of ours, stood. It has no logic: it
// stores what a test gives it under the names that the host keeps, and shows what is stored there.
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

  dump() {
    return this.#account().dump();
  }

  restore(dump) {
    return this.#account().restore(dump);
  }

  #account() {
    const { McpAccount } = this.ctx.exports;
    return McpAccount.get(McpAccount.idFromString(this.ctx.props.accountObjectId));
  }
}

/** An object whose whole storage can be copied out as JSON, and back in. */
class Copyable extends DurableObject {
  dump() {
    const { kv, sql } = this.ctx.storage;
    // The callback is a stub of the host that made the account, and `connectAccount` stores a new one.
    const values = [...kv.list()].filter(([key]) => key !== "callback");
    const schema = sql.exec("SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB '_*'").toArray();
    const tables = schema.filter(({ type }) => type === "table").map(({ name }) => name);
    return {
      kv: Object.fromEntries(values.map(([key, value]) => [key, toJson(value)])),
      schema: schema.filter(({ name }) => !name.startsWith("sqlite_")).map((entry) => entry.sql),
      rows: Object.fromEntries(tables.map((name) => [name, sql.exec(`SELECT * FROM ${name}`).toArray()])),
    };
  }

  restore({ kv, schema, rows }) {
    const { storage } = this.ctx;
    for (const [key, value] of Object.entries(kv)) storage.kv.put(key, fromJson(value));
    for (const statement of schema) storage.sql.exec(statement);
    for (const [table, ofTable] of Object.entries(rows)) {
      // SQLite has put rows of its own in sqlite_sequence by the time that its turn comes.
      storage.sql.exec(`DELETE FROM ${table}`);
      for (const row of ofTable) insertRow(storage.sql, table, row);
    }
  }
}

export class McpAccount extends Copyable {
  store(records) {
    for (const [key, value] of Object.entries(records)) this.ctx.storage.kv.put(key, value);
  }

  stored(key) {
    return this.ctx.storage.kv.get(key);
  }
}

export class McpGatekeeperImpl extends Copyable {
  #sql = this.ctx.storage.sql;

  describe() {
    return { url: "", title: "", snippet: "", suggestedBindingName: "MCP", tsType: "" };
  }

  props() {
    return this.ctx.props;
  }

  createTable() {
    this.#sql.exec(ACTIONS_TABLE);
  }

  /** Returns the row's id. */
  insert(row) {
    return insertRow(this.#sql, "mcp_actions", row).id;
  }

  sql(query) {
    return this.#sql.exec(query).toArray();
  }
}

function insertRow(sql, table, row) {
  const columns = Object.keys(row);
  const query = `INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")}) RETURNING *`;
  return sql.exec(query, ...Object.values(row)).one();
}

/** Bytes become one character each, so that an address among them can be found and replaced. */
function toJson(value) {
  if (!(value instanceof Uint8Array)) return value;
  return { $bytes: Array.from(value, (byte) => String.fromCharCode(byte)).join("") };
}

function fromJson(value) {
  if (value.$bytes === undefined) return value;
  return Uint8Array.from(value.$bytes, (character) => character.charCodeAt(0));
}
