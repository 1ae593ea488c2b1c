//! The check before a write: is the server there, and does it still know the session?
//!
//! A write that meets a dead server or a lost session may or may not have run, and can never be sent again.
//! So a write goes only to a server that has just answered. If it has not, it is first asked something
//! harmless, which can fail and be repeated at no cost.

use std::rc::Rc;

use super::channel::Rpc;
use super::failure::METHOD_NOT_FOUND;
use super::message::Method;
use super::retry::Purpose;
use super::{Cause, Channel, Client, Failure, Lease, LeaseSource};
use crate::base::deadline::within;
use crate::base::limits;
use crate::base::ports::{Millis, Runtime};

/// Some servers never answer a ping.
const PING_PATIENCE: Millis = 5000;

impl<R: Runtime> Client<R> {
    /// Leaves `lease` fresh, and a session open that the server has just answered in. A failure has sent no write.
    pub async fn check_server(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
    ) -> Result<(), Failure> {
        self.open_session(account, lease).await?;
        if self.has_just_answered() {
            return Ok(());
        }
        let checked = self.send_with_retry(account, lease, Purpose::Upkeep, ask_something_harmless).await;
        checked.map_err(|failure| Failure::new(Cause::NotSent, failure.message))?;
        *lease = lease.renew(account).await?;
        Ok(())
    }

    /// Whether a write could leave without a check.
    pub fn has_just_answered(&self) -> bool {
        self.sessions.answered_at().is_some_and(|at| self.runtime().now() <= at + limits::JUST_ANSWERED)
    }
}

async fn ask_something_harmless<R: Runtime>(channel: &Channel<'_, R>) -> Result<(), Failure> {
    let (client, runtime) = (channel.client, channel.client.runtime());
    // A handshake that has just replaced a lost session is answer enough.
    if client.has_just_answered() {
        return Ok(());
    }
    // The modern revision has no ping.
    let ping = if channel.protocol.revision.is_modern() { Method::Discover {} } else { Method::Ping {} };
    match within(runtime, PING_PATIENCE, channel.step(runtime.now(), channel.rpc(ping))).await {
        Some(Ok(_)) => return Ok(()),
        Some(Err(failure)) if failure.code == Some(METHOD_NOT_FOUND) => {
            client.sessions.note_answer(channel.protocol, runtime.now());
            return Ok(());
        }
        Some(Err(failure)) if !may_only_dislike_pings(&failure) => return Err(failure),
        Some(Err(_)) | None => {}
    }
    // Every server that we can use answers this.
    let listing = Method::ListTools { cursor: None };
    let rpc = Rpc { reply_limit: limits::LISTING_PAGE_BYTES, ..channel.rpc(listing) };
    channel.step(runtime.now(), rpc).await.map(drop)
}

fn may_only_dislike_pings(failure: &Failure) -> bool {
    failure.may_mean_unknown_method() && !matches!(failure.cause, Cause::SessionLost | Cause::RevisionRefused)
}
