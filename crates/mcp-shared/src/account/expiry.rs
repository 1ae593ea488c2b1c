//! Telling the host that an account needs its user, and taking that back when a call works again.
//!
//! The host offers Reconnect only for an account that has expired. So the worst mistake is for the host to
//! think that a dead account works, and every race here leans the other way: a crash may tell the host of an
//! expiry twice, but never leaves it untold.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::Account;
use super::records::{Auth, CHALLENGE, EXPIRED_NOTIFIED, EXPIRY, RESTORE_SENT_AT, Server};
use super::state::{Connection, PORTAL_MOVED};
use crate::base::ports::{Callback, Millis, Runtime};
use crate::base::{Error, Result};
use crate::config::audit::Event;
use crate::net::oauth::Tokens;

/// How long a message to the host that got no answer may still be on its way.
const LONGEST_DELIVERY: Millis = 10 * 60_000;

/// What stands between an expired account and being live again. With none of these, any call that works will do.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Expiry {
    /// Of the connection that expired.
    pub generation: u64,
    /// A tool for which the server wants a sign-in or a scope. Other tools may work without it.
    demanding_tool: Option<String>,
    pub refresh_refusal: Option<RefreshRefusal>,
    /// The user has asked to reconnect, so calls that work do not take the offer away.
    #[serde(default)]
    pub is_requested: bool,
}

/// The issuer's refusal of the refresh token.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RefreshRefusal {
    pub why: Error,
    /// When the issuer may be asked again, if ever.
    pub retry_at: Option<Millis>,
}

/// Lets one caller at a time tell the host. Others do not wait, since the host may be calling back into us.
#[derive(Default)]
pub(super) struct HostNotices {
    /// The generation of the connection that the host is being told about.
    telling: Cell<Option<u64>>,
}

/// A caller's turn to tell the host, which ends when it is dropped.
struct Turn<'a> {
    notices: &'a HostNotices,
    generation: u64,
}

impl<R: Runtime> Account<R> {
    /// Tells the host, once, that the user has to reconnect. Gives the error for the caller.
    pub(super) async fn expire(&self, connection: &Connection, why: Error) -> Error {
        // If this fails, the next refusal tries again.
        let _ = self.notify_expired(connection).await;
        Error::new(format!("{why} Reconnect the account to go on."))
    }

    /// A portal's sign-in page is also where its user signs in to the servers behind it.
    pub(super) async fn demand_sign_in(&self, endpoint: &str, generation: u64, tool: String) -> Result<bool> {
        let connection = self.same_connection(endpoint, generation)?;
        if !self.cx.is_portal() || connection.server.auth != Auth::OAuth {
            return Ok(false);
        }
        self.note_demanding_tool(&connection, Some(tool))?;
        self.notify_expired(&connection).await.map(|()| true)
    }

    /// Calls go on with the old credentials until the user has reconnected.
    pub(super) async fn offer_reconnect(&self) -> Result<()> {
        let connection = self.state()?.connection()?;
        self.update_expiry(&connection, |expiry| expiry.is_requested = true)?;
        self.notify_expired(&connection).await
    }

    /// A call of `tool` has worked. Unless the server still wants something, the account is live again.
    pub(super) async fn note_success(&self, endpoint: &str, generation: u64, tool: &str) -> Result<()> {
        let began = self.cx.runtime.now();
        let connection = self.same_connection(endpoint, generation)?;
        if !self.state()?.expiry().is_some_and(|expiry| expiry.ends_with_call_of(tool)) {
            return Ok(());
        }
        let Some(_turn) = self.host_notices.take_turn(generation) else { return Ok(()) };
        // The account stays expired until the host has heard, but no longer counts on what the host knows.
        self.update_expiry(&connection, |_| {})?;
        self.storage.write().delete(EXPIRED_NOTIFIED)?;
        let told = self.notify_restored(&connection).await;
        self.log_notice("account.restored", &connection, told.is_ok(), began);
        told?;
        self.reload(&connection)?;
        self.storage.write().delete(CHALLENGE)?;
        self.storage.write().delete(EXPIRY)
    }

    /// Tells the host that the account works. While that is on its way, it can overtake a later expiry.
    pub(super) async fn notify_restored(&self, connection: &Connection) -> Result<()> {
        let was_clear = !self.may_be_restoring()?;
        let sent_at = self.cx.runtime.now();
        self.storage.write().put(RESTORE_SENT_AT, &sent_at)?;
        let expires_at = connection.tokens.as_ref().and_then(Tokens::final_expiry);
        self.host.call_back(Callback::CredentialsRestored { expires_at }).await?;
        if was_clear && self.storage.read().get(RESTORE_SENT_AT)? == Some(sent_at) {
            self.storage.write().delete(RESTORE_SENT_AT)?;
        }
        Ok(())
    }

    /// The account's server. Once a portal has moved no call reaches the account, so the host hears of it here.
    pub(super) async fn checked_server(&self) -> Result<Server> {
        let connection = self.state()?.connection()?;
        if matches!(self.cx.connector.preset(), Ok(Some(preset)) if preset.endpoint != connection.server.endpoint)
        {
            self.expire(&connection, Error::new(PORTAL_MOVED)).await;
        }
        Ok(connection.server.clone())
    }

    pub(super) fn note_demanding_tool(&self, connection: &Connection, tool: Option<String>) -> Result<()> {
        self.update_expiry(connection, |expiry| expiry.demanding_tool = tool.or(expiry.demanding_tool.take()))
    }

    pub(super) fn note_refresh_refusal(
        &self,
        connection: &Connection,
        refusal: RefreshRefusal,
    ) -> Result<()> {
        self.update_expiry(connection, |expiry| expiry.refresh_refusal = Some(refusal))
    }

    pub(super) fn clear_refresh_refusal(&self) -> Result<()> {
        match self.state()?.expiry().filter(|expiry| expiry.refresh_refusal.is_some()) {
            Some(expiry) => {
                self.storage.write().put(EXPIRY, &Expiry { refresh_refusal: None, ..expiry.clone() })
            }
            None => Ok(()),
        }
    }

    async fn notify_expired(&self, connection: &Connection) -> Result<()> {
        let began = self.cx.runtime.now();
        self.reload(connection)?;
        if self.storage.read().is_set(EXPIRED_NOTIFIED)? {
            return Ok(());
        }
        let Some(_turn) = self.host_notices.take_turn(connection.generation) else { return Ok(()) };
        // The host is told even if storage fails.
        let _ = self.update_expiry(connection, |_| {});
        let may_be_overtaken = self.may_be_restoring()?;
        let told = self.host.call_back(Callback::CredentialsExpired).await;
        self.log_notice("account.expired", connection, told.is_ok(), began);
        told?;
        self.reload(connection)?;
        if may_be_overtaken { Ok(()) } else { self.storage.write().put(EXPIRED_NOTIFIED, &true) }
    }

    /// Stores that the account has expired, with `change` made to what is known of that.
    fn update_expiry(&self, connection: &Connection, change: impl FnOnce(&mut Expiry)) -> Result<()> {
        let known = self.state()?.expiry().cloned();
        let mut expiry = known.unwrap_or_else(|| Expiry::of(connection.generation));
        change(&mut expiry);
        if self.storage.read().get(EXPIRY)?.as_ref() == Some(&expiry) {
            return Ok(());
        }
        self.storage.write().put(EXPIRY, &expiry)
    }

    fn may_be_restoring(&self) -> Result<bool> {
        let sent_at = self.storage.read().get(RESTORE_SENT_AT)?;
        Ok(sent_at.is_some_and(|sent_at| self.cx.runtime.now() < sent_at + LONGEST_DELIVERY))
    }

    fn log_notice(&self, event: &'static str, connection: &Connection, was_heard: bool, began: Millis) {
        let outcome = if was_heard { "ok" } else { "failed" };
        Event::new(event, &connection.server.endpoint, outcome).log(&self.cx, began);
    }
}

impl Expiry {
    pub fn of(generation: u64) -> Self {
        Self { generation, demanding_tool: None, refresh_refusal: None, is_requested: false }
    }

    fn ends_with_call_of(&self, tool: &str) -> bool {
        !self.is_requested
            && self.refresh_refusal.is_none()
            && self.demanding_tool.as_deref().is_none_or(|demanding| demanding == tool)
    }
}

impl HostNotices {
    fn take_turn(&self, generation: u64) -> Option<Turn<'_>> {
        let is_taken = self.telling.replace(Some(generation)) == Some(generation);
        (!is_taken).then(|| Turn { notices: self, generation })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.notices.telling.get() == Some(self.generation) {
            self.notices.telling.take();
        }
    }
}
