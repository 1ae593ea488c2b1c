//! The state that an account is in.
//!
//! Storage spreads it over several records, in a format that the reference shares. [`Account::state`] reads
//! those into one [`State`], which is cached until the next write.

use std::cell::RefCell;
use std::rc::Rc;

use super::Account;
use super::expiry::Expiry;
use super::records::{
    API_KEY, Auth, CONNECTED, EXPIRED_NOTIFIED, EXPIRY, GENERATION, HEADERS, SERVER, Server, TOKENS,
};
use crate::base::ports::Runtime;
use crate::base::records::Records;
use crate::base::{Error, Result, fail};
use crate::config::connector::PresetAuth;
use crate::net::credential::Credential;
use crate::net::mcp::RECONNECTED;
use crate::net::oauth::Tokens;

pub(super) const PORTAL_MOVED: &str = "The portal has moved.";

#[derive(Clone)]
pub(super) enum State {
    /// It has not connected yet, or it has been disconnected.
    Unconnected,
    /// It connected, but the host failed to take it. The alarm will erase it.
    Orphaned(Rc<Connection>),
    Live(Rc<Connection>),
    /// The user has to reconnect, unless a call works again. Calls are still sent.
    Expired(Rc<Connection>, Expiry),
}

/// The server that an account is connected to, and how it authenticates there.
pub(super) struct Connection {
    pub server: Server,
    /// Rises each time that the account is connected anew.
    pub generation: u64,
    /// Fails when only reconnecting can help.
    pub credential: Result<Credential>,
    pub tokens: Option<Tokens>,
    /// See [`crate::net::mcp::Lease::principal`].
    pub principal: String,
}

pub(super) struct Storage<B> {
    records: Records<B>,
    state: RefCell<Option<State>>,
}

impl<B> Storage<B> {
    pub fn new(records: Records<B>) -> Self {
        Self { records, state: RefCell::default() }
    }

    pub fn read(&self) -> &Records<B> {
        &self.records
    }

    /// The way to every write. A write that fails may still have landed, so the cached state goes first.
    pub fn write(&self) -> &Records<B> {
        self.forget();
        &self.records
    }

    pub fn forget(&self) {
        self.state.take();
    }
}

impl State {
    pub fn connection(&self) -> Result<Rc<Connection>> {
        match self {
            Self::Unconnected => {
                fail!(
                    "This account is disconnected. Connect the server again and make a new connection to it."
                )
            }
            Self::Orphaned(connection) | Self::Live(connection) | Self::Expired(connection, _) => {
                Ok(connection.clone())
            }
        }
    }

    /// Whether the host has the account. Connecting it again is then a reconnect.
    pub fn is_known_to_host(&self) -> bool {
        matches!(self, Self::Live(_) | Self::Expired(..))
    }

    pub fn expiry(&self) -> Option<&Expiry> {
        if let Self::Expired(_, expiry) = self { Some(expiry) } else { None }
    }
}

impl<R: Runtime> Account<R> {
    pub(super) fn state(&self) -> Result<State> {
        if let Some(state) = self.storage.state.borrow().as_ref() {
            return Ok(state.clone());
        }
        let state = self.load_state()?;
        self.storage.state.replace(Some(state.clone()));
        Ok(state)
    }

    pub(super) fn server(&self) -> Result<Server> {
        Ok(self.state()?.connection()?.server.clone())
    }

    /// Only a caller that names the account's own endpoint gets the connection.
    pub(super) fn connection_to(&self, endpoint: &str) -> Result<Rc<Connection>> {
        let connection = self.state()?.connection()?;
        // A wrong setting is for an administrator to mend, and must not make the account expire.
        self.cx.preset()?;
        connection.server.check_against(&self.cx.servers)?;
        if connection.server.endpoint.as_str() != endpoint {
            fail!("The account is now connected to another endpoint. Add the connection again.");
        }
        Ok(connection)
    }

    /// The same, for work that began on the connection of this `generation`.
    pub(super) fn same_connection(&self, endpoint: &str, generation: u64) -> Result<Rc<Connection>> {
        let connection = self.connection_to(endpoint)?;
        if connection.generation != generation {
            fail!("{RECONNECTED}");
        }
        Ok(connection)
    }

    /// A connection as it stands after an await. It fails if that one has been replaced or erased.
    pub(super) fn reload(&self, earlier: &Connection) -> Result<Rc<Connection>> {
        self.same_connection(earlier.server.endpoint.as_str(), earlier.generation)
    }

    fn load_state(&self) -> Result<State> {
        let records = self.storage.read();
        let Some(server) = records.get(SERVER)? else { return Ok(State::Unconnected) };
        let generation = records.get(GENERATION)?.unwrap_or(0);
        // Tokens that cannot be read count as missing, so that the user can still reconnect.
        let tokens = if server.auth == Auth::OAuth { records.get(TOKENS).ok().flatten() } else { None };
        let credential = self.credential_for(&server, tokens.as_ref());
        let digest = credential.as_ref().ok().and_then(|credential| self.token_digest(&server, credential));
        let principal = principal(generation, digest.as_deref());
        let connection = Rc::new(Connection { server, generation, credential, tokens, principal });
        if !records.is_set(CONNECTED)? {
            return Ok(State::Orphaned(connection));
        }
        // After a rollback, a release that does not know this record may have reconnected the account.
        Ok(match records.get(EXPIRY)?.filter(|expiry| expiry.generation == generation) {
            Some(expiry) => State::Expired(connection, expiry),
            None if records.is_set(EXPIRED_NOTIFIED)? => State::Expired(connection, Expiry::of(generation)),
            None => State::Live(connection),
        })
    }

    /// A deployment's token is read from its settings each time, and never stored.
    fn credential_for(&self, server: &Server, tokens: Option<&Tokens>) -> Result<Credential> {
        let preset = self.cx.connector.preset()?;
        if preset.is_some_and(|preset| preset.endpoint != server.endpoint) {
            fail!("{PORTAL_MOVED}");
        }
        let stored = match (preset.map(|preset| &preset.auth), server.auth) {
            (None | Some(PresetAuth::None | PresetAuth::OAuth(_)), Auth::None) => Some(Credential::default()),
            (None | Some(PresetAuth::OAuth(_)), Auth::OAuth) => {
                tokens.map(|tokens| Credential::bearer(&tokens.access_token))
            }
            (None, Auth::Token) => self.storage.read().get(API_KEY)?,
            (Some(PresetAuth::Token(credential)), Auth::Token) => Some(credential.clone()),
            (Some(_), _) => fail!("The way that this deployment signs in to its portal has changed."),
        };
        let stored = stored.ok_or_else(|| Error::new("The account's credentials are missing."))?;
        self.check_listed_client(server)?;
        let own = stored.and(self.storage.read().get(HEADERS)?.unwrap_or_default());
        Ok(self.with_listed_headers(&server.endpoint, own))
    }
}

/// A session belongs to the connection, and to the deployment's token, that opened it.
pub(super) fn principal(generation: u64, token_digest: Option<&str>) -> String {
    format!("{generation}:{}", token_digest.unwrap_or_default())
}
