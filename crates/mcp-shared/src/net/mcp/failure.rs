//! Why a request failed, sorted by what may be done next.
//!
//! A [`Failure`] has a message for people and a [`Cause`] for code. The cause that matters most is whether
//! the server provably did not run a call, since only then may a write be sent again.

use super::Protocol;
use super::server_error::ServerError;
use crate::base::ports::Millis;
use crate::base::secrets::Redactor;
use crate::base::{Error, limits};
use crate::net::http;
use crate::net::oauth::Challenge;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
const VISIT_REQUIRED: i64 = -32042;
const HEADER_MISMATCH: i64 = -32020;
const MISSING_CAPABILITY: i64 = -32021;
const UNSUPPORTED_REVISION: i64 = -32022;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The status of a reply that was not 2xx.
    pub status: Option<u16>,
    /// The code of a JSON-RPC error.
    pub code: Option<i64>,
    /// The revisions that a refusal says the server speaks.
    pub supported: Vec<String>,
    /// Whether the server's own words speak of a version.
    pub blames_version: bool,
}

/// A reply whose status is not 2xx.
pub(super) struct HttpRefusal {
    pub status: u16,
    pub challenge: Challenge,
    pub retry_after: Option<Millis>,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The request never left.
    NotSent,
    /// 401.
    Unauthorized(Box<Challenge>),
    /// 403.
    Forbidden(Box<Challenge>),
    /// 429, with the pause that the server asks for.
    RateLimited(Option<Millis>),
    /// The server wants the user to open a web page first.
    VisitRequired,
    /// The request never left, because the session that it relies on is gone.
    SessionReplaced,
    /// A modern server's admission check refused the revision.
    RevisionRefused,
    /// A modern server's admission check refused the headers.
    HeadersRefused,
    /// The server needs a capability that we lack. It may find that out after the tool has started.
    CapabilityMissing,
    /// The server no longer knows the session or the revision. A proxy can say so after the call ran.
    SessionLost,
    /// Any other 4xx or JSON-RPC error.
    Refused,
    /// A 5xx or 408, a timeout or a lost connection.
    Unavailable,
    /// A modern server's event stream ended before its answer. That revision cannot resume one.
    Interrupted,
    /// The reply is not valid MCP.
    Unreadable,
    /// The reply is over a limit of ours.
    TooLarge,
}

impl Cause {
    /// MCP has no idempotency key, so only these show that a call did not run.
    pub fn proves_not_run(&self) -> bool {
        use Cause::*;
        matches!(
            self,
            NotSent | SessionReplaced | Unauthorized(_) | Forbidden(_) | RevisionRefused | HeadersRefused
        ) || matches!(self, RateLimited(_) | VisitRequired)
    }
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            status: None,
            code: None,
            supported: Vec::new(),
            blames_version: false,
        }
    }

    pub fn not_sent(error: Error) -> Self {
        Self::new(Cause::NotSent, error.to_string())
    }

    pub fn unreadable(what: &str) -> Self {
        Self::new(Cause::Unreadable, format!("The server's reply is not valid MCP: {what}."))
    }

    pub fn older_transport() -> Self {
        Self::new(
            Cause::Refused,
            "This address uses the older HTTP+SSE transport, which is not supported. \
             Use the server's Streamable HTTP address, which often ends in /mcp.",
        )
    }

    pub fn timed_out(after: Millis) -> Self {
        Self::new(
            Cause::Unavailable,
            format!("Timed out: the server did not answer within {} s.", after / 1000),
        )
    }

    pub fn too_large(limit: usize) -> Self {
        Self::over_limit(&limits::size(limit))
    }

    pub fn too_many_values() -> Self {
        Self::over_limit(&format!("{} JSON values", limits::REPLY_VALUES))
    }

    fn over_limit(limit: &str) -> Self {
        Self::new(Cause::TooLarge, format!("The server's reply is too large: the limit is {limit}."))
    }

    /// The server's reply came, and a fault of ours lost it.
    pub fn lost_reply(error: Error) -> Self {
        Self::new(Cause::Unavailable, format!("The server's reply could not be kept. {error}"))
    }

    /// A JSON-RPC error in a reply that was otherwise fine.
    pub fn from_rpc(error: &str, sent: &Protocol, redactor: &Redactor) -> Self {
        let said = ServerError::from_error(error);
        if said.code == Some(VISIT_REQUIRED) {
            return Self::visit_required(&said, redactor);
        }
        let is_lost =
            said.code == Some(UNSUPPORTED_REVISION) || sent.session.is_some() && said.names_lost_session();
        let cause = if is_lost { Cause::SessionLost } else { Cause::Refused };
        let message = format!("The server answered with an error{}", said.quoted(redactor));
        Self {
            code: said.code,
            supported: said.supported(),
            blames_version: said.blames_version(),
            ..Self::new(cause, message)
        }
    }

    pub(super) fn from_http(refusal: HttpRefusal, sent: &Protocol, redactor: &Redactor) -> Self {
        let HttpRefusal { status, challenge, retry_after, body } = refusal;
        let mut said = ServerError::from_body(&body);
        if said.code == Some(VISIT_REQUIRED) && status < 500 && challenge.is_empty() {
            return Self::visit_required(&said, redactor);
        }
        if said.words.trim().is_empty() {
            said.words = challenge.description.clone().unwrap_or_default();
        }
        // Some servers report a lost session as a 401 with no challenge, or as a 500.
        let is_lost = sent.session.is_some() && challenge.is_empty() && said.names_lost_session();
        let modern = sent.revision.is_modern();
        let blocked = status == 403 && http::is_html(&body) && !challenge.wants_more_scope();
        let cause = match (status, said.code) {
            _ if is_lost => Cause::SessionLost,
            (401, _) => Cause::Unauthorized(challenge.into()),
            (403, _) => Cause::Forbidden(challenge.into()),
            (429, _) => Cause::RateLimited(retry_after),
            (400, Some(UNSUPPORTED_REVISION)) if modern => Cause::RevisionRefused,
            (400, Some(HEADER_MISMATCH)) if modern => Cause::HeadersRefused,
            (400, Some(MISSING_CAPABILITY)) => Cause::CapabilityMissing,
            // A server must answer 404 for a session that it has ended (2025-11-25, "Session Management").
            (404, _) if sent.session.is_some() => Cause::SessionLost,
            (400, Some(UNSUPPORTED_REVISION)) => Cause::SessionLost,
            (400 | 404 | 409 | 410 | 422, _) if said.blames_handshake() => Cause::SessionLost,
            _ if http::is_passing_fault(status) => Cause::Unavailable,
            _ => Cause::Refused,
        };
        let what = match &cause {
            _ if blocked => "A firewall or proxy in front of the server blocked the request",
            Cause::Unauthorized(_) => "The server did not accept the request's credentials",
            Cause::Forbidden(_) => "The server refused access",
            Cause::RateLimited(_) => "The server is limiting the rate of requests",
            Cause::Unavailable => http::cloudflare_error(status).unwrap_or("The server failed"),
            _ => "The server refused the request",
        };
        let pause = retry_after.map(|pause| format!(" It asks for a pause of {} s.", pause.div_ceil(1000)));
        let message = format!("{what} (HTTP {status}){}{}", said.quoted(redactor), pause.unwrap_or_default());
        Self {
            cause,
            message,
            status: Some(status),
            code: said.code,
            supported: said.supported(),
            blames_version: said.blames_version(),
        }
    }

    fn visit_required(said: &ServerError, redactor: &Redactor) -> Self {
        let (words, addresses) = (said.quoted(redactor), said.addresses_to_open(redactor));
        let message = format!("The server wants the user to visit a web page first{words} {addresses}");
        Self::new(Cause::VisitRequired, message)
    }

    /// A passing fault says nothing of the method. A plain 500 or 403 is how some servers meet an unknown one.
    pub(super) fn may_mean_unknown_method(&self) -> bool {
        match &self.cause {
            Cause::Refused | Cause::Unreadable | Cause::TooLarge | Cause::Interrupted => true,
            Cause::SessionLost | Cause::RevisionRefused => true,
            Cause::Forbidden(challenge) => !challenge.wants_more_scope(),
            Cause::Unavailable => matches!(self.status, Some(500 | 501)),
            _ => false,
        }
    }

    /// Whether the server has finished with the request, and only its answer was no result that we can use.
    pub fn is_servers_answer(&self) -> bool {
        self.cause == Cause::TooLarge || self.cause == Cause::Refused && self.code.is_some()
    }

    /// The failure of a later request for a call that the server has begun. It does not show that the call has
    /// not run, nor that it is over.
    pub fn after_dispatch(self) -> Self {
        let cause = if self.cause.proves_not_run() { Cause::Refused } else { self.cause };
        Self { cause, code: None, ..self }
    }

    pub fn with_advice(self, advice: impl std::fmt::Display) -> Self {
        Self { message: format!("{} {advice}", self.message), ..self }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.message)
    }
}
