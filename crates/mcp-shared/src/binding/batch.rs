//! Running an approved batch, and the result that a Gadget gets of it.
//!
//! Its calls go one after another, each under a claim of its own. A call that was provably not run pauses the
//! batch, and approving it again goes on from there. A call whose outcome is unknown ends it.

use std::cell::RefCell;
use std::rc::Rc;

use super::Binding;
use super::actions::{Batch, Reported, Running, Step, StepOutcome};
use super::approval::{explain_failure, settle_failure};
use super::outcome::Notice;
use super::retained::{start_of_text, truncated, whole_text};
use crate::base::clearance::Claimed;
use crate::base::json_values::count_values;
use crate::base::ports::{Field, Json, Outcome, Runtime};
use crate::base::{Error, Result, json, limits, text};
use crate::config::audit::Event;
use crate::net::mcp::{Answered, CallState, Sequel, ToolResult};

/// Enough for an error's cause, or for the id of what a call has made.
const TRUNCATED_TEXT_BYTES: usize = 1024;
const BETWEEN_CALLS: &str = "The batch was interrupted before this call, so it was not performed.";
const SKIPPED: &str = "The batch stopped before this call, so it was not sent.";

impl<R: Runtime> Binding<R> {
    /// It fails only if the batch is paused. However it ends, its result tells what became of each call.
    pub(super) async fn apply_batch(
        self: &Rc<Self>,
        running: Running<'_, R::Bytes>,
        Batch { calls, stop_on_error }: Batch<R::Bytes>,
    ) -> Result<()> {
        let runtime = &self.cx.runtime;
        let (id, began, total) = (running.id, runtime.now(), calls.len());
        let log = |outcome| {
            Event::new("batch.applied", self.endpoint(), outcome).action(id).calls(total).log(&self.cx, began)
        };
        let mut steps = self.actions.steps(id)?;
        let mut rate_limited = running.row.rate_limited;
        let mut claimed = None;
        while let Some(call) = calls.get(steps.len()) {
            let position = steps.len();
            running.report(Reported::Calls { done: position, total });
            let relies_on = steps.last().and_then(|step| step.session.clone());
            let sequel = Some(Sequel { relies_on, sent_in: RefCell::default() });
            let state = CallState { sequel, progress: None };
            let (outcome, result, lease) =
                match self.send_approved(&running, call, &state, &mut rate_limited, claimed.take()).await {
                    Ok(Answered { result, lease }) => {
                        let (outcome, result) = keep::<R>(&result, &steps);
                        (outcome, result, Some(lease))
                    }
                    Err(failure) if failure.is_servers_answer() => {
                        (StepOutcome::Failed { message: explain_failure(&failure) }, None, None)
                    }
                    Err(failure) => {
                        let error = format!(
                            "The batch stopped at call {} of {total}. {}",
                            position + 1,
                            explain_failure(&failure)
                        );
                        let is_paused = settle_failure(running, rate_limited, &failure, &error)?;
                        log(if is_paused { "paused" } else { "stopped" });
                        return if is_paused { Err(Error::new(error)) } else { Ok(()) };
                    }
                };
            let step = Step { outcome, session: state.sequel.and_then(|sequel| sequel.sent_in.take()) };
            running.record_step(position, &step, result.as_ref())?;
            let is_over = stop_on_error && !step.has_succeeded() || position + 1 == total;
            steps.push(step);
            if let Some(lease) = lease.filter(|lease| lease.is_expired) {
                self.report_success_later(lease, &call.tool);
            }
            if is_over {
                break;
            }
            rate_limited = 0;
            claimed = self.claim_or_pause(&running)?;
        }
        let tally = Tally::of(&steps, total);
        log(if tally.is_error() { "tool-error" } else { "ok" });
        // An older release shows what is in the row, and knows nothing of steps.
        let in_row = tally.result::<R::Json>(None).stringify().unwrap_or_default();
        running.settle(&Outcome::Applied(in_row), None)
    }

    /// One commit stores a call's result and claims the next, if that can leave at once. If a listing or a check
    /// must come first, the batch is stored as paused, so that a crash meanwhile does not cost the call.
    fn claim_or_pause(&self, running: &Running<'_, R::Bytes>) -> Result<Option<Claimed>> {
        if self.mcp.has_just_answered() && self.catalog.fresh()?.is_some() {
            return running.claim(self.cx.runtime.now()).map(Some);
        }
        running.release(BETWEEN_CALLS.into()).map(|()| None)
    }

    /// The result of a batch that is over. `failure` is that of the call after its steps.
    pub(super) async fn batch_result(&self, id: u64, total: usize, failure: Option<&str>) -> Result<R::Json> {
        let steps = self.actions.steps(id)?;
        Ok(Tally::of(&steps, total).result(Some(&self.results(id, &steps, total, failure).await?)))
    }

    /// A batch that can be approved again has failed for now, as a single call would have.
    pub(super) async fn paused_batch_result(&self, id: u64, total: usize, message: &str) -> Result<R::Json> {
        let results = self.results(id, &self.actions.steps(id)?, total, Some(message)).await?;
        let (status, message) = (R::Json::string("failed"), R::Json::string(message));
        Ok(R::Json::object(&[
            (Field::Status, &status),
            (Field::Message, &message),
            (Field::Results, &results),
        ]))
    }

    async fn results(&self, id: u64, steps: &[Step], total: usize, failure: Option<&str>) -> Result<R::Json> {
        let _room = self.cx.memory().room_to_parse(steps.iter().map(Step::kept_bytes).sum()).await;
        let mut results = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            results.push(match step.outcome {
                StepOutcome::Kept { is_error, bytes, .. } => {
                    match self.actions.step_result(id, position, bytes)? {
                        Some(kept) => ToolResult { value: json::value::<R>(kept).await?, reply_bytes: bytes }
                            .for_gadget(),
                        None => json::value_of(&truncated("", is_error, bytes))?,
                    }
                }
                StepOutcome::Truncated { is_error, ref text, total_bytes } => {
                    json::value_of(&truncated(text, is_error, total_bytes))?
                }
                StepOutcome::Failed { ref message } => json::value_of(&Notice::Failed { message })?,
            });
        }
        if let Some(message) = failure {
            results.push(json::value_of(&Notice::Failed { message })?);
        }
        while results.len() < total {
            results.push(json::value_of(&Notice::Skipped { message: SKIPPED })?);
        }
        results.truncate(total);
        Ok(R::Json::array(&results))
    }
}

/// All of a batch's results reach the Gadget in one message, so together they have the limits of one reply.
fn keep<R: Runtime>(result: &ToolResult<R::Json>, earlier: &[Step]) -> (StepOutcome, Option<R::Bytes>) {
    let is_error = result.is_error();
    let (whole, bytes) = whole_text::<R>(result);
    let values = whole.as_ref().map_or(0, count_values);
    let fits = bytes + earlier.iter().map(Step::kept_bytes).sum::<usize>()
        <= limits::REPLY_BYTES + limits::ENVELOPE_BYTES
        && values + earlier.iter().map(Step::kept_values).sum::<usize>() <= limits::REPLY_VALUES;
    if whole.is_some() && fits {
        return (StepOutcome::Kept { is_error, bytes, values }, whole);
    }
    let text = start_of_text::<R>(result, TRUNCATED_TEXT_BYTES);
    (StepOutcome::Truncated { is_error, text, total_bytes: bytes }, None)
}

struct Tally {
    succeeded: usize,
    total: usize,
}

impl Tally {
    fn of(steps: &[Step], total: usize) -> Self {
        Self { succeeded: steps.iter().filter(|step| step.has_succeeded()).count(), total }
    }

    fn is_error(&self) -> bool {
        self.succeeded < self.total
    }

    fn result<J: Json>(&self, results: Option<&J>) -> J {
        let (status, content) = (J::string("ok"), J::array(&[]));
        let text =
            J::string(&format!("{} of {} succeeded.", self.succeeded, text::count(self.total, "call")));
        let is_error = J::read("true").filter(|_| self.is_error());
        let mut members = vec![(Field::Status, &status), (Field::Content, &content), (Field::Text, &text)];
        members.extend(is_error.as_ref().map(|is_error| (Field::IsError, is_error)));
        members.extend(results.map(|results| (Field::Results, results)));
        J::object(&members)
    }
}
