//! A read: authorised by the host, then sent.
//!
//! The host and the account are asked at the same time, since each is a network hop. Nothing goes to the
//! server until both have answered.

use std::pin::pin;
use std::rc::Rc;

use futures_util::future::join;

use super::Binding;
use super::admission::Admitted;
use crate::base::Result;
use crate::base::clearance::{self, Clearance, Observed};
use crate::base::memory::{Charge, SMALL_BYTES};
use crate::base::ports::{Millis, Queue, Runtime};
use crate::net::mcp::{Answered, CallState, Cause, Failure, Lease, LeaseSource};

/// If the host takes this much longer than the account, the account is asked again.
const STALE_LEASE: Millis = 100;

impl<R: Runtime> Binding<R> {
    pub(super) async fn read(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        call: Admitted<R::Bytes>,
        charge: &Charge,
    ) -> Result<R::Json> {
        let runtime = &self.cx.runtime;
        let description = call.shown()?.describe()?.for_observation();
        let leasing = async { (self.lease_for_read().await, runtime.now()) };
        let ((lease, leased_at), observed) = join(leasing, clearance::observe(queue, description)).await;
        let observed = observed?;
        let mut lease = lease?;
        if runtime.now() > leased_at + STALE_LEASE {
            lease = self.account.lease().await?;
        }
        let sending = pin!(async {
            match self.send(&call, lease, &CallState::default(), Clearance::Read(&observed)).await {
                Err(failure) if failure.cause == Cause::HeadersRefused => {
                    self.read_again(&call, &observed, failure).await
                }
                outcome => outcome,
            }
        });
        let Answered { result, lease } = self.cx.memory().unless_crowded_out(charge, sending).await??;
        // Nothing is charged for a result, so a large one must not wait here.
        if result.reply_bytes <= SMALL_BYTES {
            self.account.report_success(&lease, call.name()).await;
        } else if lease.is_expired {
            self.report_success_later(lease, call.name());
        }
        Ok(result.for_gadget())
    }

    pub(super) fn report_success_later(&self, lease: Lease, tool: &str) {
        let (account, tool) = (self.account.clone(), tool.to_owned());
        self.cx.runtime.spawn(Box::pin(async move { account.report_success(&lease, &tool).await }));
    }

    /// The server wants other headers than the old catalog named, so the same read is tried with a new one.
    async fn read_again(
        self: &Rc<Self>,
        call: &Admitted<R::Bytes>,
        observed: &Observed,
        failure: Failure,
    ) -> Result<Answered<R::Json>, Failure> {
        let again = self.admit_again(call.name(), call.arguments().clone()).await.ok();
        let is_what_was_observed = |again: &Admitted<_>| again.is_read() && !again.was_filled_in();
        let again = again.filter(is_what_was_observed).ok_or(failure)?;
        let lease = self.account.lease().await.map_err(Failure::not_sent)?;
        self.send(&again, lease, &CallState::default(), Clearance::Read(observed)).await
    }
}
