//! Giving out a current credential and session, one request at a time.

use std::rc::Rc;

use futures_util::FutureExt;
use sha2::{Digest, Sha256};

use super::records::{API_KEY, Auth, GENERATION, PROTOCOL, Provenance, Remembered, Server, TOKENS};
use super::{Account, PORTAL_MOVED};
use crate::base::ports::Runtime;
use crate::base::{Error, Result, fail, json, limits};
use crate::config::connector::PresetAuth;
use crate::net::credential::Credential;
use crate::net::mcp::{self, Failure, Lease, Protocol, RECONNECTED, Trouble};
use crate::net::oauth::Tokens;

/// The connection as it stands in storage and in the deployment's settings.
pub(super) struct Live {
    pub server: Server,
    pub generation: u64,
    /// Fails when only reconnecting can help.
    pub credential: Result<Credential>,
    pub tokens: Option<Tokens>,
    pub protocol: Option<Remembered>,
}

#[derive(Clone)]
pub(super) struct HandshakeFailure {
    credential: Credential,
    failure: Failure,
}

impl<R: Runtime> Account<R> {
    /// Only a caller that names the account's own endpoint gets one.
    pub(super) async fn lease(self: &Rc<Self>, endpoint: &str, requests: u32) -> Result<Lease> {
        let live = self.live_at(endpoint, None)?;
        match self.lease_from(&live, requests).filter(|_| !self.is_due_refresh(&live)) {
            Some(lease) => Ok(lease),
            None => self.prepare_lease(endpoint, live.generation, requests).await,
        }
    }

    /// With a `generation`, fails if the account has been connected anew since.
    pub(super) fn live_at(&self, endpoint: &str, generation: Option<u64>) -> Result<Rc<Live>> {
        let cached = self.live.borrow().clone();
        let live = cached.map_or_else(|| self.load().map(Rc::new), Ok)?;
        self.live.replace(Some(live.clone()));
        if live.server.endpoint.as_str() != endpoint {
            fail!("The account is now connected to another endpoint. Add the connection again.");
        }
        if generation.is_some_and(|generation| generation != live.generation) {
            fail!("{RECONNECTED}");
        }
        Ok(live)
    }

    /// The first of `count` ids in a row. They follow the clock, so that none has to be stored for a restart.
    /// They fit 31 bits.
    pub(super) fn request_ids(&self, count: u32) -> u32 {
        const PER_MILLISECOND: u64 = 8;
        let now = self.cx.runtime.now();
        let id = (self.last_request.get() + 1).max(now * PER_MILLISECOND);
        self.last_request.set(id + u64::from(count) - 1);
        // Ids that run ahead of the clock are known only here, and an object with work keeps its state.
        let lead = self.last_request.get() / PER_MILLISECOND - now;
        if lead > 0 {
            let runtime = self.cx.runtime.clone();
            self.cx.runtime.spawn(Box::pin(async move { runtime.sleep(lead + 1).await }));
        }
        (id % (i32::MAX as u64 - limits::CALLS_IN_FLIGHT as u64)) as u32 + 1
    }

    fn lease_from(&self, live: &Live, requests: u32) -> Option<Lease> {
        let protocol = live.protocol.as_ref().filter(|it| !it.lapsed)?.agreed.clone();
        let credential = live.credential.clone().ok()?;
        Some(Lease {
            generation: live.generation,
            credential,
            protocol,
            request_id: self.request_ids(requests),
        })
    }

    async fn prepare_lease(self: &Rc<Self>, endpoint: &str, generation: u64, requests: u32) -> Result<Lease> {
        const ATTEMPTS: usize = 3;
        let current = || self.live_at(endpoint, Some(generation));
        let live = current()?;
        if let Err(error) = &live.credential {
            return Err(self.expire(&live, error.clone()).await);
        }
        if self.is_due_refresh(&live) {
            self.refresh_when_due(&live).await?;
        }
        let mut is_repeat = false;
        for _ in 0..ATTEMPTS {
            let live = current()?;
            if let Some(lease) = self.lease_from(&live, requests) {
                return Ok(lease);
            }
            let shaken = self.handshake.join(|| self.clone().shake_hands(live).boxed_local()).await;
            let Err(HandshakeFailure { credential, failure }) = shaken else { continue };
            if !failure.cause.is_about_credential() {
                return Err(failure.into());
            }
            let trouble =
                Trouble { generation, credential, protocol: None, cause: failure.cause.clone(), is_repeat };
            self.recover(endpoint, trouble).await.map_err(|advice| failure.clone().with_advice(advice))?;
            if std::mem::replace(&mut is_repeat, true) {
                return Err(failure.into());
            }
        }
        self.lease_from(&*current()?, requests)
            .ok_or_else(|| Error::new("The server keeps losing its session."))
    }

    async fn shake_hands(self: Rc<Self>, live: Rc<Live>) -> Result<(), HandshakeFailure> {
        let credential = live.credential.clone().unwrap_or_default();
        let endpoint = &live.server.endpoint;
        let revision = live.protocol.as_ref().map(|it| it.agreed.revision);
        let greeting =
            mcp::negotiate(&self.cx, endpoint, &credential, revision, &|| self.request_ids(1)).await;
        let stored = greeting.and_then(|greeting| {
            self.live_at(endpoint.as_str(), Some(live.generation)).map_err(Failure::not_sent)?;
            let remembered = remember(&live.server, &credential, greeting.protocol);
            self.change().put(PROTOCOL, &remembered).map_err(Failure::not_sent)
        });
        stored.map_err(|failure| HandshakeFailure { credential, failure })
    }

    fn load(&self) -> Result<Live> {
        let server = self.server()?;
        let tokens = if server.auth == Auth::OAuth { self.records.get(TOKENS)? } else { None };
        let missing = || Error::new("The account's credentials are missing.");
        let credential = match (self.cx.preset()?.map(|preset| &preset.auth), server.auth) {
            _ if self.cx.check_serves(&server.endpoint).is_err() => Err(Error::new(PORTAL_MOVED)),
            (None | Some(PresetAuth::None | PresetAuth::OAuth(_)), Auth::None) => Ok(Credential::default()),
            (None | Some(PresetAuth::OAuth(_)), Auth::OAuth) => {
                tokens.as_ref().map(|tokens| Credential::bearer(&tokens.access_token)).ok_or_else(missing)
            }
            (None, Auth::Token) => self.records.get(API_KEY)?.ok_or_else(missing),
            (Some(PresetAuth::Token(credential)), Auth::Token) => Ok(credential.clone()),
            (Some(_), _) => {
                Err(Error::new("The way that this deployment signs in to its portal has changed."))
            }
        };
        let opened_with = credential.as_ref().ok().and_then(|credential| token_digest(&server, credential));
        let protocol = self.records.get(PROTOCOL)?;
        let protocol =
            protocol.map(|it| Remembered { lapsed: it.lapsed || it.opened_with != opened_with, ..it });
        Ok(Live {
            generation: self.records.get(GENERATION)?.unwrap_or(0),
            server,
            credential,
            tokens,
            protocol,
        })
    }
}

pub(super) fn remember(server: &Server, credential: &Credential, agreed: Protocol) -> Remembered {
    Remembered { agreed, lapsed: false, opened_with: token_digest(server, credential) }
}

fn token_digest(server: &Server, credential: &Credential) -> Option<String> {
    let is_deployments = server.provenance == Provenance::Deployment && server.auth == Auth::Token;
    is_deployments.then(|| hex::encode(Sha256::digest(json::write(credential))))
}
