//! What an account stores. Keys and shapes are a format, shared with the reference.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::ports::{Millis, Store};
use crate::base::secrets::Secret;
use crate::base::{Result, json};
use crate::net::credential::Credential;
use crate::net::mcp::Protocol;
use crate::net::oauth::{Authorization, Challenge, Client, Discovery, Tokens};
use crate::policy::endpoint::Endpoint;

pub const SERVER: Key<Server> = Key::new("server");
pub const NONCE: Key<Nonce> = Key::new("nonce");
pub const GENERATION: Key<u64> = Key::new("connectionGeneration");
pub const CONNECTED: Key<bool> = Key::new("connected");
pub const EXPIRED_NOTIFIED: Key<bool> = Key::new("expiredNotified");
pub const TOKENS: Key<Tokens> = Key::new("tokens");
pub const CLIENT: Key<Client> = Key::new("oauthClient");
pub const DISCOVERY: Key<Discovery> = Key::new("oauthDiscovery");

pub const API_KEY: Key<Credential> = Key::new("apiKey");
pub const PROTOCOL: Key<Remembered> = Key::new("protocol");
/// What the server has asked for since the account connected.
pub const CHALLENGE: Key<Challenge> = Key::new("challenge");
pub const REFRESH_REFUSALS: Key<u32> = Key::new("refreshRefusals");
pub const SIGN_IN: Key<SignIn> = Key::new("signIn");
pub const STAGED: Key<Staged> = Key::new("stagedConnection");
/// Set once the host has given a handoff, after which a reconnect is never committed without it.
pub const HANDED_OFF: Key<bool> = Key::new("handedOff");

/// Only the reference reads these, and they would mislead it about a newer connection.
const REFERENCE_ONLY: [&str; 4] = ["mcpSessionId", "reconnecting", "oauthVerifier", "pendingAuth"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub endpoint: Endpoint,
    pub server_id: String,
    pub server_name: String,
    pub provenance: Provenance,
    pub auth: Auth,
    /// Tells a user's accounts on one server apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    User,
    Deployment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    None,
    OAuth,
    /// The user's API key, or the deployment's token.
    Token,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Nonce {
    pub value: Secret,
    pub expires_at: Millis,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Initiation,
    Connecting,
    OAuth,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Remembered {
    pub agreed: Protocol,
    /// The server has lost the session, or refuses the revision.
    pub lapsed: bool,
    /// A digest of the deployment's token, since a session belongs to the token that opened it.
    pub opened_with: Option<String>,
}

/// Everything that connecting replaces. It stays apart from the live one until it is committed.
#[derive(Serialize, Deserialize)]
pub struct Connection {
    pub server: Server,
    pub api_key: Option<Credential>,
    pub client: Option<Client>,
    pub discovery: Option<Discovery>,
    pub tokens: Option<Tokens>,
    pub protocol: Option<Remembered>,
}

/// A connection that waits for the browser to come back from the authorization server.
#[derive(Serialize, Deserialize)]
pub struct SignIn {
    pub server: Server,
    pub authorization: Authorization,
}

/// A reconnect that waits for the host to commit it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Staged {
    pub connection: Connection,
    pub stage_id: Secret,
    pub expires_at: Millis,
}

pub struct Key<T>(&'static str, PhantomData<T>);

impl<T> Key<T> {
    const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

pub struct Records<B>(Box<dyn Store<B>>);

impl<B> Records<B> {
    pub fn new(store: Box<dyn Store<B>>) -> Self {
        Self(store)
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>> {
        self.0.get(key.0)?.map(|text| json::read(&text)).transpose()
    }

    pub fn is_set(&self, key: Key<bool>) -> Result<bool> {
        Ok(self.get(key)? == Some(true))
    }

    pub fn put<T: Serialize>(&self, key: Key<T>, value: &T) -> Result<()> {
        self.0.put(key.0, &json::write(value))
    }

    pub fn delete<T>(&self, key: Key<T>) -> Result<()> {
        self.0.delete(key.0)
    }

    /// Ends the live connection. Old credentials go before the server changes, and new ones come after,
    /// so that a write that fails midway never pairs a credential with another endpoint.
    pub fn retire(&self) -> Result<()> {
        self.put(GENERATION, &(self.get(GENERATION)?.unwrap_or(0) + 1))?;
        let replaced = [
            TOKENS.0,
            API_KEY.0,
            CLIENT.0,
            DISCOVERY.0,
            PROTOCOL.0,
            CHALLENGE.0,
            REFRESH_REFUSALS.0,
            EXPIRED_NOTIFIED.0,
        ];
        replaced.into_iter().chain(REFERENCE_ONLY).try_for_each(|key| self.0.delete(key))
    }

    /// Makes `connection` the live one, after [`Self::retire`].
    pub fn install(&self, connection: &Connection) -> Result<()> {
        self.put(SERVER, &connection.server)?;
        self.put_if_some(CLIENT, &connection.client)?;
        self.put_if_some(DISCOVERY, &connection.discovery)?;
        self.put_if_some(TOKENS, &connection.tokens)?;
        self.put_if_some(API_KEY, &connection.api_key)?;
        self.put_if_some(PROTOCOL, &connection.protocol)?;
        self.put(CONNECTED, &true)
    }

    fn put_if_some<T: Serialize>(&self, key: Key<T>, value: &Option<T>) -> Result<()> {
        value.as_ref().map_or(Ok(()), |value| self.put(key, value))
    }
}

impl Server {
    /// `text`, followed by the account's label if it has one.
    pub fn labelled(&self, text: &str) -> String {
        self.label.as_ref().map_or_else(|| text.into(), |label| format!("{text} ({label})"))
    }
}

impl Connection {
    pub fn to(server: Server) -> Self {
        Self { server, api_key: None, client: None, discovery: None, tokens: None, protocol: None }
    }
}
