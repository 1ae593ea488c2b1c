//! The life of an action: queued, claimed, settled, and in the end dropped.
//!
//! ```text
//! pending --claim--> applying --> applied
//!    |                   |------> failed for good (it may have run)
//!    |                   '------> failed, retryable (it did not run) --claim--> applying
//!    '--reject--> rejected
//! ```
//!
//! No method waits, so each change of state is atomic within the object.

use std::cell::{RefCell, RefMut};
use std::cmp::Reverse;

use super::payloads::{Payload, Payloads};
use crate::base::clearance::{self, Claimed};
use crate::base::ports::{ActionTable, Outcome, Phase, Row, State, Summary};
use crate::base::ports::{Bytes, Millis, StoredArguments};
use crate::base::{Error, Result, fail, limits};

pub const OUTCOME_UNKNOWN: &str = "It may or may not have taken effect, so it will not be sent again. Check on the server before you repeat it.";

/// Larger arguments are stored apart from their row.
const LARGEST_ARGUMENTS_IN_ROW: usize = 64 * 1024;

pub struct Actions<B> {
    table: Box<dyn ActionTable>,
    payloads: Payloads<B>,
    /// A cache of the table, dropped when a write fails.
    summaries: RefCell<Option<Vec<Summary>>>,
    /// Claims held by this activation. Any other row that is applying was interrupted.
    running: RefCell<Vec<u64>>,
    /// Accepted by the host, and not yet marked so in storage.
    accepted: RefCell<Vec<u64>>,
}

/// An action that storage says is being applied, by the holder and no one else.
pub struct Claim<'a, B> {
    pub call: StoredCall<B>,
    pub proof: Claimed,
    pub running: Running<'a, B>,
}

/// A call as it was queued.
pub struct StoredCall<B> {
    pub tool: String,
    pub arguments: B,
    pub was_auto_approvable: bool,
}

/// Marks a claimed action as running. If it is dropped unsettled, the action counts as interrupted.
pub struct Running<'a, B> {
    actions: &'a Actions<B>,
    id: u64,
}

impl<B: Bytes> Actions<B> {
    pub fn new(table: Box<dyn ActionTable>, payloads: Payloads<B>) -> Self {
        Self {
            table,
            payloads,
            summaries: RefCell::default(),
            running: RefCell::default(),
            accepted: RefCell::default(),
        }
    }

    pub fn get(&self, id: u64) -> Result<Option<Row>> {
        let mut row = self.table.get(id)?;
        if let Some(row) = row.as_mut().filter(|row| row.state == State::Applying && !self.is_running(id)) {
            row.state = State::Settled(interrupted());
        }
        Ok(row)
    }

    pub fn stage(&self, tool: &str, arguments: &B, auto_approvable: bool, now: Millis) -> Result<u64> {
        let mut waiting = self.running.borrow().len();
        let mut abandoned = Vec::new();
        for summary in self.summaries()?.iter() {
            match summary.phase {
                Phase::Pending if self.is_abandoned(summary, now) => abandoned.push(summary.id),
                Phase::Pending | Phase::Retryable => waiting += 1,
                Phase::Applying | Phase::Settled => {}
            }
        }
        if waiting >= limits::WAITING_ACTIONS {
            fail!(
                "{} actions are already awaiting a decision, which is the limit. Wait until some are approved or rejected.",
                limits::WAITING_ACTIONS
            );
        }
        abandoned.iter().rev().skip(limits::ABANDONED_ACTIONS).try_for_each(|id| self.delete(*id))?;

        let stored = match arguments.size() {
            ..=LARGEST_ARGUMENTS_IN_ROW => StoredArguments::InRow(arguments.to_text()),
            size => StoredArguments::Apart(size),
        };
        let id = self.write(|table| table.insert(tool, &stored, auto_approvable, now))?;
        self.summaries()?.push(Summary {
            id,
            phase: Phase::Pending,
            submitted_at: now,
            confirmed: false,
            settled_order: 0,
            argument_bytes: stored.bytes_apart(),
            result_bytes: 0,
        });
        if stored.bytes_apart() > 0 {
            self.payloads.put(id, Payload::Arguments, arguments)?;
        }
        Ok(id)
    }

    /// Notes that the host has the action. Returns true if the caller must schedule [`Self::confirm_accepted`].
    pub fn accept(&self, id: u64) -> bool {
        self.accepted.borrow_mut().push(id);
        self.accepted.borrow().len() == 1
    }

    /// Kept apart from queueing, because a commit costs more than the rest of the call.
    pub fn confirm_accepted(&self) -> Result<()> {
        for id in self.accepted.take() {
            if self.summaries()?.iter().any(|summary| summary.id == id && summary.phase == Phase::Pending) {
                self.write(|table| table.confirm(id))?;
                self.update(id, |summary| summary.confirmed = true)?;
            }
        }
        Ok(())
    }

    /// Deletes an action that the host refused to queue. Returns false if the host has decided on it all the same.
    pub fn withdraw(&self, id: u64) -> Result<bool> {
        if self.get(id)?.is_some_and(|row| row.state != State::Pending) {
            return Ok(false);
        }
        self.delete(id)?;
        Ok(true)
    }

    /// `None` if the action has already been applied.
    pub fn claim(&self, id: u64, now: Millis) -> Result<Option<Claim<'_, B>>> {
        let Row { tool, arguments, auto_approvable, state } =
            self.get(id)?.ok_or_else(|| unknown_action(id))?;
        match state {
            State::Pending | State::Settled(Outcome::Failed { retryable: true, .. }) => {}
            State::Applying => fail!("Action {id} is already being applied."),
            State::Settled(Outcome::Applied(_)) => return Ok(None),
            State::Settled(Outcome::Rejected) => fail!("Action {id} was rejected, so it cannot be applied."),
            State::Settled(Outcome::Failed { error, .. }) => return Err(Error::new(error)),
        }
        let arguments = match arguments {
            StoredArguments::InRow(text) => B::copy_of(text.as_bytes()),
            StoredArguments::Apart(size) => self.payloads.get(id, Payload::Arguments, size)?,
        };
        let proof = self.write(|table| clearance::claim(table, id, now))?;
        self.update(id, |summary| summary.phase = Phase::Applying)?;
        self.running.borrow_mut().push(id);
        let call = StoredCall { tool, arguments, was_auto_approvable: auto_approvable };
        Ok(Some(Claim { call, proof, running: Running { actions: self, id } }))
    }

    /// Gives the tool's name, unless the action is unknown or rejected already.
    /// A failed action stays failed, and cannot be retried.
    pub fn reject(&self, id: u64) -> Result<Option<String>> {
        let Some(Row { tool, state, .. }) = self.get(id)? else { return Ok(None) };
        let outcome = match state {
            State::Pending => Outcome::Rejected,
            State::Settled(Outcome::Failed { error, .. }) => Outcome::Failed { error, retryable: false },
            State::Settled(Outcome::Rejected) => return Ok(None),
            State::Applying => fail!("Action {id} is being applied, so it can no longer be rejected."),
            State::Settled(Outcome::Applied(_)) => {
                fail!("Action {id} has been applied, so it cannot be rejected.")
            }
        };
        self.settle(id, &outcome, None).map(|()| Some(tool))
    }

    pub fn argument_bytes(&self, id: u64) -> Result<usize> {
        Ok(self.summary(id)?.map_or(0, |summary| summary.argument_bytes))
    }

    pub fn result_bytes(&self, id: u64) -> Result<usize> {
        Ok(self.summary(id)?.map_or(0, |summary| summary.result_bytes))
    }

    pub fn result_apart(&self, id: u64) -> Result<Option<B>> {
        match self.result_bytes(id)? {
            0 => Ok(None),
            size => self.payloads.get(id, Payload::Result, size).map(Some),
        }
    }

    fn settle(&self, id: u64, outcome: &Outcome, result_apart: Option<&B>) -> Result<()> {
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

    fn record(&self, id: u64, outcome: &Outcome, result_bytes: usize) -> Result<()> {
        let order = self.summaries()?.iter().map(|summary| summary.settled_order).max().unwrap_or(0) + 1;
        self.write(|table| table.settle(id, outcome, order, result_bytes))?;
        self.update(id, |summary| {
            summary.phase = outcome.phase();
            summary.settled_order = order;
            summary.result_bytes = result_bytes;
        })?;
        if outcome.phase() == Phase::Settled {
            self.payloads.delete(id, Payload::Arguments, self.argument_bytes(id)?)?;
            self.update(id, |summary| summary.argument_bytes = 0)?;
        }
        Ok(())
    }

    /// Those past the limit are left with the truncated form in their rows.
    fn drop_oldest_results(&self) -> Result<()> {
        let mut kept =
            Vec::from_iter(self.summaries()?.iter().filter(|summary| summary.result_bytes > 0).cloned());
        kept.sort_by_key(|summary| Reverse(summary.settled_order));
        let mut bytes = 0;
        for Summary { id, result_bytes, .. } in kept {
            bytes += result_bytes;
            if bytes > limits::RETAINED_RESULT_BYTES {
                self.write(|table| table.forget_result(id))?;
                self.update(id, |summary| summary.result_bytes = 0)?;
                self.payloads.delete(id, Payload::Result, result_bytes)?;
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

    /// A crash between storing and submitting leaves an action that nobody will ever decide.
    fn is_abandoned(&self, summary: &Summary, now: Millis) -> bool {
        let is_accepted = summary.confirmed || self.accepted.borrow().contains(&summary.id);
        !is_accepted && now >= summary.submitted_at + limits::UNCONFIRMED_ACTION
    }

    fn delete(&self, id: u64) -> Result<()> {
        let Some(Summary { argument_bytes, result_bytes, .. }) = self.summary(id)? else { return Ok(()) };
        self.write(|table| table.delete(id))?;
        self.summaries()?.retain(|summary| summary.id != id);
        self.payloads.delete(id, Payload::Arguments, argument_bytes)?;
        self.payloads.delete(id, Payload::Result, result_bytes)
    }

    fn summary(&self, id: u64) -> Result<Option<Summary>> {
        Ok(self.summaries()?.iter().rfind(|summary| summary.id == id).cloned())
    }

    fn is_running(&self, id: u64) -> bool {
        self.running.borrow().contains(&id)
    }

    /// A write that fails may still have landed.
    fn write<T>(&self, write: impl FnOnce(&dyn ActionTable) -> Result<T>) -> Result<T> {
        self.summaries()?;
        write(&*self.table).inspect_err(|_| _ = self.summaries.take())
    }

    fn update(&self, id: u64, change: impl FnOnce(&mut Summary)) -> Result<()> {
        if let Some(summary) = self.summaries()?.iter_mut().find(|summary| summary.id == id) {
            change(summary);
        }
        Ok(())
    }

    fn summaries(&self) -> Result<RefMut<'_, Vec<Summary>>> {
        let mut summaries = self.summaries.borrow_mut();
        if summaries.is_none() {
            *summaries = Some(self.table.summaries()?);
        }
        Ok(RefMut::map(summaries, Option::get_or_insert_default))
    }
}

impl<B: Bytes> Running<'_, B> {
    pub fn settle(self, outcome: &Outcome, result_apart: Option<&B>) -> Result<()> {
        let (actions, id) = (self.actions, self.id);
        drop(self);
        actions.settle(id, outcome, result_apart)
    }
}

impl<B> Drop for Running<'_, B> {
    fn drop(&mut self) {
        self.actions.running.borrow_mut().retain(|id| *id != self.id);
    }
}

pub fn unknown_action(id: u64) -> Error {
    Error::new(format!(
        "Action {id} is unknown here. Only the last {} settled ones are kept.",
        limits::RETAINED_ACTIONS
    ))
}

fn interrupted() -> Outcome {
    let error = format!("The call was interrupted while it was being applied. {OUTCOME_UNKNOWN}");
    Outcome::Failed { error, retryable: false }
}
