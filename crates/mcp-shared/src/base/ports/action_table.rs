//! The storage of a binding's actions. It decides nothing.

use crate::base::Result;
use crate::base::ports::Millis;

pub trait ActionTable {
    fn summaries(&self) -> Result<Vec<Summary>>;
    fn get(&self, id: u64) -> Result<Option<Row>>;
    /// Adds a pending, unconfirmed row under an id that was never used before.
    fn insert(&self, tool: &str, arguments: &str, auto_approvable: bool, now: Millis) -> Result<u64>;
    fn confirm(&self, id: u64) -> Result<()>;
    /// Sets the state to applying, and clears any earlier outcome.
    fn claim(&self, id: u64, now: Millis) -> Result<()>;
    fn settle(&self, id: u64, outcome: &Outcome, order: u64) -> Result<()>;
    fn delete(&self, id: u64) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Pending,
    Applying,
    Settled(Outcome),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Holds the JSON text of the result.
    Applied(String),
    Rejected,
    /// Retryable only when the tool provably did not run.
    Failed {
        error: String,
        retryable: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Row {
    pub tool: String,
    pub arguments: String,
    /// As the host was told when the action was queued.
    pub auto_approvable: bool,
    pub state: State,
}

/// A [`State`] without its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Applying,
    Settled,
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub id: u64,
    pub phase: Phase,
    pub submitted_at: Millis,
    /// Whether the host is known to have the action in its queue.
    pub confirmed: bool,
    /// Rises with each row that settles. Zero where the reference settled it, or a crash did.
    pub settled_order: u64,
}
