//! The queue in which large texts wait to be parsed, one at a time.
//!
//! A text's place is the number of bytes that its own account has in the queue, up to and including it. So an
//! account with one text goes ahead of the tenth text of another.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::base::ports::Millis;

/// The runtime can stop an object at any await and tell nobody. Whoever is silent for this long is passed over.
const PATIENCE: Millis = 2000;

#[derive(Default)]
pub(super) struct Turns {
    /// In order of arrival, with the holder among them.
    queue: RefCell<Vec<Weak<Turn>>>,
    holder: RefCell<Weak<Turn>>,
}

/// A place in the queue, and then the turn itself. Dropping it leaves the queue.
pub struct Turn {
    account: Rc<str>,
    bytes: usize,
    place: usize,
    seen_at: Cell<Millis>,
}

impl Turns {
    pub fn join(&self, account: &Rc<str>, bytes: usize) -> Rc<Turn> {
        let mut queue = self.queue.borrow_mut();
        queue.retain(|turn| turn.strong_count() > 0);
        let own = queue.iter().filter_map(Weak::upgrade).filter(|turn| turn.account == *account);
        let place = own.fold(bytes, |place, turn| place.saturating_add(turn.bytes));
        let turn = Rc::new(Turn { account: account.clone(), bytes, place, seen_at: Cell::new(0) });
        queue.push(Rc::downgrade(&turn));
        turn
    }

    pub fn try_take(&self, turn: &Rc<Turn>, now: Millis) -> bool {
        turn.seen_at.set(now);
        let is_alive = |other: &Rc<Turn>| now < other.seen_at.get() + PATIENCE;
        if self.holder.borrow().upgrade().is_some_and(|holder| is_alive(&holder)) {
            return false;
        }
        let queue = self.queue.borrow();
        let next = queue.iter().filter_map(Weak::upgrade).filter(is_alive).min_by_key(|other| other.place);
        let is_next = next.is_some_and(|next| Rc::ptr_eq(&next, turn));
        if is_next {
            self.holder.replace(Rc::downgrade(turn));
        }
        is_next
    }
}
