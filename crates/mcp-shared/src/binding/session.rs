//! What a Gadget can ask of a binding.

use std::rc::Rc;

use futures_util::future::join;
use serde::Serialize;

use super::Binding;
use super::actions::unknown_action;
use super::admission::{Admitted, Refusal, check_name};
use crate::base::json::Object;
use crate::base::ports::{Bytes, Json, Millis, Queue, Runtime};
use crate::base::ports::{Outcome, Row, State};
use crate::base::{Error, Result, fail, json, limits, text};
use crate::catalog::{Job, Lookup, Query};
use crate::config::audit::Event;
use crate::net::mcp::{Cause, Failure, Leases, Purpose, ToolResult};
use crate::policy::arguments::Arguments;
use crate::policy::prompt::{Description, code};

/// If the host takes this much longer than the account, the account is asked again.
const STALE_LEASE: Millis = 100;
const CONFIRM_DELAY: Millis = 500;

/// The argument of `listTools`.
pub struct ListOptions(Lookup);

/// `McpCallResult`, but for `ok`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Notice<'a> {
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_id: Option<u64>,
    message: &'a str,
}

impl<R: Runtime> Binding<R> {
    /// A read runs once the host has authorised it. Anything else is queued.
    pub async fn call_tool(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        name: &str,
        arguments: Arguments,
    ) -> Result<R::Json> {
        let _slot = self.in_flight.admit(arguments.as_str().len())?;
        let refusal = match self.admit(name, arguments).await {
            Ok(call) if call.is_read() => return self.read(queue, call).await,
            Ok(call) => match self.validate(&call) {
                Ok(()) => return self.queue_action(queue, call).await,
                Err(refusal) => refusal,
            },
            Err(refusal) => refusal,
        };
        Err(self.explain(queue, name, refusal).await)
    }

    pub async fn list_tools(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        options: ListOptions,
    ) -> Result<R::Json> {
        let _slot = self.in_flight.admit(0)?;
        self.cx.check_serves(self.endpoint())?;
        let ListOptions(lookup) = options;
        let found = self.look_up(&lookup).await;
        let count = found.as_ref().ok().and_then(Json::length).unwrap_or(0);
        let (subject, what) = match &lookup {
            Lookup::All => ("list tools", "List the tools".into()),
            Lookup::Name(name) => ("find tool", format!("Look up the tool {}", code(name))),
            Lookup::Search(query) => (
                "search tools",
                format!("Search for {}, finding {},", code(query.as_str()), text::count(count, "tool")),
            ),
        };
        self.observe(queue, subject, &what).await?;
        found
    }

    pub async fn action_result(&self, queue: &impl Queue<R::Json>, id: u64) -> Result<R::Json> {
        let _slot = self.in_flight.admit(0)?;
        self.cx.check_serves(self.endpoint())?;
        let Row { tool, state, .. } = self.actions.get(id)?.ok_or_else(|| unknown_action(id))?;
        let answer = match state {
            State::Pending | State::Applying => {
                return notice("pending", Some(id), "The action has no outcome yet.");
            }
            State::Settled(Outcome::Rejected) => {
                return notice("rejected", None, "The user rejected the action. Nothing was sent.");
            }
            // A failure may quote the server, so it is an observation too.
            State::Settled(Outcome::Failed { error, .. }) => notice("failed", None, &error)?,
            State::Settled(Outcome::Applied(result)) => {
                json::value::<R>(R::Bytes::copy_of(result.as_bytes())).await?
            }
        };
        self.observe(
            queue,
            &format!("result of {tool}"),
            &format!("Read the outcome of action {id}, {},", code(&tool)),
        )
        .await?;
        Ok(answer)
    }

    async fn read(self: &Rc<Self>, queue: &impl Queue<R::Json>, call: Admitted) -> Result<R::Json> {
        let runtime = &self.cx.runtime;
        let description = call.describe()?.for_observation();
        let leasing = async { (self.lease_for_read().await, runtime.now()) };
        let ((mut lease, leased_at), authorised) =
            join(leasing, queue.authorize_observation(description)).await;
        authorised?;
        if runtime.now() > leased_at + STALE_LEASE && lease.is_ok() {
            lease = self.account.lease().await;
        }
        let outcome = match self.send(&call, lease?, Purpose::Read).await {
            Err(failure) if failure.cause == Cause::HeadersRefused => self.read_again(call, failure).await,
            outcome => outcome,
        };
        Ok(outcome?.for_gadget())
    }

    /// The server wants other headers than the old catalog named, so the same read is tried with a new one.
    async fn read_again(
        self: &Rc<Self>,
        call: Admitted,
        failure: Failure,
    ) -> Result<ToolResult<R::Json>, Failure> {
        let (name, observed) = (call.name().to_owned(), call.into_arguments());
        let again = self.admit(&name, observed.clone()).await.ok();
        let call = again.filter(|call| call.is_read() && *call.arguments() == observed).ok_or(failure)?;
        self.send(&call, self.account.lease().await.map_err(Failure::not_sent)?, Purpose::Read).await
    }

    async fn queue_action(self: &Rc<Self>, queue: &impl Queue<R::Json>, call: Admitted) -> Result<R::Json> {
        let began = self.cx.runtime.now();
        let description = call.describe()?.for_action(call.verdict(), self.identity.action_kind(call.name()));
        let description = json::value_of(&description)?;
        let id =
            self.actions.stage(call.name(), call.arguments(), call.verdict().is_auto_approvable(), began)?;
        // The host may apply the action before this returns, so nothing below may reset its state.
        let submitted = queue.submit_action(id, description).await;
        let outcome = if submitted.is_ok() { "ok" } else { "refused" };
        Event::new("action.queued", self.endpoint(), outcome)
            .tool(call.name())
            .action(id)
            .log(&self.cx.runtime, began);
        if let Err(refusal) = submitted {
            return self.actions.withdraw(id).and(Err(refusal));
        }
        if self.actions.accept(id) {
            let binding = self.clone();
            self.cx.runtime.spawn(Box::pin(async move {
                binding.cx.runtime.sleep(CONFIRM_DELAY).await;
                // An unconfirmed action can still be decided.
                let _ = binding.actions.confirm_accepted();
            }));
        }
        let message = format!(
            "This call is waiting for approval. Return from executeCode now, so that the user is asked. \
             Afterwards call getActionResult({id}) for the outcome."
        );
        notice("pending", Some(id), &message)
    }

    async fn look_up(self: &Rc<Self>, lookup: &Lookup) -> Result<R::Json> {
        if matches!(lookup, Lookup::Name(name) if !self.grant.covers(name)) {
            return Ok(R::Json::array(&[]));
        }
        let catalog = self.catalog().await?;
        let needed = match lookup {
            Lookup::All => Vec::from_iter(catalog.granted().take(limits::DESCRIBED_TOOLS)),
            Lookup::Name(name) => Vec::from_iter(catalog.granted().find(|entry| entry.name() == name)),
            Lookup::Search(_) => Vec::from_iter(catalog.granted()),
        };
        let job = Job::LookUp(self.scope(), lookup.clone());
        json::value::<R>(self.catalog.read(&job, &needed)?).await
    }

    async fn explain(&self, queue: &impl Queue<R::Json>, name: &str, refusal: Refusal) -> Error {
        let what = format!("Learn why a call of {} could not be made", code(name));
        let may_reveal =
            refusal.revealing.is_some() && self.observe(queue, &format!("check {name}"), &what).await.is_ok();
        if may_reveal { refusal.in_full() } else { refusal.plain }
    }

    async fn observe(&self, queue: &impl Queue<R::Json>, subject: &str, what: &str) -> Result<()> {
        let description = Description::observation(&self.identity.label, self.endpoint(), subject, what);
        queue.authorize_observation(description.for_observation()).await
    }
}

impl ListOptions {
    /// Reads the options as JSON text, or none at all.
    pub fn parse(options: Option<&str>) -> Result<Self> {
        let Some(options) = options else { return Ok(Self(Lookup::All)) };
        let given = Object::parse(options).unwrap_or_default();
        match (given.raw("name").map(json::text), given.raw("search").map(json::text)) {
            (Some(name), None) => {
                let name = name.unwrap_or_default();
                check_name(&name).map(|()| Self(Lookup::Name(name)))
            }
            (None, Some(query)) => Ok(Self(Lookup::Search(Query::new(&query.unwrap_or_default())?))),
            _ => fail!("listTools takes no options, or exactly one of {{ name }} and {{ search }}."),
        }
    }
}

fn notice<J: Json>(status: &'static str, action_id: Option<u64>, message: &str) -> Result<J> {
    json::value_of(&Notice { status, action_id, message })
}
