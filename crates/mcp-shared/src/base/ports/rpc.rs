//! Calls to the host, and to an account object.

use futures_util::future::LocalBoxFuture;

use super::Millis;
use crate::base::{Error, Result};

/// The host's approval queue, as one session holds it.
pub trait Queue<J> {
    fn authorize_observation(&self, description: J) -> impl Future<Output = Result<()>>;
    fn submit_action(&self, id: u64, description: J) -> impl Future<Output = Result<()>>;
}

/// The way to one account object. Each call takes a new stub, and carries its text there and back unchanged.
pub trait AccountLink<B> {
    /// Calls [`crate::Account::answer`].
    fn ask(&self, question: &str) -> LocalBoxFuture<'static, Result<String, CallError>>;
    /// Calls [`crate::Account::list`], whose answer comes with the pages of a listing.
    fn list(&self, question: &str) -> LocalBoxFuture<'static, Result<(String, Vec<B>), CallError>>;
}

/// Why a call to another object gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallError {
    pub kind: CallErrorKind,
    pub error: Error,
}

/// Cloudflare marks the first two kinds on what it throws (Durable Objects documentation, "Error handling").
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallErrorKind {
    /// The same call may work on a new stub. The first may have arrived all the same.
    Retryable,
    /// Another call would only add to the load.
    Overloaded,
    /// The receiver has no such method.
    MissingMethod,
    Other,
}

/// An account object's alarm and lifetime, and the host's connect callback that it stores.
pub trait AccountHost {
    fn set_alarm(&self, at: Option<Millis>) -> LocalBoxFuture<'static, Result<()>>;
    /// Deletes all storage, the callback included.
    fn erase(&self) -> LocalBoxFuture<'static, Result<()>>;
    /// Calls the host. Gives what it returned as JSON text, if anything.
    fn call_back(&self, call: Callback) -> LocalBoxFuture<'static, Result<Option<String>, CallError>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callback {
    Complete { expires_at: Option<Millis> },
    ReconnectComplete { stage_id: String, expires_at: Option<Millis> },
    CredentialsRestored { expires_at: Option<Millis> },
    CredentialsExpired,
}

impl From<CallError> for Error {
    fn from(failure: CallError) -> Self {
        failure.error
    }
}
