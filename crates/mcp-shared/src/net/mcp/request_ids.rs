//! Request ids, which must never be used twice in a session (2025-11-25, "Requests").
//!
//! A session outlives restarts of its object. Ids follow the clock, so that none has to be stored.

use std::cell::Cell;
use std::rc::Rc;

use crate::base::ports::Runtime;

const PER_MILLISECOND: u64 = 8;
/// Some servers take only ids that fit a signed 32-bit integer.
const LARGEST: u64 = i32::MAX as u64;

#[derive(Default)]
pub(super) struct RequestIds {
    /// The last id, before it was wrapped to fit.
    last: Cell<u64>,
    is_waiting_for_clock: Cell<bool>,
}

impl RequestIds {
    pub fn next(self: &Rc<Self>, runtime: &impl Runtime) -> u32 {
        let id = (self.last.get() + 1).max(runtime.now() * PER_MILLISECOND);
        self.last.set(id);
        if self.lead(runtime) > 0 && !self.is_waiting_for_clock.replace(true) {
            runtime.spawn(Box::pin(self.clone().wait_for_clock(runtime.clone())));
        }
        ((id - 1) % LARGEST) as u32 + 1
    }

    pub fn last(&self) -> u64 {
        self.last.get()
    }

    /// For a session in which another client has used ids up to `last`.
    pub fn continue_after(&self, last: u64) {
        self.last.set(self.last.get().max(last));
    }

    /// A restart would reuse ids that are ahead of the clock. This timer keeps the object in memory until
    /// the clock catches up.
    async fn wait_for_clock(self: Rc<Self>, runtime: impl Runtime) {
        while self.lead(&runtime) > 0 {
            runtime.sleep(self.lead(&runtime) + 1).await;
        }
        self.is_waiting_for_clock.set(false);
    }

    /// How many milliseconds the ids are ahead of the clock.
    fn lead(&self, runtime: &impl Runtime) -> u64 {
        (self.last.get() / PER_MILLISECOND).saturating_sub(runtime.now())
    }
}
