//! Handing a working connection to the host, of either generation.

use super::Account;
use super::connect_link::Attempt;
use super::page::{Handoff, Page, Step};
use super::records::{CONNECTED, Connection, HANDED_OFF, NONCE, STAGED, Staged};
use crate::base::ports::{Callback, Millis, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Error, Result, fail, limits};
use crate::net::oauth::Tokens;

/// The runtime's own words, in production and locally, for a host that predates staged reconnects.
const NO_STAGING: [&str; 2] = [
    "The RPC receiver does not implement the method \"reconnectComplete\".",
    "The RPC receiver does not implement \"reconnectComplete\".",
];

impl<R: Runtime> Account<R> {
    pub(super) async fn finish(&self, _: Attempt, connection: Connection, began: Millis) -> Result<Page> {
        self.change().delete(NONCE)?;
        let server = connection.server.clone();
        let expires_at = connection.tokens.as_ref().and_then(Tokens::final_expiry);
        let finished = match self.records.is_set(CONNECTED)? {
            true => self.stage(connection, expires_at).await,
            false => self.complete(&connection, expires_at).await,
        };
        self.log_connect(&server, if finished.is_ok() { "ok" } else { "failed" }, began);
        Ok(finished.map_or_else(|error| Page::Failed(Step::Saving.failed(error)), Page::Done))
    }

    /// Works once, and only for the stage that the host was told of.
    pub(super) fn commit(&self, stage_id: &Secret) -> Result<()> {
        let now = self.cx.runtime.now();
        let staged = self.records.get(STAGED)?.filter(|it| it.stage_id == *stage_id && now < it.expires_at);
        let Some(staged) = staged else {
            fail!("This reconnect has expired or was replaced. Reconnect again.")
        };
        self.change().delete(STAGED)?;
        self.install(&staged.connection)
    }

    async fn complete(&self, connection: &Connection, expires_at: Option<Millis>) -> Result<Option<Handoff>> {
        // The host describes the account before it answers.
        self.install(connection)?;
        let answer = self.host.call_back(Callback::Complete { expires_at }).await;
        if answer.is_err() {
            // The alarm will now clear the account away.
            self.change().delete(CONNECTED)?;
        }
        let handoff = self.accept_handoff(answer?)?;
        self.host.set_alarm(None).await?;
        Ok(handoff)
    }

    /// The live connection stays as it is until the host has checked the browser and commits.
    async fn stage(&self, connection: Connection, expires_at: Option<Millis>) -> Result<Option<Handoff>> {
        let stage_id = Secret::random(&self.cx.runtime);
        let stage_ends = self.cx.runtime.now() + limits::CONNECT_LINK;
        self.change()
            .put(STAGED, &Staged { connection, stage_id: stage_id.clone(), expires_at: stage_ends })?;
        let call = Callback::ReconnectComplete { stage_id: stage_id.expose().into(), expires_at };
        match self.host.call_back(call).await {
            Err(error)
                if NO_STAGING.map(Error::new).contains(&error) && !self.records.is_set(HANDED_OFF)? =>
            {
                self.commit(&stage_id)?;
                self.host.call_back(Callback::CredentialsRestored { expires_at }).await?;
                Ok(None)
            }
            answer => self.accept_handoff(answer?),
        }
    }

    fn accept_handoff(&self, answer: Option<String>) -> Result<Option<Handoff>> {
        // The host may have revoked the account meanwhile, and then nothing may be stored again.
        if answer.is_some() && self.records.is_set(CONNECTED)? {
            self.change().put(HANDED_OFF, &true)?;
        }
        answer.as_deref().map(Handoff::read).transpose()
    }

    fn install(&self, connection: &Connection) -> Result<()> {
        self.forget_connection();
        self.change().retire()?;
        // Not before the old tokens are gone, or a write that fails would let a second refresh spend them.
        self.refresh.forget();
        self.change().install(connection)
    }
}
