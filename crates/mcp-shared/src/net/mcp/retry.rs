//! Sending a request, and the only place that decides whether it may be sent again.
//!
//! A request gets at most one more try for each of three things: a credential that the account could
//! renew, a session that had to be opened again, and an event stream that broke. It gets a few after short
//! pauses for a rate limit. A write gets any of those only when the failure proves that it did not run.

use std::mem::replace;
use std::rc::Rc;

use super::{AuthFailure, Cause, Channel, Client, Failure, Lease, LeaseSource};
use crate::base::limits;
use crate::base::ports::{Millis, Runtime};

/// The first pause for a rate limit that names none. It doubles each time.
const FIRST_PAUSE: Millis = 1000;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// A request that calls no tool of a Gadget's choosing, and changes nothing.
    Upkeep,
    Read {
        tool: &'a str,
    },
    /// `has_begun` once the server has asked for it to be continued.
    Write {
        tool: &'a str,
        has_begun: bool,
    },
}

/// The tries that a request has used up.
#[derive(Default)]
struct Retried {
    credential: bool,
    session: bool,
    stream: bool,
    rate_limited: usize,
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
            if let Purpose::Write { .. } = purpose {
                Box::pin(self.check_server(account, lease)).await?;
            }
            let protocol = self.open_session(account, lease).await?;
            let failure = match send(&self.channel(account.endpoint(), &lease.credential, &protocol)).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };

            // The caller of a write gives its claim back before it pauses, so that a crash cannot cost the write.
            if matches!(failure.cause, Cause::RateLimited(_))
                && !matches!(purpose, Purpose::Write { has_begun: false, .. })
            {
                self.runtime()
                    .sleep(count_rate_limit(&failure, &mut retried.rate_limited).ok_or(failure)?)
                    .await;
                *lease = lease.renew(account).await?;
                continue;
            }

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

/// Counts a failure if it is a 429, and gives the pause before the next try if there is to be one.
pub fn count_rate_limit(failure: &Failure, count: &mut usize) -> Option<Millis> {
    let Cause::RateLimited(asked) = failure.cause else { return None };
    let earlier = replace(count, *count + 1);
    let pause = (earlier < limits::RATE_LIMIT_RESENDS).then(|| asked.unwrap_or(FIRST_PAUSE << earlier));
    pause.filter(|pause| *pause <= limits::RATE_LIMIT_PAUSE)
}

impl<'a> Purpose<'a> {
    fn tool(self) -> Option<&'a str> {
        match self {
            Self::Upkeep => None,
            Self::Read { tool } | Self::Write { tool, .. } => Some(tool),
        }
    }
}
