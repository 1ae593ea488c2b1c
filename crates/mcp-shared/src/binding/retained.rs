//! An action's result as it is kept, and as a Gadget gets it back.
//!
//! A small result is whole in the action's row. A large one is stored apart, as the server sent it, and the row
//! gets a truncated form. That form is what remains once newer results have taken the room, and it is what an
//! older release shows after a rollback. Nothing is ever added to a result's own text.

use serde::Serialize;

use super::Binding;
use crate::base::json_values::nests_deeper_than;
use crate::base::memory::Spool;
use crate::base::ports::{Bytes, Field, Json, Runtime};
use crate::base::{Result, json};
use crate::net::mcp::ToolResult;

/// The row has the result's text twice, and must stay under 2 MB even if every byte needs an escape.
const LARGEST_IN_ROW: usize = 128 * 1024;
/// The reference's table has SQLite check a result, which reads JSON only to a depth of 1,000.
const DEEPEST_IN_ROW: usize = 500;
/// A much deeper value cannot cross RPC, so the Gadget would get an error in place of the action's outcome.
const DEEPEST_APART: usize = 1000;
const SHORT_ROW_BYTES: usize = 4 * 1024;
const TRUNCATED_TEXT_BYTES: usize = 4 * 1024;

/// The text in an action's row, while the host authorises its observation.
pub enum HeldRow<R: Runtime> {
    Short(String),
    Long(Spool<R>),
}

pub struct Retained<B> {
    /// JSON text of a result, as a Gadget gets it.
    pub in_row: String,
    /// JSON text of the server's whole result, if the row lacks some of it.
    pub apart: Option<B>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TruncatedResult<'a> {
    status: &'static str,
    content: [(); 0],
    text: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
    truncated: Truncation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Truncation {
    kept_bytes: usize,
    total_bytes: usize,
}

pub fn retain<R: Runtime>(result: &ToolResult<R::Json>) -> Retained<R::Bytes> {
    if result.reply_bytes <= LARGEST_IN_ROW
        && let Some(in_row) = result.for_gadget().stringify().filter(|whole| !is_too_deep_for_row(whole))
    {
        return Retained { in_row, apart: None };
    }
    let (apart, total_bytes) = whole_text::<R>(result);
    let text = start_of_text::<R>(result, TRUNCATED_TEXT_BYTES);
    Retained { in_row: json::write(&truncated(&text, result.is_error(), total_bytes)), apart }
}

fn is_too_deep_for_row(text: &str) -> bool {
    memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(DEEPEST_IN_ROW).is_some()
        && json::depth(text) > DEEPEST_IN_ROW
}

/// The JSON text of the server's result, if a Gadget could be given all of it, and its size in any case.
pub fn whole_text<R: Runtime>(result: &ToolResult<R::Json>) -> (Option<R::Bytes>, usize) {
    let whole = R::encode(&result.value);
    let bytes = whole.as_ref().map_or(result.reply_bytes, Bytes::size);
    (whole.filter(|whole| !nests_deeper_than(DEEPEST_APART, whole)), bytes)
}

pub fn start_of_text<R: Runtime>(result: &ToolResult<R::Json>, most_bytes: usize) -> String {
    let text = result.for_gadget().get(Field::Text);
    let start = text.map(|text| R::encode_text(text).start(most_bytes)).unwrap_or_default();
    start.utf8_chunks().next().map(|chunk| chunk.valid().into()).unwrap_or_default()
}

/// A result that has only the start of its text.
pub fn truncated(text: &str, is_error: bool, total_bytes: usize) -> impl Serialize {
    let truncated = Truncation { kept_bytes: text.len(), total_bytes };
    TruncatedResult { status: "ok", content: [], text, is_error, truncated }
}

impl<R: Runtime> Binding<R> {
    /// A long row waits for the host outside our own memory.
    pub(super) fn hold_row(&self, in_row: String) -> Result<HeldRow<R>> {
        if in_row.len() <= SHORT_ROW_BYTES {
            return Ok(HeldRow::Short(in_row));
        }
        let mut spool = Spool::new(self.cx.memory());
        spool.push(R::Bytes::copy_of(in_row.as_bytes()))?;
        Ok(HeldRow::Long(spool))
    }

    /// The result of an applied action, whose row holds `in_row`.
    pub(super) async fn retained_result(&self, id: u64, in_row: HeldRow<R>) -> Result<R::Json> {
        let row_bytes = if let HeldRow::Long(spool) = &in_row { spool.size() } else { 0 };
        let _room = self.cx.memory().room_to_parse(row_bytes + self.actions.result_bytes(id)?).await;
        let Some(apart) = self.actions.result_apart(id)? else {
            return match in_row {
                HeldRow::Short(text) => R::Json::read(&text).ok_or_else(json::unreadable),
                HeldRow::Long(spool) => json::value::<R>(R::Bytes::join(spool.load()?)).await,
            };
        };
        let reply_bytes = apart.size();
        Ok(ToolResult { value: json::value::<R>(apart).await?, reply_bytes }.for_gadget())
    }
}
