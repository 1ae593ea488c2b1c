//! Connect links, each of which works once.
//!
//! A link holds a nonce, and so does the `state` of a sign-in. The account stores only the latest, so a newer
//! link ends whatever an older one had begun.

use super::Account;
use super::records::{NONCE, Nonce, Stage};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::{Result, limits};

/// Proof that a nonce was spent by this attempt and no other.
pub(super) struct Attempt(Nonce);

impl<R: Runtime> Account<R> {
    /// The stored nonce, if it is this one, at this stage, and still good.
    pub(super) fn good_nonce(&self, given: &Secret, stage: Stage) -> Result<Option<Nonce>> {
        let now = self.cx.runtime.now();
        let is_good = |nonce: &Nonce| nonce.value == *given && nonce.stage == stage && now < nonce.expires_at;
        Ok(self.storage.read().get(NONCE)?.filter(is_good))
    }

    /// It does not wait, so of two racing uses of a nonce only one finds it good.
    pub(super) fn spend(&self, nonce: Nonce) -> Result<Attempt> {
        self.storage.write().put(NONCE, &Nonce { stage: Stage::Connecting, ..nonce.clone() })?;
        Ok(Attempt(nonce))
    }

    /// False once a newer link, or a disconnect, has superseded the attempt.
    pub(super) fn is_current(&self, attempt: &Attempt) -> Result<bool> {
        Ok(self.storage.read().get(NONCE)?.is_some_and(|nonce| nonce.value == attempt.0.value))
    }

    /// Lets the link be used again, until its first expiry.
    pub(super) fn reopen(&self, attempt: Attempt) -> Result<()> {
        self.storage.write().put(NONCE, &attempt.0)
    }

    pub(super) fn new_nonce(&self, stage: Stage) -> Result<Secret> {
        let value = Secret::random(&self.cx.runtime);
        let expires_at = self.cx.runtime.now() + limits::CONNECT_LINK;
        self.storage.write().put(NONCE, &Nonce { value: value.clone(), expires_at, stage })?;
        Ok(value)
    }

    pub(super) fn new_link(&self) -> Result<String> {
        Ok(format!("{}/{}/{}", self.cx.base_url()?, self.id, self.new_nonce(Stage::Initiation)?.expose()))
    }
}
