//! The life of an account, from its first link to its disconnection.

use super::Account;
use super::records::{CONNECTED, Connection, SERVER, STAGED, Server};
use crate::base::ports::Runtime;
use crate::base::{Error, Result, limits};
use crate::config::audit::Event;
use crate::net::oauth::Issuer;

impl<R: Runtime> Account<R> {
    /// Starts a new account. Gives the connect link.
    pub async fn begin(&self) -> Result<String> {
        self.host.set_alarm(Some(self.cx.runtime.now() + limits::UNFINISHED_CONNECT)).await?;
        self.new_link()
    }

    pub async fn alarm(&self) -> Result<()> {
        if self.records.is_set(CONNECTED)? { Ok(()) } else { self.revoke().await }
    }

    pub(super) fn server(&self) -> Result<Server> {
        self.records.get(SERVER)?.ok_or_else(|| {
            Error::new(
                "This account is disconnected. Connect the server again and make a new connection to it.",
            )
        })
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
        let signed_in = self.signed_in().ok().flatten();
        let staged = self.records.get(STAGED).ok().flatten();
        self.live.take();
        self.forget_connection();
        self.host.erase().await?;
        self.live.take();
        self.host.set_alarm(None).await?;
        let Some(Server { endpoint, .. }) = &server else { return Ok(()) };
        if let Some((discovery, client, tokens)) = &signed_in {
            Issuer { endpoint, discovery, client }.revoke(&self.cx, tokens).await;
        }
        if let Some(staged) = &staged {
            self.revoke_unused_tokens(&staged.connection).await;
        }
        Event::new("account.disconnect", endpoint, "ok").log(&self.cx.runtime, began);
        Ok(())
    }

    /// Revokes the tokens of a connection that will never be the live one.
    pub(super) async fn revoke_unused_tokens(&self, connection: &Connection) {
        if let Connection {
            server,
            discovery: Some(discovery),
            client: Some(client),
            tokens: Some(tokens),
            ..
        } = connection
        {
            Issuer { endpoint: &server.endpoint, discovery, client }.revoke(&self.cx, tokens).await;
        }
    }
}
