//! Credentials go only where they belong, and only while their connection is the account's.

use super::Ledger;
use crate::scheduler::{Owner, Tick, current, oldest_call_of_object, tick};
use crate::world::World;
use crate::world::deployment::Login;
use crate::world::issuer::ISSUER_PREFIX;
use crate::world::network::Sent;
use crate::world::secrets::{Family, NO_FAMILY, Purpose};

pub struct Refresh<'a>(&'a Ledger, Family);

impl Ledger {
    pub fn is_disconnected(&self) -> bool {
        self.erased_at.get().is_some()
    }

    pub fn account_erased(&self) {
        self.erased_at.set(self.erased_at.get().or(Some(tick())));
    }

    pub(super) fn check_credentials(&self, sent: &Sent) -> Option<Refresh<'_>> {
        // A binding's calls share its handshake and its listing, and any of them may be the one to poll that.
        let is_shared_work = sent.call.is_none() && matches!(current().owner, Owner::Binding(_));
        let began = if is_shared_work { oldest_call_of_object() } else { current().began };
        let began_after = |end: Option<Tick>| end.is_some_and(|end| began > end);
        assert!(!began_after(self.erased_at.get()), "a call that began after a disconnect sent a request");
        for secret in &sent.secrets {
            let at_server = sent.host == secret.host && sent.path.starts_with("/mcp");
            let at_issuer =
                |path| sent.host.strip_prefix(ISSUER_PREFIX) == Some(secret.host) && sent.path == path;
            let is_home = match secret.purpose {
                Purpose::ApiKey | Purpose::PortalToken | Purpose::Session => at_server,
                Purpose::AccessToken => at_server || at_issuer("/revoke"),
                Purpose::Code => at_issuer("/token"),
                Purpose::RefreshToken | Purpose::ClientSecret => at_issuer("/token") || at_issuer("/revoke"),
            };
            assert!(is_home, "a credential went astray: {secret:?} to {}{}", sent.host, sent.path);
            let retired_at = self.retired.borrow().get(&secret.family).copied();
            assert!(!began_after(retired_at), "a call that began after a reconnect sent the old {secret:?}");
        }
        if let Some(session) = sent.secret(Purpose::Session) {
            let family = sent.credential().map_or(NO_FAMILY, |it| it.family);
            assert_eq!(session.family, family, "a session was used with another connection's credential");
        }
        let family = sent.secret(Purpose::RefreshToken).filter(|_| sent.path == "/token")?.family;
        assert!(self.refreshing.borrow_mut().insert(family), "two refreshes are in flight at once");
        Some(Refresh(self, family))
    }
}

impl World {
    /// The keys are those of the account's storage format.
    pub(in crate::world) fn check_account_write(&self, key: &str, value: Option<&str>) {
        let ledger = &self.ledger;
        assert!(value.is_none() || !ledger.is_disconnected(), "{key} was stored after a disconnect");
        if key == "connected" {
            ledger.is_reconnect_requested.set(false);
        }
        let stored = value.and_then(|value| self.secrets.found_in(value).next()).map(|it| it.family);
        let is_credential =
            matches!((key, self.setup.auth), ("tokens", Login::OAuth) | ("apiKey", Login::Key(_)));
        if is_credential && stored != ledger.live.get() {
            let mut retired = ledger.retired.borrow_mut();
            assert!(
                stored.is_none_or(|it| !retired.contains_key(&it)),
                "a late reply wrote into a newer connection"
            );
            retired.extend(ledger.live.replace(stored).map(|family| (family, tick())));
        }
    }
}

impl Drop for Refresh<'_> {
    fn drop(&mut self) {
        self.0.refreshing.borrow_mut().remove(&self.1);
    }
}
