//! The table `mcp_actions`. It is a format: the reference's columns, and some of ours that may be null.
//!
//! After a rollback, no other release may send a batch, or any action whose arguments are apart. So until such an
//! action is settled for good, its row is *masked*: to them it has failed and cannot be retried, and its real
//! state is in `masked_state`. If one of them settles the row, that gives it a `settled_order`, which unmasks it.

use std::cell::OnceCell;

use mcp_shared::ports::Millis;
use mcp_shared::ports::{ActionTable, NewAction, Outcome, Phase, Row, State, StoredArguments, Summary};
use mcp_shared::{Error, Result, json};
use wasm_bindgen::JsCast;
use worker::{SqlStorage, SqlStorageValue as Cell};

use crate::js::Ctx;

/// AUTOINCREMENT never gives an id twice, and the host may still hold an old one.
const CREATE: &str = "CREATE TABLE IF NOT EXISTS mcp_actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, state TEXT NOT NULL, submitted_at INTEGER NOT NULL, claimed_at INTEGER,
    unconfirmed INTEGER, settled_order INTEGER, auto_approvable INTEGER, retryable INTEGER,
    argument_bytes INTEGER, result_bytes INTEGER, masked_state TEXT, batch_calls INTEGER, rate_limited INTEGER,
    tool_name TEXT NOT NULL, error TEXT, args_json TEXT NOT NULL, result_json TEXT)";
const OUR_COLUMNS: [(&str, &str); 8] = [
    ("unconfirmed", "INTEGER"),
    ("settled_order", "INTEGER"),
    ("auto_approvable", "INTEGER"),
    ("argument_bytes", "INTEGER"),
    ("result_bytes", "INTEGER"),
    ("masked_state", "TEXT"),
    ("batch_calls", "INTEGER"),
    ("rate_limited", "INTEGER"),
];
/// The real values of `state` and `retryable`, whether the row is masked or not.
const REAL_STATE: &str = "iif(masked_state NOTNULL AND settled_order ISNULL, masked_state, state),
    iif(masked_state NOTNULL AND settled_order ISNULL, 1, retryable)";
/// Another release takes a masked row for a settled one, and would drop it to make room for newer ones.
const KEEP_MASKED: &str = "CREATE TRIGGER IF NOT EXISTS keep_masked_actions BEFORE DELETE ON mcp_actions
    WHEN OLD.masked_state NOTNULL AND OLD.settled_order ISNULL BEGIN SELECT RAISE(IGNORE); END";
/// What another release shows for a masked row.
const MASKED: &str =
    "A newer release of the gatekeeper queued this action. This one cannot send it, or tell whether it ran.";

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
        for (column, kind) in
            OUR_COLUMNS.into_iter().filter(|(column, _)| !columns.contains(&Cell::from(*column)))
        {
            rows(&sql, &format!("ALTER TABLE mcp_actions ADD COLUMN {column} {kind}"), Vec::new())?;
        }
        Ok(sql)
    }
}

impl ActionTable for SqlActions {
    fn summaries(&self) -> Result<Vec<Summary>> {
        let query = format!(
            "SELECT id, {REAL_STATE}, submitted_at, unconfirmed, settled_order, argument_bytes, result_bytes,
            batch_calls FROM mcp_actions ORDER BY id"
        );
        let summary = |row: Vec<Cell>| {
            let [
                id,
                state,
                retryable,
                submitted_at,
                unconfirmed,
                order,
                argument_bytes,
                result_bytes,
                batch_calls,
            ] = cells(row)?;
            Ok(Summary {
                id: number(&id).unwrap_or(0),
                phase: State::from_stored(&text(state), number(&retryable), String::new()).phase(),
                submitted_at: number(&submitted_at).unwrap_or(0),
                confirmed: number(&unconfirmed).unwrap_or(0) == 0,
                settled_order: number(&order).unwrap_or(0),
                argument_bytes: number(&argument_bytes).unwrap_or(0) as usize,
                result_bytes: number(&result_bytes).unwrap_or(0) as usize,
                is_batch: number(&batch_calls).is_some(),
            })
        };
        self.run(&query, Vec::new())?.into_iter().map(summary).collect()
    }

    fn outlines(&self) -> Result<Vec<(u64, Row)>> {
        self.run(&row_query("NULL, NULL", "ORDER BY id DESC"), Vec::new())?
            .into_iter()
            .map(read_row)
            .collect()
    }

    fn get(&self, id: u64) -> Result<Option<Row>> {
        let query = row_query("args_json, CAST(coalesce(result_json, error) AS BLOB)", "WHERE id = ?");
        let row = self.run(&query, vec![integer(id)])?.pop();
        Ok(row.map(read_row).transpose()?.map(|(_, row)| row))
    }

    fn insert(&self, action: &NewAction, now: Millis) -> Result<u64> {
        let NewAction { tool, ref arguments, auto_approvable, batch_calls } = *action;
        let mut values = vec![tool.into(), integer(auto_approvable.into()), integer(now)];
        let query = match arguments {
            StoredArguments::InRow(text) => {
                values.push(text.as_str().into());
                "INSERT INTO mcp_actions (tool_name, auto_approvable, submitted_at, args_json, state, unconfirmed)
                VALUES (?, ?, ?, ?, 'pending', 1) RETURNING id"
            }
            StoredArguments::Apart(bytes) => {
                self.change(KEEP_MASKED, Vec::new())?;
                let batch_calls = batch_calls.map_or(Cell::Null, |calls| integer(calls as u64));
                values.extend([integer(*bytes as u64), batch_calls, MASKED.into()]);
                "INSERT INTO mcp_actions (tool_name, auto_approvable, submitted_at, argument_bytes, batch_calls, error,
                args_json, state, retryable, masked_state, unconfirmed)
                VALUES (?, ?, ?, ?, ?, ?, '{}', 'failed', 0, 'pending', 1) RETURNING id"
            }
        };
        self.run(query, values)?.concat().first().and_then(number).ok_or_else(json::unreadable)
    }

    fn confirm(&self, id: u64) -> Result<()> {
        self.change("UPDATE mcp_actions SET unconfirmed = NULL WHERE id = ?", vec![integer(id)])
    }

    fn claim(&self, id: u64, now: Millis) -> Result<()> {
        let query =
            "UPDATE mcp_actions SET claimed_at = ?, state = iif(masked_state ISNULL, 'applying', state),
            retryable = iif(masked_state ISNULL, NULL, 0), error = iif(masked_state ISNULL, NULL, ?),
            masked_state = iif(masked_state ISNULL, NULL, 'applying') WHERE id = ?";
        self.change(query, vec![integer(now), MASKED.into(), integer(id)])
    }

    fn settle(&self, id: u64, outcome: &Outcome, order: u64, result_bytes: usize) -> Result<()> {
        let result_bytes = integer(result_bytes as u64);
        let (state, retryable, result, error) = match outcome {
            Outcome::Failed { error, .. } if outcome.phase() == Phase::Retryable => {
                let query =
                    "UPDATE mcp_actions SET state = 'failed', retryable = masked_state ISNULL, error = ?,
                    masked_state = iif(masked_state ISNULL, NULL, 'failed'), result_bytes = nullif(?, 0) WHERE id = ?";
                return self.change(query, vec![error.as_str().into(), result_bytes, integer(id)]);
            }
            Outcome::Failed { error, .. } => ("failed", integer(0), Cell::Null, error.as_str().into()),
            Outcome::Applied(result) => {
                ("applied", Cell::Null, Cell::Blob(result.clone().into()), Cell::Null)
            }
            Outcome::Rejected => ("rejected", Cell::Null, Cell::Null, Cell::Null),
        };
        // A result crosses as bytes, since making a JavaScript string of it costs more than storing it.
        let query = "UPDATE mcp_actions SET state = ?, retryable = ?, result_json = CAST(? AS TEXT), error = ?,
            settled_order = ?, result_bytes = nullif(?, 0), argument_bytes = NULL, masked_state = NULL WHERE id = ?";
        self.change(
            query,
            vec![state.into(), retryable, result, error, integer(order), result_bytes, integer(id)],
        )
    }

    fn set_rate_limited(&self, id: u64, count: usize) -> Result<()> {
        self.change(
            "UPDATE mcp_actions SET rate_limited = ? WHERE id = ?",
            vec![integer(count as u64), integer(id)],
        )
    }

    fn forget_result(&self, id: u64) -> Result<()> {
        self.change("UPDATE mcp_actions SET result_bytes = NULL WHERE id = ?", vec![integer(id)])
    }

    fn delete(&self, id: u64) -> Result<()> {
        let delete = "DELETE FROM mcp_actions WHERE id = ?";
        if self.sql()?.exec(delete, vec![integer(id)]).map_err(failed)?.rows_written() > 0 {
            return Ok(());
        }
        // The trigger has kept a masked row.
        self.change("UPDATE mcp_actions SET masked_state = NULL WHERE id = ?", vec![integer(id)])?;
        self.change(delete, vec![integer(id)])
    }
}

/// Reads the columns that [`row_query`] selects.
fn read_row(row: Vec<Cell>) -> Result<(u64, Row)> {
    let [
        id,
        state,
        retryable,
        tool,
        argument_bytes,
        auto_approvable,
        batch_calls,
        rate_limited,
        arguments,
        detail,
    ] = cells(row)?;
    let row = Row {
        tool: text(tool),
        arguments: match number(&argument_bytes) {
            Some(bytes) => StoredArguments::Apart(bytes as usize),
            None => StoredArguments::InRow(text(arguments)),
        },
        auto_approvable: number(&auto_approvable) == Some(1),
        batch_calls: number(&batch_calls).map(|calls| calls as usize),
        rate_limited: number(&rate_limited).unwrap_or(0) as usize,
        state: State::from_stored(&text(state), number(&retryable), text(detail)),
    };
    Ok((number(&id).unwrap_or(0), row))
}

/// `texts` selects the arguments, and then the result or the error.
fn row_query(texts: &str, which: &str) -> String {
    format!(
        "SELECT id, {REAL_STATE}, tool_name, argument_bytes, auto_approvable, batch_calls, rate_limited, {texts}
        FROM mcp_actions {which}"
    )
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
