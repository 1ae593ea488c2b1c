//! Carrying out the host's decision on an action.
//!
//! An approved action waits for its turn, and for a sign that the server is there. Only then does it store a
//! claim, which is durable before the request leaves. If the object then dies, the claim is what shows that the
//! action may have run, and it is never sent again.

use std::rc::Rc;

use super::Binding;
use super::actions::{Call, OUTCOME_UNKNOWN, Reported, Running, Work};
use super::admission::{Admitted, Refusal};
use super::retained::{Retained, retain};
use crate::base::clearance::{Claimed, Clearance};
use crate::base::ports::{Bytes, Outcome, Runtime};
use crate::base::{Error, Result, limits};
use crate::config::audit::Event;
use crate::net::mcp::{
    Answered, CallState, Cause, Failure, Lease, LeaseSource, ProgressWatch, count_rate_limit,
};

impl<R: Runtime> Binding<R> {
    /// Sends the action at most once. It fails if the call does, and may be repeated only if the tool did not run.
    pub async fn apply_action(self: &Rc<Self>, id: u64) -> Result<()> {
        let Some(running) = self.actions.approve(id)? else { return Ok(()) };
        running.wait_for_turn().await;
        let _memory = self.cx.memory().wait_to_admit_call(self.actions.argument_bytes(id)?).await?;
        match running.work()? {
            Work::Single(call) => self.apply_call(running, call).await,
            Work::Batch(batch) => self.apply_batch(running, batch).await,
        }
    }

    pub fn reject_action(&self, id: u64) -> Result<()> {
        let runtime = &self.cx.runtime;
        if let Some(tool) = self.actions.reject(id)? {
            Event::new("action.rejected", self.endpoint(), "ok")
                .tool(&tool)
                .action(id)
                .log(&self.cx, runtime.now());
        }
        Ok(())
    }

    async fn apply_call(self: &Rc<Self>, running: Running<'_, R::Bytes>, call: Call<R::Bytes>) -> Result<()> {
        let progress = Rc::new(ProgressWatch::default());
        running.report(Reported::ByServer(progress.clone()));
        let state = CallState { progress: Some(progress), sequel: None };
        let mut rate_limited = running.row.rate_limited;
        match self.send_approved(&running, &call, &state, &mut rate_limited, None).await {
            Ok(Answered { result, lease }) => {
                let Retained { in_row, apart } = retain::<R>(&result);
                running.settle(&Outcome::Applied(in_row), apart.as_ref())?;
                drop((result, apart));
                self.account.report_success(&lease, &call.tool).await;
                Ok(())
            }
            Err(failure) => {
                let error = explain_failure(&failure);
                settle_failure(running, rate_limited, &failure, &error)?;
                Err(Error::new(error))
            }
        }
    }

    /// Sends one call of an action. It is claimed at the last moment, unless the caller has done that already.
    /// `rate_limited` counts the times that the server has refused it with 429.
    pub(super) async fn send_approved(
        self: &Rc<Self>,
        running: &Running<'_, R::Bytes>,
        call: &Call<R::Bytes>,
        state: &CallState,
        rate_limited: &mut usize,
        mut claimed: Option<Claimed>,
    ) -> Result<Answered<R::Json>, Failure> {
        let runtime = &self.cx.runtime;
        let began = runtime.now();
        let mut last_lease = None;
        let sent = loop {
            let sent = self.send_once(running, call, state, claimed.take(), &mut last_lease).await;
            let Err(failure) = &sent else { break sent };
            let Some(pause) = count_rate_limit(failure, rate_limited) else { break sent };
            let released = running.keep_rate_limited(*rate_limited);
            if released.and_then(|()| running.release(explain_failure(failure))).is_err() {
                break sent;
            }
            runtime.sleep(pause).await;
        };
        let (event, outcome) = match &sent {
            Ok(answered) => ("action.applied", if answered.result.is_error() { "tool-error" } else { "ok" }),
            Err(failure) => {
                ("action.failed", if failure.cause.proves_not_run() { "not-run" } else { "unknown" })
            }
        };
        Event::new(event, self.endpoint(), outcome).tool(&call.tool).action(running.id).log(&self.cx, began);
        sent
    }

    /// A later try renews the last one's lease, so that it cannot pass into a newer connection.
    async fn send_once(
        self: &Rc<Self>,
        running: &Running<'_, R::Bytes>,
        call: &Call<R::Bytes>,
        state: &CallState,
        claimed: Option<Claimed>,
        last_lease: &mut Option<Lease>,
    ) -> Result<Answered<R::Json>, Failure> {
        let admitted =
            self.admit_approved(call, running.row.auto_approvable).await.map_err(Failure::not_sent)?;
        let mut lease = match last_lease {
            Some(last) => last.renew(&self.account).await?,
            None => self.account.lease().await.map_err(Failure::not_sent)?,
        };
        *last_lease = Some(lease.clone());
        self.mcp.check_server(&self.account, &mut lease).await?;
        let claim = || running.claim(self.cx.runtime.now());
        let proof = claimed.map_or_else(claim, Ok).map_err(Failure::not_sent)?;
        self.send(&admitted, lease, state, Clearance::Write(proof)).await
    }

    /// The approval may come days later, so the grant and the server's hints are checked again.
    async fn admit_approved(
        self: &Rc<Self>,
        Call { tool, arguments }: &Call<R::Bytes>,
        was_auto_approvable: bool,
    ) -> Result<Admitted<R::Bytes>> {
        let call = self.admit_again(tool, arguments.clone()).await.map_err(Refusal::in_full)?;
        if call.was_filled_in() {
            let why = "The grant's limits would now change the arguments that were approved.";
            return Err(self.refuse(tool, "argument-limit", Error::new(why)));
        }
        if was_auto_approvable && !call.is_auto_approvable() {
            let why = "The tool was auto-approvable when the call was queued and no longer is. Reject it and call again.";
            return Err(self.refuse(tool, "no-longer-auto-approvable", Error::new(why)));
        }
        Ok(call)
    }
}

/// Returns whether the action can be approved again.
pub(super) fn settle_failure(
    running: Running<impl Bytes>,
    rate_limited: usize,
    failure: &Failure,
    error: &str,
) -> Result<bool> {
    // The host tries an auto-approvable action again and again with nobody watching. So a server that did the
    // work and then claimed not to must not be believed without end.
    let is_unattended = running.row.auto_approvable;
    let retryable = match failure.cause {
        Cause::VisitRequired => !is_unattended,
        Cause::SessionReplaced => false,
        Cause::RateLimited(_) if is_unattended => rate_limited <= limits::RATE_LIMIT_RESENDS,
        ref cause => cause.proves_not_run(),
    };
    running.keep_rate_limited(rate_limited)?;
    running.settle(&Outcome::Failed { error: error.into(), retryable }, None)?;
    Ok(retryable)
}

pub(super) fn explain_failure(failure: &Failure) -> String {
    match &failure.cause {
        cause if cause.proves_not_run() => format!("The call was not performed. {failure}"),
        Cause::TooLarge => {
            format!("The server answered, so the call probably ran, and it will not be sent again. {failure}")
        }
        _ => format!("{failure} {OUTCOME_UNKNOWN}"),
    }
}
