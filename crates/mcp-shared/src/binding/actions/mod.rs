//! The life of an action: queued, claimed, settled, and in the end dropped.
//!
//! ```text
//! pending --claim--> applying --> applied
//!    |                   |------> failed for good (it may have run)
//!    |                   '------> failed, retryable (it did not run) --claim--> applying
//!    '--reject--> rejected
//! ```
//!
//! No change of state waits, so each is atomic within the object. `work` is what an action does, and `steps` what
//! a batch has done so far. `running` takes an action from its approval to its outcome, and `retention` from there.

mod payloads;
mod retention;
mod running;
mod steps;
mod work;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use event_listener::Event;
pub use running::{Reported, Running};
pub use steps::{Step, StepOutcome};
pub use work::{BATCH, Batch, Call, Work};

use crate::base::ports::{ActionTable, Bytes, Millis, Outcome, Phase, Row, State, Store, Summary};
use crate::base::{Error, Result, fail, json, limits};
use payloads::{Payload, Payloads};
use running::InLine;

pub const OUTCOME_UNKNOWN: &str = "It may or may not have taken effect, so it will not be sent again. Check on the server before you repeat it.";

pub struct Actions<B> {
    table: Box<dyn ActionTable>,
    payloads: Payloads<B>,
    /// A cache of the table, dropped when a write fails.
    summaries: RefCell<Option<Vec<Summary>>>,
    /// Approved in this activation, oldest first. Any other row that is applying was interrupted.
    line: RefCell<Vec<InLine>>,
    /// Accepted by the host, and not yet marked so in storage.
    accepted: RefCell<Vec<u64>>,
    changed: Event,
}

impl<B: Bytes> Actions<B> {
    pub fn new(table: Box<dyn ActionTable>, store: Rc<dyn Store<B>>) -> Self {
        Self {
            table,
            payloads: Payloads::new(store),
            summaries: RefCell::default(),
            line: RefCell::default(),
            accepted: RefCell::default(),
            changed: Event::new(),
        }
    }

    pub fn get(&self, id: u64) -> Result<Option<Row>> {
        Ok(self.table.get(id)?.map(|row| self.as_it_stands(id, row)))
    }

    /// Newest first, with no arguments and with empty text in each outcome.
    pub fn outlines(&self) -> Result<Vec<(u64, Row)>> {
        Ok(self.table.outlines()?.into_iter().map(|(id, row)| (id, self.as_it_stands(id, row))).collect())
    }

    /// Whether the action awaits its first decision or is being applied.
    pub fn is_open(&self, id: u64) -> bool {
        self.is_running(id) || matches!(self.summary(id), Ok(Some(Summary { phase: Phase::Pending, .. })))
    }

    pub fn was_approved(&self, id: u64) -> bool {
        let is_rejected =
            || matches!(self.get(id), Ok(Some(Row { state: State::Settled(Outcome::Rejected), .. })));
        self.is_running(id) || !self.is_open(id) && !is_rejected()
    }

    pub fn stage(&self, work: &Work<B>, auto_approvable: bool, now: Millis) -> Result<u64> {
        let mut waiting = 0;
        let mut abandoned = Vec::new();
        for summary in self.summaries()?.iter() {
            match summary.phase {
                _ if self.is_running(summary.id) => waiting += 1,
                Phase::Pending if self.is_abandoned(summary, now) => abandoned.push(summary.id),
                Phase::Pending | Phase::Retryable => waiting += 1,
                Phase::Applying | Phase::Settled => {}
            }
        }
        if waiting >= limits::WAITING_ACTIONS {
            fail!(
                "{} actions are already awaiting a decision, which is the limit. $actions() lists them. Wait until \
                 some are approved or rejected, and use $batch to put up to {} calls under one approval.",
                limits::WAITING_ACTIONS,
                limits::BATCH_CALLS
            );
        }
        abandoned.iter().rev().skip(limits::ABANDONED_ACTIONS).try_for_each(|id| self.delete(*id))?;

        let row = work.row(auto_approvable);
        let id = self.write(|table| table.insert(&row, now))?;
        let argument_bytes = row.arguments.bytes_apart();
        self.summaries()?.push(Summary {
            id,
            phase: Phase::Pending,
            submitted_at: now,
            confirmed: false,
            settled_order: 0,
            argument_bytes,
            result_bytes: 0,
            is_batch: row.batch_calls.is_some(),
        });
        if argument_bytes > 0 {
            work.store_apart(&self.payloads, id)?;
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

    /// Puts an approved action in the line. `None` if it is over and has a result already.
    pub fn approve(&self, id: u64) -> Result<Option<Running<'_, B>>> {
        let row = self.get(id)?.ok_or_else(|| unknown_action(id))?;
        match row.state {
            State::Pending | State::Settled(Outcome::Failed { retryable: true, .. }) => {
                Ok(Some(self.join_line(id, row)))
            }
            State::Applying => fail!("Action {id} is already being applied."),
            State::Settled(Outcome::Applied(_)) => Ok(None),
            State::Settled(Outcome::Rejected) => fail!("Action {id} was rejected, so it cannot be applied."),
            // However a batch ends, its outcome tells what became of each call. A crash has left it unsettled.
            State::Settled(ended @ Outcome::Failed { .. }) if row.batch_calls.is_some() => {
                self.settle(id, &ended, None).map(|()| None)
            }
            State::Settled(Outcome::Failed { error, .. }) => Err(Error::new(error)),
        }
    }

    /// Gives the tool's name, unless the action is unknown or rejected already.
    /// A failed action stays failed, and cannot be retried.
    pub fn reject(&self, id: u64) -> Result<Option<String>> {
        let Some(Row { tool, state, batch_calls, .. }) = self.get(id)? else { return Ok(None) };
        let outcome = match state {
            State::Pending => Outcome::Rejected,
            State::Settled(Outcome::Failed { retryable: true, .. })
                if batch_calls.is_some() && self.steps(id)?.is_empty() =>
            {
                Outcome::Rejected
            }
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
            size => self.payloads.get(id, Payload::Result, size)?.ok_or_else(json::unreadable).map(Some),
        }
    }

    /// Storage does not know which actions are running in this activation.
    fn as_it_stands(&self, id: u64, row: Row) -> Row {
        match row.state {
            _ if self.is_running(id) => Row { state: State::Applying, ..row },
            State::Applying => Row { state: State::Settled(interrupted()), ..row },
            _ => row,
        }
    }

    /// A crash between storing and submitting leaves an action that nobody will ever decide.
    fn is_abandoned(&self, summary: &Summary, now: Millis) -> bool {
        let is_accepted = summary.confirmed || self.accepted.borrow().contains(&summary.id);
        !is_accepted && now >= summary.submitted_at + limits::UNCONFIRMED_ACTION
    }

    fn summary(&self, id: u64) -> Result<Option<Summary>> {
        Ok(self.summaries()?.iter().rfind(|summary| summary.id == id).cloned())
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
