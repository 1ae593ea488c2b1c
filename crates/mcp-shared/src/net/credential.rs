//! The headers that authenticate a request.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::secrets::{Redactor, Secret, is_secret_name};
use crate::base::text::{self, quoted};
use crate::base::trimming::{is_wrapping, trimmed, unquoted};
use crate::base::{Result, fail, limits};
use crate::policy::url_secrets::is_opaque;

pub const AUTHORIZATION: &str = "Authorization";
const BEARER: &str = "Bearer";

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

/// Where a key goes: `X-API-Key`, or with a scheme, `Authorization: Token`.
pub struct KeyHeader<'a> {
    name: &'a str,
    scheme: Option<&'a str>,
}

impl Credential {
    pub fn bearer(token: &Secret) -> Self {
        Self(vec![(AUTHORIZATION.into(), Secret::new(format!("Bearer {}", token.expose())))])
    }

    /// Reads a key and the name of its header as a person types them. A blank name means a bearer token.
    pub fn from_typed(header: &str, key: &str) -> Result<Self> {
        let mut header = KeyHeader::parse(header)?;
        let mut key = unquoted(key);
        // Vendors show a key as the whole header line.
        match (strip_word(key, &format!("{}:", header.name)), key.split_once(": ")) {
            (Some(rest), _) => key = rest,
            (None, Some((name, rest))) if header.is_default() => {
                (header, key) = (KeyHeader::parse(name)?, rest.trim_start());
            }
            _ => {}
        }
        let key = format!("{} ", unquoted(key));
        let key = unquoted(strip_word(&key, "Bearer ").unwrap_or(&key)).to_owned();
        if key.is_empty() || !is_header_value(&key) {
            fail!(
                "The key must be one line of at most {} of plain ASCII.",
                limits::size(limits::FIELD_BYTES)
            );
        }
        let value = match header.scheme {
            // A space means that the key brings its own scheme, such as `Basic`.
            Some(scheme) if !key.contains(' ') => format!("{scheme} {key}"),
            _ => key,
        };
        Ok(Self(vec![(header.name.into(), Secret::new(value))]))
    }

    /// Reads one `Name: value` a line. No message repeats any of it, since a name may be a misplaced key.
    pub fn from_lines(typed: &str) -> Result<Self> {
        if typed.len() > limits::FIELD_BYTES {
            fail!("The headers can have at most {} in all.", limits::size(limits::FIELD_BYTES));
        }
        let mut headers = Self::default();
        for (number, line) in (1..).zip(typed.lines().map(trimmed)).filter(|(_, line)| !line.is_empty()) {
            // A line may be copied from JSON, or from a command.
            let (name, value) = match name_and_value(line) {
                (name, _) if name.starts_with(is_wrapping) => name_and_value(unquoted(line)),
                plain => plain,
            };
            if name.is_empty() || value.is_empty() || !is_token(name) || !is_header_value(value) {
                fail!("Line {number} of the headers must be Name: value, in plain ASCII.");
            }
            check_header_name(name)?;
            if headers.has(name) {
                fail!("Line {number} of the headers repeats the name of an earlier one.");
            }
            headers.0.push((name.into(), Secret::new(value)));
            if headers.0.len() > limits::EXTRA_HEADERS {
                fail!("There can be at most {} headers.", limits::EXTRA_HEADERS);
            }
        }
        Ok(headers)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has a header of this name, in any case.
    pub fn has(&self, name: &str) -> bool {
        self.headers().any(|(own, _)| own.eq_ignore_ascii_case(name))
    }

    /// Takes out an `Authorization` header, which leaves no room for a sign-in's token.
    pub fn take_authorization(&mut self) -> Option<Self> {
        let at = self.headers().position(|(name, _)| name.eq_ignore_ascii_case(AUTHORIZATION))?;
        Some(Self(vec![self.0.remove(at)]))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// With an operator's headers, which take the place of its own. Only its `Authorization` stands.
    pub fn under(mut self, operators: &Self) -> Self {
        self.0.retain(|(name, _)| !operators.overrules(name));
        let lacking = operators.0.iter().filter(|(name, _)| !self.has(name)).cloned().collect();
        self.and(Self(lacking))
    }

    /// Whether an operator's headers leave no room for a user's of this name. Some servers read `_` as `-`.
    pub fn overrules(&self, name: &str) -> bool {
        !name.eq_ignore_ascii_case(AUTHORIZATION)
            && self
                .headers()
                .any(|(own, _)| own.replace('_', "-").eq_ignore_ascii_case(&name.replace('_', "-")))
    }

    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.expose()))
    }

    /// The first header as the connect form takes it.
    pub fn typed_header(&self) -> String {
        let Some((name, value)) = self.headers().next() else { return String::new() };
        // In another header, the first word of a value may be part of the key.
        let may_be_shown = |word: &&str| {
            ["Basic", BEARER, "Token"].contains(word)
                || name.eq_ignore_ascii_case(AUTHORIZATION) && is_scheme(word)
        };
        KeyHeader { name, scheme: value.split_once(' ').map(|(word, _)| word).filter(may_be_shown) }
            .to_string()
    }

    pub fn hide_in(&self, redactor: &mut Redactor) {
        self.headers().for_each(|(_, value)| redactor.add_header(value));
    }
}

impl<'a> KeyHeader<'a> {
    pub fn parse(typed: &'a str) -> Result<Self> {
        let (name, scheme) = typed.split_once(':').unwrap_or((typed, ""));
        let (name, scheme) = (name.trim(), scheme.trim());
        let name = if name.is_empty() || name.eq_ignore_ascii_case(BEARER) { AUTHORIZATION } else { name };
        check_header_name(name)?;
        let scheme = match scheme {
            "" => name.eq_ignore_ascii_case(AUTHORIZATION).then_some(BEARER),
            _ if is_scheme(scheme) => Some(scheme),
            _ => fail!("The header must be a name such as X-API-Key, without the key itself."),
        };
        Ok(Self { name, scheme })
    }

    /// Whether this is surely a header's name, and not a key that was pasted in its place.
    pub fn may_be_shown(&self) -> bool {
        let is_usual = is_secret_name(self.name) || strip_word(self.name, "x-").is_some();
        is_usual && !self.name.contains(|c: char| c.is_ascii_digit()) && !is_opaque(self.name)
    }

    fn is_default(&self) -> bool {
        self.name.eq_ignore_ascii_case(AUTHORIZATION) && self.scheme == Some(BEARER)
    }
}

/// The default is blank.
impl fmt::Display for KeyHeader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.scheme {
            _ if self.is_default() => Ok(()),
            Some(scheme) => write!(f, "{}: {scheme}", self.name),
            None => f.write_str(self.name),
        }
    }
}

/// Whether text can be sent as a header's value unchanged.
pub fn is_header_value(text: &str) -> bool {
    text.len() <= limits::FIELD_BYTES && text::is_printable_ascii(text)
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

/// Short and without digits, unlike a key.
fn is_scheme(word: &str) -> bool {
    word.len() <= 20
        && !is_opaque(word)
        && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte))
}

fn name_and_value(line: &str) -> (&str, &str) {
    let (name, value) = line.trim_end_matches(',').split_once(':').unwrap_or_default();
    (unquoted(name), unquoted(value))
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}
