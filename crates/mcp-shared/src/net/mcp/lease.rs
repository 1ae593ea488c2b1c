//! Leases: an account's credential, given out for one request at a time.
//!
//! A client keeps no credential. It asks the account before each request, so a disconnect or a reconnect
//! takes effect at once, and one refresh serves every binding.

use serde::{Deserialize, Serialize};

use super::{Cause, Failure};
use crate::base::Result;
use crate::net::credential::Credential;
use crate::net::oauth::Challenge;
use crate::policy::endpoint::Endpoint;

pub(crate) const RECONNECTED: &str = "The account was reconnected meanwhile. Try again.";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lease {
    /// Rises each time that the account is connected anew.
    pub generation: u64,
    /// Who the server takes us for. A refresh leaves it the same, and any other new credential changes it.
    pub principal: String,
    pub credential: Credential,
    /// Whether the account counts as expired, and so wants to hear of a call that works.
    pub is_expired: bool,
}

/// A server's refusal of a leased credential, as the account is told of it.
#[derive(Serialize, Deserialize)]
pub struct AuthFailure {
    pub lease: Lease,
    pub challenge: Challenge,
    /// True for a 403 that asks for a scope, and false for a 401.
    pub needs_scope: bool,
    /// The tool that was being called, if any.
    pub tool: Option<String>,
    /// Whether the account has already tried to recover from a refusal of this request.
    pub is_repeat: bool,
}

/// Gives leases for one endpoint, directly or over RPC.
pub trait LeaseSource: Clone + 'static {
    fn endpoint(&self) -> &Endpoint;
    fn lease(&self) -> impl Future<Output = Result<Lease>>;
    /// Succeeds if a new lease is worth trying. The error says what a person must do.
    fn recover(&self, failure: AuthFailure) -> impl Future<Output = Result<()>>;
}

impl Lease {
    /// Another lease for the same piece of work, which must not pass into a newer connection.
    pub(crate) async fn renew(&self, account: &impl LeaseSource) -> Result<Self, Failure> {
        let lease = account.lease().await.map_err(Failure::not_sent)?;
        if lease.generation != self.generation {
            return Err(Failure::new(Cause::NotSent, RECONNECTED));
        }
        Ok(lease)
    }
}

impl AuthFailure {
    /// `None` if the failure says nothing of the credential.
    pub(super) fn of(failure: &Failure, lease: &Lease, tool: Option<&str>, is_repeat: bool) -> Option<Self> {
        let (challenge, needs_scope) = match &failure.cause {
            Cause::Unauthorized(challenge) => (challenge, false),
            Cause::Forbidden(challenge) if challenge.wants_more_scope() => (challenge, true),
            _ => return None,
        };
        let challenge = Challenge::clone(challenge);
        Some(Self { lease: lease.clone(), challenge, needs_scope, tool: tool.map(String::from), is_repeat })
    }
}
