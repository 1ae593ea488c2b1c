//! What an action does: one call, or a batch of them. And how that is stored.
//!
//! A batch's arguments are stored end to end as one payload, and its plan says where each call's are.

use serde::{Deserialize, Serialize};

use super::payloads::{Note, Payload, Payloads};
use crate::base::ports::{Bytes, NewAction, Row, StoredArguments};
use crate::base::{Result, json};

/// What a batch goes by where a single call has its tool's name.
pub const BATCH: &str = "$batch";
/// Larger arguments are stored apart from their row.
const LARGEST_ARGUMENTS_IN_ROW: usize = 64 * 1024;

pub enum Work<B> {
    Single(Call<B>),
    Batch(Batch<B>),
}

pub struct Call<B> {
    pub tool: String,
    /// Their JSON text.
    pub arguments: B,
}

pub struct Batch<B> {
    pub calls: Vec<Call<B>>,
    pub stop_on_error: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plan {
    stop_on_error: bool,
    /// Each call's tool, and the size of its arguments.
    calls: Vec<(String, usize)>,
}

impl<B: Bytes> Work<B> {
    pub fn name(&self) -> &str {
        match self {
            Self::Single(call) => &call.tool,
            Self::Batch(_) => BATCH,
        }
    }

    pub(super) fn row(&self, auto_approvable: bool) -> NewAction<'_> {
        let (arguments, batch_calls) = match self {
            Self::Single(Call { arguments, .. }) if arguments.size() <= LARGEST_ARGUMENTS_IN_ROW => {
                (StoredArguments::InRow(arguments.to_text()), None)
            }
            Self::Single(call) => (StoredArguments::Apart(call.arguments.size()), None),
            Self::Batch(batch) => (StoredArguments::Apart(batch.argument_bytes()), Some(batch.calls.len())),
        };
        NewAction { tool: self.name(), arguments, auto_approvable, batch_calls }
    }

    /// Stores what its row does not hold.
    pub(super) fn store_apart(&self, payloads: &Payloads<B>, id: u64) -> Result<()> {
        match self {
            Self::Single(call) => payloads.put(id, Payload::Arguments, &call.arguments),
            Self::Batch(Batch { calls, stop_on_error }) => {
                let sizes = calls.iter().map(|call| (call.tool.clone(), call.arguments.size())).collect();
                payloads.put_note(id, Note::Plan, &Plan { stop_on_error: *stop_on_error, calls: sizes })?;
                let arguments = B::join(calls.iter().map(|call| call.arguments.clone()).collect());
                payloads.put(id, Payload::Arguments, &arguments)
            }
        }
    }

    pub(super) fn load(payloads: &Payloads<B>, id: u64, row: &Row) -> Result<Self> {
        let arguments = match row.arguments {
            StoredArguments::InRow(ref text) => B::copy_of(text.as_bytes()),
            StoredArguments::Apart(size) => {
                payloads.get(id, Payload::Arguments, size)?.ok_or_else(json::unreadable)?
            }
        };
        if row.batch_calls.is_none() {
            return Ok(Self::Single(Call { tool: row.tool.clone(), arguments }));
        }
        let plan: Plan = payloads.note(id, Note::Plan)?.ok_or_else(json::unreadable)?;
        let mut calls = Vec::new();
        let mut start = 0;
        for (tool, size) in plan.calls {
            calls.push(Call { tool, arguments: arguments.slice(start..start + size) });
            start += size;
        }
        Ok(Self::Batch(Batch { calls, stop_on_error: plan.stop_on_error }))
    }
}

impl<B: Bytes> Batch<B> {
    pub fn argument_bytes(&self) -> usize {
        self.calls.iter().map(|call| call.arguments.size()).sum()
    }
}
