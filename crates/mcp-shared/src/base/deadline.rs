//! Deadlines, and work that concurrent callers share.

use std::cell::RefCell;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::{Either, LocalBoxFuture, WeakShared, select};

use crate::base::ports::{Millis, Runtime};

/// Drops `work` and gives `None` once the time that `deadline` names has come. That time may move.
pub async fn before<T>(
    runtime: &impl Runtime,
    deadline: impl Fn() -> Millis,
    work: impl Future<Output = T>,
) -> Option<T> {
    let mut work = pin!(work);
    loop {
        let aimed_at = deadline();
        let timer = pin!(runtime.sleep(aimed_at.saturating_sub(runtime.now())));
        match select(work.as_mut(), timer).await {
            Either::Left((outcome, _)) => return Some(outcome),
            Either::Right(_) if deadline() <= aimed_at => return None,
            Either::Right(_) => {}
        }
    }
}

/// Drops `work` and gives `None` if it takes longer than `patience`.
pub async fn within<T>(runtime: &impl Runtime, patience: Millis, work: impl Future<Output = T>) -> Option<T> {
    let deadline = runtime.now() + patience;
    before(runtime, || deadline, work).await
}

/// Work that runs once at a time. Whoever asks for it meanwhile gets the same outcome.
///
/// Only its callers hold the work, since the work holds its object, which could otherwise never be freed.
pub struct SingleFlight<T>(RefCell<Option<WeakShared<LocalBoxFuture<'static, T>>>>);

impl<T: Clone> SingleFlight<T> {
    pub async fn join(&self, start: impl FnOnce() -> LocalBoxFuture<'static, T>) -> T {
        let running = self.0.take().and_then(|it| it.upgrade()).filter(|it| it.peek().is_none());
        let flight = running.unwrap_or_else(|| start().shared());
        self.0.replace(flight.downgrade());
        flight.await
    }

    /// Later callers start afresh. Those who are waiting keep what they joined.
    pub fn forget(&self) {
        self.0.take();
    }
}

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}
