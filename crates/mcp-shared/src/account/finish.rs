//! The end of connecting: storing a connection that works, and handing the account to the host.

use super::Account;
use super::connect_link::Attempt;
use super::page::{Handoff, Page, Step};
use super::records::{CONNECTED, DRAFT, HANDED_OFF, IMPERSONAL_UNTIL, NONCE, NewConnection};
use super::state::{State, principal};
use crate::base::Result;
use crate::base::ports::{Callback, Millis, Runtime};
use crate::net::mcp::Session;

impl<R: Runtime> Account<R> {
    pub(super) async fn finish(&self, _: Attempt, connection: NewConnection, began: Millis) -> Result<Page> {
        self.storage.write().delete(NONCE)?;
        self.storage.write().delete(DRAFT)?;
        let server = connection.server.clone();
        let finished = if self.state()?.is_known_to_host() {
            self.stage(connection).await.map(Page::Done)
        } else {
            self.complete(&connection).await
        };
        self.log_connect(&server, if finished.is_ok() { "ok" } else { "failed" }, began);
        Ok(finished.unwrap_or_else(|error| Page::Failed(Step::Saving.failed(error))))
    }

    /// Reads the host's answer. Only a newer host gives one.
    pub(super) fn accept_handoff(&self, answer: Option<String>) -> Result<Option<Handoff>> {
        let Some(answer) = answer else { return Ok(None) };
        // The host may have revoked the account meanwhile, and then nothing may be stored again.
        if self.state()?.is_known_to_host() {
            self.storage.write().put(HANDED_OFF, &true)?;
        }
        Handoff::read(&answer).map(Some)
    }

    /// Makes `connection` the live one.
    pub(super) fn install(&self, connection: &NewConnection) -> Result<()> {
        let stays_impersonal = self.stays_impersonal(connection)?;
        self.forget_connection();
        let generation = self.storage.write().retire_connection()?;
        // Forget the running refresh only after deleting the old tokens. Otherwise a failed delete lets a
        // second refresh reuse them.
        self.refreshes.forget();
        self.storage.write().store_connection(connection)?;
        // A first connection speaks for itself.
        if stays_impersonal && generation > 1 {
            self.storage.write().put(IMPERSONAL_UNTIL, &generation)?;
        }
        let Some(greeted) = &connection.greeted else { return Ok(()) };
        let principal = principal(generation, greeted.token_digest.as_deref());
        self.mcp.keep(
            Session::open(principal, greeted.protocol.clone())
                .with_instructions(greeted.instructions.clone()),
        )
    }

    async fn complete(&self, connection: &NewConnection) -> Result<Page> {
        // The host describes the account before it answers.
        self.install(connection)?;
        self.is_handing_over.set(true);
        let answer = self.host.call_back(Callback::Complete { expires_at: connection.expiry() }).await;
        self.is_handing_over.set(false);
        if answer.is_err() {
            // The account is now orphaned, and the alarm will clear it away.
            self.storage.write().delete(CONNECTED)?;
        }
        let handoff = self.accept_handoff(answer?)?;
        self.host.set_alarm(None).await?;
        // The host keeps one account for each unique name, and disconnects a second before it answers.
        Ok(match self.state()? {
            State::Unconnected => Page::AlreadyConnected(handoff),
            _ => Page::Done(handoff),
        })
    }
}
