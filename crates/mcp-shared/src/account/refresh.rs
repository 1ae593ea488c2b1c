//! Refreshing OAuth tokens (RFC 6749, section 6).
//!
//! A refresh token may work only once, so all callers share one refresh, and its tokens are stored before
//! they are used. A token that the issuer has refused is not posted again on every call.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;

use super::Account;
use super::expiry::RefreshRefusal;
use super::records::{CLIENT, DISCOVERY, REFRESH_REFUSALS, TOKENS};
use super::state::{Connection, State};
use crate::base::ports::{Millis, Runtime};
use crate::base::single_flight::SingleFlight;
use crate::base::{Error, Result, fail, limits};
use crate::config::audit::Event;
use crate::net::oauth::{Client, Discovery, Issuer, TokenError, Tokens};

/// Refusals in a row after which a refresh token counts as dead, whatever the server calls it.
const MOST_REFUSALS: u32 = 3;
/// The pause between failed refreshes of a token that still works.
const EARLY_REFRESH_PAUSE: Millis = 10_000;

#[derive(Default)]
pub(super) struct Refreshes {
    running: SingleFlight<Result<()>>,
    /// A token that still works is not refreshed before this time.
    paused_until: Cell<Millis>,
}

impl Refreshes {
    pub fn forget(&self) {
        self.running.forget();
        self.paused_until.take();
    }
}

impl<R: Runtime> Account<R> {
    pub(super) fn is_due_refresh(&self, connection: &Connection) -> bool {
        let Some(tokens) = connection.tokens.as_ref().filter(|_| connection.credential.is_ok()) else {
            return false;
        };
        let now = self.cx.runtime.now();
        let may_refresh_early = tokens.refresh_token.is_some() && now >= self.refreshes.paused_until.get();
        tokens.has_expired(now) || may_refresh_early && tokens.refresh_from().is_some_and(|from| now >= from)
    }

    /// Refreshes before a request. A token that has not run out yet outlives a failed refresh.
    pub(super) async fn refresh_ahead(self: &Rc<Self>, connection: &Rc<Connection>) -> Result<()> {
        let refreshed = self.refresh(connection).await;
        let now = self.cx.runtime.now();
        if refreshed.is_ok() || connection.tokens.as_ref().is_none_or(|tokens| tokens.has_expired(now)) {
            return refreshed;
        }
        self.refreshes.paused_until.set(now + EARLY_REFRESH_PAUSE);
        Ok(())
    }

    pub(super) async fn refresh(self: &Rc<Self>, connection: &Rc<Connection>) -> Result<()> {
        self.refreshes.running.join(|| self.clone().refresh_tokens(connection.clone()).boxed_local()).await
    }

    /// What refreshing or revoking needs. The deployment's client secret is read afresh, so it can be rotated.
    pub(super) fn signed_in(&self) -> Result<Option<(Discovery, Client, Tokens)>> {
        let records = self.storage.read();
        let (Some(discovery), Some(client), Some(tokens)) =
            (records.get(DISCOVERY)?, records.get(CLIENT)?, records.get(TOKENS)?)
        else {
            return Ok(None);
        };
        let client = self.with_current_secret(&self.server()?.endpoint, client);
        Ok(Some((discovery, client, tokens)))
    }

    async fn refresh_tokens(self: Rc<Self>, connection: Rc<Connection>) -> Result<()> {
        let began = self.cx.runtime.now();
        let refusal = self.state()?.expiry().and_then(|expiry| expiry.refresh_refusal.clone());
        if let Some(refusal) = refusal.filter(|refusal| refusal.retry_at.is_none_or(|at| began < at)) {
            return Err(self.expire(&connection, refusal.why).await);
        }
        let Some((discovery, client, old @ Tokens { refresh_token: Some(refresh_token), .. })) =
            &self.signed_in()?
        else {
            let why = Error::new("The sign-in has expired, and cannot be refreshed.");
            return Err(self.expire(&connection, why).await);
        };
        let endpoint = &connection.server.endpoint;
        let issuer = Issuer { endpoint, discovery, client };
        let refreshed = issuer.refresh(&self.cx.http, old, refresh_token).await;
        let outcome = if refreshed.is_ok() { "ok" } else { "failed" };
        Event::new("account.refresh", endpoint, outcome).log(&self.cx, began);

        if let Err(superseded) = self.reload(&connection) {
            // After a disconnect nobody else will ever revoke these.
            if let (Ok(late), Ok(State::Unconnected)) = (&refreshed, self.state()) {
                issuer.revoke(&self.cx.http, late).await;
            }
            return Err(superseded);
        }
        match refreshed {
            Ok(tokens) => {
                self.storage.write().put(TOKENS, &tokens)?;
                self.storage.write().delete(REFRESH_REFUSALS)?;
                self.clear_refresh_refusal()
            }
            Err(error) => self.refresh_failed(&connection, error).await,
        }
    }

    async fn refresh_failed(&self, connection: &Connection, error: TokenError) -> Result<()> {
        // Only the issuer's own word is final. The others may be a fault that someone will mend.
        let retry_at = Some(self.cx.runtime.now() + limits::REFRESH_RETRY);
        let retry_at = match error {
            TokenError::Dead(_) => None,
            TokenError::Client(_) => retry_at,
            TokenError::Refused(_) | TokenError::Resource(_) if self.count_refusal()? >= MOST_REFUSALS => {
                retry_at
            }
            TokenError::Refused(_) | TokenError::Resource(_) | TokenError::Passing(_) => {
                fail!("The sign-in could not be refreshed just now. {error} Try again later.")
            }
        };
        let why = Error::new(format!("The sign-in has expired. {error}"));
        self.note_refresh_refusal(connection, RefreshRefusal { why: why.clone(), retry_at })?;
        Err(self.expire(connection, why).await)
    }

    fn count_refusal(&self) -> Result<u32> {
        let refusals = self.storage.read().get(REFRESH_REFUSALS)?.unwrap_or(0).saturating_add(1);
        self.storage.write().put(REFRESH_REFUSALS, &refusals)?;
        Ok(refusals)
    }
}
