//! The life of an account, from its first link to its disconnection.

use super::Account;
use super::records::{STAGED, Server};
use crate::base::ports::Runtime;
use crate::base::{Result, limits};
use crate::config::audit::Event;
use crate::net::oauth::Issuer;

impl<R: Runtime> Account<R> {
    /// Starts a new account. Gives the connect link.
    pub async fn begin(&self) -> Result<String> {
        self.host.set_alarm(Some(self.cx.runtime.now() + limits::UNFINISHED_CONNECT)).await?;
        self.new_link()
    }

    /// Clears away a connect that was never finished, or a reconnect that was never committed.
    pub async fn alarm(&self) -> Result<()> {
        if self.state()?.is_known_to_host() {
            self.discard_expired_stage().await
        } else {
            self.revoke().await
        }
    }

    pub(super) fn reconnect(&self) -> Result<String> {
        self.server()?;
        self.new_link()
    }

    /// Erases first, so that no call can start while the issuer is being told.
    pub(super) async fn revoke(&self) -> Result<()> {
        let began = self.cx.runtime.now();
        // A user must be able to disconnect even if what is stored cannot be read.
        let server = self.server().ok();
        // The account that the host keeps instead of this one may have the same client, and an issuer may
        // revoke all that a user has granted to a client (RFC 7009, section 2.1).
        let signed_in = self.signed_in().ok().flatten();
        let signed_in = signed_in.filter(|(_, client, _)| !(client.own && self.is_handing_over.get()));
        let staged = self.storage.read().get(STAGED).ok().flatten();
        self.forget_connection();
        let erased = self.host.erase().await;
        // Another caller may have read storage again meanwhile.
        self.forget_connection();
        erased?;
        self.host.set_alarm(None).await?;
        let Some(Server { endpoint, .. }) = &server else { return Ok(()) };
        if let Some((discovery, client, tokens)) = &signed_in {
            Issuer { endpoint, discovery, client }.revoke(&self.cx.http, tokens).await;
        }
        if let Some(staged) = &staged {
            self.revoke_unused_tokens(&staged.connection).await;
        }
        Event::new("account.disconnect", endpoint, "ok").log(&self.cx, began);
        Ok(())
    }
}
