//! Credentials, in a type that cannot be printed by accident. `redactor` takes them out of a server's words.

use std::fmt;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::ports::Runtime;
pub use super::redactor::{ExactSecrets, Redactor};

pub(super) const REDACTED: &str = "[redacted]";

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
        f.write_str(REDACTED)
    }
}

/// Whether a query parameter of this name probably holds a credential.
/// It goes by whole words, so that `assignee`, `design` and `author` do not count.
pub fn is_secret_name(name: &str) -> bool {
    const WORDS: [&str; 9] =
        ["auth", "authorization", "credential", "credentials", "jwt", "pass", "pwd", "sig", "signature"];
    const ENDINGS: [&str; 5] = ["key", "token", "secret", "password", "passwd"];
    name.to_snake_case().split('_').any(|word| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
    })
}
