//! What a Gadget is told of its actions: `getActionResult` and `$actions`.

use serde::Serialize;

use super::actions::unknown_action;
use super::{Binding, ResultOptions};
use crate::base::deadline::within;
use crate::base::ports::{Outcome, Phase, Queue, Row, Runtime, State};
use crate::base::{Result, json};
use crate::net::mcp::Progress;
use crate::policy::prompt::code;

const STILL_APPROVABLE: &str = "The user can still approve it again, so do not repeat it.";

/// Any result but an `ok` one.
#[derive(Serialize)]
#[serde(tag = "status", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Notice<'a> {
    Pending {
        action_id: u64,
        message: String,
        phase: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        progress: Option<Progress>,
    },
    Rejected {
        message: &'a str,
    },
    Failed {
        message: &'a str,
    },
    Skipped {
        message: &'a str,
    },
}

/// How far an action without an outcome has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    AwaitingPerson,
    AwaitingPersonOrRule,
    Approved,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedAction {
    action_id: u64,
    name: String,
    status: &'static str,
    /// It has failed without running, and still counts as waiting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    retryable: bool,
}

impl<R: Runtime> Binding<R> {
    pub async fn action_result(
        &self,
        queue: &impl Queue<R::Json>,
        id: u64,
        options: ResultOptions,
    ) -> Result<R::Json> {
        let _slot = self.take_slot(0)?;
        if options.patience() > 0 {
            let decided = self.actions.wait_until(|| !self.actions.is_open(id));
            within(&self.cx.runtime, options.patience(), decided).await;
        }
        let Row { tool, state, auto_approvable, batch_calls, .. } =
            self.actions.get(id)?.ok_or_else(|| unknown_action(id))?;
        let observe = async |subject| {
            let what = format!("Read the {subject} of action {id}, {},", code(&tool));
            self.observe(queue, &format!("result of {tool}"), &what).await
        };
        match state {
            State::Pending => json::value_of(&pending(id, Stage::awaiting(auto_approvable), None)),
            State::Applying => {
                let progress = self.actions.progress(id);
                // We count a batch's progress, but a single call's is the server's word.
                if progress.is_some() && batch_calls.is_none() {
                    observe("progress").await?;
                }
                json::value_of(&pending(id, Stage::Approved, progress))
            }
            State::Settled(Outcome::Rejected) => json::value_of(&Notice::Rejected {
                message: "The user rejected the action, so it did not run.",
            }),
            State::Settled(Outcome::Applied(in_row)) if batch_calls.is_none() => {
                let in_row = self.hold_row(in_row)?;
                observe("outcome").await?;
                self.retained_result(id, in_row).await
            }
            State::Settled(Outcome::Applied(_)) => {
                observe("outcome").await?;
                self.batch_result(id, batch_calls.unwrap_or(0), None).await
            }
            State::Settled(Outcome::Failed { error, retryable }) => {
                // A failure may quote the server, so it is an observation too.
                observe("outcome").await?;
                let message = if retryable { format!("{error} {STILL_APPROVABLE}") } else { error };
                match batch_calls {
                    Some(calls) if retryable => self.paused_batch_result(id, calls, &message).await,
                    Some(calls) => self.batch_result(id, calls, Some(&message)).await,
                    None => json::value_of(&Notice::Failed { message: &message }),
                }
            }
        }
    }

    /// It holds none of the server's words, so it is no observation.
    pub fn list_actions(&self) -> Result<R::Json> {
        self.cx.check_allowed(self.endpoint())?;
        let list = |(action_id, row): (u64, Row)| ListedAction {
            action_id,
            status: status(&row),
            retryable: row.state.phase() == Phase::Retryable,
            name: row.tool,
        };
        json::value_of(&Vec::from_iter(self.actions.outlines()?.into_iter().map(list)))
    }
}

impl Stage {
    pub fn awaiting(is_auto_approvable: bool) -> Self {
        if is_auto_approvable { Self::AwaitingPersonOrRule } else { Self::AwaitingPerson }
    }
}

/// We cannot tell an agent's code from a Gadget's, so the message has to hold for both.
pub(super) fn pending(id: u64, stage: Stage, progress: Option<Progress>) -> Notice<'static> {
    const AGENTS: &str = "In a chat, the user is asked only after the agent's code has returned.";
    let situation = match stage {
        Stage::AwaitingPerson => format!("This has not run: it awaits the user's approval. {AGENTS}"),
        Stage::AwaitingPersonOrRule => {
            format!(
                "This runs at once if a rule of the user's approves it, and otherwise awaits approval. {AGENTS}"
            )
        }
        Stage::Approved => "This has been approved.".into(),
    };
    Notice::Pending {
        action_id: id,
        message: format!(
            "{situation} Approved does not mean succeeded: fetch the outcome with getActionResult({id}), \
             which can wait for it if given {{ waitMs }}."
        ),
        phase: if stage == Stage::Approved { "running" } else { "awaiting" },
        progress,
    }
}

/// The `status` that `getActionResult` would give.
fn status(row: &Row) -> &'static str {
    match row.state {
        State::Pending | State::Applying => "pending",
        State::Settled(Outcome::Applied(_)) => "ok",
        State::Settled(Outcome::Failed { retryable: false, .. }) if row.batch_calls.is_some() => "ok",
        State::Settled(Outcome::Failed { .. }) => "failed",
        State::Settled(Outcome::Rejected) => "rejected",
    }
}
