//! Sending one JSON-RPC message.

use std::cell::Cell;

use super::reply::ReplyReader;
use super::{Cause, Failure, Protocol};
use crate::base::deadline::{before, within};
use crate::base::ports::{Millis, Response, Runtime};
use crate::base::secrets::Redactor;
use crate::base::{json, limits};
use crate::config::context::Context;
use crate::net::credential::Credential;
use crate::net::http::{self, HttpError, Outbound};
use crate::net::oauth::Challenge;
use crate::policy::endpoint::{Endpoint, masked};

const JSON: &str = "application/json";
pub(super) const EVENT_STREAM: &str = "text/event-stream";
/// A refusal's status is its verdict, so a body that never ends must not turn it into a timeout.
const REFUSAL_PATIENCE: Millis = 3000;

/// One endpoint, spoken to with one credential and one protocol.
pub struct Channel<'a, R> {
    pub cx: &'a Context<R>,
    pub endpoint: &'a Endpoint,
    pub credential: &'a Credential,
    pub protocol: &'a Protocol,
}

pub(super) struct Rpc<'a> {
    pub id: u32,
    pub method: &'static str,
    /// The members of `params`, as pieces of JSON text without the braces.
    pub params: &'a [&'a str],
    /// The modern revision's copies of values in the body.
    pub mirrored: &'a [(String, String)],
    pub reply_limit: usize,
}

pub(super) struct Reply<J> {
    pub result: J,
    pub session: Option<String>,
}

/// What a server shows on the way to its answer.
#[derive(Default)]
pub(super) struct StreamActivity {
    pub last_heard: Cell<Millis>,
    pub tools_changed: Cell<bool>,
}

impl<'a> Rpc<'a> {
    pub fn new(id: u32, method: &'static str, params: &'a [&'a str]) -> Self {
        Self { id, method, params, mirrored: &[], reply_limit: limits::RESPONSE_BYTES }
    }
}

impl<R: Runtime> Channel<'_, R> {
    /// A request that is part of a step which began at `began`.
    pub(super) async fn step(&self, began: Millis, rpc: Rpc<'_>) -> Result<Reply<R::Json>, Failure> {
        let activity = StreamActivity::default();
        let reply = before(&self.cx.runtime, || began + limits::STEP, self.request(&rpc, &activity));
        reply.await.unwrap_or_else(|| Err(Failure::timed_out(limits::STEP)))
    }

    /// The caller sets the deadline.
    pub(super) async fn request(
        &self,
        rpc: &Rpc<'_>,
        activity: &StreamActivity,
    ) -> Result<Reply<R::Json>, Failure> {
        let mut headers = self.headers(rpc.method);
        if self.protocol.revision.is_modern() {
            headers.push(("mcp-method", rpc.method));
            headers.extend(rpc.mirrored.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        }
        let response = self.post(headers, &self.envelope(rpc)).await?;
        let session = (rpc.method == "initialize").then(|| response.header("mcp-session-id")).flatten();
        let result =
            ReplyReader::new(self, rpc, activity).read(response).await.map_err(Failure::after_dispatch)?;
        Ok(Reply { result, session })
    }

    /// Sends a notification or a response. Any 2xx acknowledges it, so the body is not read.
    pub(super) async fn tell(&self, members: &str, patience: Millis) -> Result<(), Failure> {
        let message = format!(r#"{{"jsonrpc":"2.0",{members}}}"#);
        let told = within(&self.cx.runtime, patience, self.post(self.headers(""), &message)).await;
        told.unwrap_or_else(|| Err(Failure::timed_out(patience))).map(drop)
    }

    pub(super) async fn open_stream(&self, last_event_id: Option<&str>) -> Result<R::Response, Failure> {
        let mut headers = self.headers("");
        headers.extend(last_event_id.map(|id| ("last-event-id", id)));
        let url = self.endpoint.url();
        self.send(Outbound { method: "GET", url, accept: EVENT_STREAM, headers, body: None }).await
    }

    pub(super) fn redactor(&self) -> Redactor {
        let mut redactor = self.endpoint.redactor();
        self.credential.hide_in(&mut redactor);
        self.protocol.session.iter().for_each(|session| redactor.add(session));
        redactor
    }

    pub(super) fn client_info(&self) -> String {
        let name = json::write(&self.cx.settings.client_name());
        format!(r#"{{"name":{name},"version":"{}"}}"#, env!("CARGO_PKG_VERSION"))
    }

    async fn post(&self, headers: Vec<(&str, &str)>, message: &str) -> Result<R::Response, Failure> {
        let accept = "application/json, text/event-stream";
        let url = self.endpoint.url();
        self.send(Outbound { method: "POST", url, accept, headers, body: Some((JSON, message)) }).await
    }

    async fn send(&self, outbound: Outbound<'_>) -> Result<R::Response, Failure> {
        match http::send(self.cx, outbound).await {
            Ok(arrived) if is_accepted(&arrived) => Ok(arrived.response),
            other => Err(self.failure(other).await),
        }
    }

    async fn failure(&self, outcome: Result<http::Arrived<R::Response>, HttpError>) -> Failure {
        let redactor = self.redactor();
        let mut arrived = match outcome {
            Ok(arrived) => arrived,
            Err(error @ HttpError::Refused(_)) => {
                return Failure::new(Cause::NotSent, error.message(&redactor));
            }
            Err(error) => return Failure::new(Cause::Unavailable, error.message(&redactor)),
        };
        let status = arrived.response.status();
        if let Some(target) = arrived.diverted_to {
            let target = redactor.quote(&masked(&target));
            let message = format!(
                "The server redirected the request to {target}, which answered HTTP {status}. \
                 If the server has moved there, connect to that address."
            );
            return Failure::new(Cause::Unavailable, message);
        }
        let challenge = Challenge::parse(&arrived.response.header("www-authenticate").unwrap_or_default());
        let body = within(&self.cx.runtime, REFUSAL_PATIENCE, http::body_text(&mut arrived.response)).await;
        let body = body.flatten().unwrap_or_default();
        Failure::from_http(status, challenge, &body, self.protocol, &redactor)
    }

    fn headers(&self, method: &str) -> Vec<(&str, &str)> {
        let mut headers = Vec::from_iter(self.credential.headers());
        // `initialize` makes its offer in the body. A header that the server lacks would end it there.
        if method != "initialize" {
            headers.push(("mcp-protocol-version", self.protocol.revision.name()));
        }
        headers.extend(self.protocol.session.as_deref().map(|session| ("mcp-session-id", session)));
        headers
    }

    fn envelope(&self, Rpc { id, method, params, .. }: &Rpc) -> String {
        let id = id.to_string();
        let modern = self.protocol.revision.is_modern().then(|| self.modern_meta());
        let mut parts = vec![r#"{"jsonrpc":"2.0","id":"#, &id, r#","method":""#, method, r#"","params":{"#];
        parts.extend(*params);
        let comma = if params.iter().all(|piece| piece.is_empty()) { "" } else { "," };
        match (*method == "tools/call", &modern) {
            (false, None) => {}
            (false, Some(modern)) => parts.extend([comma, r#""_meta":{"#, modern, "}"]),
            (true, _) => {
                parts.extend([comma, r#""_meta":{"progressToken":"#, &id]);
                parts.extend(modern.iter().flat_map(|modern| [",", modern]).chain(["}"]));
            }
        }
        parts.push("}}");
        parts.concat()
    }

    fn modern_meta(&self) -> String {
        const MCP: &str = "io.modelcontextprotocol";
        format!(
            r#""{MCP}/protocolVersion":"{}","{MCP}/clientCapabilities":{{}},"{MCP}/clientInfo":{}"#,
            self.protocol.revision.name(),
            self.client_info()
        )
    }
}

/// A GET that took the place of a POST may fetch the answer. More often it finds a login page or an idle stream.
fn is_accepted(http::Arrived { response, diverted_to }: &http::Arrived<impl Response>) -> bool {
    (200..300).contains(&response.status()) && (diverted_to.is_none() || http::has_type(response, JSON))
}
