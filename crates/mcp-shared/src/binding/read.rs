//! A read: authorised by the host, then sent.
//!
//! The host and the account are asked at the same time, since each is a network hop. Nothing goes to the
//! server until both have answered.

use std::rc::Rc;

use futures_util::future::join;

use super::Binding;
use super::admission::Admitted;
use crate::base::Result;
use crate::base::clearance::{self, Clearance, Observed};
use crate::base::ports::{Millis, Queue, Runtime};
use crate::net::mcp::{Answered, Cause, Failure, LeaseSource};

/// If the host takes this much longer than the account, the account is asked again.
const STALE_LEASE: Millis = 100;

impl<R: Runtime> Binding<R> {
    pub(super) async fn read(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        call: Admitted,
    ) -> Result<R::Json> {
        let runtime = &self.cx.runtime;
        let description = call.describe()?.for_observation();
        let leasing = async { (self.lease_for_read().await, runtime.now()) };
        let ((lease, leased_at), observed) = join(leasing, clearance::observe(queue, description)).await;
        let observed = observed?;
        let mut lease = lease?;
        if runtime.now() > leased_at + STALE_LEASE {
            lease = self.account.lease().await?;
        }
        let answered = match self.send(&call, lease, Clearance::Read(&observed)).await {
            Err(failure) if failure.cause == Cause::HeadersRefused => {
                self.read_again(&call, &observed, failure).await?
            }
            outcome => outcome?,
        };
        self.account.report_success(&answered.lease, call.name()).await;
        Ok(answered.result.for_gadget())
    }

    /// The server wants other headers than the old catalog named, so the same read is tried with a new one.
    async fn read_again(
        self: &Rc<Self>,
        call: &Admitted,
        observed: &Observed,
        failure: Failure,
    ) -> Result<Answered<R::Json>, Failure> {
        let again = self.admit_again(call.name(), call.arguments().clone()).await.ok();
        let is_what_was_observed =
            |again: &Admitted| again.is_read() && again.arguments() == call.arguments();
        let again = again.filter(is_what_was_observed).ok_or(failure)?;
        let lease = self.account.lease().await.map_err(Failure::not_sent)?;
        self.send(&again, lease, Clearance::Read(observed)).await
    }
}
