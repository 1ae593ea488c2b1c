//! Deadlines. Work that runs out of time is dropped, which cancels its requests.

use std::pin::pin;

use futures_util::future::{Either, select};

use crate::base::ports::{Millis, Runtime};

/// Drops `work` and gives `None` once the time that `deadline` names has come. That time may move.
pub fn before<T>(
    runtime: &impl Runtime,
    deadline: impl Fn() -> Millis,
    work: impl Future<Output = T>,
) -> impl Future<Output = Option<T>> {
    // Deadlines nest, and each level would otherwise hold two copies of its work's state.
    let mut work = Box::pin(work);
    async move {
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
}

/// Drops `work` and gives `None` if it takes longer than `patience`.
pub fn within<T>(
    runtime: &impl Runtime,
    patience: Millis,
    work: impl Future<Output = T>,
) -> impl Future<Output = Option<T>> {
    let deadline = runtime.now() + patience;
    before(runtime, move || deadline, work)
}
