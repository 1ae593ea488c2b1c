//! A reconnect, from when it works until it is the live connection.
//!
//! A newer host checks that the browser which finished is the one that began, and only then commits. Until
//! then the new connection is staged, and the live one stays as it is. An older host has no such check, so
//! the account commits by itself. The tokens of a stage that is never committed are revoked.

use super::Account;
use super::page::Handoff;
use super::records::{HANDED_OFF, NewConnection, STAGED, Staged};
use super::state::State;
use crate::base::ports::{CallErrorKind, Callback, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Result, fail, limits};
use crate::net::oauth::Issuer;

impl<R: Runtime> Account<R> {
    pub(super) async fn stage(&self, connection: NewConnection) -> Result<Option<Handoff>> {
        let stage_id = Secret::random(&self.cx.runtime);
        let call = Callback::ReconnectComplete {
            stage_id: stage_id.expose().into(),
            expires_at: connection.expiry(),
        };
        let expires_at = self.cx.runtime.now() + limits::CONNECT_LINK;
        self.storage.write().put(STAGED, &Staged { connection, stage_id: stage_id.clone(), expires_at })?;
        self.host.set_alarm(Some(expires_at)).await?;
        match self.host.call_back(call).await {
            Err(failure)
                if failure.kind == CallErrorKind::MissingMethod
                    && !self.storage.read().is_set(HANDED_OFF)? =>
            {
                self.commit(&stage_id)?;
                self.notify_restored(&*self.state()?.connection()?).await?;
                Ok(None)
            }
            answer => self.accept_handoff(answer?),
        }
    }

    /// Works once, and only for the stage that the host was told of.
    pub(super) fn commit(&self, stage_id: &Secret) -> Result<()> {
        let now = self.cx.runtime.now();
        let is_good = |staged: &Staged| staged.stage_id == *stage_id && now < staged.expires_at;
        let Some(staged) = self.storage.read().get(STAGED)?.filter(is_good) else {
            fail!("This reconnect has expired or was replaced. Reconnect again.")
        };
        self.storage.write().delete(STAGED)?;
        self.install(&staged.connection)
    }

    pub(super) async fn discard_expired_stage(&self) -> Result<()> {
        match self.storage.read().get(STAGED)? {
            Some(staged) if self.cx.runtime.now() < staged.expires_at => {
                self.host.set_alarm(Some(staged.expires_at)).await
            }
            _ => self.discard_stage().await,
        }
    }

    pub(super) async fn discard_stage(&self) -> Result<()> {
        let Some(staged) = self.storage.read().get(STAGED)? else { return Ok(()) };
        self.storage.write().delete(STAGED)?;
        self.revoke_unused_tokens(&staged.connection).await;
        Ok(())
    }

    /// Revokes the tokens of a connection that will never be the live one.
    pub(super) async fn revoke_unused_tokens(&self, connection: &NewConnection) {
        let NewConnection {
            server,
            discovery: Some(discovery),
            client: Some(client),
            tokens: Some(tokens),
            ..
        } = connection
        else {
            return;
        };
        // An issuer may revoke all that a user has granted to one client (RFC 7009, section 2.1). That must
        // not sign out an account that works.
        if matches!(self.state(), Ok(State::Live(_)))
            && let Ok(Some((_, live_client, _))) = self.signed_in()
            && live_client.client_id == client.client_id
        {
            return;
        }
        let client = &self.with_current_secret(&server.endpoint, client.clone());
        Issuer { endpoint: &server.endpoint, discovery, client }.revoke(&self.cx.http, tokens).await;
    }
}
