//! Carrying out the host's decision on an action.
//!
//! An approval first stores a claim, which is durable before any request leaves. If the object then dies, the
//! claim is what shows that the action may have run, and it is never sent again.

use std::rc::Rc;

use super::Binding;
use super::actions::{Claim, OUTCOME_UNKNOWN, StoredCall};
use super::admission::Refusal;
use super::retained::{Retained, retain};
use crate::base::clearance::{Claimed, Clearance};
use crate::base::ports::{Outcome, Runtime};
use crate::base::{Error, Result};
use crate::config::audit::Event;
use crate::net::mcp::{Answered, Cause, Failure, LeaseSource};

impl<R: Runtime> Binding<R> {
    /// Sends the action at most once. It fails if the call does, and may be repeated only if the tool did not run.
    pub async fn apply_action(self: &Rc<Self>, id: u64) -> Result<()> {
        // Waiting comes before the claim, where a crash still leaves the action unsent.
        let _memory = self.cx.memory().wait_to_admit_call(self.actions.argument_bytes(id)?).await?;
        let began = self.cx.runtime.now();
        let Some(Claim { call, proof, running }) = self.actions.claim(id, began)? else { return Ok(()) };
        let log = |event, outcome| {
            Event::new(event, self.endpoint(), outcome)
                .tool(&call.tool)
                .action(id)
                .log(&self.cx.runtime, began);
        };
        let failure = match self.send_claimed(&call, proof).await {
            Ok(Answered { result, lease }) => {
                log("action.applied", if result.is_error() { "tool-error" } else { "ok" });
                let Retained { in_row, apart } = retain::<R>(&result);
                running.settle(&Outcome::Applied(in_row), apart.as_ref())?;
                drop((result, apart));
                self.account.report_success(&lease, &call.tool).await;
                return Ok(());
            }
            Err(failure) => failure,
        };
        let retryable = failure.cause.proves_not_run();
        log("action.failed", if retryable { "not-run" } else { "unknown" });
        let error = explain_failure(&failure);
        running.settle(&Outcome::Failed { error: error.clone(), retryable }, None)?;
        Err(Error::new(error))
    }

    pub fn reject_action(&self, id: u64) -> Result<()> {
        let runtime = &self.cx.runtime;
        if let Some(tool) = self.actions.reject(id)? {
            Event::new("action.rejected", self.endpoint(), "ok")
                .tool(&tool)
                .action(id)
                .log(runtime, runtime.now());
        }
        Ok(())
    }

    /// The approval may come days later, so the grant and the server's hints are checked again.
    async fn send_claimed(
        self: &Rc<Self>,
        stored: &StoredCall<R::Bytes>,
        proof: Claimed,
    ) -> Result<Answered<R::Json>, Failure> {
        let call = self
            .admit_again(&stored.tool, stored.arguments.clone())
            .await
            .map_err(Refusal::in_full)
            .map_err(Failure::not_sent)?;
        let refuse =
            |outcome, why: &str| Err(Failure::not_sent(self.refuse(&stored.tool, outcome, Error::new(why))));
        if call.was_filled_in() {
            return refuse(
                "argument-limit",
                "The grant's limits would now change the arguments that were approved.",
            );
        }
        if stored.was_auto_approvable && !call.verdict().is_auto_approvable() {
            let why = "The tool was auto-approvable when the call was queued and no longer is. Reject it and call again.";
            return refuse("no-longer-auto-approvable", why);
        }
        let lease = self.account.lease().await.map_err(Failure::not_sent)?;
        self.send(&call, lease, Clearance::Write(proof)).await
    }
}

fn explain_failure(failure: &Failure) -> String {
    match &failure.cause {
        cause if cause.proves_not_run() => format!("The call was not performed. {failure}"),
        Cause::TooLarge => {
            format!("The server answered, so the call probably ran, and it will not be sent again. {failure}")
        }
        _ => format!("{failure} {OUTCOME_UNKNOWN}"),
    }
}
