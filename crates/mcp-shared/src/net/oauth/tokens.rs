//! What an issuer gave, and when it runs out.

use serde::{Deserialize, Serialize};

use crate::base::limits;
use crate::base::ports::Millis;
use crate::base::secrets::Secret;

/// Stored as `tokens`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tokens {
    pub access_token: Secret,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_token: Option<Secret>,
    pub(super) token_type: Option<String>,
    /// In seconds. Without it, `expiresAt` is only the reference's guess.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expires_in: Option<f64>,
    #[serde(rename = "expiresAt", skip_serializing_if = "Option::is_none")]
    pub(super) expires_at: Option<f64>,
    pub(super) issuer: Option<String>,
    /// What the grant was made for, and so what every refresh names.
    pub(super) resource: Option<String>,
    /// Whether the issuer refuses to be told the resource.
    #[serde(rename = "omitsResource", default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) omits_resource: bool,
    /// What was granted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) scope: Option<String>,
    #[serde(rename = "requestedScope")]
    pub(super) requested_scope: Option<String>,
}

impl Tokens {
    /// `None` when the server stated no lifetime.
    pub fn expiry(&self) -> Option<Millis> {
        self.expires_in.and(self.expires_at).map(|at| at as Millis)
    }

    pub fn has_expired(&self, now: Millis) -> bool {
        self.expiry().is_some_and(|expiry| now >= expiry)
    }

    /// Whether age could be why a server refuses the access token.
    pub fn may_be_old(&self, now: Millis) -> bool {
        let from = if self.refresh_token.is_some() { self.refresh_from() } else { self.expiry() };
        from.is_none_or(|from| now >= from)
    }

    /// The scopes that were asked for, with spaces between them.
    pub fn scopes(&self) -> Option<&str> {
        self.requested_scope.as_deref().or(self.scope.as_deref())
    }

    /// A short-lived token gets a shorter margin, or every call would refresh it.
    pub fn refresh_from(&self) -> Option<Millis> {
        let half_life = (self.expires_in? * 500.0) as Millis;
        Some(self.expiry()?.saturating_sub(half_life.min(limits::REFRESH_MARGIN)))
    }

    /// When the account stops working for certain, which is never while it can refresh.
    pub fn final_expiry(&self) -> Option<Millis> {
        self.expiry().filter(|_| self.refresh_token.is_none())
    }
}
