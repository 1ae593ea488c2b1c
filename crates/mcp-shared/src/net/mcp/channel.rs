//! Sending one JSON-RPC message as an HTTP POST, with the headers that its revision needs.
//!
//! A channel sends a message once. Whether it may be sent again is decided in `retry`.

use std::cell::Cell;

use serde::Serialize;

use super::failure::HttpRefusal;
use super::message::{self, ClientInfo, Method, Notification};
use super::reply::ReplyReader;
use super::{Cause, Client, Failure, ProgressWatch, Protocol, ToolResult};
use crate::base::deadline::{before, within};
use crate::base::limits;
use crate::base::ports::{Millis, Response, Runtime};
use crate::base::secrets::Redactor;
use crate::net::body;
use crate::net::credential::Credential;
use crate::net::http::{self, HttpError, Outbound};
use crate::net::oauth::Challenge;
use crate::policy::endpoint::{Endpoint, masked};

const JSON: &str = "application/json";
pub(super) const EVENT_STREAM: &str = "text/event-stream";
/// A refusal's status is its verdict, so a body that never ends must not turn it into a timeout.
const REFUSAL_PATIENCE: Millis = 3000;
const CANCEL_PATIENCE: Millis = 2000;

/// One endpoint, spoken to with one credential and one protocol.
pub(super) struct Channel<'a, R: Runtime> {
    pub client: &'a Client<R>,
    pub endpoint: &'a Endpoint,
    pub credential: &'a Credential,
    pub protocol: &'a Protocol,
}

/// One request.
pub(super) struct Rpc<'a> {
    pub id: u32,
    pub method: Method<'a>,
    /// The modern revision's copies of values in the body.
    pub mirrored: &'a [(String, String)],
    pub reply_limit: usize,
    pub progress: Option<&'a ProgressWatch>,
}

pub(super) struct Reply<J> {
    pub result: J,
    /// The size of the whole reply.
    pub bytes: usize,
    /// The `Mcp-Session-Id` of a reply to `initialize`.
    pub session: Option<String>,
}

/// When the server last sent anything on a request's stream.
pub(super) type LastHeard = Cell<Millis>;

impl<R: Runtime> Channel<'_, R> {
    /// A request for `method`, under a new id.
    pub fn rpc<'a>(&self, method: Method<'a>) -> Rpc<'a> {
        Rpc {
            id: self.client.next_request_id(),
            method,
            mirrored: &[],
            reply_limit: limits::DOCUMENT_BYTES,
            progress: None,
        }
    }

    /// A request that shares its deadline with the rest of a handshake or listing, which began at `began`.
    pub async fn step(&self, began: Millis, rpc: Rpc<'_>) -> Result<Reply<R::Json>, Failure> {
        let last_heard = LastHeard::default();
        let reply = before(self.client.runtime(), || began + limits::STEP, self.request(&rpc, &last_heard));
        reply.await.unwrap_or_else(|| Err(Failure::timed_out(limits::STEP)))
    }

    /// A request under the deadlines of a call that began at `began`. Any line from the server keeps it alive.
    pub async fn await_result(&self, rpc: &Rpc<'_>, began: Millis) -> Result<ToolResult<R::Json>, Failure> {
        let runtime = self.client.runtime();
        let last_heard = LastHeard::new(runtime.now());
        let last_moment = began + limits::CALL_TOTAL;
        let deadline = || last_moment.min(last_heard.get() + limits::CALL_SILENCE);
        if let Some(reply) = before(runtime, deadline, self.request(rpc, &last_heard)).await {
            return reply.map(|reply| ToolResult { value: reply.result, reply_bytes: reply.bytes });
        }
        // A legacy server must be told (2025-11-25, "Cancellation"). A modern one goes by the closed connection.
        if !self.protocol.revision.is_modern() {
            let cancelled = Notification::Cancelled { request_id: rpc.id, reason: "timeout" };
            let _ = self.tell(&cancelled, CANCEL_PATIENCE).await;
        }
        Err(Failure::timed_out(if deadline() == last_moment {
            limits::CALL_TOTAL
        } else {
            limits::CALL_SILENCE
        }))
    }

    async fn request(&self, rpc: &Rpc<'_>, last_heard: &LastHeard) -> Result<Reply<R::Json>, Failure> {
        let outcome = self.exchange(rpc, last_heard).await;
        match &outcome {
            Ok(_) => self.client.sessions.note_answer(self.protocol, self.client.runtime().now()),
            Err(_) => self.client.sessions.note_failure(),
        }
        outcome
    }

    async fn exchange(&self, rpc: &Rpc<'_>, last_heard: &LastHeard) -> Result<Reply<R::Json>, Failure> {
        let is_initialize = matches!(rpc.method, Method::Initialize { .. });
        // `initialize` makes its offer in the body. A version header that the server lacks would end it there.
        let mut headers =
            if is_initialize { Vec::from_iter(self.credential.headers()) } else { self.headers() };
        if self.protocol.revision.is_modern() {
            headers.push(("mcp-method", rpc.method.name()));
            headers.extend(rpc.mirrored.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        }
        let client = ClientInfo::new(&self.client.name);
        let response =
            self.post(headers, &|| rpc.method.request(rpc.id, self.protocol.revision, client)).await?;
        let session = if is_initialize { response.header("mcp-session-id") } else { None };
        let mut reader = ReplyReader::new(self, rpc, last_heard);
        let result = reader.read(response).await?;
        Ok(Reply { result, bytes: reader.bytes_read(), session })
    }

    /// Sends a notification or a response. Any 2xx acknowledges it, so the body is not read.
    pub async fn tell(&self, members: &impl Serialize, patience: Millis) -> Result<(), Failure> {
        let message = || message::write(members);
        let told = within(self.client.runtime(), patience, self.post(self.headers(), &message)).await;
        told.unwrap_or_else(|| Err(Failure::timed_out(patience))).map(drop)
    }

    /// A GET for events (2025-11-25, "Resumability and Redelivery").
    pub async fn open_stream(&self, last_event_id: Option<&str>) -> Result<R::Response, Failure> {
        let mut headers = self.headers();
        if let Some(id) = last_event_id {
            headers.push(("last-event-id", id));
        }
        let url = self.endpoint.url();
        self.send(Outbound { method: "GET", url, accept: EVENT_STREAM, headers, body: None }).await
    }

    /// Knows the secrets that this channel sends.
    pub fn redactor(&self) -> Redactor {
        let mut redactor = self.endpoint.redactor();
        self.credential.hide_in(&mut redactor);
        self.protocol.session.iter().for_each(|session| redactor.add(session));
        self.protocol.cookies.hide_in(&mut redactor);
        redactor
    }

    /// Knows only the credentials. Other values of the endpoint's query, such as a project's id, may rightly be
    /// part of a schema or a result.
    pub fn credentials_sent(&self) -> Redactor {
        let mut redactor = Redactor::default();
        self.credential.hide_in(&mut redactor);
        self.protocol.cookies.hide_in(&mut redactor);
        self.endpoint.secrets().iter().for_each(|secret| redactor.add(secret));
        redactor
    }

    async fn post(
        &self,
        headers: Vec<(&str, &str)>,
        message: &dyn Fn() -> String,
    ) -> Result<R::Response, Failure> {
        let accept = "application/json, text/event-stream";
        let url = self.endpoint.url();
        self.send(Outbound { method: "POST", url, accept, headers, body: Some((JSON, message)) }).await
    }

    async fn send(&self, outbound: Outbound<'_>) -> Result<R::Response, Failure> {
        let is_cookie = |(name, _): &mut (&str, &str)| name.eq_ignore_ascii_case("cookie");
        let mut headers = outbound.headers;
        let given = headers.extract_if(.., is_cookie).next().map(|(_, value)| value);
        let cookies = self.protocol.cookies.header(given);
        headers.extend(cookies.as_deref().map(|cookies| ("cookie", cookies)));

        let outcome = self.client.http.send(Outbound { headers, ..outbound }).await;
        // Only a POST that stayed one is sure to have been answered by the endpoint's own origin.
        if let Ok(http::Arrived { response, diverted_to: None }) = &outcome
            && outbound.method == "POST"
        {
            for header in response.set_cookie_headers() {
                self.protocol.cookies.take(&header, self.endpoint.url(), self.client.runtime().now());
            }
        }
        match outcome {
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
        let body =
            within(self.client.runtime(), REFUSAL_PATIENCE, body::read_start(&mut arrived.response)).await;
        let retry_after = http::retry_after(&arrived.response, self.client.runtime().now());
        let refusal = HttpRefusal { status, challenge, retry_after, body: body.unwrap_or_default() };
        Failure::from_http(refusal, self.protocol, &redactor)
    }

    /// What every request after the handshake carries (2025-11-25, "Protocol Version Header" and "Session Management").
    fn headers(&self) -> Vec<(&str, &str)> {
        let mut headers = Vec::from_iter(self.credential.headers());
        headers.push(("mcp-protocol-version", self.protocol.revision.name()));
        if let Some(session) = &self.protocol.session {
            headers.push(("mcp-session-id", session));
        }
        headers
    }
}

/// A GET that took the place of a POST may fetch the answer. More often it finds a login page or an idle stream.
fn is_accepted(http::Arrived { response, diverted_to }: &http::Arrived<impl Response>) -> bool {
    (200..300).contains(&response.status()) && (diverted_to.is_none() || http::has_type(response, JSON))
}
