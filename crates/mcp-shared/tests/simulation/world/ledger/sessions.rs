//! No two bindings share a session, and no request id is used twice in one.

use std::collections::BTreeSet;

use super::Ledger;
use crate::scheduler::{Owner, current};
use crate::world::network::Sent;
use crate::world::secrets::Purpose;
use crate::world::server::MOVED;

#[derive(Default)]
pub struct Use {
    binding: Option<usize>,
    request_ids: BTreeSet<(u64, String)>,
}

impl Ledger {
    pub(super) fn check_session(&self, sent: &Sent) {
        let Some(session) = sent.secret(Purpose::Session) else { return };
        let mut sessions = self.sessions.borrow_mut();
        let used = sessions.entry(session.number).or_default();
        if let Owner::Binding(binding) = current().owner {
            assert_eq!(*used.binding.get_or_insert(binding), binding, "two bindings share a session");
        }
        // Ids follow the clock, so only a crash within the same millisecond can repeat one.
        if sent.subject.starts_with("tools/") && sent.path != MOVED {
            let is_new = used.request_ids.insert((self.crashes.get(), sent.id.clone()));
            assert!(is_new, "the request id {} is used twice in a session", sent.id);
        }
    }
}
