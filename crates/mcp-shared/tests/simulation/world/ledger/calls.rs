//! A call is sent only as it was granted, shown and approved, and an action at most once.

use std::cell::RefMut;
use std::ops::Range;

use mcp_shared::json::Object;
use mcp_shared::limits;
use mcp_shared::ports::Response;
use mcp_shared::ports::{Outcome, Row, State};

use serde_json::Value;

use super::Ledger;
use crate::scheduler::{Owner, current};
use crate::world::World;
use crate::world::host::Action;
use crate::world::network::{Reply, Sent};
use crate::world::secrets::{Family, Purpose};
use crate::world::server::MOVED;
use crate::world::terms::GRANTED_REPO;

pub type CallId = usize;

#[derive(Default)]
pub struct Call {
    pub is_observed: bool,
    /// Whether the Gadget was told that the action is pending.
    pub is_accepted: bool,
    pub is_approved: bool,
    pub is_rejected: bool,
    pub runs: usize,
    binding: usize,
    tool: String,
    /// The arguments as the host was shown them, without the spacing.
    shown: String,
    /// The action's id, and whether it was submitted as auto-approvable.
    action: Option<(u64, bool)>,
    /// Its place, if it is in a batch.
    position: Option<usize>,
    /// Sent, with no proof yet that it did not run.
    may_have_run: bool,
    /// The task that last sent it, and on which connection.
    sent_by: Option<(usize, Family)>,
}

impl Call {
    fn is_of(&self, owner: Owner, action: u64) -> bool {
        Owner::Binding(self.binding) == owner && self.action.is_some_and(|(id, _)| id == action)
    }
}

impl Ledger {
    pub fn new_call(&self, binding: usize, tool: &str) -> CallId {
        let mut calls = self.calls.borrow_mut();
        calls.push(Call { binding, tool: tool.into(), ..Call::default() });
        calls.len() - 1
    }

    pub fn call(&self, id: CallId) -> RefMut<'_, Call> {
        RefMut::map(self.calls.borrow_mut(), |calls| &mut calls[id])
    }

    /// How many reads and actions the servers have run.
    pub fn runs(&self) -> (usize, usize) {
        let calls = self.calls.borrow();
        let count =
            |is_action| calls.iter().filter(|it| it.action.is_some() == is_action).map(|it| it.runs).sum();
        (count(false), count(true))
    }

    pub fn tool_runs(&self, sent: &Sent) {
        let Some(mut call) = self.first_round(sent) else { return };
        call.runs += 1;
        assert!(call.action.is_none() || call.runs == 1, "a write ran twice");
    }

    /// Only the server's own refusal at the door, or a redirect that keeps the request, is proof.
    pub fn reply_arrived(&self, sent: &Sent, reply: &Reply) {
        let is_proof = match reply.status {
            401 | 403 | 429 => true,
            307 => reply.header("location").as_deref() == Some(MOVED),
            400 => reply.says("-32020") || reply.says("-32022"),
            _ => false,
        };
        if let Some(mut call) = self.first_round(sent).filter(|_| is_proof) {
            call.may_have_run = false;
        }
    }

    /// `steps` is how many calls of a batch have a stored outcome of their own.
    pub fn check_outcome(&self, owner: Owner, id: u64, outcome: &Outcome, steps: usize) {
        let calls = self.calls.borrow();
        for call in calls.iter().filter(|call| call.is_of(owner, id)).skip(steps) {
            match outcome {
                Outcome::Applied(_) if call.position.is_none() => {
                    assert_eq!(call.runs, 1, "an action is stored as applied")
                }
                Outcome::Failed { retryable: false, .. } => {}
                _ => assert!(!call.may_have_run, "a call that may have run is stored as {outcome:?}"),
            }
        }
    }

    /// What a Gadget is told of each call is true, and it is told of every one once any may have run.
    pub fn check_batch_result(&self, calls: Range<CallId>, outcome: &Value) {
        if outcome["status"] != "ok" {
            let is_unsent = calls.clone().all(|call| !self.call(call).may_have_run);
            return assert!(
                is_unsent || outcome["status"] != "rejected",
                "a batch that ran is reported as rejected"
            );
        }
        let results = outcome["results"].as_array().unwrap();
        assert_eq!(results.len(), calls.len());
        assert_eq!(outcome["isError"] == true, results.iter().any(|result| result["status"] != "ok"));
        for (id, result) in calls.zip(results) {
            let call = self.call(id);
            match result["status"].as_str().unwrap() {
                "ok" => {
                    assert_eq!(call.runs, 1, "a call of a batch is reported as done");
                    assert!(result["structuredContent"]["n"] == id || result["truncated"].is_object());
                }
                "skipped" => assert!(!call.may_have_run, "a call that may have run is reported as skipped"),
                _ => assert!(!call.may_have_run || !result.to_string().contains("was not performed")),
            }
        }
    }

    pub fn check_removal(&self, owner: Owner, id: u64, row: &Row, rows_left: usize) {
        let is_accepted = self.call_of_action(owner, id).is_some_and(|call| call.is_accepted);
        if matches!(row.state, State::Settled(Outcome::Failed { retryable: true, .. })) {
            panic!("an action that may be approved again was dropped");
        } else if row.state == State::Pending {
            assert!(!is_accepted, "an accepted action was lost");
        } else {
            assert!(rows_left >= limits::RETAINED_ACTIONS, "an action's outcome was dropped early");
        }
    }

    /// `None` if the host has never heard of the action.
    fn call_of_action(&self, owner: Owner, id: u64) -> Option<RefMut<'_, Call>> {
        let found = self.calls.borrow().iter().position(|call| call.is_of(owner, id))?;
        Some(self.call(found))
    }

    fn first_round(&self, sent: &Sent) -> Option<RefMut<'_, Call>> {
        self.call_of(&sent.call.as_ref().filter(|it| !it.is_continuation)?.arguments)
    }

    fn call_of(&self, arguments: &str) -> Option<RefMut<'_, Call>> {
        Some(self.call(Object::parse(arguments)?.raw("n")?.parse().ok()?))
    }
}

impl World {
    /// `shown` has the arguments of each call, as the prompt gives them.
    pub(in crate::world) fn check_submitted(&self, action: Action, shown: &[&str], is_auto_approvable: bool) {
        let is_used = self.ledger.call_of_action(Owner::Binding(action.binding), action.id).is_some();
        assert!(!is_used, "the id {} is used again", action.id);
        assert_eq!(shown.len(), action.calls().len(), "a prompt leaves a call out");
        let first_tool = self.ledger.call(action.call).tool.clone();
        for (position, (call, shown)) in action.calls().zip(shown).enumerate() {
            self.check_shown(call, shown, Some((action.id, is_auto_approvable)));
            let mut call = self.ledger.call(call);
            assert!(!is_auto_approvable || call.tool == first_tool, "one tool's rule can approve another");
            call.position = action.batch_calls.map(|_| position);
        }
    }

    /// For a call that the host is asked to observe as a read, or to queue as an action.
    pub(in crate::world) fn check_shown(&self, id: CallId, shown: &str, action: Option<(u64, bool)>) {
        let (binding, tool) = {
            let call = self.ledger.call(id);
            (call.binding, call.tool.clone())
        };
        let (terms, view) = (self.binding(binding).terms, &self.ledger.views.borrow()[&binding]);
        let shown = String::from_iter(shown.split_whitespace());
        let keeps_limit = !terms.limits_repo || shown.contains(&format!(r#""repo":"{GRANTED_REPO}""#));
        assert!(
            terms.covers(self.setup.is_portal, &tool) && keeps_limit,
            "{tool} {shown} is outside {terms:?}"
        );
        let must_be_read = action.is_none() || terms.read_only;
        assert!(
            !must_be_read || view.may_read(&tool),
            "{tool} counts as a read, but was listed as an action"
        );
        match action {
            None => assert!(!terms.asks_always, "{tool} is a read under {terms:?}"),
            Some((_, is_auto_approvable)) => {
                // Hints may tighten while the account is asked. `check_tool_call` holds the approval to those.
                let may = !terms.asks_always && view.may_auto_approve(&tool, current().began);
                assert!(may || !is_auto_approvable, "{tool} must not be auto-approvable");
            }
        }
        let mut call = self.ledger.call(id);
        (call.shown, call.action) = (shown, action);
    }

    /// Only a read may go on a lease that another call asked for.
    pub(super) fn check_tool_call(&self, sent: &Sent, is_own_lease: bool, is_shared_lease: bool) {
        let Some(request) = &sent.call else { return };
        let Owner::Binding(binding) = current().owner else {
            assert_eq!(current().owner, Owner::Account, "an entrypoint sent a call");
            return assert_eq!(request.tool, "portal_list_servers", "only a binding calls other tools");
        };
        let (bound, view) = (self.binding(binding), &self.ledger.views.borrow()[&binding]);
        assert!(
            sent.host == bound.props.endpoint.host() && sent.host == view.served_host,
            "a call went astray"
        );
        let mut call = self.ledger.call_of(&request.arguments).unwrap();
        let is_just_leased = is_own_lease || is_shared_lease && call.action.is_none();
        assert!(
            is_just_leased || sent.path == MOVED,
            "a call was sent on credentials given for another request"
        );
        assert!(call.is_observed || call.is_approved, "a call was sent neither observed nor approved");
        assert_eq!(
            (&request.tool, &request.arguments),
            (&call.tool, &call.shown),
            "sent is not what was shown"
        );

        let Some((id, was_auto_approvable)) = call.action else { return };
        assert!(call.is_approved && !call.is_rejected, "a write was sent unapproved");
        let is_claimed = bound.object.disk.borrow().actions[&id].row.state == State::Applying;
        assert!(is_claimed, "a write was sent without a durable claim");
        let steps = bound.object.disk.borrow().steps(id);
        assert!(
            call.position.is_none_or(|position| position == steps),
            "a batch's call was sent out of turn"
        );
        assert!(!call.may_have_run || request.is_continuation, "a write was sent twice");
        call.may_have_run = true;
        let still_is = view.may_auto_approve(&call.tool, current().began);
        assert!(still_is || !was_auto_approvable, "a write that is no longer auto-approvable was sent");
        if let Some(credential) = sent.credential().filter(|it| it.purpose != Purpose::PortalToken) {
            let earlier = call.sent_by.replace((current().id, credential.family));
            let has_crossed = earlier.is_some_and(|it| it.0 == current().id && it.1 != credential.family);
            assert!(!has_crossed, "a write passed into a newer connection");
        }
    }
}
