//! `tools/call`.
//!
//! A call is usually one request. A modern server may ask for it to be continued, which takes another
//! round on a new lease, and a tool that requires a task is polled. All of that shares one deadline.

use std::cell::RefCell;
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mcp_schema::HeaderParameter;
use serde_json::value::RawValue;

use super::channel::Rpc;
use super::message::{self, Method, TaskRequest, Verbatim};
use super::retry::Purpose;
use super::task::Task;
use super::{
    Cause, Channel, Client, Failure, Lease, LeaseSource, ProgressWatch, Revision, SessionMark, ToolResult,
};
use crate::base::clearance::Clearance;
use crate::base::deadline::within;
use crate::base::json::{self, Object};
use crate::base::ports::{Bytes, Field, Json, Millis, Runtime};
use crate::base::{limits, text};
use crate::policy::portal;

pub struct ToolCall<'a, B> {
    pub name: &'a str,
    /// The text of a JSON object.
    pub arguments: &'a B,
    pub header_parameters: &'a [HeaderParameter],
    pub requires_task: bool,
    pub state: &'a CallState,
}

/// What the caller and the client tell each other about one call.
#[derive(Default)]
pub struct CallState {
    pub sequel: Option<Sequel>,
    pub progress: Option<Rc<ProgressWatch>>,
}

/// A call that is one of a series, and so may rely on what the earlier ones left in their session.
pub struct Sequel {
    /// The call is not sent if the server has lost this session.
    pub relies_on: Option<SessionMark>,
    /// The session that it was last sent in. Another call may replace that session before this one is answered.
    pub sent_in: RefCell<Option<SessionMark>>,
}

/// A call that the server has answered.
pub struct Answered<J> {
    pub result: ToolResult<J>,
    /// The lease that the server accepted.
    pub lease: Lease,
}

/// How one round of a call ended.
enum Round<J> {
    Complete(ToolResult<J>),
    /// The server wants the call again, with this state.
    Unfinished(Box<RawValue>),
    Started(Task),
}

impl<R: Runtime> Client<R> {
    /// Sends the call on `lease`, which the account must have just given.
    pub async fn call_tool(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: Lease,
        call: &ToolCall<'_, R::Bytes>,
        clearance: Clearance<'_>,
    ) -> Result<Answered<R::Json>, Failure> {
        let purpose = match clearance {
            Clearance::Read(_) => Purpose::Read { tool: call.name },
            Clearance::Write(_) => Purpose::Write { tool: call.name, has_begun: false },
        };
        self.run_rounds(account, lease, call, purpose).await
    }

    /// The one call that needs no clearance: its name and arguments are ours, and no Gadget sees its result.
    pub async fn list_portal_servers(
        self: &Rc<Self>,
        account: &impl LeaseSource,
    ) -> Result<ToolResult<R::Json>, Failure> {
        let arguments = &R::Bytes::copy_of(b"{}");
        let state = &CallState::default();
        let call = ToolCall {
            name: portal::LIST_SERVERS,
            arguments,
            header_parameters: &[],
            requires_task: false,
            state,
        };
        let lease = account.lease().await.map_err(Failure::not_sent)?;
        let calling = self.run_rounds(account, lease, &call, Purpose::Upkeep);
        match within(self.runtime(), limits::STEP, calling).await {
            Some(answered) => Ok(answered?.result),
            None => Err(Failure::timed_out(limits::STEP)),
        }
    }

    async fn run_rounds(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        mut lease: Lease,
        call: &ToolCall<'_, R::Bytes>,
        mut purpose: Purpose<'_>,
    ) -> Result<Answered<R::Json>, Failure> {
        let began = self.runtime().now();
        let mut state = None;
        for _ in 0..=limits::CONTINUATIONS {
            let round = async |channel: &Channel<R>| send_round(channel, call, state.as_deref(), began).await;
            match self.send_with_retry(account, &mut lease, purpose, round).await {
                Ok(Round::Complete(result)) => return Ok(Answered { result, lease }),
                Ok(Round::Unfinished(next)) => state = Some(next),
                Ok(Round::Started(task)) => {
                    let result = self.finish_task(account, &mut lease, task, began).await;
                    return Ok(Answered { result: result.map_err(Failure::after_dispatch)?, lease });
                }
                // Once the server has asked to be continued, the tool has started.
                Err(failure) if state.is_some() => return Err(failure.after_dispatch()),
                Err(failure) => return Err(failure),
            }
            if let Purpose::Write { has_begun, .. } = &mut purpose {
                *has_begun = true;
            }
            lease = lease.renew(account).await.map_err(Failure::after_dispatch)?;
        }
        Err(Failure::unreadable(&format!(
            "it asked to be continued more than {} times",
            limits::CONTINUATIONS
        )))
    }
}

async fn send_round<R: Runtime>(
    channel: &Channel<'_, R>,
    call: &ToolCall<'_, R::Bytes>,
    request_state: Option<&RawValue>,
    began: Millis,
) -> Result<Round<R::Json>, Failure> {
    let revision = channel.protocol.revision;
    // A legacy server would ignore the state, and run the call from its start.
    if request_state.is_some() && !revision.is_modern() {
        return Err(Failure::new(
            Cause::Refused,
            "The call is unfinished, and the server cannot continue it.",
        ));
    }
    if let Some(sequel) = &call.state.sequel {
        sequel.enter(channel.client.session_mark())?;
    }
    let arguments = Verbatim(&|| call.arguments.to_text());
    let mirrored = if revision.is_modern() { mirrored_headers(call)? } else { Vec::new() };
    // Tasks have this form in one revision only.
    let is_task = call.requires_task && revision == Revision::November2025;
    let task = is_task.then_some(TaskRequest { ttl: limits::CALL_TOTAL });
    let method = Method::CallTool { name: call.name, arguments, request_state, task };
    let progress = call.state.progress.as_deref();
    let rpc = Rpc { mirrored: &mirrored, reply_limit: limits::REPLY_BYTES, progress, ..channel.rpc(method) };

    let result = channel.await_result(&rpc, began).await;
    if result.as_ref().is_err_and(|failure| failure.cause == Cause::HeadersRefused) {
        // The server wants other headers than the listed schema named, so that listing is out of date.
        channel.client.tools_changed.set(true);
    }
    let result = result.map_err(advise)?;
    if is_task && let Some(task) = Task::started_by::<R>(&result.value) {
        return Ok(Round::Started(task));
    }
    read_round::<R>(result, revision)
}

impl Sequel {
    fn enter(&self, session: Option<SessionMark>) -> Result<(), Failure> {
        if let (Some(earlier), Some(present)) = (&self.relies_on, &session)
            && earlier.was_lost_before(present)
        {
            let message = "The server has lost the session in which the earlier calls ran, and this one may rely on it.";
            return Err(Failure::new(Cause::SessionReplaced, message));
        }
        self.sent_in.replace(session);
        Ok(())
    }
}

fn advise(failure: Failure) -> Failure {
    match failure.cause {
        Cause::TooLarge => failure.with_advice("Ask for less at a time: a page, a range, or fewer fields."),
        _ => failure,
    }
}

fn read_round<R: Runtime>(
    result: ToolResult<R::Json>,
    revision: Revision,
) -> Result<Round<R::Json>, Failure> {
    let Some(kind) = result.value.given(Field::ResultType) else { return Ok(Round::Complete(result)) };
    match kind.as_string().as_deref() {
        Some("complete") => Ok(Round::Complete(result)),
        Some("input_required") => {
            let requests = result.value.given(Field::InputRequests);
            let is_empty = |requests: R::Json| {
                message::verbatim::<R>(&requests).is_some_and(|text| matches!(text.get(), "{}" | "[]"))
            };
            let asks_nothing = requests.is_none_or(is_empty);
            match result.value.given(Field::RequestState).and_then(|state| message::verbatim::<R>(&state)) {
                Some(state) if asks_nothing => Ok(Round::Unfinished(state)),
                _ => Err(Failure::new(
                    Cause::Refused,
                    "The tool asked for input while it ran, which this gatekeeper never gives.",
                )),
            }
        }
        _ if revision.is_modern() => Err(Failure::unreadable("its resultType is unknown")),
        _ => Ok(Round::Complete(result)),
    }
}

/// The tool's name, and each argument marked `x-mcp-header`, are sent as headers too (2026-07-28, "Streamable HTTP").
fn mirrored_headers(call: &ToolCall<impl Bytes>) -> Result<Vec<(String, String)>, Failure> {
    let mut headers = vec![name_header(call.name)];
    if call.header_parameters.is_empty() {
        return Ok(headers);
    }
    let arguments = call.arguments.to_text();
    let mut bytes = 0;
    for HeaderParameter { path, header } in call.header_parameters {
        let raw = path.iter().try_fold(arguments.as_str(), |parent, key| Object::parse(parent)?.raw(key));
        let Some(raw) = raw.filter(|raw| !raw.starts_with(['{', '['])) else { continue };
        bytes += raw.len();
        if bytes > limits::FIELD_BYTES {
            let limit = limits::size(limits::FIELD_BYTES);
            let message =
                format!("The arguments that this tool also takes as headers can have at most {limit}.");
            return Err(Failure::new(Cause::NotSent, message));
        }
        headers.push((
            format!("mcp-param-{header}"),
            header_value(&json::text(raw).unwrap_or_else(|| raw.into())),
        ));
    }
    Ok(headers)
}

pub(super) fn name_header(name: &str) -> (String, String) {
    ("mcp-name".into(), header_value(name))
}

fn header_value(value: &str) -> String {
    let looks_encoded = value.starts_with("=?base64?") && value.ends_with("?=");
    let is_plain = value.trim() == value && text::is_printable_ascii(value);
    if is_plain && !looks_encoded {
        value.into()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    }
}
