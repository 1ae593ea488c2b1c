//! What a server said about a refusal, wherever it put it.

use url::Url;

use super::Revision;
use crate::base::json::{self, Object};
use crate::base::secrets::Redactor;
use crate::net::http;

const ADDRESSES: usize = 3;
const ADDRESS_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct ServerError {
    pub code: Option<i64>,
    pub words: String,
    listed: Option<Vec<String>>,
    /// Where it wants the user to go first (2025-11-25, "URL Elicitation Required Error").
    addresses: Vec<String>,
}

impl ServerError {
    /// The body of a reply whose status is not 2xx.
    pub fn from_body(body: &str) -> Self {
        // Some servers frame even their refusals as an event, or as a batch.
        let event =
            body.lines().filter_map(|line| line.strip_prefix("data:")).find(|data| data.contains('{'));
        let message = event.unwrap_or(body);
        let message = json::items(message).and_then(|batch| batch.first().copied()).unwrap_or(message);
        match Object::parse(message) {
            Some(reply) => {
                let error = reply.raw("error").filter(|error| error.starts_with('{'));
                Self::from_error(error.unwrap_or(message))
            }
            None if http::is_html(body) => Self::default(),
            None => Self { words: body.into(), ..Self::default() },
        }
    }

    /// The JSON text of a JSON-RPC error, or of what stands in for one.
    pub fn from_error(error: &str) -> Self {
        let object = Object::parse(error).unwrap_or_default();
        let code = object.integer("code");
        let data = object.object("data").unwrap_or_default();
        let reason = object.text("data").or_else(|| http::error_words(&data));
        let words = match (http::error_words(&object), reason) {
            (Some(words), Some(reason)) if !words.contains(&reason) => format!("{words}: {reason}"),
            (Some(words), _) | (None, Some(words)) => words,
            (None, None) if code.is_some() || error == "{}" => String::new(),
            (None, None) => json::text(error).unwrap_or_else(|| error.into()),
        };
        let listed = data.raw("supported").or_else(|| data.raw("supportedVersions"));
        let elicitations = data.raw("elicitations").and_then(json::items).unwrap_or_default();
        let addresses = elicitations.iter().filter_map(|asked| Object::parse(asked)?.text("url")).collect();
        Self { code, words, listed: listed.map(revision_names), addresses }
    }

    /// The revisions that the server says it speaks.
    pub fn supported(&self) -> Vec<String> {
        self.listed.clone().unwrap_or_else(|| revision_names(&self.words))
    }

    /// Whether the words speak of the session, or of anything else that a handshake settles.
    pub fn blames_handshake(&self) -> bool {
        self.mentions(&["session", "not initialized", "protocol version"])
    }

    pub fn blames_version(&self) -> bool {
        self.mentions(&["version"])
    }

    /// Stricter, for a status that does not itself point to the session: tools have sessions of their own.
    pub fn names_lost_session(&self) -> bool {
        let is_the_tools = matches!(self.code, Some(-32602 | -32603));
        let phrases = [
            "session not found",
            "session expired",
            "invalid session",
            "unknown session",
            "no valid session",
            "mcp-session-id",
            "server not initialized",
        ];
        !is_the_tools && self.mentions(&phrases)
    }

    /// The end of a sentence that reports the refusal.
    pub fn quoted(&self, redactor: &Redactor) -> String {
        let code = self.code.map(|code| format!(", code {code}")).unwrap_or_default();
        match redactor.quote(&self.words).as_str() {
            "" => format!("{code}."),
            words => format!("{code}: \"{words}\"."),
        }
    }

    /// The web addresses that it wants the user to open, as a sentence. They are shown and never fetched.
    pub fn addresses_to_open(&self, redactor: &Redactor) -> String {
        let is_web =
            |url: &Url| matches!(url.scheme(), "https" | "http") && url.as_str().len() <= ADDRESS_BYTES;
        let urls = self.addresses.iter().filter_map(|address| Url::parse(address).ok().filter(is_web));
        let shown = Vec::from_iter(urls.take(ADDRESSES).map(|url| redactor.redact(url.as_str())));
        match shown.join(" and ").as_str() {
            "" => "It gave no web address to open.".into(),
            shown => format!("The user must check that it can be trusted, and then open {shown}"),
        }
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        let words = self.words.to_ascii_lowercase();
        phrases.iter().any(|phrase| words.contains(phrase))
    }
}

fn revision_names(text: &str) -> Vec<String> {
    Revision::names_in(text).take(10).map(String::from).collect()
}
