//! The count of what an isolate's objects hold. It has no user's data in it, only sizes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::pace::Pace;
use super::turns::Turns;
use crate::base::limits;

/// One small call.
const MODEST_BYTES: usize = 64 * 1024;
const RESERVE_BYTES: usize = 2 * 1024 * 1024;
/// Until an account holds this much, its small reads are not worth a timer each.
const MANY_CALLS_BYTES: usize = 4 * 1024 * 1024;
/// How far the budget may be overdrawn until the reads that give way have noticed.
const OVERDRAFT_BYTES: usize = limits::ARGUMENT_BYTES;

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
    /// Oldest first.
    waiting_reads: RefCell<Vec<Weak<WaitingRead>>>,
    pub(super) turns: Turns,
    pub(super) pace: Pace,
}

/// Part of the budget. It is given back when it is dropped.
pub struct Charge {
    budget: Rc<Budget>,
    bytes: usize,
    /// Set if it is for a call.
    account: Option<Rc<str>>,
    /// Whether it is for a large call, or for one of very many.
    is_heavy: bool,
}

/// A heavy read that waits for its server, and can be told to give way to another account's call.
pub(super) struct WaitingRead {
    account: Rc<str>,
    bytes: usize,
    pub must_give_way: Cell<bool>,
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
        let needed = self.held() + bytes;
        let shortfall = (needed + must_leave).saturating_sub(limits::MEMORY_BUDGET_BYTES);
        let is_too_much = needed > limits::MEMORY_BUDGET_BYTES + OVERDRAFT_BYTES;
        if is_too_much || shortfall > 0 && !self.make_room(&held_by_calls, own, shortfall) {
            return None;
        }
        held_by_calls.insert(account.clone(), own);
        let mut charge = self.charge(bytes, Some(account.clone()));
        charge.is_heavy = bytes > MODEST_BYTES || own > MANY_CALLS_BYTES;
        Some(charge)
    }

    /// Tells the oldest reads of the greediest account to give way, if it holds over twice `own` and that is enough.
    /// The new call need not wait for them, since its arguments are in memory either way.
    fn make_room(&self, held_by_calls: &BTreeMap<Rc<str>, usize>, own: usize, shortfall: usize) -> bool {
        let reads = Vec::from_iter(self.waiting_reads.borrow().iter().filter_map(Weak::upgrade));
        let held_with = |read: &WaitingRead| held_by_calls.get(&read.account).copied().unwrap_or(0);
        let greediest = reads.iter().max_by_key(|read| held_with(read));
        let Some(greediest) = greediest.filter(|read| held_with(read) > 2 * own) else { return false };
        // Those that have been told already are the oldest, so they are counted first.
        let its_reads = reads.iter().filter(|read| read.account == greediest.account);
        let mut freed = 0;
        let last = its_reads.clone().position(|read| {
            freed += read.bytes;
            freed >= shortfall
        });
        let Some(last) = last else { return false };
        its_reads.take(last + 1).for_each(|read| read.must_give_way.set(true));
        true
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
        Charge { budget: self.clone(), bytes, account, is_heavy: false }
    }
}

impl Charge {
    /// Lists its call among the reads that may have to give way, until the value is dropped. `None` for a light call.
    pub(super) fn list_as_waiting_read(&self) -> Option<Rc<WaitingRead>> {
        let account = self.account.as_ref().filter(|_| self.is_heavy)?.clone();
        let read = Rc::new(WaitingRead { account, bytes: self.bytes, must_give_way: Cell::new(false) });
        let mut reads = self.budget.waiting_reads.borrow_mut();
        reads.retain(|read| read.strong_count() > 0);
        reads.push(Rc::downgrade(&read));
        Some(read)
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
