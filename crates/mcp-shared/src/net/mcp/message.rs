//! The JSON-RPC messages that we send.

use serde::Serialize;
use serde::ser::{Error, Serializer};
use serde_json::value::RawValue;

use super::Revision;
use super::failure::METHOD_NOT_FOUND;
use crate::base::ports::{Bytes, Millis, Runtime};
use crate::base::{json, limits};

const JSON_RPC: &str = "2.0";

/// A method, with the members of its `params`.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Method<'a> {
    Discover {},
    Initialize {
        protocol_version: Revision,
        capabilities: Empty,
        client_info: ClientInfo<'a>,
    },
    ListTools {
        #[serde(skip_serializing_if = "Option::is_none")]
        cursor: Option<&'a RawValue>,
    },
    CallTool {
        name: &'a str,
        arguments: Verbatim<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        request_state: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        task: Option<TaskRequest>,
    },
    Ping {},
    ReadResource {
        uri: &'a str,
    },
    GetTask {
        task_id: &'a str,
    },
    TaskResult {
        task_id: &'a str,
    },
    CancelTask {
        task_id: &'a str,
    },
}

/// Asks the server to run a call as a task, and to keep that for `ttl`.
#[derive(Serialize)]
pub(super) struct TaskRequest {
    pub ttl: Millis,
}

/// JSON text that is sent byte for byte as it was shown and approved. It may be large, so it is fetched only
/// while the message is being written.
#[derive(Clone, Copy)]
pub(super) struct Verbatim<'a>(pub &'a dyn Fn() -> String);

/// A message that gets no answer.
#[derive(Serialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub(super) enum Notification {
    #[serde(rename = "notifications/initialized")]
    Initialized,
    #[serde(rename = "notifications/cancelled")]
    Cancelled { request_id: u32, reason: &'static str },
}

/// Our answer to a request that a legacy server has made.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Response {
    Success { id: Box<RawValue>, result: Empty },
    Refusal { id: Box<RawValue>, error: ErrorObject },
}

#[derive(Serialize)]
pub(super) struct ErrorObject {
    code: i64,
    message: &'static str,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct ClientInfo<'a> {
    name: &'a str,
    version: &'static str,
}

#[derive(Serialize)]
pub(super) struct Empty {}

#[derive(Serialize)]
struct Message<T> {
    jsonrpc: &'static str,
    #[serde(flatten)]
    members: T,
}

#[derive(Serialize)]
struct Request<'a> {
    id: u32,
    method: &'static str,
    params: Params<'a>,
}

#[derive(Serialize)]
struct Params<'a> {
    #[serde(flatten)]
    of_method: &'a Method<'a>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Meta<'a>>,
}

#[derive(Serialize)]
struct Meta<'a> {
    #[serde(rename = "progressToken", skip_serializing_if = "Option::is_none")]
    progress_token: Option<u32>,
    #[serde(flatten)]
    modern: Option<ModernMeta<'a>>,
}

/// With no handshake, every modern request carries what `initialize` once did.
#[derive(Serialize)]
struct ModernMeta<'a> {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    revision: Revision,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Empty,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    client: ClientInfo<'a>,
}

impl Method<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Discover {} => "server/discover",
            Self::Initialize { .. } => "initialize",
            Self::ListTools { .. } => "tools/list",
            Self::CallTool { .. } => "tools/call",
            Self::Ping {} => "ping",
            Self::ReadResource { .. } => "resources/read",
            Self::GetTask { .. } => "tasks/get",
            Self::TaskResult { .. } => "tasks/result",
            Self::CancelTask { .. } => "tasks/cancel",
        }
    }

    /// Whether its result goes to a Gadget.
    pub fn is_for_gadget(&self) -> bool {
        matches!(self, Self::CallTool { .. } | Self::ReadResource { .. } | Self::TaskResult { .. })
    }

    pub fn is_handshake(&self) -> bool {
        matches!(self, Self::Discover {} | Self::Initialize { .. })
    }

    /// The JSON text of a request for this method.
    pub fn request(&self, id: u32, revision: Revision, client: ClientInfo) -> String {
        // A server may report progress only to a request that has a token (2025-11-25, "Progress").
        let progress_token = matches!(self, Self::CallTool { .. }).then_some(id);
        let modern = revision.is_modern().then_some(ModernMeta { revision, capabilities: Empty {}, client });
        let meta = (progress_token.is_some() || modern.is_some()).then_some(Meta { progress_token, modern });
        write(&Request { id, method: self.name(), params: Params { of_method: self, meta } })
    }
}

impl Serialize for Verbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.0()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl Response {
    /// A `ping` must get an empty result (2025-11-25, "Ping"). We offer no other method.
    pub fn to(method: &str, id: Box<RawValue>) -> Self {
        if method == "ping" {
            return Self::Success { id, result: Empty {} };
        }
        let error = ErrorObject { code: METHOD_NOT_FOUND, message: "This client only calls tools." };
        Self::Refusal { id, error }
    }
}

impl<'a> ClientInfo<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, version: env!("CARGO_PKG_VERSION") }
    }
}

/// The JSON text of a message with these members.
pub(super) fn write(members: &impl Serialize) -> String {
    json::write(&Message { jsonrpc: JSON_RPC, members })
}

/// A value that a server gave, in the form in which it is sent back. `None` if it is too long to hold.
pub(super) fn verbatim<R: Runtime>(value: &R::Json) -> Option<Box<RawValue>> {
    let text = R::encode(value).filter(|text| text.size() <= limits::FIELD_BYTES)?;
    RawValue::from_string(text.to_text()).ok()
}
