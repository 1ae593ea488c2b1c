//! What a Gadget can ask of a binding: the methods of the session that the host opens for it.
//!
//! This is not the MCP session. Each method here is forwarded from `mcp-worker` (`shell/session.ts`, then
//! `src/exports/binding.rs`) and declared in the `.d.ts` by `mcp-schema`. Whatever holds the server's words
//! is returned only after the host has authorised an observation.

use std::rc::Rc;

use serde::Serialize;

use super::Binding;
use super::actions::unknown_action;
use super::admission::{Refusal, check_name};
use crate::base::clearance::{self, Observed};
use crate::base::json::Object;
use crate::base::ports::{Bytes, Json, LargeIntegers, Queue, Runtime};
use crate::base::ports::{Outcome, Row, State};
use crate::base::{Error, Result, fail, json, limits, text};
use crate::catalog::{Job, Lookup, Query};
use crate::policy::prompt::{Description, code};

/// The argument of `listTools`.
pub struct ListOptions(Lookup);

/// A pending, rejected or failed result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Notice<'a> {
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_id: Option<u64>,
    message: &'a str,
}

impl<R: Runtime> Binding<R> {
    /// A read runs once the host has authorised it. Anything else is queued. `arguments` is JSON text.
    pub async fn call_tool(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        name: &str,
        arguments: R::Bytes,
    ) -> Result<R::Json> {
        let _slot = self.take_slot(arguments.size())?;
        match self.admit(name, arguments).await {
            Ok(call) if call.is_read() => self.read(queue, call).await,
            Ok(call) => self.submit(queue, call).await,
            Err(refusal) => Err(self.explain(queue, name, refusal).await),
        }
    }

    pub async fn list_tools(
        self: &Rc<Self>,
        queue: &impl Queue<R::Json>,
        options: ListOptions,
    ) -> Result<R::Json> {
        let _slot = self.take_slot(0)?;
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
        let _slot = self.take_slot(0)?;
        self.cx.check_serves(self.endpoint())?;
        let Row { tool, state, .. } = self.actions.get(id)?.ok_or_else(|| unknown_action(id))?;
        let outcome = match state {
            State::Pending | State::Applying => {
                return notice("pending", Some(id), "The action has no outcome yet.");
            }
            State::Settled(Outcome::Rejected) => {
                return notice("rejected", None, "The user rejected the action. Nothing was sent.");
            }
            State::Settled(Outcome::Failed { error, .. }) => Err(error),
            // The result waits for the host outside our own memory.
            State::Settled(Outcome::Applied(in_row)) => Ok(self.spool_row(&in_row)?),
        };
        // A failure may quote the server, so it is an observation too.
        let what = format!("Read the outcome of action {id}, {},", code(&tool));
        self.observe(queue, &format!("result of {tool}"), &what).await?;
        match outcome {
            Ok(in_row) => self.retained_result(id, in_row).await,
            Err(error) => notice("failed", None, &error),
        }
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
        let found = R::decode(self.catalog.read(&catalog, &job, &needed)?).await;
        found.parse_exactly(LargeIntegers::AsStrings).ok_or_else(json::unreadable)
    }

    async fn explain(&self, queue: &impl Queue<R::Json>, name: &str, refusal: Refusal) -> Error {
        let what = format!("Learn why a call of {} could not be made", code(name));
        let may_reveal =
            refusal.revealing.is_some() && self.observe(queue, &format!("check {name}"), &what).await.is_ok();
        if may_reveal { refusal.in_full() } else { refusal.plain }
    }

    async fn observe(&self, queue: &impl Queue<R::Json>, subject: &str, what: &str) -> Result<Observed> {
        let description = Description::observation(&self.identity.label, self.endpoint(), subject, what);
        clearance::observe(queue, description.for_observation()).await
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

pub(super) fn notice<J: Json>(status: &'static str, action_id: Option<u64>, message: &str) -> Result<J> {
    json::value_of(&Notice { status, action_id, message })
}
