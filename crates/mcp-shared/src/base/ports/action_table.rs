//! The storage of a binding's actions. It decides nothing.

use crate::base::Result;
use crate::base::ports::Millis;

const UNKNOWN_STATE: &str = "Another release of the gatekeeper stored this action, and this one cannot tell \
    whether it ran. It will not be sent. Check on the server before you repeat it.";

pub trait ActionTable {
    fn summaries(&self) -> Result<Vec<Summary>>;
    /// Every row, newest first, with no arguments and with empty text in its outcome.
    fn outlines(&self) -> Result<Vec<(u64, Row)>>;
    fn get(&self, id: u64) -> Result<Option<Row>>;
    /// Adds a pending, unconfirmed row under an id that was never used before.
    fn insert(&self, action: &NewAction, now: Millis) -> Result<u64>;
    fn confirm(&self, id: u64) -> Result<()>;
    /// Sets the state to applying, and clears any earlier outcome.
    fn claim(&self, id: u64, now: Millis) -> Result<()>;
    /// `result_bytes` is the size of a result that is stored apart, or zero.
    fn settle(&self, id: u64, outcome: &Outcome, order: u64, result_bytes: usize) -> Result<()>;
    fn set_rate_limited(&self, id: u64, count: usize) -> Result<()>;
    /// Notes that a result is no longer stored apart.
    fn forget_result(&self, id: u64) -> Result<()>;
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
    pub arguments: StoredArguments,
    /// As the host was told when the action was queued.
    pub auto_approvable: bool,
    /// How many calls it has, if it is a batch.
    pub batch_calls: Option<usize>,
    /// How many times its next call has been refused with 429, if a rule may approve it.
    pub rate_limited: usize,
    pub state: State,
}

pub struct NewAction<'a> {
    pub tool: &'a str,
    /// A batch's are always apart.
    pub arguments: StoredArguments,
    pub auto_approvable: bool,
    pub batch_calls: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredArguments {
    /// Their JSON text.
    InRow(String),
    /// Their size. No other release can read them, so the row must look to those as one that cannot be sent.
    Apart(usize),
}

/// A [`State`] without its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Applying,
    /// It was approved and provably did not run. The host still shows it, and may approve it again.
    Retryable,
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
    /// The sizes of the arguments and of the result, if they are stored apart. Otherwise zero.
    pub argument_bytes: usize,
    pub result_bytes: usize,
    pub is_batch: bool,
}

impl State {
    /// Reads the columns `state` and `retryable`. `detail` is the result or the error.
    pub fn from_stored(state: &str, retryable: Option<u64>, detail: String) -> Self {
        let outcome = match state {
            "pending" => return Self::Pending,
            "applying" => return Self::Applying,
            "applied" => Outcome::Applied(detail),
            "rejected" => Outcome::Rejected,
            // The reference leaves `retryable` null for an action that did not run.
            "failed" => Outcome::Failed { error: detail, retryable: matches!(retryable, None | Some(1)) },
            // A later release may have sent it, so it must never be sent again.
            _ => Outcome::Failed { error: UNKNOWN_STATE.into(), retryable: false },
        };
        Self::Settled(outcome)
    }

    pub fn phase(&self) -> Phase {
        match self {
            Self::Pending => Phase::Pending,
            Self::Applying => Phase::Applying,
            Self::Settled(outcome) => outcome.phase(),
        }
    }
}

impl Outcome {
    pub fn phase(&self) -> Phase {
        if matches!(self, Self::Failed { retryable: true, .. }) { Phase::Retryable } else { Phase::Settled }
    }
}

impl StoredArguments {
    pub fn bytes_apart(&self) -> usize {
        if let Self::Apart(bytes) = self { *bytes } else { 0 }
    }
}
