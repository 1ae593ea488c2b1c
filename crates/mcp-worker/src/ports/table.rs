//! The table `mcp_actions`. It is a format: the reference's columns, and three of ours that may be null.

use std::cell::OnceCell;

use mcp_shared::ports::Millis;
use mcp_shared::ports::{ActionTable, Outcome, Row, State, Summary};
use mcp_shared::{Error, Result, json};
use wasm_bindgen::JsCast;
use worker::{SqlStorage, SqlStorageValue as Cell};

use crate::js::Ctx;

/// AUTOINCREMENT never gives an id twice, and the host may still hold an old one.
const CREATE: &str = "CREATE TABLE IF NOT EXISTS mcp_actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, state TEXT NOT NULL, submitted_at INTEGER NOT NULL, claimed_at INTEGER,
    unconfirmed INTEGER, settled_order INTEGER, auto_approvable INTEGER, retryable INTEGER,
    tool_name TEXT NOT NULL, error TEXT, args_json TEXT NOT NULL, result_json TEXT)";
const OUR_COLUMNS: [&str; 3] = ["unconfirmed", "settled_order", "auto_approvable"];

pub struct SqlActions {
    ctx: Ctx,
    /// Opened at first use, so that a binding which only reads never touches it.
    sql: OnceCell<SqlStorage>,
}

impl SqlActions {
    pub fn new(ctx: Ctx) -> Self {
        Self { ctx, sql: OnceCell::new() }
    }

    fn sql(&self) -> Result<&SqlStorage> {
        match self.sql.get() {
            Some(sql) => Ok(sql),
            None => self.open().map(|sql| self.sql.get_or_init(|| sql)),
        }
    }

    fn run(&self, query: &str, values: Vec<Cell>) -> Result<Vec<Vec<Cell>>> {
        rows(self.sql()?, query, values)
    }

    /// A statement that gives no rows has run to its end when `exec` returns.
    fn change(&self, query: &str, values: Vec<Cell>) -> Result<()> {
        self.sql()?.exec(query, values).map(drop).map_err(failed)
    }

    fn open(&self) -> Result<SqlStorage> {
        let state: worker::worker_sys::DurableObjectState = self.ctx.clone().unchecked_into();
        let sql = worker::State::from(state).storage().sql();
        rows(&sql, CREATE, Vec::new())?;
        let columns = rows(&sql, "SELECT name FROM pragma_table_info('mcp_actions')", Vec::new())?.concat();
        for column in OUR_COLUMNS.into_iter().filter(|column| !columns.contains(&Cell::from(*column))) {
            rows(&sql, &format!("ALTER TABLE mcp_actions ADD COLUMN {column} INTEGER"), Vec::new())?;
        }
        Ok(sql)
    }
}

impl ActionTable for SqlActions {
    fn summaries(&self) -> Result<Vec<Summary>> {
        let query = "SELECT id, state, retryable, submitted_at, unconfirmed, settled_order FROM mcp_actions ORDER BY id";
        let summary = |row: Vec<Cell>| {
            let [id, state, retryable, submitted_at, unconfirmed, order] = cells(row)?;
            Ok(Summary {
                id: number(&id).unwrap_or(0),
                phase: State::from_stored(&text(state), number(&retryable), String::new()).phase(),
                submitted_at: number(&submitted_at).unwrap_or(0),
                confirmed: number(&unconfirmed).unwrap_or(0) == 0,
                settled_order: number(&order).unwrap_or(0),
            })
        };
        self.run(query, Vec::new())?.into_iter().map(summary).collect()
    }

    fn get(&self, id: u64) -> Result<Option<Row>> {
        let query =
            "SELECT state, tool_name, args_json, auto_approvable, retryable, CAST(coalesce(result_json, error) AS BLOB)
            FROM mcp_actions WHERE id = ?";
        let Some(row) = self.run(query, vec![integer(id)])?.pop() else { return Ok(None) };
        let [state, tool, arguments, auto_approvable, retryable, detail] = cells(row)?;
        let state = State::from_stored(&text(state), number(&retryable), text(detail));
        let auto_approvable = number(&auto_approvable) == Some(1);
        Ok(Some(Row { tool: text(tool), arguments: text(arguments), auto_approvable, state }))
    }

    fn insert(&self, tool: &str, arguments: &str, auto_approvable: bool, now: Millis) -> Result<u64> {
        let query = "INSERT INTO mcp_actions (state, unconfirmed, tool_name, args_json, auto_approvable, submitted_at)
            VALUES ('pending', 1, ?, ?, ?, ?) RETURNING id";
        let values = vec![tool.into(), arguments.into(), integer(auto_approvable.into()), integer(now)];
        self.run(query, values)?.concat().first().and_then(number).ok_or_else(json::unreadable)
    }

    fn confirm(&self, id: u64) -> Result<()> {
        self.change("UPDATE mcp_actions SET unconfirmed = NULL WHERE id = ?", vec![integer(id)])
    }

    fn claim(&self, id: u64, now: Millis) -> Result<()> {
        let query = "UPDATE mcp_actions SET state = 'applying', claimed_at = ?, retryable = NULL, error = NULL WHERE id = ?";
        self.change(query, vec![integer(now), integer(id)])
    }

    fn settle(&self, id: u64, outcome: &Outcome, order: u64) -> Result<()> {
        let (state, retryable, result, error) = match outcome {
            Outcome::Applied(result) => {
                ("applied", Cell::Null, Cell::Blob(result.clone().into()), Cell::Null)
            }
            Outcome::Rejected => ("rejected", Cell::Null, Cell::Null, Cell::Null),
            Outcome::Failed { error, retryable } => {
                ("failed", integer((*retryable).into()), Cell::Null, error.as_str().into())
            }
        };
        // A result crosses as bytes, since making a JavaScript string of it costs more than storing it.
        let query =
            "UPDATE mcp_actions SET state = ?, retryable = ?, result_json = CAST(? AS TEXT), error = ?,
            settled_order = ? WHERE id = ?";
        self.change(query, vec![state.into(), retryable, result, error, integer(order), integer(id)])
    }

    fn delete(&self, id: u64) -> Result<()> {
        self.change("DELETE FROM mcp_actions WHERE id = ?", vec![integer(id)])
    }
}

fn rows(sql: &SqlStorage, query: &str, values: Vec<Cell>) -> Result<Vec<Vec<Cell>>> {
    sql.exec(query, values).and_then(|cursor| cursor.raw().collect()).map_err(failed)
}

fn failed(cause: worker::Error) -> Error {
    Error::new(format!("The binding's storage failed: {cause}"))
}

fn cells<const N: usize>(row: Vec<Cell>) -> Result<[Cell; N]> {
    row.try_into().map_err(|_| json::unreadable())
}

fn integer(value: u64) -> Cell {
    Cell::Float(value as f64)
}

fn number(cell: &Cell) -> Option<u64> {
    match cell {
        Cell::Integer(value) => u64::try_from(*value).ok(),
        Cell::Float(value) => Some(*value as u64),
        _ => None,
    }
}

fn text(cell: Cell) -> String {
    match cell {
        Cell::String(text) => text,
        Cell::Blob(bytes) => json::lossy(&bytes).into_owned(),
        _ => String::new(),
    }
}
