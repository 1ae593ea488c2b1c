//! Giving out the credential, one request at a time, and deciding what a refusal of it means.

use std::rc::Rc;

use super::Account;
use super::records::{Auth, CHALLENGE};
use super::state::Connection;
use crate::base::ports::Runtime;
use crate::base::secrets::Redactor;
use crate::base::{Error, Result, fail};
use crate::net::mcp::{AuthFailure, Lease, LeaseSource};
use crate::net::oauth::{Challenge, Tokens};
use crate::policy::endpoint::Endpoint;

/// An account as its own requests see it.
#[derive(Clone)]
pub(super) struct LocalAccount<R: Runtime> {
    pub account: Rc<Account<R>>,
    pub connection: Rc<Connection>,
}

impl<R: Runtime> Account<R> {
    pub(super) async fn lease(self: &Rc<Self>, endpoint: &str) -> Result<Lease> {
        let mut connection = self.connection_to(endpoint)?;
        if self.is_due_refresh(&connection) {
            self.refresh_ahead(&connection).await?;
            connection = self.reload(&connection)?;
        }
        let credential = match &connection.credential {
            Ok(credential) => credential.clone(),
            Err(why) => return Err(self.expire(&connection, why.clone()).await),
        };
        Ok(Lease {
            generation: connection.generation,
            principal: connection.principal.clone(),
            credential,
            is_expired: self.state()?.expiry().is_some(),
        })
    }

    /// Succeeds if a new lease is worth trying.
    pub(super) async fn recover(self: &Rc<Self>, endpoint: &str, failure: AuthFailure) -> Result<()> {
        let connection = self.same_connection(endpoint, failure.lease.generation)?;
        if failure.needs_scope {
            return self.ask_for_scopes(&connection, failure).await;
        }
        if connection.credential.as_ref() != Ok(&failure.lease.credential) {
            // A refresh has replaced the token since it was given out.
            return Ok(());
        }
        self.remember_challenge(&connection, &failure.challenge)?;
        // Within its stated lifetime, a refused token is a rejection. With none stated, it may just be old.
        // So may one that is due for a refresh: the issuer drops it before its reply with the next one arrives.
        let may_be_old =
            connection.tokens.as_ref().is_some_and(|tokens| tokens.may_be_old(self.cx.runtime.now()));
        if may_be_old && !failure.is_repeat {
            return self.refresh(&connection).await;
        }
        let why = match connection.server.auth {
            Auth::None
                if self.cx.servers.get(&connection.server.endpoint).is_some_and(|entry| entry.has_key()) =>
            {
                "The server refuses the organisation's key, which an administrator has to check in MCP_SERVERS."
            }
            Auth::None => "The server now needs a sign-in or a key.",
            Auth::OAuth => "The sign-in has expired or was revoked.",
            Auth::Token => "The key or token no longer works.",
        };
        if connection.server.auth == Auth::None || has_new_scope(&connection, &failure.challenge) {
            self.note_demanding_tool(&connection, failure.tool)?;
        }
        Err(self.expire(&connection, Error::new(why)).await)
    }

    /// The host offers to reconnect only an account that has expired, so a new scope is reported as that.
    async fn ask_for_scopes(&self, connection: &Connection, failure: AuthFailure) -> Result<()> {
        let mut redactor = connection.server.endpoint.redactor();
        failure.lease.credential.hide_in(&mut redactor);
        let needs = match redactor.quote(&failure.challenge.scopes.join(" ")).as_str() {
            "" => "It needs a scope that the account lacks.".to_owned(),
            scopes => format!("It needs the scope \"{scopes}\"."),
        };
        if !has_new_scope(connection, &failure.challenge) {
            fail!("{needs} Signing in again would ask for nothing new.");
        }
        self.remember_challenge(connection, &failure.challenge)?;
        self.note_demanding_tool(connection, failure.tool)?;
        Err(self.expire(connection, Error::new(needs)).await)
    }

    /// The next sign-in sends a challenge's URLs and scopes elsewhere, so those that echo a credential go.
    fn remember_challenge(&self, connection: &Connection, challenge: &Challenge) -> Result<()> {
        let mut sent = Redactor::default();
        if let Ok(credential) = &connection.credential {
            credential.hide_in(&mut sent);
        }
        let stored = self.storage.read().get(CHALLENGE)?;
        let mut merged = stored.clone().unwrap_or_default();
        merged.merge(challenge);
        for list in [&mut merged.resource_metadata, &mut merged.scopes] {
            list.retain(|item| sent.redact(item) == *item);
        }
        if stored.as_ref() == Some(&merged) { Ok(()) } else { self.storage.write().put(CHALLENGE, &merged) }
    }
}

impl<R: Runtime> LeaseSource for LocalAccount<R> {
    fn endpoint(&self) -> &Endpoint {
        &self.connection.server.endpoint
    }

    async fn lease(&self) -> Result<Lease> {
        self.account.lease(self.endpoint().as_str()).await
    }

    async fn recover(&self, failure: AuthFailure) -> Result<()> {
        self.account.recover(self.endpoint().as_str(), failure).await
    }
}

/// Whether signing in again would ask for a scope that the last sign-in did not.
fn has_new_scope(connection: &Connection, challenge: &Challenge) -> bool {
    let asked = connection.tokens.as_ref().and_then(Tokens::scopes).unwrap_or_default();
    let is_new = |scope: &String| !asked.split(' ').any(|asked| asked == scope);
    connection.server.auth != Auth::Token && challenge.scopes.iter().any(is_new)
}
