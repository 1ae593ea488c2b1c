//! The life of an account and of its connect links.

use super::Account;
use super::records::{CONNECTED, Connection, NONCE, Nonce, SERVER, STAGED, Server, Stage};
use crate::audit::Event;
use crate::oauth::Issuer;
use crate::ports::Runtime;
use crate::secrets::Secret;
use crate::{Error, Result, limits};

/// Proof that a nonce was spent by this attempt and no other.
pub(super) struct Attempt(Nonce);

impl<R: Runtime> Account<R> {
    /// Starts a new account, whose callback the caller has stored. Gives the connect link.
    pub async fn begin(&self) -> Result<String> {
        self.host.set_alarm(Some(self.cx.runtime.now() + limits::UNFINISHED_CONNECT)).await?;
        self.new_link()
    }

    pub async fn alarm(&self) -> Result<()> {
        if self.records.is_set(CONNECTED)? { Ok(()) } else { self.revoke().await }
    }

    pub(super) fn server(&self) -> Result<Server> {
        self.records.get(SERVER)?.ok_or_else(not_connected)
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
        self.change();
        self.forget_connection();
        self.host.erase().await?;
        self.change();
        self.host.set_alarm(None).await?;
        let Some(Server { endpoint, .. }) = &server else { return Ok(()) };
        if let Some((discovery, client, tokens)) = &signed_in {
            Issuer { endpoint, discovery, client }.revoke(&self.cx, tokens).await;
        }
        if let Some(staged) = &staged {
            self.give_back(&staged.connection).await;
        }
        Event::new("account.disconnect", endpoint, "ok").log(&self.cx.runtime, began);
        Ok(())
    }

    /// Revokes the tokens of a connection that will never be the live one.
    pub(super) async fn give_back(&self, connection: &Connection) {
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

    /// The stored nonce, if it is this one, at this stage, and still good.
    pub(super) fn good_nonce(&self, given: &Secret, stage: Stage) -> Result<Option<Nonce>> {
        let now = self.cx.runtime.now();
        let is_good = |nonce: &Nonce| nonce.value == *given && nonce.stage == stage && now < nonce.expires_at;
        Ok(self.records.get(NONCE)?.filter(is_good))
    }

    /// Call it before the first await, so that of two racing uses one wins.
    pub(super) fn spend(&self, nonce: Nonce) -> Result<Attempt> {
        self.change().put(NONCE, &Nonce { stage: Stage::Connecting, ..nonce.clone() })?;
        Ok(Attempt(nonce))
    }

    /// False once a newer link, or a disconnect, has superseded the attempt.
    pub(super) fn is_current(&self, attempt: &Attempt) -> Result<bool> {
        Ok(self.records.get(NONCE)?.is_some_and(|nonce| nonce.value == attempt.0.value))
    }

    /// Lets the link be used again, until its first expiry.
    pub(super) fn reopen(&self, attempt: Attempt) -> Result<()> {
        self.change().put(NONCE, &attempt.0)
    }

    pub(super) fn new_nonce(&self, stage: Stage) -> Result<Secret> {
        let value = Secret::random(&self.cx.runtime);
        let expires_at = self.cx.runtime.now() + limits::CONNECT_LINK;
        self.change().put(NONCE, &Nonce { value: value.clone(), expires_at, stage })?;
        Ok(value)
    }

    fn new_link(&self) -> Result<String> {
        Ok(format!("{}/{}/{}", self.cx.base_url()?, self.id, self.new_nonce(Stage::Initiation)?.expose()))
    }
}

pub(super) fn not_connected() -> Error {
    Error::new("This account is disconnected. Connect the server again and make a new connection to it.")
}
