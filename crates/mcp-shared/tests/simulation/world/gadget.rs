//! A Gadget's calls, each with a session of its own on the host's approval queue.

use std::cell::Cell;
use std::rc::Rc;

use mcp_shared::binding::{BatchOptions, Call, CallOptions, ListOptions, ResultOptions};
use mcp_shared::json::{self, Object};
use mcp_shared::ports::{Bytes as _, Json as _, Queue};
use mcp_shared::{Binding, Result, fail};
use serde_json::Value;

use super::World;
use super::host::{Action, Submission};
use super::ledger::CallId;
use super::runtime::Simulated;
use super::secrets::assert_clean;
use super::server::SAID;
use super::terms::GRANTED_REPO;
use super::values::{Bytes, Json};
use crate::chance;
use crate::scheduler::{self, DAY, Owner, sleep};

#[derive(Debug, PartialEq, Eq)]
pub enum Called {
    Read,
    Queued(Action),
}

struct Session {
    world: Rc<World>,
    binding: usize,
    /// `None` unless the session is for a call of a tool.
    call: Option<CallId>,
    batch_calls: Option<usize>,
    is_observed: Cell<bool>,
}

impl World {
    pub async fn call(self: &Rc<Self>, binding: usize, tool: &str) -> Result<Called> {
        self.call_with(binding, tool, Some(GRANTED_REPO)).await
    }

    /// The argument `n` tells the call from all others.
    pub async fn call_with(
        self: &Rc<Self>,
        binding: usize,
        tool: &str,
        repo: Option<&str>,
    ) -> Result<Called> {
        let call = self.ledger.new_call(binding, tool);
        let (tool, arguments) = (tool.to_owned(), arguments_of(call, repo));
        trace!("binding {binding} is called: {tool} {}", arguments.as_str());
        let answer = self.in_session(binding, Some((call, None)), async move |binding, session| {
            let answer = binding.call_tool(session, &tool, arguments, CallOptions::default()).await?;
            session.world.ledger.call(call).is_accepted = answer.0["status"] == "pending";
            Ok(answer)
        });
        let answer = answer.await?;
        let Some(id) = answer["actionId"].as_u64() else {
            assert_eq!(answer["structuredContent"]["n"], call, "a read got another call's result");
            return Ok(Called::Read);
        };
        Ok(Called::Queued(Action { binding, id, call, batch_calls: None }))
    }

    pub async fn batch(
        self: &Rc<Self>,
        binding: usize,
        tools: &[&str],
        stop_on_error: bool,
    ) -> Result<Action> {
        let ids = Vec::from_iter(tools.iter().map(|tool| self.ledger.new_call(binding, tool)));
        let request = |(id, tool): (&CallId, &&str)| Call {
            tool: (*tool).into(),
            arguments: arguments_of(*id, Some(GRANTED_REPO)),
        };
        let calls = Vec::from_iter(ids.iter().zip(tools).map(request));
        let (call, batch_calls) = (ids[0], Some(ids.len()));
        trace!("binding {binding} gets a batch: {tools:?} {ids:?}");
        let options = BatchOptions::parse(Some(&format!(r#"{{"stopOnError":{stop_on_error}}}"#)))?;
        let answer = self.in_session(binding, Some((call, batch_calls)), async move |binding, session| {
            let answer = binding.batch(session, calls.into_iter().map(Ok), options).await?;
            session.world.ledger.call(call).is_accepted = true;
            Ok(answer)
        });
        Ok(Action { binding, id: answer.await?["actionId"].as_u64().unwrap(), call, batch_calls })
    }

    pub async fn result_of(self: &Rc<Self>, action: Action) -> Result<Value> {
        let reading = async move |it: &Rc<Binding<_>>, session: &_| {
            it.action_result(session, action.id, ResultOptions::default()).await
        };
        let result = self.in_session(action.binding, None, reading).await?;
        if action.batch_calls.is_some() {
            self.ledger.check_batch_result(action.calls(), &result);
        }
        Ok(result)
    }

    pub async fn list_tools(self: &Rc<Self>, binding: usize) -> Result<Value> {
        let listing =
            async |it: &Rc<Binding<_>>, session: &_| it.list_tools(session, ListOptions::parse(None)?).await;
        let tools = self.in_session(binding, None, listing).await?;
        for name in tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()) {
            let is_granted = self.binding(binding).terms.covers(self.setup.is_portal, name);
            assert!(is_granted, "{name} is listed outside the grant");
        }
        Ok(tools)
    }

    async fn in_session(
        self: &Rc<Self>,
        binding: usize,
        calls: Option<(CallId, Option<usize>)>,
        work: impl AsyncFnOnce(&Rc<Binding<Simulated>>, &Session) -> Result<Json> + 'static,
    ) -> Result<Value> {
        let (call, batch_calls) = (calls.map(|calls| calls.0), calls.and_then(|calls| calls.1));
        let session =
            Session { world: self.clone(), binding, call, batch_calls, is_observed: Cell::new(false) };
        let answer = self.in_binding(binding, async move |binding| {
            let answer = work(&binding, &session).await;
            let text = answer.as_ref().map_or_else(ToString::to_string, |value| value.stringify().unwrap());
            trace!("the Gadget gets {text}");
            assert_clean("a Gadget's answer", &text);
            let is_servers = text.contains(SAID) || answer.as_ref().is_ok_and(|value| value.0.is_array());
            assert!(session.is_observed.get() || !is_servers, "a Gadget learnt this unobserved: {text}");
            answer
        });
        Ok(answer.await?.0)
    }

    async fn receive(self: Rc<Self>, action: Action, is_auto_approvable: bool) -> Result<()> {
        let submission = self.host.submission.get();
        match submission {
            Submission::Refuse => fail!("The workspace may not act."),
            Submission::Stall => {
                sleep(365 * DAY).await;
                fail!("Network connection lost.");
            }
            Submission::QueueSlowly(delay) => sleep(delay).await,
            _ => {}
        }
        self.host.pending.borrow_mut().push(action);
        let world = self.clone();
        let approval = async move { world.approve(action).await };
        if matches!(submission, Submission::ApplyFirst | Submission::ApplyThenRefuse) {
            scheduler::start(approval).join().await;
        } else if is_auto_approvable && self.host.auto_approves.get() {
            scheduler::start(approval);
        }
        if submission == Submission::ApplyThenRefuse { fail!("The host was reset.") } else { Ok(()) }
    }
}

impl Queue<Json> for Session {
    async fn authorize_observation(&self, description: Json) -> Result<()> {
        assert_clean("an observation", description.0["description"].as_str().unwrap());
        let authorised = self.world.rpc(Owner::Outside, async |world| {
            if chance::percent(world.faults.get().rpc) {
                fail!("The observation is refused.")
            } else {
                Ok(())
            }
        });
        let shown = shown_arguments(&description);
        let read = self.call.zip(shown);
        read.inspect(|(call, shown)| self.world.check_shown(*call, shown, None));
        authorised.await?;
        self.is_observed.set(true);
        read.inspect(|(call, _)| self.world.ledger.call(*call).is_observed = true);
        Ok(())
    }

    async fn submit_action(&self, id: u64, description: Json) -> Result<()> {
        assert_clean("a prompt", description.0["description"].as_str().unwrap());
        let action =
            Action { binding: self.binding, id, call: self.call.unwrap(), batch_calls: self.batch_calls };
        let is_auto_approvable = description.0["autoApprovable"] == true;
        let shown = shown_arguments(&description).unwrap();
        let shown = match self.batch_calls {
            None => vec![shown],
            Some(_) => Vec::from_iter(
                json::items(shown)
                    .unwrap()
                    .into_iter()
                    .map(|call| Object::parse(call).unwrap().raw("args").unwrap()),
            ),
        };
        self.world.check_submitted(action, &shown, is_auto_approvable);
        self.world
            .rpc(Owner::Outside, async move |world| world.receive(action, is_auto_approvable).await)
            .await
    }
}

fn arguments_of(call: CallId, repo: Option<&str>) -> Bytes {
    let repo = repo.map(|repo| format!(r#","repo":"{repo}""#)).unwrap_or_default();
    Bytes::copy_of(format!(r#"{{"n":{call}{repo}}}"#).as_bytes())
}

fn shown_arguments(description: &Json) -> Option<&str> {
    let (_, rest) = description.0["description"].as_str()?.split_once("```json")?;
    rest.split("```").next()
}
