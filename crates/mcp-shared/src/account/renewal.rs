//! Keeping an account signed in, and knowing when only its user can.

use std::rc::Rc;

use futures_util::FutureExt;

use super::leasing::Live;
use super::records::{
    Auth, CHALLENGE, CLIENT, DISCOVERY, EXPIRED_NOTIFIED, PROTOCOL, REFRESH_REFUSALS, Remembered, SERVER,
    Server, TOKENS,
};
use super::{Account, PORTAL_MOVED};
use crate::base::ports::{Callback, Millis, Runtime};
use crate::base::secrets::Redactor;
use crate::base::{Error, Result, fail};
use crate::config::audit::Event;
use crate::config::connector::PresetAuth;
use crate::net::mcp::{Cause, Trouble};
use crate::net::oauth::{Challenge, Client, Discovery, Issuer, TokenError, Tokens};

/// Refusals in a row after which a refresh token counts as dead, whatever the server calls it.
const MOST_REFUSALS: u32 = 3;
/// The pause between failed refreshes of a token that still works.
const REFRESH_PAUSE: Millis = 10_000;

impl<R: Runtime> Account<R> {
    pub(super) fn is_due_refresh(&self, live: &Live) -> bool {
        let now = self.cx.runtime.now();
        live.tokens.as_ref().is_some_and(|tokens| {
            let is_early = tokens.refresh_token.is_some() && now >= self.refresh_not_before.get();
            tokens.has_expired(now) || is_early && tokens.refresh_from().is_some_and(|from| now >= from)
        })
    }

    /// A token that has not run out yet outlives a failed refresh.
    pub(super) async fn refresh_when_due(self: &Rc<Self>, live: &Rc<Live>) -> Result<()> {
        let refreshed = self.refresh_once(live).await;
        let now = self.cx.runtime.now();
        if refreshed.is_ok() || live.tokens.as_ref().is_none_or(|tokens| tokens.has_expired(now)) {
            return refreshed;
        }
        self.refresh_not_before.set(now + REFRESH_PAUSE);
        Ok(())
    }

    /// Succeeds if a new lease is worth trying.
    pub(super) async fn recover(self: &Rc<Self>, endpoint: &str, trouble: Trouble) -> Result<()> {
        let live = self.live_at(endpoint, Some(trouble.generation))?;
        match &trouble.cause {
            // A refresh has replaced the token since it was given out.
            Cause::Unauthorized(_) if live.credential.as_ref() != Ok(&trouble.credential) => Ok(()),
            Cause::Unauthorized(challenge) => self.recover_token(&live, challenge, trouble.is_repeat).await,
            Cause::Forbidden(challenge) => self.ask_for_scopes(&live, challenge).await,
            _ => match live.protocol.clone().filter(|it| Some(&it.agreed) == trouble.protocol.as_ref()) {
                Some(remembered) => self.change().put(PROTOCOL, &Remembered { lapsed: true, ..remembered }),
                None => Ok(()),
            },
        }
    }

    /// Tells the host, once, that the user has to reconnect. Gives the error for the caller.
    pub(super) async fn expire(&self, live: &Live, why: Error) -> Error {
        let began = self.cx.runtime.now();
        let is_live = || self.live_at(live.server.endpoint.as_str(), Some(live.generation)).is_ok();
        let is_telling = self.telling_host.borrow().strong_count() > 0;
        if !is_telling && is_live() && self.records.is_set(EXPIRED_NOTIFIED) == Ok(false) {
            let telling = Rc::new(());
            self.telling_host.replace(Rc::downgrade(&telling));
            let told = self.host.call_back(Callback::CredentialsExpired).await.is_ok();
            // Noted only afterwards: a crash may then tell the host twice, but never leaves it untold.
            if told && is_live() {
                let _ = self.change().put(EXPIRED_NOTIFIED, &true);
            }
            let outcome = if told { "ok" } else { "failed" };
            Event::new("account.expired", &live.server.endpoint, outcome).log(&self.cx.runtime, began);
        }
        Error::new(format!("{why} Reconnect the account to go on."))
    }

    /// Once the portal has moved no call reaches the account, so this is where the host hears of it.
    pub(super) async fn checked_server(&self) -> Result<Server> {
        let server = self.server()?;
        if matches!(self.cx.connector.preset(), Ok(Some(preset)) if preset.endpoint != server.endpoint) {
            self.expire(&*self.live_at(server.endpoint.as_str(), None)?, Error::new(PORTAL_MOVED)).await;
        }
        Ok(server)
    }

    /// What refreshing or revoking needs. The deployment's client secret is read afresh, so it can be rotated.
    pub(super) fn signed_in(&self) -> Result<Option<(Discovery, Client, Tokens)>> {
        let (Some(discovery), Some(mut client), Some(tokens)) =
            (self.records.get(DISCOVERY)?, self.records.get(CLIENT)?, self.records.get(TOKENS)?)
        else {
            return Ok(None);
        };
        if let Ok(Some(preset)) = self.cx.connector.preset()
            && let PresetAuth::OAuth(Some(configured)) = &preset.auth
            && client.own
            && configured.id == client.client_id
            && preset.endpoint == self.server()?.endpoint
        {
            client.client_secret.clone_from(&configured.secret);
        }
        Ok(Some((discovery, client, tokens)))
    }

    /// Within its stated lifetime, a refused token is a rejection. With none stated, it may just be old.
    /// So may one that is due for a refresh: the issuer drops it before its reply with the next one arrives.
    async fn recover_token(
        self: &Rc<Self>,
        live: &Rc<Live>,
        challenge: &Challenge,
        is_repeat: bool,
    ) -> Result<()> {
        let now = self.cx.runtime.now();
        let may_be_old = live.tokens.as_ref().is_some_and(|it| it.may_be_old(now));
        self.remember_challenge(live, challenge)?;
        if may_be_old && !is_repeat && !self.records.is_set(EXPIRED_NOTIFIED)? {
            return self.refresh_once(live).await;
        }
        let why = match live.server.auth {
            Auth::None => "The server now needs a sign-in or a key.",
            Auth::OAuth => "The sign-in has expired or was revoked.",
            Auth::Token => "The key or token no longer works.",
        };
        Err(self.expire(live, Error::new(why)).await)
    }

    /// The host offers to reconnect only an account that has expired, so a new scope is reported as that.
    async fn ask_for_scopes(&self, live: &Live, challenge: &Challenge) -> Result<()> {
        let asked = live.tokens.as_ref().and_then(Tokens::scopes).unwrap_or_default();
        let is_new = |scope: &String| !asked.split(' ').any(|asked| asked == scope);
        let mut redactor = live.server.endpoint.redactor();
        live.credential.iter().for_each(|credential| credential.hide_in(&mut redactor));
        let needs = match redactor.quote(&challenge.scopes.join(" ")).as_str() {
            "" => "It needs a scope that the account lacks.".to_owned(),
            scopes => format!("It needs the scope \"{scopes}\"."),
        };
        if live.server.auth == Auth::Token || !challenge.scopes.iter().any(is_new) {
            fail!("{needs} Signing in again would ask for nothing new.");
        }
        self.remember_challenge(live, challenge)?;
        Err(self.expire(live, Error::new(needs)).await)
    }

    /// The next sign-in sends a challenge's URLs and scopes elsewhere, so those that echo a credential go.
    fn remember_challenge(&self, live: &Live, challenge: &Challenge) -> Result<()> {
        let mut sent = Redactor::default();
        live.credential.iter().for_each(|credential| credential.hide_in(&mut sent));
        let stored = self.records.get(CHALLENGE)?;
        let mut merged = stored.clone().unwrap_or_default();
        merged.merge(challenge);
        for list in [&mut merged.resource_metadata, &mut merged.scopes] {
            list.retain(|item| sent.redact(item) == *item);
        }
        if stored.as_ref() == Some(&merged) { Ok(()) } else { self.change().put(CHALLENGE, &merged) }
    }

    /// A refresh token may work only once, so all callers share one refresh.
    async fn refresh_once(self: &Rc<Self>, live: &Rc<Live>) -> Result<()> {
        self.refresh.join(|| self.clone().refresh_tokens(live.clone()).boxed_local()).await
    }

    async fn refresh_tokens(self: Rc<Self>, live: Rc<Live>) -> Result<()> {
        let began = self.cx.runtime.now();
        let endpoint = &live.server.endpoint;
        let Some((discovery, client, old @ Tokens { refresh_token: Some(refresh_token), .. })) =
            &self.signed_in()?
        else {
            return Err(self
                .expire(&live, Error::new("The sign-in has expired, and cannot be refreshed."))
                .await);
        };
        let issuer = Issuer { endpoint, discovery, client };
        let refreshed = issuer.refresh(&self.cx, old, refresh_token).await;
        let outcome = if refreshed.is_ok() { "ok" } else { "failed" };
        Event::new("account.refresh", endpoint, outcome).log(&self.cx.runtime, began);

        if let Err(superseded) = self.live_at(endpoint.as_str(), Some(live.generation)) {
            // After a disconnect nobody else will ever revoke these.
            if let (Ok(late), Ok(None)) = (&refreshed, self.records.get(SERVER)) {
                issuer.revoke(&self.cx, late).await;
            }
            return Err(superseded);
        }
        let error = match refreshed {
            Ok(tokens) => {
                return self
                    .change()
                    .put(TOKENS, &tokens)
                    .and_then(|()| self.change().delete(REFRESH_REFUSALS));
            }
            Err(error) => error,
        };
        let is_dead = match error {
            TokenError::Dead(_) | TokenError::Client(_) => true,
            TokenError::Refused(_) => self.count_refusal()? >= MOST_REFUSALS,
            TokenError::Passing(_) => false,
        };
        if !is_dead {
            fail!("The sign-in could not be refreshed just now. {error} Try again later.");
        }
        Err(self.expire(&live, Error::new(format!("The sign-in has expired. {error}"))).await)
    }

    fn count_refusal(&self) -> Result<u32> {
        let refusals = self.records.get(REFRESH_REFUSALS)?.unwrap_or(0).saturating_add(1);
        self.change().put(REFRESH_REFUSALS, &refusals).map(|()| refusals)
    }
}
