//! Queueing an action: it is stored first, and then the host is given its prompt.
//!
//! The host may apply the action by a rule before `submitAction` returns, so nothing here resets its state.

use std::rc::Rc;

use super::Binding;
use super::admission::Admitted;
use super::session::notice;
use crate::base::ports::{Millis, Queue, Runtime};
use crate::base::{Result, json};
use crate::config::audit::Event;

const CONFIRM_DELAY: Millis = 500;

impl<R: Runtime> Binding<R> {
    pub(super) async fn submit(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        call: Admitted<R::Bytes>,
    ) -> Result<R::Json> {
        let began = self.cx.runtime.now();
        let description = call.describe()?.for_action(call.verdict(), self.identity.action_kind(call.name()));
        let description = json::value_of(&description)?;
        let id =
            self.actions.stage(call.name(), call.arguments(), call.verdict().is_auto_approvable(), began)?;
        let submitted = queue.submit_action(id, description).await;
        let outcome = if submitted.is_ok() { "ok" } else { "refused" };
        Event::new("action.queued", self.endpoint(), outcome)
            .tool(call.name())
            .action(id)
            .log(&self.cx.runtime, began);
        // If the host has decided on the action all the same, the Gadget needs its id or it would repeat the write.
        if let Err(refusal) = submitted
            && self.actions.withdraw(id)?
        {
            return Err(refusal);
        }
        if self.actions.accept(id) {
            self.cx.runtime.spawn(Box::pin(self.clone().confirm_later()));
        }
        let message = format!(
            "This call is waiting for approval. Return from executeCode now, so that the user is asked. \
             Afterwards call getActionResult({id}) for the outcome."
        );
        notice("pending", Some(id), &message)
    }

    async fn confirm_later(self: Rc<Self>) {
        self.cx.runtime.sleep(CONFIRM_DELAY).await;
        // An unconfirmed action can still be decided.
        let _ = self.actions.confirm_accepted();
    }
}
