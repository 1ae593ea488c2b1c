//! What has truly happened, and the invariants. Each is checked within the step that could break it.

mod calls;
mod claims;
mod credentials;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

pub use calls::CallId;

use super::World;
use super::network::Sent;
use super::secrets::Family;
use crate::scheduler::{Tick, current};

#[derive(Default)]
pub struct Ledger {
    pub log: RefCell<Vec<String>>,
    /// Whether the host has been told that the present connection has expired.
    pub is_reconnect_requested: Cell<bool>,
    calls: RefCell<Vec<calls::Call>>,
    views: RefCell<BTreeMap<usize, claims::View>>,
    /// The sign-in or key that the account stores.
    live: Cell<Option<Family>>,
    retired: RefCell<BTreeMap<Family, Tick>>,
    erased_at: Cell<Option<Tick>>,
    refreshing: RefCell<BTreeSet<Family>>,
    /// Tasks that have sent no request since the account last answered them.
    just_leased: RefCell<BTreeSet<usize>>,
    /// The request ids that were leased and not yet sent, and whether several reads shared their trip.
    unspent: RefCell<BTreeMap<String, bool>>,
    pub trips: Cell<usize>,
}

impl World {
    /// Gives what must be held while the request is in flight.
    pub(super) fn check_request(&self, sent: &Sent) -> impl Sized {
        let is_just_leased = self.ledger.just_leased.borrow_mut().remove(&current().id);
        let shared_trip = self.ledger.unspent.borrow_mut().remove(&sent.id);
        self.check_tool_call(sent, is_just_leased || shared_trip == Some(true));
        self.ledger.check_credentials(sent)
    }
}

impl Ledger {
    pub fn account_answered(&self, question: &str, answer: &mcp_shared::Result<String>) {
        trace!("the account answers {answer:?}");
        self.just_leased.borrow_mut().insert(current().id);
        let (Some(asked), Ok(lease)) = (question.strip_prefix("lease "), answer) else { return };
        let number = |text: Option<&str>| text.unwrap().parse::<u32>().unwrap();
        let (count, first) = (number(asked.split(' ').next()), number(lease.lines().nth(1)));
        self.trips.update(|trips| trips + 1);
        self.unspent.borrow_mut().extend((first..first + count).map(|id| (id.to_string(), count > 1)));
    }
}
