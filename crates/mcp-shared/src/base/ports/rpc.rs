//! Calls to the host, and to an account object.

use futures_util::future::LocalBoxFuture;

use super::Millis;
use crate::base::Result;

/// The host's approval queue, as one session holds it.
pub trait Queue<J> {
    fn authorize_observation(&self, description: J) -> impl Future<Output = Result<()>>;
    fn submit_action(&self, id: u64, description: J) -> impl Future<Output = Result<()>>;
}

/// The way to one account object. It carries texts to [`crate::Account`] and back unchanged.
pub trait AccountLink<B> {
    /// Calls [`crate::Account::answer`].
    fn ask(&self, question: &str) -> LocalBoxFuture<'static, Result<String>>;
    /// Calls [`crate::Account::list`].
    fn list(&self, question: &str) -> LocalBoxFuture<'static, Result<(String, Vec<B>)>>;
}

/// An account object's alarm and lifetime, and the host's connect callback that it stores.
pub trait AccountHost {
    fn set_alarm(&self, at: Option<Millis>) -> LocalBoxFuture<'static, Result<()>>;
    /// Deletes all storage, the callback included.
    fn erase(&self) -> LocalBoxFuture<'static, Result<()>>;
    /// Calls the host. Gives what it returned as JSON text, if anything.
    fn call_back(&self, call: Callback) -> LocalBoxFuture<'static, Result<Option<String>>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callback {
    Complete { expires_at: Option<Millis> },
    ReconnectComplete { stage_id: String, expires_at: Option<Millis> },
    CredentialsRestored { expires_at: Option<Millis> },
    CredentialsExpired,
}
