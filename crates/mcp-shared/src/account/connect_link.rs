//! Connect links, each of which connects once.
//!
//! A link holds a nonce, and so does the `state` of a sign-in. The account stores only the latest, so a newer
//! link ends whatever an older one had begun. While the browser is away signing in, the link's nonce is kept with
//! that sign-in, so that the user can come back to the form.

use super::Account;
use super::records::{DRAFT, NONCE, Nonce, SIGN_IN, Stage};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::{Result, limits};

/// Proof that a nonce was spent by this attempt and no other.
pub(super) struct Attempt(Nonce);

impl<R: Runtime> Account<R> {
    /// The stored nonce, if it is this one, at this stage, and still good.
    pub(super) fn good_nonce(&self, given: &Secret, stage: Stage) -> Result<Option<Nonce>> {
        Ok(self.storage.read().get(NONCE)?.filter(|nonce| self.is_good(nonce, given, stage)))
    }

    /// The link with this nonce, if it is still good and no attempt on it is running.
    pub(super) fn good_link(&self, given: &Secret) -> Result<Option<Nonce>> {
        let link = match self.storage.read().get(NONCE)? {
            Some(Nonce { stage: Stage::OAuth, .. }) => {
                self.storage.read().get(SIGN_IN)?.and_then(|sign_in| sign_in.link)
            }
            nonce => nonce,
        };
        Ok(link.filter(|link| self.is_good(link, given, Stage::Initiation)))
    }

    /// Once a link has been opened, its user may need a while to fetch a key or register a client.
    pub(super) fn keep_open(&self, link: Nonce) -> Result<Nonce> {
        if link.is_opened {
            return Ok(link);
        }
        let expires_at = link.expires_at + limits::UNFINISHED_CONNECT - limits::CONNECT_LINK;
        let link = Nonce { expires_at, is_opened: true, ..link };
        self.storage.write().put(NONCE, &link)?;
        Ok(link)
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

    /// Ends an attempt that failed, and lets the link that it came from be used again.
    pub(super) fn reopen(&self, _: Attempt, link: Option<&Nonce>) -> Result<()> {
        match link {
            Some(link) => self.storage.write().put(NONCE, link),
            None => self.storage.write().delete(NONCE),
        }
    }

    pub(super) fn new_nonce(&self, stage: Stage) -> Result<Secret> {
        let value = Secret::random(&self.cx.runtime);
        let expires_at = self.cx.runtime.now() + limits::CONNECT_LINK;
        self.storage
            .write()
            .put(NONCE, &Nonce { value: value.clone(), expires_at, stage, is_opened: false })?;
        Ok(value)
    }

    pub(super) fn new_link(&self) -> Result<String> {
        self.storage.write().delete(DRAFT)?;
        self.link_url(&self.new_nonce(Stage::Initiation)?)
    }

    pub(super) fn link_url(&self, nonce: &Secret) -> Result<String> {
        Ok(format!("{}/{}/{}", self.cx.base_url()?, self.id, nonce.expose()))
    }

    fn is_good(&self, nonce: &Nonce, given: &Secret, stage: Stage) -> bool {
        nonce.value == *given && nonce.stage == stage && self.cx.runtime.now() < nonce.expires_at
    }
}
