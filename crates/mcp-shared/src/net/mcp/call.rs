//! `tools/call`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mcp_schema::HeaderParameter;

use super::channel::{Rpc, StreamActivity};
use super::{Cause, Channel, Failure, Lease, Leases, Purpose, Revision};
use crate::base::deadline::before;
use crate::base::json::{self, Object};
use crate::base::ports::{Field, Json, Kind, Millis, Runtime};
use crate::base::{limits, text};
use crate::config::context::Context;
use crate::policy::arguments::Arguments;
use crate::policy::endpoint::Endpoint;

const CANCEL_PATIENCE: Millis = 2000;

pub struct ToolCall<'a> {
    pub name: &'a str,
    pub arguments: &'a Arguments,
    pub header_parameters: &'a [HeaderParameter],
    pub purpose: Purpose,
}

pub struct ToolResult<J> {
    /// The server's `result`, untouched.
    pub result: J,
    /// Whether the server said meanwhile that its tools have changed.
    pub tools_changed: bool,
}

/// Sends the call on `lease`, which the account must have just given.
pub async fn call_tool<R: Runtime>(
    cx: &Context<R>,
    endpoint: &Endpoint,
    account: &impl Leases,
    mut lease: Lease,
    call: &ToolCall<'_>,
) -> Result<ToolResult<R::Json>, Failure> {
    let began = cx.runtime.now();
    let activity = StreamActivity::default();
    let generation = lease.generation;
    let mut state = None;
    for _ in 0..=limits::CONTINUATIONS {
        let round = async |lease: &Lease| {
            let channel = lease.channel(cx, endpoint);
            let result = send(&channel, lease.request_id, call, state.as_deref(), began, &activity).await?;
            let kind = result.given(Field::ResultType);
            let state = kind.map(|kind| continuation(&result, &kind, lease.protocol.revision)).transpose()?;
            Ok((state.flatten(), result))
        };
        // Once the server has asked to be continued, the tool has started.
        let has_started = state.is_some();
        let sent = lease.spend(account, call.purpose, round).await;
        let result;
        (state, result) =
            sent.map_err(|failure| if has_started { failure.after_dispatch() } else { failure })?;
        if state.is_none() {
            return Ok(ToolResult { result, tools_changed: activity.tools_changed.get() });
        }
        lease = Lease::renew(generation, account).await.map_err(Failure::after_dispatch)?;
    }
    Err(Failure::unreadable(&format!("it asked to be continued more than {} times", limits::CONTINUATIONS)))
}

impl<J: Json> ToolResult<J> {
    /// The `ok` result that a Gadget gets. What the server sent is handed on, not copied.
    pub fn for_gadget(&self) -> J {
        let (blocks, content) = self.content();
        let texts: Vec<J> = blocks.iter().filter_map(text_of).collect();
        let (status, text) = (J::string("ok"), J::join_lines(&texts));
        let structured = self.result.get(Field::StructuredContent);
        let is_error = self.error_flag();

        let mut members = vec![(Field::Status, &status), (Field::Content, &content), (Field::Text, &text)];
        members.extend(structured.as_ref().map(|value| (Field::StructuredContent, value)));
        members.extend(is_error.as_ref().map(|value| (Field::IsError, value)));
        J::object(&members)
    }

    /// The text of all text blocks.
    pub fn text(&self) -> String {
        self.for_gadget().get(Field::Text).and_then(|text| text.as_string()).unwrap_or_default()
    }

    pub fn is_error(&self) -> bool {
        self.error_flag().and_then(|flag| flag.stringify()).is_some_and(|flag| flag == "true")
    }

    /// The blocks, one by one and as an array. Some servers send a lone block, or bare text.
    fn content(&self) -> (Vec<J>, J) {
        let content = self.result.given(Field::Content);
        if let Some(listed) = content.as_ref().and_then(|content| Some((content.items()?, content.clone()))) {
            return listed;
        }
        let blocks = Vec::from_iter(content.and_then(|lone| match lone.kind() {
            Kind::String => Some(J::object(&[(Field::Type, &J::string("text")), (Field::Text, &lone)])),
            Kind::Object => Some(lone),
            _ => None,
        }));
        let array = J::array(&blocks);
        (blocks, array)
    }

    /// A boolean, even if the server wrote it in quotation marks.
    fn error_flag(&self) -> Option<J> {
        let flag = self.result.get(Field::IsError)?;
        let flag = if flag.kind() == Kind::String { flag.parse()? } else { flag };
        (flag.kind() == Kind::Boolean).then_some(flag)
    }
}

fn text_of<J: Json>(block: &J) -> Option<J> {
    let text = block.get(Field::Text).filter(|text| text.kind() == Kind::String)?;
    (block.get(Field::Type)?.as_string()? == "text").then_some(text)
}

async fn send<R: Runtime>(
    channel: &Channel<'_, R>,
    id: u32,
    call: &ToolCall<'_>,
    state: Option<&str>,
    began: Millis,
    activity: &StreamActivity,
) -> Result<R::Json, Failure> {
    let runtime = &channel.cx.runtime;
    let is_modern = channel.protocol.revision.is_modern();
    // A legacy server would ignore the state, and run the call from its start.
    if state.is_some() && !is_modern {
        return Err(Failure::new(
            Cause::Refused,
            "The call is unfinished, and the server cannot continue it.",
        ));
    }
    let name = json::write(call.name);
    let [state_key, state] = state.map_or(["", ""], |state| [r#","requestState":"#, state]);
    let params = [r#""name":"#, &name, r#","arguments":"#, call.arguments.as_str(), state_key, state];
    let mirrored = if is_modern { mirrored_headers(call) } else { Vec::new() };
    let rpc = Rpc { mirrored: &mirrored, ..Rpc::new(id, "tools/call", &params) };

    activity.last_heard.set(runtime.now());
    let last_moment = began + limits::CALL_TOTAL;
    let deadline = || last_moment.min(activity.last_heard.get() + limits::CALL_SILENCE);
    match before(runtime, deadline, channel.request(&rpc, activity)).await {
        Some(reply) => Ok(reply?.result),
        None => {
            let waited = if deadline() == last_moment { limits::CALL_TOTAL } else { limits::CALL_SILENCE };
            Err(give_up(channel, id, waited).await)
        }
    }
}

async fn give_up<R: Runtime>(channel: &Channel<'_, R>, id: u32, waited: Millis) -> Failure {
    // A modern server takes the closed connection as the cancellation.
    if !channel.protocol.revision.is_modern() {
        let cancel =
            format!(r#""method":"notifications/cancelled","params":{{"requestId":{id},"reason":"timeout"}}"#);
        let _ = channel.tell(&cancel, CANCEL_PATIENCE).await;
    }
    Failure::timed_out(waited)
}

/// The JSON text of the state to continue with, if the result is not the last.
fn continuation<J: Json>(result: &J, kind: &J, revision: Revision) -> Result<Option<String>, Failure> {
    match kind.as_string().as_deref() {
        Some("complete") => Ok(None),
        Some("input_required") => {
            let requests = result.given(Field::InputRequests).and_then(|requests| requests.stringify());
            let asks_nothing = matches!(requests.as_deref(), None | Some("{}" | "[]"));
            let state =
                result.given(Field::RequestState).filter(|_| asks_nothing).and_then(|it| it.stringify());
            let refusal = "The tool asked for input while it ran, which this gatekeeper never gives.";
            state.map(Some).ok_or_else(|| Failure::new(Cause::Refused, refusal))
        }
        _ if revision.is_modern() => Err(Failure::unreadable("its resultType is unknown")),
        _ => Ok(None),
    }
}

fn mirrored_headers(call: &ToolCall) -> Vec<(String, String)> {
    let mirror = |HeaderParameter { path, header }: &HeaderParameter| {
        let raw =
            path.iter().try_fold(call.arguments.as_str(), |parent, key| Object::parse(parent)?.raw(key))?;
        let value = json::text(raw).or_else(|| (!raw.starts_with(['{', '['])).then(|| raw.into()))?;
        Some((format!("mcp-param-{header}"), header_value(&value)))
    };
    let name = ("mcp-name".into(), header_value(call.name));
    [name].into_iter().chain(call.header_parameters.iter().filter_map(mirror)).collect()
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
