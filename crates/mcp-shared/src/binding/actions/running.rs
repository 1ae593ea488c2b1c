//! Actions that have been approved in this activation and are not yet settled.
//!
//! They take turns, in the order of their approval. Until its turn comes and its server has been checked, an
//! action holds no claim, so a crash leaves it unsent and still open to approval.

use std::rc::Rc;

use super::{Actions, Work};
use crate::base::Result;
use crate::base::clearance::{self, Claimed};
use crate::base::ports::{Bytes, Millis, Outcome, Phase, Row};
use crate::net::mcp::{Progress, ProgressWatch};

/// A place in the line. If it is dropped after a claim and unsettled, the action counts as interrupted.
pub struct Running<'a, B> {
    pub(super) actions: &'a Actions<B>,
    pub id: u64,
    /// As it was when it was approved.
    pub row: Row,
}

pub(super) struct InLine {
    pub id: u64,
    progress: Option<Reported>,
}

/// Where an action's progress comes from.
pub enum Reported {
    ByServer(Rc<ProgressWatch>),
    Calls { done: usize, total: usize },
}

impl<B: Bytes> Actions<B> {
    pub(super) fn join_line(&self, id: u64, row: Row) -> Running<'_, B> {
        self.line.borrow_mut().push(InLine { id, progress: None });
        Running { actions: self, id, row }
    }

    pub(super) fn is_running(&self, id: u64) -> bool {
        self.line.borrow().iter().any(|action| action.id == id)
    }

    pub fn progress(&self, id: u64) -> Option<Progress> {
        match self.line.borrow().iter().find(|action| action.id == id)?.progress.as_ref()? {
            Reported::ByServer(watch) => watch.latest(),
            Reported::Calls { done, total } => Some(Progress::counted(*done, *total)),
        }
    }

    /// Waits until `is_ready`, which is asked again whenever an action is settled or leaves the line.
    pub async fn wait_until(&self, is_ready: impl Fn() -> bool) {
        while !is_ready() {
            self.changed.listen().await;
        }
    }
}

impl<B: Bytes> Running<'_, B> {
    pub async fn wait_for_turn(&self) {
        let line = &self.actions.line;
        self.actions.wait_until(|| line.borrow().first().is_none_or(|first| first.id == self.id)).await;
    }

    pub fn work(&self) -> Result<Work<B>> {
        Work::load(&self.actions.payloads, self.id, &self.row)
    }

    pub fn report(&self, progress: Reported) {
        if let Some(action) = self.actions.line.borrow_mut().iter_mut().find(|action| action.id == self.id) {
            action.progress = Some(progress);
        }
    }

    /// Stores that the action's next call is about to be sent.
    pub fn claim(&self, now: Millis) -> Result<Claimed> {
        let proof = self.actions.write(|table| clearance::claim(table, self.id, now))?;
        self.actions.update(self.id, |summary| summary.phase = Phase::Applying)?;
        Ok(proof)
    }

    /// Gives the claim back, and keeps the place in the line. After a crash it can then be approved again.
    pub fn release(&self, why: String) -> Result<()> {
        self.actions.settle(self.id, &Outcome::Failed { error: why, retryable: true }, None)
    }

    /// The host tries an auto-approvable action again and again, so its count of 429s outlasts an approval.
    pub fn keep_rate_limited(&self, count: usize) -> Result<()> {
        if !self.row.auto_approvable {
            return Ok(());
        }
        self.actions.write(|table| table.set_rate_limited(self.id, count))
    }

    pub fn settle(self, outcome: &Outcome, result_apart: Option<&B>) -> Result<()> {
        let (actions, id) = (self.actions, self.id);
        drop(self);
        actions.settle(id, outcome, result_apart)
    }
}

impl<B> Drop for Running<'_, B> {
    fn drop(&mut self) {
        self.actions.line.borrow_mut().retain(|action| action.id != self.id);
        self.actions.changed.notify(usize::MAX);
    }
}
