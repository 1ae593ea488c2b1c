//! Why a request failed, sorted by what may be done next.

use serde::{Deserialize, Serialize};

use super::{Protocol, Revision};
use crate::json::Object;
use crate::oauth::Challenge;
use crate::ports::Millis;
use crate::secrets::Redactor;
use crate::{Error, http, limits};

const HEADER_MISMATCH: i64 = -32020;
const MISSING_CAPABILITY: i64 = -32021;
const UNSUPPORTED_REVISION: i64 = -32022;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The HTTP status, if there was a reply.
    pub status: Option<u16>,
    /// The revisions that a refusal says the server speaks.
    pub supported: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    NotSent,
    /// 401.
    Unauthorized(Challenge),
    /// 403.
    Forbidden(Challenge),
    /// A modern server's admission check refused the revision.
    RevisionRefused,
    /// A modern server's admission check refused the headers.
    HeadersRefused,
    CapabilityMissing,
    /// The server no longer knows the session or the revision. A proxy can say so after the call ran.
    SessionLost,
    /// Any other 4xx or JSON-RPC error.
    Refused,
    /// A 5xx or 429, a timeout or a lost connection.
    Unavailable,
    Unreadable,
}

impl Cause {
    /// MCP has no idempotency key, so only these show that a call did not run.
    pub fn proves_not_run(&self) -> bool {
        use Cause::*;
        matches!(self, NotSent | Unauthorized(_) | Forbidden(_) | RevisionRefused | HeadersRefused)
    }

    pub fn is_about_credential(&self) -> bool {
        match self {
            Self::Forbidden(challenge) => challenge.wants_more_scope(),
            _ => matches!(self, Self::Unauthorized(_)),
        }
    }

    /// Whether the account's credential or session may be at fault.
    pub fn concerns_account(&self) -> bool {
        self.is_about_credential() || matches!(self, Self::SessionLost | Self::RevisionRefused)
    }
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), status: None, supported: Vec::new() }
    }

    pub fn not_sent(error: Error) -> Self {
        Self::new(Cause::NotSent, error.to_string())
    }

    pub fn unreadable(what: &str) -> Self {
        Self::new(Cause::Unreadable, format!("The server's reply is not valid MCP: {what}."))
    }

    pub fn timed_out(after: Millis) -> Self {
        Self::new(
            Cause::Unavailable,
            format!("Timed out: the server did not answer within {} s.", after / 1000),
        )
    }

    pub fn too_large(limit: usize) -> Self {
        let message = format!("The server's reply is too large: the limit is {}.", limits::size(limit));
        Self { status: Some(Self::TOO_LARGE), ..Self::new(Cause::Unreadable, message) }
    }

    pub fn is_too_large(&self) -> bool {
        self.cause == Cause::Unreadable && self.status == Some(Self::TOO_LARGE)
    }

    /// A JSON-RPC error in a reply that was otherwise fine.
    pub fn from_rpc(error: &str, redactor: &Redactor) -> Self {
        let said = Said::from_error(error);
        let message = format!("The server answered with an error{}", said.quoted(redactor));
        Self { supported: said.supported, ..Self::new(Cause::Refused, message) }
    }

    /// A reply whose status is not 2xx.
    pub fn from_http(
        status: u16,
        challenge: Challenge,
        body: &str,
        sent: &Protocol,
        redactor: &Redactor,
    ) -> Self {
        let said = Said::from_body(body, &challenge);
        let modern = sent.revision.is_modern();
        let blocked = status == 403 && http::is_html(body) && !challenge.wants_more_scope();
        let cause = match (status, said.code) {
            (401, _) => Cause::Unauthorized(challenge),
            (403, _) => Cause::Forbidden(challenge),
            (400, Some(UNSUPPORTED_REVISION)) if modern => Cause::RevisionRefused,
            (400, Some(HEADER_MISMATCH)) if modern => Cause::HeadersRefused,
            (400, Some(MISSING_CAPABILITY)) => Cause::CapabilityMissing,
            (404, _) if sent.session.is_some() => Cause::SessionLost,
            (400, Some(UNSUPPORTED_REVISION)) => Cause::SessionLost,
            (400 | 404 | 409 | 410 | 422, _) if said.blames_session() => Cause::SessionLost,
            (408 | 429 | 500.., _) => Cause::Unavailable,
            _ => Cause::Refused,
        };
        let what = match &cause {
            _ if blocked => "A firewall or proxy in front of the server blocked the request",
            Cause::Unauthorized(_) => "The server did not accept the request's credentials",
            Cause::Forbidden(_) => "The server refused access",
            _ if status == 429 => "The server is limiting the rate of requests",
            Cause::Unavailable => "The server failed",
            _ => "The server refused the request",
        };
        let message = format!("{what} (HTTP {status}){}", said.quoted(redactor));
        Self { cause, message, status: Some(status), supported: said.supported }
    }

    /// The same failure at a point where the call may already have run.
    pub fn after_dispatch(self) -> Self {
        if self.cause.proves_not_run() { Self { cause: Cause::Refused, ..self } } else { self }
    }

    pub fn with_advice(self, advice: impl std::fmt::Display) -> Self {
        Self { message: format!("{} {advice}", self.message), ..self }
    }

    const TOO_LARGE: u16 = 413;
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.message)
    }
}

/// What a server said about a refusal, wherever it put it.
#[derive(Default)]
struct Said {
    code: Option<i64>,
    words: String,
    supported: Vec<String>,
}

impl Said {
    fn from_body(body: &str, challenge: &Challenge) -> Self {
        // Some servers frame even their refusals as an event.
        let json = body.lines().find_map(|line| line.strip_prefix("data:")).unwrap_or(body);
        let mut said = match Object::parse(json) {
            Some(reply) if reply.object("error").is_some() => {
                Self::from_error(reply.raw("error").unwrap_or(json))
            }
            Some(_) => Self::from_error(json),
            None if http::is_html(body) => Self::default(),
            None => Self::from_words(body.into()),
        };
        if said.words.trim().is_empty() {
            said.words = challenge.description.clone().unwrap_or_default();
        }
        said
    }

    fn from_error(error: &str) -> Self {
        let Some(object) = Object::parse(error) else {
            return Self::from_words(crate::json::text(error).unwrap_or_default());
        };
        let words =
            ["message", "error_description", "detail", "error"].iter().find_map(|key| object.text(key));
        let mut said = Self::from_words(words.unwrap_or_default());
        said.code = object.integer("code");
        let data = object.object("data").unwrap_or_default();
        if let Some(listed) = data.raw("supported").or_else(|| data.raw("supportedVersions")) {
            said.supported = revision_names(listed);
        }
        said
    }

    fn from_words(words: String) -> Self {
        Self { code: None, supported: revision_names(&words), words }
    }

    fn blames_session(&self) -> bool {
        let words = self.words.to_ascii_lowercase();
        ["session", "not initialized", "protocol version"].iter().any(|blamed| words.contains(blamed))
    }

    fn quoted(&self, redactor: &Redactor) -> String {
        let code = self.code.map(|code| format!(", code {code}")).unwrap_or_default();
        match redactor.quote(&self.words).as_str() {
            "" => format!("{code}."),
            words => format!("{code}: \"{words}\"."),
        }
    }
}

fn revision_names(text: &str) -> Vec<String> {
    Revision::names_in(text).take(10).map(String::from).collect()
}
