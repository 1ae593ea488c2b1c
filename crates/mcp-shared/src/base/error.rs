//! The error that people and agents read. Code never decides on its text: a failure that code must tell
//! apart has a type of its own, such as `mcp::Cause`, `oauth::TokenError` or `ports::CallError`.

use serde::{Deserialize, Serialize};

/// A failure as a person or an agent reads it. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format!($($message)*)).into())
    };
}
