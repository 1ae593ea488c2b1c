//! The promises and timers that one owner's tasks are waiting for.
//!
//! Each [`Wait`] has a key, which the shell gives back with the outcome. A Rust closure would do the same job,
//! but it would enter wasm without the shell, which could then neither run the owner's tasks nor catch a trap.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// Each wait gets the next number, so a late outcome reaches no other.
pub type WaitKey = u32;

pub struct Waits<T> {
    slots: RefCell<BTreeMap<WaitKey, Slot<T>>>,
    last_key: Cell<WaitKey>,
}

/// A future of the outcome that is given to [`Waits::settle`] with its key.
pub struct Wait<T> {
    waits: Rc<Waits<T>>,
    key: WaitKey,
}

enum Slot<T> {
    Waiting(Waker),
    Settled(T),
}

impl<T> Waits<T> {
    pub fn new() -> Rc<Self> {
        Rc::new(Self { slots: RefCell::default(), last_key: Cell::new(0) })
    }

    pub fn add(self: &Rc<Self>) -> Wait<T> {
        let key = self.last_key.get().wrapping_add(1);
        self.last_key.set(key);
        self.slots.borrow_mut().insert(key, Slot::Waiting(Waker::noop().clone()));
        Wait { waits: self.clone(), key }
    }

    /// The outcome is dropped if its wait has been.
    pub fn settle(&self, key: WaitKey, outcome: T) {
        if let Some(slot) = self.slots.borrow_mut().get_mut(&key)
            && let Slot::Waiting(waker) = std::mem::replace(slot, Slot::Settled(outcome))
        {
            waker.wake();
        }
    }
}

impl<T> Wait<T> {
    pub fn key(&self) -> WaitKey {
        self.key
    }
}

impl<T> Future for Wait<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context) -> Poll<T> {
        match self.waits.slots.borrow_mut().insert(self.key, Slot::Waiting(cx.waker().clone())) {
            Some(Slot::Settled(outcome)) => Poll::Ready(outcome),
            _ => Poll::Pending,
        }
    }
}

impl<T> Drop for Wait<T> {
    fn drop(&mut self) {
        self.waits.slots.borrow_mut().remove(&self.key);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::super::tasks::Tasks;
    use super::*;

    #[test]
    fn an_outcome_that_comes_before_the_first_poll_is_kept() {
        let waits = Waits::new();
        let wait = waits.add();
        waits.settle(wait.key(), "early");
        assert_eq!(wait.now_or_never(), Some("early"));
    }

    #[test]
    fn an_outcome_wakes_the_task_that_waits_for_it() {
        let (tasks, waits) = (Tasks::new(), Waits::new());
        let (first, second) = (waits.add(), waits.add());
        let second_key = second.key();
        tasks.start(Box::pin(first));
        tasks.start(Box::pin(second));
        waits.settle(second_key, "second");
        let mut finished = Vec::new();
        tasks.run_woken(|_, outcome| finished.push(outcome));
        assert_eq!(finished, ["second"]);
        assert!(!tasks.is_empty());
    }

    #[test]
    fn the_outcome_of_a_dropped_wait_is_freed_and_reaches_no_later_one() {
        let (waits, outcome) = (Waits::new(), Rc::new(()));
        let dropped_key = waits.add().key();
        let later = waits.add();
        waits.settle(dropped_key, outcome.clone());
        assert_eq!(Rc::strong_count(&outcome), 1);
        assert_eq!(later.now_or_never(), None);
    }
}
