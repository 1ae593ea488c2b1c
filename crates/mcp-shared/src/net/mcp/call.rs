//! `tools/call`.
//!
//! A call is usually one request. A modern server may ask for it to be continued, which takes another
//! round on a new lease. Any line from the server keeps a round alive, and all rounds share one deadline.

use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mcp_schema::HeaderParameter;
use serde_json::value::RawValue;

use super::channel::{LastHeard, Rpc};
use super::message::{self, Method, Notification, Verbatim};
use super::retry::Purpose;
use super::{Cause, Channel, Client, Failure, Lease, LeaseSource, Revision, ToolResult};
use crate::base::clearance::Clearance;
use crate::base::deadline::{before, within};
use crate::base::json::{self, Object};
use crate::base::ports::{Bytes, Field, Json, Millis, Runtime};
use crate::base::{limits, text};
use crate::policy::portal;

const CANCEL_PATIENCE: Millis = 2000;

pub struct ToolCall<'a, B> {
    pub name: &'a str,
    /// The text of a JSON object.
    pub arguments: &'a B,
    pub header_parameters: &'a [HeaderParameter],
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
            Clearance::Write(_) => Purpose::Write { tool: call.name },
        };
        self.run_rounds(account, lease, call, purpose).await
    }

    /// The one call that needs no clearance: its name and arguments are ours, and no Gadget sees its result.
    pub async fn list_portal_servers(
        self: &Rc<Self>,
        account: &impl LeaseSource,
    ) -> Result<ToolResult<R::Json>, Failure> {
        let arguments = &R::Bytes::copy_of(b"{}");
        let call = ToolCall { name: portal::LIST_SERVERS, arguments, header_parameters: &[] };
        let lease = account.lease().await.map_err(Failure::not_sent)?;
        let calling = self.run_rounds(account, lease, &call, Purpose::Listing);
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
        purpose: Purpose<'_>,
    ) -> Result<Answered<R::Json>, Failure> {
        let began = self.runtime().now();
        let mut state = None;
        for _ in 0..=limits::CONTINUATIONS {
            let round = async |channel: &Channel<R>| send_round(channel, call, state.as_deref(), began).await;
            match self.send_with_retry(account, &mut lease, purpose, round).await {
                Ok(Round::Complete(result)) => return Ok(Answered { result, lease }),
                Ok(Round::Unfinished(next)) => state = Some(next),
                // Once the server has asked to be continued, the tool has started.
                Err(failure) if state.is_some() => return Err(failure.after_dispatch()),
                Err(failure) => return Err(failure),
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
    let runtime = channel.client.runtime();
    let revision = channel.protocol.revision;
    // A legacy server would ignore the state, and run the call from its start.
    if request_state.is_some() && !revision.is_modern() {
        return Err(Failure::new(
            Cause::Refused,
            "The call is unfinished, and the server cannot continue it.",
        ));
    }
    let arguments = Verbatim(&|| call.arguments.to_text());
    let mirrored = if revision.is_modern() { mirrored_headers(call)? } else { Vec::new() };
    let method = Method::CallTool { name: call.name, arguments, request_state };
    let rpc = Rpc { mirrored: &mirrored, reply_limit: limits::REPLY_BYTES, ..channel.rpc(method) };

    let last_heard = LastHeard::new(runtime.now());
    let last_moment = began + limits::CALL_TOTAL;
    let deadline = || last_moment.min(last_heard.get() + limits::CALL_SILENCE);
    let Some(reply) = before(runtime, deadline, channel.request(&rpc, &last_heard)).await else {
        let waited = if deadline() == last_moment { limits::CALL_TOTAL } else { limits::CALL_SILENCE };
        cancel(channel, rpc.id).await;
        return Err(Failure::timed_out(waited));
    };
    if reply.as_ref().is_err_and(|failure| failure.cause == Cause::HeadersRefused) {
        // The server wants other headers than the listed schema named, so that listing is out of date.
        channel.client.tools_changed.set(true);
    }
    let reply = reply.map_err(advise)?;
    read_round::<R>(ToolResult { value: reply.result, reply_bytes: reply.bytes }, revision)
}

/// A legacy server must be told (2025-11-25, "Cancellation"). A modern one goes by the closed connection.
async fn cancel<R: Runtime>(channel: &Channel<'_, R>, request_id: u32) {
    if !channel.protocol.revision.is_modern() {
        let _ =
            channel.tell(&Notification::Cancelled { request_id, reason: "timeout" }, CANCEL_PATIENCE).await;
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
    let mut headers = vec![("mcp-name".into(), header_value(call.name))];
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

fn header_value(value: &str) -> String {
    let looks_encoded = value.starts_with("=?base64?") && value.ends_with("?=");
    let is_plain = value.trim() == value && text::is_printable_ascii(value);
    if is_plain && !looks_encoded {
        value.into()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    }
}
