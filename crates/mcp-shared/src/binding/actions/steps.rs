//! A batch's steps: one record for each call that has finished.
//!
//! Each is stored in the same commit as the claim of the next. So after a crash the stored steps are exactly the
//! calls whose outcome is known, the one after them may have run, and the rest were never sent.

use serde::{Deserialize, Serialize};

use super::payloads::{Note, Payload};
use super::{Actions, Running};
use crate::base::Result;
use crate::base::ports::Bytes;
use crate::net::mcp::SessionMark;

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub outcome: StepOutcome,
    /// The session that the call left behind.
    pub session: Option<SessionMark>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StepOutcome {
    /// Its result is stored apart, until newer results take the room.
    Kept {
        is_error: bool,
        bytes: usize,
        values: usize,
    },
    /// Only the start of its result's text is kept.
    Truncated {
        is_error: bool,
        text: String,
        total_bytes: usize,
    },
    Failed {
        message: String,
    },
}

impl Step {
    pub fn has_succeeded(&self) -> bool {
        use StepOutcome::{Kept, Truncated};
        matches!(self.outcome, Kept { is_error: false, .. } | Truncated { is_error: false, .. })
    }

    pub fn kept_bytes(&self) -> usize {
        if let StepOutcome::Kept { bytes, .. } = self.outcome { bytes } else { 0 }
    }

    pub fn kept_values(&self) -> usize {
        if let StepOutcome::Kept { values, .. } = self.outcome { values } else { 0 }
    }
}

impl<B: Bytes> Actions<B> {
    pub fn steps(&self, id: u64) -> Result<Vec<Step>> {
        (0..).map_while(|position| self.payloads.note(id, Note::Step(position)).transpose()).collect()
    }

    /// The server's result, as JSON text, if it is still kept.
    pub fn step_result(&self, id: u64, position: usize, bytes: usize) -> Result<Option<B>> {
        self.payloads.get(id, Payload::StepResult(position), bytes)
    }

    pub(super) fn delete_step_results(&self, id: u64) -> Result<()> {
        let mut steps = self.steps(id)?.into_iter().enumerate();
        steps.try_for_each(|(position, step)| {
            self.payloads.delete(id, Payload::StepResult(position), step.kept_bytes())
        })
    }

    pub(super) fn delete_steps(&self, id: u64) -> Result<()> {
        (0..self.steps(id)?.len())
            .try_for_each(|position| self.payloads.delete_note(id, Note::Step(position)))
    }
}

impl<B: Bytes> Running<'_, B> {
    pub fn record_step(&self, position: usize, step: &Step, result: Option<&B>) -> Result<()> {
        let payloads = &self.actions.payloads;
        if let Some(result) = result {
            // A result that cannot be stored reads as truncated, and must not cost the call its outcome.
            let _ = payloads.put(self.id, Payload::StepResult(position), result);
        }
        payloads.put_note(self.id, Note::Step(position), step)
    }
}
