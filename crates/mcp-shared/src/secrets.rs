//! Keeping credentials out of messages.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use url::form_urlencoded::byte_serialize;

use crate::ports::Runtime;
use crate::{json, text};

/// A credential. It does not print, and it compares in constant time.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    /// 32 random bytes in lower-case hex.
    pub fn random(runtime: &impl Runtime) -> Self {
        Self(hex::encode(runtime.random()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

/// The secrets that a server could echo in one exchange.
#[derive(Clone, Default)]
pub struct Redactor(Vec<String>);

impl Redactor {
    /// Shorter values would match ordinary words.
    const SHORTEST: usize = 4;
    const QUOTED_CHARS: usize = 200;

    pub fn add(&mut self, secret: &str) {
        if secret.len() < Self::SHORTEST {
            return;
        }
        let in_json = json::write(secret).trim_matches('"').to_owned();
        self.0.extend([
            secret.to_owned(),
            text::encode_component(secret),
            byte_serialize(secret.as_bytes()).collect(),
            in_json.replace('/', "\\/"),
            in_json,
        ]);
        self.0.sort_by_key(|spelling| Reverse(spelling.len()));
        self.0.dedup();
    }

    /// Adds a header's value, and the credential after its scheme.
    pub fn add_header(&mut self, value: &str) {
        self.add(value.split_once(' ').map_or(value, |(_, credential)| credential));
    }

    pub fn redact(&self, said: &str) -> String {
        self.0.iter().fold(said.to_owned(), |said, secret| said.replace(secret, "[redacted]"))
    }

    /// A server's words, fit for a message. Secrets go first, since a cut could leave part of one.
    pub fn quote(&self, said: &str) -> String {
        text::line(&self.redact(said), Self::QUOTED_CHARS)
    }
}
