//! Waiting for a call that the server runs as a task (2025-11-25, "Tasks").
//!
//! The call itself gives only the task's id. Its status is then polled, and its result fetched. Those
//! requests change nothing, so they may be repeated.

use std::rc::Rc;

use super::channel::Rpc;
use super::message::{self, Method};
use super::retry::Purpose;
use super::{Cause, Channel, Client, Failure, Lease, LeaseSource, ToolResult};
use crate::base::deadline::before;
use crate::base::json::Object;
use crate::base::limits;
use crate::base::ports::{Field, Json, Millis, Runtime};

const DEFAULT_POLL: Millis = 1000;
const SHORTEST_POLL: Millis = 100;
const LONGEST_POLL: Millis = 30_000;
const FAILED_POLLS: usize = 3;

pub(super) struct Task {
    id: String,
    /// In any other status, the result tells what became of the call.
    is_working: bool,
    poll_interval: Millis,
}

impl Task {
    /// The task that a call has started, if its result is one.
    pub fn started_by<R: Runtime>(result: &R::Json) -> Option<Self> {
        Self::read::<R>(&result.given(Field::Task)?)
    }

    fn read<R: Runtime>(task: &R::Json) -> Option<Self> {
        let text = message::verbatim::<R>(task)?;
        let task = Object::parse(text.get())?;
        let interval = task.integer("pollInterval").and_then(|interval| interval.try_into().ok());
        Some(Self {
            id: task.text("taskId")?,
            is_working: task.text("status")? == "working",
            poll_interval: interval.unwrap_or(DEFAULT_POLL).clamp(SHORTEST_POLL, LONGEST_POLL),
        })
    }
}

impl<R: Runtime> Client<R> {
    /// Waits for the task of a call that began at `began`, and cancels it when the call's time is up.
    pub(super) async fn finish_task(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
        task: Task,
        began: Millis,
    ) -> Result<ToolResult<R::Json>, Failure> {
        let task_id = &task.id.clone();
        let finishing = self.poll_task(account, lease, task, began);
        if let Some(outcome) = before(self.runtime(), || began + limits::CALL_TOTAL, finishing).await {
            return outcome;
        }
        let _ = self.ask_about_task(account, lease, || Method::CancelTask { task_id }).await;
        Err(Failure::timed_out(limits::CALL_TOTAL))
    }

    async fn poll_task(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
        mut task: Task,
        began: Millis,
    ) -> Result<ToolResult<R::Json>, Failure> {
        let task_id = &task.id.clone();
        let mut failed_polls = 0;
        while task.is_working {
            self.runtime().sleep(task.poll_interval).await;
            match self.ask_about_task(account, lease, || Method::GetTask { task_id }).await {
                Ok(status) => {
                    task = Task::read::<R>(&status)
                        .ok_or_else(|| Failure::unreadable("its task has no status"))?;
                    failed_polls = 0;
                }
                Err(failure) if failure.cause == Cause::Unavailable && failed_polls < FAILED_POLLS => {
                    failed_polls += 1;
                }
                Err(failure) => return Err(failure),
            }
        }
        *lease = lease.renew(account).await?;
        let fetch = async |channel: &Channel<R>| {
            let rpc = Rpc { reply_limit: limits::REPLY_BYTES, ..channel.rpc(Method::TaskResult { task_id }) };
            channel.await_result(&rpc, began).await
        };
        self.send_with_retry(account, lease, Purpose::Upkeep, fetch).await
    }

    async fn ask_about_task<'a>(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
        method: impl Fn() -> Method<'a>,
    ) -> Result<R::Json, Failure> {
        *lease = lease.renew(account).await?;
        let ask =
            async |channel: &Channel<R>| channel.step(self.runtime().now(), channel.rpc(method())).await;
        Ok(self.send_with_retry(account, lease, Purpose::Upkeep, ask).await?.result)
    }
}
