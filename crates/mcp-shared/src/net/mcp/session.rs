//! The session that one client has with its server, kept in its object's storage across restarts.
//!
//! Servers keep state in a session, such as a browser's open page. So no two bindings share one.

use std::cell::{Cell, RefCell, RefMut};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Protocol;
use crate::base::Result;
use crate::base::ports::Millis;
use crate::base::records::{Key, Records};

const SESSION: Key<Session> = Key::new("session");

/// What a handshake agreed, and for whom. With a server that gives no session id, that is only the revision.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    /// The [`super::Lease::principal`] that opened it. No other may use it.
    pub(super) principal: String,
    pub(super) protocol: Protocol,
    /// A closed session still tells the next handshake which revision to offer.
    pub(super) is_open: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) instructions: Option<String>,
}

pub(super) struct SessionStore<B> {
    records: Records<B>,
    cached: RefCell<Option<Session>>,
    /// When the server last answered in the present session, unless it has failed to since.
    answered_at: Cell<Option<Millis>>,
}

/// Tells one session from another without holding its id, which is a secret.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionMark {
    principal: String,
    digest: String,
}

impl SessionMark {
    /// `None` for a server that has no sessions.
    pub(super) fn of(principal: &str, protocol: &Protocol) -> Option<Self> {
        let digest = hex::encode(Sha256::digest(protocol.session.as_ref()?));
        Some(Self { principal: principal.into(), digest })
    }

    /// A session that the user ended by reconnecting does not count as lost.
    pub(super) fn was_lost_before(&self, later: &Self) -> bool {
        self.principal == later.principal && self.digest != later.digest
    }
}

impl Session {
    pub fn open(principal: String, protocol: Protocol) -> Self {
        Self { principal, protocol, is_open: true, instructions: None }
    }

    /// Adds what the server's greeting said about using it.
    pub fn with_instructions(self, instructions: Option<String>) -> Self {
        Self { instructions, ..self }
    }
}

impl<B> SessionStore<B> {
    pub fn new(records: Records<B>) -> Self {
        Self { records, cached: RefCell::default(), answered_at: Cell::default() }
    }

    pub fn get(&self) -> Option<Session> {
        self.loaded().clone()
    }

    pub fn open_for(&self, principal: &str) -> Option<Protocol> {
        let loaded = self.loaded();
        let session = loaded.as_ref().filter(|session| session.is_open && session.principal == principal)?;
        Some(session.protocol.clone())
    }

    pub fn put(&self, session: Session) -> Result<()> {
        // A write that fails may still have landed, so only storage knows what it holds then.
        self.forget();
        self.records.put(SESSION, &session)?;
        self.cached.replace(Some(session));
        Ok(())
    }

    /// Does nothing if another session has already taken this one's place.
    pub fn close(&self, protocol: &Protocol) -> Result<()> {
        match self.get() {
            Some(session) if session.is_open && session.protocol.is_same_session(protocol) => {
                self.put(Session { is_open: false, ..session })
            }
            _ => Ok(()),
        }
    }

    pub fn answered_at(&self) -> Option<Millis> {
        self.answered_at.get()
    }

    /// A late answer in an earlier session says nothing of the present one.
    pub fn note_answer(&self, protocol: &Protocol, now: Millis) {
        if self.cached.borrow().as_ref().is_some_and(|session| session.protocol.is_same_session(protocol)) {
            self.answered_at.set(Some(now));
        }
    }

    pub fn note_failure(&self) {
        self.answered_at.take();
    }

    /// A record that cannot be read counts as none, since a handshake can always replace it.
    fn loaded(&self) -> RefMut<'_, Option<Session>> {
        let mut cached = self.cached.borrow_mut();
        if cached.is_none() {
            *cached = self.records.get(SESSION).ok().flatten();
        }
        cached
    }

    /// Drops what is in memory.
    pub fn forget(&self) {
        self.answered_at.take();
        self.cached.take();
    }
}
