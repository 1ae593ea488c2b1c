//! The headers that authenticate a request.

use serde::{Deserialize, Serialize};

use crate::secrets::{Redactor, Secret};
use crate::text::{self, quoted};
use crate::{Result, fail, limits};

const AUTHORIZATION: &str = "Authorization";

/// Headers that the protocol, the connection or the platform owns.
const RESERVED: &[&str] = &[
    "accept",
    "accept-encoding",
    "connection",
    "expect",
    "host",
    "keep-alive",
    "last-event-id",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
];
const RESERVED_PREFIXES: &[&str] = &["content-", "mcp-", "proxy-"];

/// No headers at all for a public server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Credential(Vec<(String, Secret)>);

impl Credential {
    pub fn bearer(token: &Secret) -> Self {
        Self(vec![(AUTHORIZATION.into(), Secret::new(format!("Bearer {}", token.expose())))])
    }

    /// Reads a key and the name of its header as a person types them. A blank name means a bearer token.
    pub fn from_typed(header: &str, key: &str) -> Result<Self> {
        let (name, scheme) = header.split_once(':').unwrap_or((header, ""));
        let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(AUTHORIZATION);
        check_header_name(name)?;

        let key = key.trim_matches(|c: char| c.is_whitespace() || text::is_invisible(c));
        let key = strip_word(key, &format!("{name}:")).unwrap_or(key);
        let key = strip_word(&format!("{key} "), "Bearer ").unwrap_or(key).trim_end().to_owned();
        if key.is_empty() || !is_header_value(&key) {
            fail!(
                "The key must be one line of at most {} of plain ASCII.",
                limits::size(limits::FIELD_BYTES)
            );
        }
        // A space means that the key brings its own scheme, such as `Basic`.
        let value = match scheme.trim() {
            _ if key.contains(' ') => key,
            "" if name.eq_ignore_ascii_case(AUTHORIZATION) => format!("Bearer {key}"),
            "" => key,
            scheme if is_token(scheme) => format!("{scheme} {key}"),
            _ => fail!("The header must be a name such as X-API-Key, without the key itself."),
        };
        Ok(Self(vec![(name.into(), Secret::new(value))]))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.expose()))
    }

    /// The first header as the connect form takes it: its name, and a scheme that is not the default.
    pub fn typed_header(&self) -> String {
        match self.headers().next().map(|(name, value)| (name, value.split_once(' '))) {
            None | Some((AUTHORIZATION, Some(("Bearer", _)))) => String::new(),
            Some((name, Some((scheme @ ("Basic" | "Bearer" | "Token"), _)))) => format!("{name}: {scheme}"),
            Some((name, _)) => name.into(),
        }
    }

    pub fn hide_in(&self, redactor: &mut Redactor) {
        self.headers().for_each(|(_, value)| redactor.add_header(value));
    }
}

/// Whether text can be sent as a header's value unchanged.
pub fn is_header_value(text: &str) -> bool {
    text.len() <= limits::FIELD_BYTES && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn check_header_name(name: &str) -> Result<()> {
    if name.len() > 100 || !is_token(name) {
        fail!("The header must be a name such as X-API-Key, made of letters, digits and dashes.");
    }
    let lower = name.to_ascii_lowercase();
    if RESERVED.contains(&lower.as_str()) || RESERVED_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
    {
        fail!("The header {} belongs to the protocol, so it cannot carry a key.", quoted(name));
    }
    Ok(())
}

fn is_token(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}
