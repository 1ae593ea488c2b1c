//! Queueing an action: it is stored first, and then the host is given its prompt.
//!
//! The host may apply the action by a rule before `submitAction` returns, so nothing here resets its state.

use std::rc::Rc;

use futures_util::future::join;

use super::Binding;
use super::actions::{BATCH, Batch, Work};
use super::admission::Admitted;
use super::outcome::{Stage, pending};
use crate::base::ports::{Millis, Queue, Runtime};
use crate::base::{Result, json};
use crate::config::audit::Event;
use crate::policy::prompt::{Description, describe_batch};

const CONFIRM_DELAY: Millis = 500;

/// An action as the host is to be told of it.
struct Proposal<'a, B> {
    work: Work<B>,
    description: Description,
    /// What a user's rule would go by.
    kind: &'a str,
    is_auto_approvable: bool,
}

impl<R: Runtime> Binding<R> {
    pub(super) async fn submit_call(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        call: Admitted<R::Bytes>,
    ) -> Result<R::Json> {
        let proposal = Proposal {
            work: Work::Single(call.to_call()),
            description: call.shown()?.describe()?,
            kind: call.name(),
            is_auto_approvable: call.is_auto_approvable(),
        };
        self.submit(queue, proposal).await
    }

    /// A rule is for one tool, so it can approve only a batch in which every call is of that tool.
    pub(super) async fn submit_batch(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        calls: Vec<Admitted<R::Bytes>>,
        stop_on_error: bool,
    ) -> Result<R::Json> {
        let only_tool =
            calls.first().map(Admitted::name).filter(|first| calls.iter().all(|call| call.name() == *first));
        let is_auto_approvable = only_tool.is_some() && calls.iter().all(Admitted::is_auto_approvable);
        let shown = calls.iter().map(Admitted::shown).collect::<Result<Vec<_>>>();
        let description = describe_batch(&shown?, stop_on_error, is_auto_approvable)?;
        let proposal = Proposal {
            work: Work::Batch(Batch { calls: calls.iter().map(Admitted::to_call).collect(), stop_on_error }),
            description,
            kind: only_tool.unwrap_or(BATCH),
            is_auto_approvable,
        };
        self.submit(queue, proposal).await
    }

    async fn submit(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        proposal: Proposal<'_, R::Bytes>,
    ) -> Result<R::Json> {
        let Proposal { work, description, kind, is_auto_approvable } = proposal;
        let began = self.cx.runtime.now();
        let description =
            json::value_of(&description.for_action(is_auto_approvable, self.identity.action_kind(kind)))?;
        // The account is asked first, so that its answer is on the way while the action is being committed.
        let staging = async { self.actions.stage(&work, is_auto_approvable, began) };
        let (connected, id) = join(self.account.check_connected(), staging).await;
        let id = id?;
        let submitted = match connected {
            Ok(()) => queue.submit_action(id, description).await,
            Err(disconnected) => Err(disconnected),
        };
        let outcome = if submitted.is_ok() { "ok" } else { "refused" };
        let event = match &work {
            Work::Single(call) => Event::new("action.queued", self.endpoint(), outcome).tool(&call.tool),
            Work::Batch(batch) => {
                Event::new("batch.queued", self.endpoint(), outcome).calls(batch.calls.len())
            }
        };
        event.action(id).log(&self.cx, began);
        // If the host has decided on the action all the same, the Gadget needs its id or it would repeat the write.
        if let Err(refusal) = submitted
            && self.actions.withdraw(id)?
        {
            return Err(refusal);
        }
        if self.actions.accept(id) {
            self.cx.runtime.spawn(Box::pin(self.clone().confirm_later()));
        }
        let stage =
            if self.actions.was_approved(id) { Stage::Approved } else { Stage::awaiting(is_auto_approvable) };
        json::value_of(&pending(id, stage, None))
    }

    async fn confirm_later(self: Rc<Self>) {
        self.cx.runtime.sleep(CONFIRM_DELAY).await;
        // An unconfirmed action can still be decided.
        let _ = self.actions.confirm_accepted();
    }
}
