//! The count of what an isolate's objects hold. It has no user's data in it, only sizes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::pace::Pace;
use super::turns::Turns;
use crate::base::limits;

/// One small call.
const MODEST_BYTES: usize = 64 * 1024;
const RESERVE_BYTES: usize = 2 * 1024 * 1024;

/// What spare room is wanted for. Each use leaves some for those after it, which hold theirs for a shorter time.
#[derive(Clone, Copy)]
pub enum Use {
    Keeping,
    Reading,
    Parsing,
}

#[derive(Default)]
pub struct Budget {
    held: Cell<usize>,
    /// What each account's calls hold.
    held_by_calls: RefCell<BTreeMap<Rc<str>, usize>>,
    pub(super) turns: Turns,
    pub(super) pace: Pace,
}

/// Part of the budget. It is given back when it is dropped.
pub struct Charge {
    budget: Rc<Budget>,
    bytes: usize,
    /// Set if it is for a call.
    account: Option<Rc<str>>,
}

impl Budget {
    pub fn held(&self) -> usize {
        self.held.get()
    }

    /// An account must leave free half as much as it holds, so the more it has, the sooner it is refused.
    /// The last of the budget is only for accounts that hold next to nothing.
    pub(super) fn charge_call(self: &Rc<Self>, account: &Rc<str>, bytes: usize) -> Option<Charge> {
        let mut held_by_calls = self.held_by_calls.borrow_mut();
        let own = held_by_calls.get(account).copied().unwrap_or(0) + bytes;
        let must_leave = if own <= MODEST_BYTES { 0 } else { RESERVE_BYTES + own / 2 };
        if self.held() + bytes + must_leave > limits::MEMORY_BUDGET_BYTES {
            return None;
        }
        held_by_calls.insert(account.clone(), own);
        Some(self.charge(bytes, Some(account.clone())))
    }

    /// The upper half of the budget is kept for calls.
    pub(super) fn charge_spare(self: &Rc<Self>, purpose: Use, bytes: usize) -> Option<Charge> {
        let must_leave = match purpose {
            Use::Keeping => 2 * RESERVE_BYTES,
            Use::Reading => RESERVE_BYTES,
            Use::Parsing => 0,
        };
        (self.held() + bytes + must_leave <= limits::MEMORY_BUDGET_BYTES / 2)
            .then(|| self.charge(bytes, None))
    }

    fn charge(self: &Rc<Self>, bytes: usize, account: Option<Rc<str>>) -> Charge {
        self.held.update(|held| held + bytes);
        Charge { budget: self.clone(), bytes, account }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.held.update(|held| held - self.bytes);
        let Some(account) = &self.account else { return };
        let mut held_by_calls = self.budget.held_by_calls.borrow_mut();
        match held_by_calls.get_mut(account) {
            Some(own) if *own > self.bytes => *own -= self.bytes,
            _ => _ = held_by_calls.remove(account),
        }
    }
}
