//! Carrying out the host's decision on an action.
//!
//! An approval first stores a claim, which is durable before any request leaves. If the object then dies, the
//! claim is what shows that the action may have run, and it is never sent again.

use std::rc::Rc;

use super::Binding;
use super::actions::{Claim, OUTCOME_UNKNOWN, StoredCall};
use super::admission::Refusal;
use crate::base::clearance::{Claimed, Clearance};
use crate::base::ports::{Json, Outcome, Runtime};
use crate::base::{Error, Result, json, limits, text};
use crate::config::audit::Event;
use crate::net::mcp::{Answered, Failure, LeaseSource, ToolResult};
use crate::policy::arguments::Arguments;

impl<R: Runtime> Binding<R> {
    /// Sends the action at most once. It fails if the call does, and may be repeated only if the tool did not run.
    pub async fn apply_action(self: &Rc<Self>, id: u64) -> Result<()> {
        let began = self.cx.runtime.now();
        let Some(Claim { call, proof, running }) = self.actions.claim(id, began)? else { return Ok(()) };
        let sent = self.send_claimed(&call, proof).await;
        let (outcome, event, logged) = match &sent {
            Ok(Answered { result, .. }) => {
                let logged = if result.is_error() { "tool-error" } else { "ok" };
                (Outcome::Applied(retained(result)), "action.applied", logged)
            }
            Err(failure) if failure.cause.proves_not_run() => {
                let error = format!("The call was not performed. {failure}");
                (Outcome::Failed { error, retryable: true }, "action.failed", "not-run")
            }
            Err(failure) => {
                let error = format!("{failure} {OUTCOME_UNKNOWN}");
                (Outcome::Failed { error, retryable: false }, "action.failed", "unknown")
            }
        };
        Event::new(event, self.endpoint(), logged).tool(&call.tool).action(id).log(&self.cx.runtime, began);
        running.settle(&outcome)?;
        if let Ok(answered) = &sent {
            self.account.report_success(&answered.lease, &call.tool).await;
        }
        if let Outcome::Failed { error, .. } = outcome { Err(Error::new(error)) } else { Ok(()) }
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
        stored: &StoredCall,
        proof: Claimed,
    ) -> Result<Answered<R::Json>, Failure> {
        let arguments = Arguments::new(stored.arguments.clone()).map_err(Failure::not_sent)?;
        let call = self
            .admit_again(&stored.tool, arguments)
            .await
            .map_err(Refusal::in_full)
            .map_err(Failure::not_sent)?;
        let refuse =
            |outcome, why: &str| Err(Failure::not_sent(self.refuse(&stored.tool, outcome, Error::new(why))));
        if call.arguments().as_str() != stored.arguments {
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

/// The JSON text to store: the whole result if it is small enough, or else the start of its text.
fn retained<J: Json>(result: &ToolResult<J>) -> String {
    const MARK_BYTES: usize = 512;
    // The limit is on what the server sent. A Gadget's copy has the text twice.
    let fits = |text: &str| text.len() <= limits::RETAINED_RESULT_BYTES;
    let whole = result.for_gadget().stringify().filter(|whole| {
        (fits(whole) || result.0.stringify().is_some_and(|sent| fits(&sent)))
            && json::depth(whole) <= limits::RESULT_DEPTH
    });
    whole.unwrap_or_else(|| {
        let limit = limits::size(limits::RETAINED_RESULT_BYTES);
        let text = result.text();
        let start = text::prefix(&text, limits::RETAINED_RESULT_BYTES - MARK_BYTES);
        let text = format!(
            "{start}\n\n[Cut: the call succeeded, but its result is too large to keep. The limit is {limit}.]"
        );
        let is_error = if result.is_error() { r#","isError":true"# } else { "" };
        format!(r#"{{"status":"ok","content":[],"text":{}{is_error}}}"#, json::write(text.trim_start()))
    })
}
