//! What has truly happened, and the invariants. Each is checked within the step that could break it.

mod calls;
mod claims;
mod credentials;
mod sessions;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

pub use calls::CallId;

use super::World;
use super::network::Sent;
use super::secrets::{Family, assert_clean};
use crate::scheduler::{Owner, Tick, current, tick};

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
    /// Tasks that have sent no request since the account last gave them a lease.
    just_leased: RefCell<BTreeSet<usize>>,
    /// Tasks whose ping has gone unanswered. They may ask for tools as a sign of life, and do not read the list.
    pub checking: RefCell<BTreeSet<usize>>,
    /// When each task last sent a request.
    last_sent_at: RefCell<BTreeMap<usize, Tick>>,
    /// For each binding, when it last asked for a lease that it then got.
    lease_asked_at: RefCell<BTreeMap<usize, Tick>>,
    /// The binding that has called tools in each session, and the request ids that were used there.
    sessions: RefCell<BTreeMap<usize, sessions::Use>>,
    pub leases: Cell<usize>,
    pub crashes: Cell<u64>,
}

impl World {
    /// Gives what must be held while the request is in flight.
    pub(super) fn check_request(&self, sent: &Sent) -> impl Sized {
        let is_own_lease = self.ledger.just_leased.borrow_mut().remove(&current().id);
        let last_sent_at = self.ledger.last_sent_at.borrow_mut().insert(current().id, tick());
        self.check_tool_call(
            sent,
            is_own_lease,
            self.ledger.has_lease_since(last_sent_at.unwrap_or(current().began)),
        );
        self.ledger.check_session(sent);
        self.ledger.check_credentials(sent)
    }
}

impl Ledger {
    pub fn account_answered(&self, question: &str, asked_at: Tick, answer: &mcp_shared::Result<String>) {
        trace!("the account answers {answer:?}");
        let Ok(answer) = answer else { return };
        if answer.starts_with(r#"{"Err""#) {
            return assert_clean("an error", answer);
        }
        if let (true, Owner::Binding(binding)) = (question.contains("GetLease"), current().owner) {
            self.just_leased.borrow_mut().insert(current().id);
            self.leases.update(|leases| leases + 1);
            let mut latest = self.lease_asked_at.borrow_mut();
            let latest = latest.entry(binding).or_default();
            *latest = asked_at.max(*latest);
        }
    }

    /// Whether the running call's binding has got a lease that it asked for after `moment`.
    fn has_lease_since(&self, moment: Tick) -> bool {
        let Owner::Binding(binding) = current().owner else { return false };
        self.lease_asked_at.borrow().get(&binding).is_some_and(|asked_at| *asked_at > moment)
    }
}
