//! How fast a body is read when each small piece of it costs work: a write to storage, or many events to parse.
//!
//! The runtime goes on with a body for as long as its bytes are at hand, so a flood would keep the thread from
//! every other call. Between pieces a body therefore pauses, for longer the more others do. The pace is shared
//! equally between accounts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How many bodies of each account are pausing.
#[derive(Default)]
pub(super) struct Pace(RefCell<BTreeMap<Rc<str>, u64>>);

/// One body's pause. It counts until it is dropped.
pub(super) struct Pause<'a> {
    pace: &'a Pace,
    account: Rc<str>,
    /// It lasts as long as the isolate needs for this many pieces.
    pub pieces: u64,
}

impl Pace {
    pub fn pause(&self, account: &Rc<str>) -> Pause<'_> {
        let mut pausing = self.0.borrow_mut();
        let own = *pausing.entry(account.clone()).and_modify(|own| *own += 1).or_insert(1);
        Pause { pace: self, account: account.clone(), pieces: own * pausing.len() as u64 }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        let mut pausing = self.pace.0.borrow_mut();
        match pausing.get_mut(&self.account) {
            Some(own) if *own > 1 => *own -= 1,
            _ => _ = pausing.remove(&self.account),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_with_many_bodies_slows_itself_and_hardly_its_neighbour() {
        let (pace, greedy, modest) = (Pace::default(), "greedy".into(), "modest".into());
        let flood = Vec::from_iter((0..255).map(|_| pace.pause(&greedy)));
        let neighbour = pace.pause(&modest);
        assert_eq!([neighbour.pieces, pace.pause(&greedy).pieces], [2, 512]);
        drop((flood, neighbour));
        assert_eq!(pace.pause(&greedy).pieces, 1);
    }
}
