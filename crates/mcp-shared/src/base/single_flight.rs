//! Work that concurrent callers share, such as a refresh or a handshake.

use std::cell::RefCell;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared, WeakShared};

/// Work that runs once at a time. Whoever asks for it meanwhile gets the same outcome.
///
/// Only its callers hold the work, since the work holds its object, which could otherwise never be freed.
pub struct SingleFlight<T>(RefCell<Option<WeakShared<LocalBoxFuture<'static, T>>>>);

impl<T: Clone> SingleFlight<T> {
    /// Waits for the work that is running, or else for the work that `start` gives.
    pub async fn join(&self, start: impl FnOnce() -> LocalBoxFuture<'static, T>) -> T {
        let flight = self.running().unwrap_or_else(|| start().shared());
        self.0.replace(flight.downgrade());
        flight.await
    }

    pub fn is_running(&self) -> bool {
        self.running().is_some()
    }

    /// Later callers start afresh. Those who are waiting keep what they joined.
    pub fn forget(&self) {
        self.0.take();
    }

    fn running(&self) -> Option<Shared<LocalBoxFuture<'static, T>>> {
        self.0.borrow().as_ref()?.upgrade().filter(|flight| flight.peek().is_none())
    }
}

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}
