//! One object's MCP client, and how it comes by its session.
//!
//! A client shakes hands when it has no open session for the account's present connection. A new binding
//! is spared that: the account hands over the session in which it has just listed the tools, and opens
//! another for itself when it next needs one.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use super::handshake::{Greeting, Handshake};
use super::message::Method;
use super::request_ids::RequestIds;
use super::session::SessionStore;
use super::{AuthFailure, Cause, Channel, Failure, Lease, LeaseSource, Protocol, Session, SessionMark};
use crate::base::Result;
use crate::base::ports::Runtime;
use crate::base::records::Records;
use crate::base::single_flight::SingleFlight;
use crate::net::credential::Credential;
use crate::net::http::Http;
use crate::policy::endpoint::Endpoint;

const HANDSHAKE_ATTEMPTS: usize = 3;

pub struct Client<R: Runtime> {
    pub(super) http: Http<R>,
    /// What we call ourselves to the server.
    pub(super) name: String,
    pub(super) sessions: SessionStore<R::Bytes>,
    /// Whether the server has said that its tools changed since the last listing began.
    pub(super) tools_changed: Cell<bool>,
    request_ids: Rc<RequestIds>,
    handshake: SingleFlight<Result<(), HandshakeFailure>>,
}

/// A session on its way from one client to another.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    session: Session,
    last_request_id: u64,
    tools_changed: bool,
}

/// Callers share a handshake, so the lease that it failed on may not be theirs.
#[derive(Clone)]
struct HandshakeFailure {
    lease: Lease,
    failure: Failure,
}

impl<R: Runtime> Client<R> {
    pub fn new(http: Http<R>, name: String, records: Records<R::Bytes>) -> Rc<Self> {
        Rc::new(Self {
            http,
            name,
            sessions: SessionStore::new(records),
            tools_changed: Cell::default(),
            request_ids: Rc::default(),
            handshake: SingleFlight::default(),
        })
    }

    /// Shakes hands on a credential that is not yet the account's. Nothing is stored.
    pub async fn greet(&self, endpoint: &Endpoint, credential: &Credential) -> Result<Greeting, Failure> {
        Handshake::new(self, endpoint, credential).negotiate(None).await
    }

    /// Asks for the tools in a greeted session, since some servers check a key only after the handshake.
    pub async fn try_listing(
        &self,
        endpoint: &Endpoint,
        credential: &Credential,
        protocol: &Protocol,
    ) -> Result<(), Failure> {
        let channel = self.channel(endpoint, credential, protocol);
        channel.step(self.runtime().now(), channel.rpc(Method::ListTools { cursor: None })).await.map(drop)
    }

    /// Makes `session` this client's own.
    pub fn keep(&self, session: Session) -> Result<()> {
        self.sessions.put(session)
    }

    /// Drops what is in memory of a connection that has been replaced or erased.
    pub fn forget(&self) {
        self.sessions.forget();
        self.handshake.forget();
    }

    /// Whether it has ever had a session, open or not.
    pub fn has_session(&self) -> bool {
        self.sessions.get().is_some()
    }

    /// `None` unless it has a session with an id.
    pub(super) fn session_mark(&self) -> Option<SessionMark> {
        self.sessions.get().and_then(|session| SessionMark::of(&session.principal, &session.protocol))
    }

    pub fn have_tools_changed(&self) -> bool {
        self.tools_changed.get()
    }

    /// Gives the session away. It is closed here first, so that it can never be given twice.
    pub fn hand_over(&self) -> Result<Option<Handover>> {
        let Some(session) = self.sessions.get() else { return Ok(None) };
        if session.protocol.session.is_some() || !session.protocol.cookies.is_empty() {
            self.sessions.close(&session.protocol)?;
        }
        let last_request_id = self.request_ids.last();
        Ok(Some(Handover { session, last_request_id, tools_changed: self.have_tools_changed() }))
    }

    pub fn take_over(&self, handover: Handover) -> Result<()> {
        self.request_ids.continue_after(handover.last_request_id);
        self.tools_changed.set(handover.tools_changed);
        self.keep(handover.session)
    }

    pub(super) fn runtime(&self) -> &R {
        &self.http.runtime
    }

    pub(super) fn next_request_id(&self) -> u32 {
        self.request_ids.next(self.runtime())
    }

    pub(super) fn channel<'a>(
        &'a self,
        endpoint: &'a Endpoint,
        credential: &'a Credential,
        protocol: &'a Protocol,
    ) -> Channel<'a, R> {
        Channel { client: self, endpoint, credential, protocol }
    }

    /// The open session, after a handshake if there is none. A handshake takes time, so `lease` is then renewed.
    pub(super) async fn open_session(
        self: &Rc<Self>,
        account: &impl LeaseSource,
        lease: &mut Lease,
    ) -> Result<Protocol, Failure> {
        let mut has_recovered = false;
        for _ in 0..HANDSHAKE_ATTEMPTS {
            if let Some(protocol) = self.sessions.open_for(&lease.principal) {
                return Ok(protocol);
            }
            let start = || self.clone().shake_hands(account.clone(), lease.clone()).boxed_local();
            if let Err(HandshakeFailure { lease: refused, failure }) = self.handshake.join(start).await
                && refused.principal == lease.principal
            {
                let auth_failure = AuthFailure::of(&failure, &refused, None, has_recovered);
                // Whatever became of the handshake, the request that waits for it has not left.
                let failure = Failure::not_sent(failure.into());
                let Some(auth_failure) = auth_failure else { return Err(failure) };
                if let Err(advice) = account.recover(auth_failure).await {
                    return Err(failure.with_advice(advice));
                }
                if has_recovered {
                    return Err(failure);
                }
                has_recovered = true;
            }
            *lease = lease.renew(account).await?;
        }
        let protocol = self.sessions.open_for(&lease.principal);
        protocol.ok_or_else(|| Failure::new(Cause::NotSent, "The server keeps losing its session."))
    }

    async fn shake_hands(
        self: Rc<Self>,
        account: impl LeaseSource,
        lease: Lease,
    ) -> Result<(), HandshakeFailure> {
        let outcome = async {
            let remembered = self.sessions.get().map(|session| session.protocol.revision);
            let handshake = Handshake::new(&self, account.endpoint(), &lease.credential);
            let greeting = handshake.negotiate(remembered).await?;
            // A late reply must not replace the session of a newer connection.
            if lease.renew(&account).await?.principal != lease.principal {
                return Ok(());
            }
            let session = Session::open(lease.principal.clone(), greeting.protocol.clone());
            self.keep(session.with_instructions(greeting.instructions)).map_err(Failure::not_sent)?;
            self.sessions.note_answer(&greeting.protocol, self.runtime().now());
            Ok(())
        };
        outcome.await.map_err(|failure| HandshakeFailure { lease, failure })
    }
}
