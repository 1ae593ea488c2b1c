//! The host: its connect callback, and its decisions on actions.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use mcp_shared::ports::{Callback, Millis};
use mcp_shared::{Result, Secret, fail};

use super::World;
use super::ledger::CallId;

const HANDOFF: &str = r#"{"targetOrigin":"https://os.example.com","ticket":"t"}"#;

#[derive(Default)]
pub struct Host {
    /// The newer generation stages a reconnect, and commits it itself.
    pub stages: Cell<bool>,
    pub stage_id: RefCell<Option<String>>,
    /// Whether a rule applies auto-approvable actions as they are submitted.
    pub auto_approves: Cell<bool>,
    pub submission: Cell<Submission>,
    /// Actions that await a decision. One stays until its `applyAction` or `rejectAction` succeeds.
    pub pending: RefCell<Vec<Action>>,
}

/// What the host does with an action that is submitted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Submission {
    #[default]
    Queue,
    QueueSlowly(Millis),
    Refuse,
    /// The message is still on its way.
    Stall,
    /// It is approved, and applied, before `submitAction` returns.
    ApplyFirst,
    ApplyThenRefuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    pub binding: usize,
    pub id: u64,
    /// Its first call. Those of a batch follow on.
    pub call: CallId,
    pub batch_calls: Option<usize>,
}

impl Action {
    pub fn calls(&self) -> Range<CallId> {
        self.call..self.call + self.batch_calls.unwrap_or(1)
    }
}

impl World {
    pub async fn approve(self: &Rc<Self>, action: Action) -> Result<()> {
        trace!("approve {action:?}");
        action.calls().for_each(|call| self.ledger.call(call).is_approved = true);
        let world = self.clone();
        let applied = self.in_binding(action.binding, async move |binding| {
            binding.apply_action(action.id).await?;
            let has_run = world.ledger.call(action.call).runs == 1;
            assert!(has_run || action.batch_calls.is_some(), "{action:?} is reported as applied");
            Ok(())
        });
        self.decided(action, applied.await)
    }

    pub async fn reject(self: &Rc<Self>, action: Action) -> Result<()> {
        trace!("reject {action:?}");
        let world = self.clone();
        let rejected = self.in_binding(action.binding, async move |binding| {
            binding.reject_action(action.id)?;
            action.calls().for_each(|call| world.ledger.call(call).is_rejected = true);
            Ok(())
        });
        self.decided(action, rejected.await)
    }

    /// Commits the latest stage, if there is one.
    pub async fn commit(self: &Rc<Self>) -> Result<()> {
        let Some(stage_id) = self.host.stage_id.take() else { return Ok(()) };
        self.user().account().commit(Secret::new(stage_id)).await
    }

    pub async fn disconnect(self: &Rc<Self>) -> Result<()> {
        self.user().account().revoke().await?;
        assert!(self.ledger.is_disconnected(), "a disconnect succeeded, but erased nothing");
        Ok(())
    }

    pub(super) async fn answer_callback(self: &Rc<Self>, call: Callback) -> Result<Option<String>> {
        trace!("the host hears {call:?}");
        let handoff = self.host.stages.get().then(|| HANDOFF.into());
        match call {
            Callback::Complete { .. } => self.user().describe().await.map(|_| handoff),
            Callback::ReconnectComplete { .. } if handoff.is_none() => {
                fail!("The RPC receiver does not implement the method \"reconnectComplete\".")
            }
            Callback::ReconnectComplete { stage_id, .. } => {
                self.host.stage_id.replace(Some(stage_id));
                Ok(handoff)
            }
            Callback::CredentialsRestored { .. } => {
                self.ledger.is_reconnect_requested.set(false);
                self.user().describe().await.map(|_| None)
            }
            Callback::CredentialsExpired => {
                self.ledger.is_reconnect_requested.set(true);
                Ok(None)
            }
        }
    }

    fn decided(&self, action: Action, outcome: Result<()>) -> Result<()> {
        trace!("{action:?} gives {outcome:?}");
        outcome.map(|()| self.host.pending.borrow_mut().retain(|it| *it != action))
    }
}
