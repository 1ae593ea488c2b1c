//! Settling an action, and dropping what a binding no longer keeps.

use super::payloads::{Note, Payload};
use super::{Actions, Step, interrupted};
use crate::base::ports::{Bytes, Outcome, Phase, Summary};
use crate::base::{Result, limits};

impl<B: Bytes> Actions<B> {
    pub(super) fn settle(&self, id: u64, outcome: &Outcome, result_apart: Option<&B>) -> Result<()> {
        // A result that cannot be stored whole must not cost the action its outcome.
        let result_apart =
            result_apart.filter(|result| self.payloads.put(id, Payload::Result, result).is_ok());
        self.record(id, outcome, result_apart.map_or(0, B::size))?;
        self.drop_oldest_results()?;
        while let Some((oldest, phase)) = self.oldest_past_retention()? {
            match phase {
                // A crash gave it no place in the order, and its warning may not have been read yet.
                Phase::Applying => self.record(oldest, &interrupted(), 0)?,
                _ => self.delete(oldest)?,
            }
        }
        Ok(())
    }

    fn record(&self, id: u64, outcome: &Outcome, mut result_bytes: usize) -> Result<()> {
        let Some(summary) = self.summary(id)? else { return Ok(()) };
        let is_final = outcome.phase() == Phase::Settled;
        if summary.is_batch {
            result_bytes = self.steps(id)?.iter().map(Step::kept_bytes).sum();
        }
        let order = self.summaries()?.iter().map(|summary| summary.settled_order).max().unwrap_or(0) + 1;
        self.changed.notify(usize::MAX);
        self.write(|table| table.settle(id, outcome, order, result_bytes))?;
        self.update(id, |summary| {
            summary.phase = outcome.phase();
            summary.settled_order = order;
            summary.result_bytes = result_bytes;
        })?;
        if is_final {
            self.update(id, |summary| summary.argument_bytes = 0)?;
            self.delete_arguments(&summary)?;
        }
        Ok(())
    }

    /// Those past the limit are left with the truncated form in their rows.
    fn drop_oldest_results(&self) -> Result<()> {
        let mut kept =
            Vec::from_iter(self.summaries()?.iter().filter(|summary| summary.result_bytes > 0).cloned());
        // Summaries come in the order of their ids, which a stable sort keeps among equals.
        kept.sort_by_cached_key(|summary| summary.settled_order as usize);
        let mut bytes = 0;
        for summary in kept.into_iter().rev() {
            let id = summary.id;
            bytes += summary.result_bytes;
            if bytes > limits::RETAINED_RESULT_BYTES {
                self.write(|table| table.forget_result(id))?;
                self.update(id, |summary| summary.result_bytes = 0)?;
                self.delete_results(&summary)?;
            }
        }
        Ok(())
    }

    /// Only an action that can never be sent again is dropped.
    fn oldest_past_retention(&self) -> Result<Option<(u64, Phase)>> {
        let summaries = self.summaries()?;
        let is_over = |summary: &&Summary| {
            matches!(summary.phase, Phase::Settled | Phase::Applying) && !self.is_running(summary.id)
        };
        if summaries.iter().filter(is_over).count() <= limits::RETAINED_ACTIONS {
            return Ok(None);
        }
        let oldest =
            summaries.iter().filter(is_over).min_by_key(|summary| (summary.settled_order, summary.id));
        Ok(oldest.map(|summary| (summary.id, summary.phase)))
    }

    pub(super) fn delete(&self, id: u64) -> Result<()> {
        let Some(summary) = self.summary(id)? else { return Ok(()) };
        self.changed.notify(usize::MAX);
        self.write(|table| table.delete(id))?;
        self.summaries()?.retain(|summary| summary.id != id);
        self.delete_arguments(&summary)?;
        self.delete_results(&summary)?;
        if summary.is_batch { self.delete_steps(id) } else { Ok(()) }
    }

    fn delete_arguments(&self, action: &Summary) -> Result<()> {
        if action.is_batch {
            self.payloads.delete_note(action.id, Note::Plan)?;
        }
        self.payloads.delete(action.id, Payload::Arguments, action.argument_bytes)
    }

    fn delete_results(&self, action: &Summary) -> Result<()> {
        if action.is_batch {
            self.delete_step_results(action.id)
        } else {
            self.payloads.delete(action.id, Payload::Result, action.result_bytes)
        }
    }
}
