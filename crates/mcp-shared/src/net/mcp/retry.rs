//! Sending a request, and the only place that decides whether it may be sent again.
//!
//! A request gets at most one more try for each of three things: a credential that the account could
//! renew, a session that had to be opened again, and an event stream that broke. A write gets those tries
//! only when the failure proves that it did not run.

use std::mem::replace;
use std::rc::Rc;

use super::{AuthFailure, Cause, Channel, Client, Failure, Lease, LeaseSource};
use crate::base::ports::Runtime;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Listing,
    Read { tool: &'a str },
    Write { tool: &'a str },
}

/// The tries that a request has used up.
#[derive(Default)]
struct Retried {
    credential: bool,
    session: bool,
    stream: bool,
}

impl<R: Runtime> Client<R> {
    /// `lease` must have just been given. It is left as the one that the last try was sent on.
    pub(super) async fn send_with_retry<T>(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
        purpose: Purpose<'_>,
        send: impl AsyncFn(&Channel<R>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut retried = Retried::default();
        loop {
            let protocol = self.open_session(account, lease).await?;
            let failure = match send(&self.channel(account.endpoint(), &lease.credential, &protocol)).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };

            let auth_failure = AuthFailure::of(&failure, lease, purpose.tool(), retried.credential);
            let (recovered, used_try) = match (auth_failure, &failure.cause) {
                (Some(auth_failure), _) => (account.recover(auth_failure).await, &mut retried.credential),
                // The client must then start a new session (2025-11-25, "Session Management").
                (None, Cause::SessionLost | Cause::RevisionRefused) => {
                    (self.sessions.close(&protocol), &mut retried.session)
                }
                (None, Cause::Interrupted) => (Ok(()), &mut retried.stream),
                (None, _) => return Err(failure),
            };
            if let Err(advice) = recovered {
                return Err(failure.with_advice(advice));
            }
            let may_have_written =
                matches!(purpose, Purpose::Write { .. }) && !failure.cause.proves_not_run();
            if replace(used_try, true) || may_have_written {
                return Err(failure);
            }
            *lease = lease.renew(account).await?;
        }
    }
}

impl<'a> Purpose<'a> {
    fn tool(self) -> Option<&'a str> {
        match self {
            Self::Listing => None,
            Self::Read { tool } | Self::Write { tool } => Some(tool),
        }
    }
}
