//! What an account stores. Keys and shapes are a format, which `docs/storage.md` describes.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::expiry::Expiry;
use super::form::Draft;
use super::permits::Permit;
use crate::base::ports::Millis;
use crate::base::records::{Key, Records};
use crate::base::secrets::Secret;
use crate::base::{Result, fail};
use crate::config::servers::ServerList;
use crate::net::credential::Credential;
use crate::net::mcp::Protocol;
use crate::net::oauth::{Authorization, Challenge, Client, Discovery, Tokens};
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;
use crate::policy::portal::NestedServers;

// The reference reads and writes these too.
pub const SERVER: Key<Server> = Key::new("server");
pub const NONCE: Key<Nonce> = Key::new("nonce");
pub const GENERATION: Key<u64> = Key::new("connectionGeneration");
pub const CONNECTED: Key<bool> = Key::new("connected");
pub const EXPIRED_NOTIFIED: Key<bool> = Key::new("expiredNotified");
pub const TOKENS: Key<Tokens> = Key::new("tokens");
pub const CLIENT: Key<Client> = Key::new("oauthClient");
pub const DISCOVERY: Key<Discovery> = Key::new("oauthDiscovery");

// These are ours alone.
pub const API_KEY: Key<Credential> = Key::new("apiKey");
/// Sent beside the key or the token.
pub const HEADERS: Key<Credential> = Key::new("extraHeaders");
/// The scope that the user named, which replaces what the server advertises.
pub const SCOPE: Key<String> = Key::new("chosenScope");
pub(super) const DRAFT: Key<Draft> = Key::new("formDraft");
pub(super) const EXPIRY: Key<Expiry> = Key::new("expiry");
/// When the host was last told that the account works, if it has not answered.
pub const RESTORE_SENT_AT: Key<Millis> = Key::new("restoreSentAt");
/// What the server has asked for since the account connected.
pub const CHALLENGE: Key<Challenge> = Key::new("challenge");
pub const REFRESH_REFUSALS: Key<u32> = Key::new("refreshRefusals");
pub(super) const PERMITS: Key<Vec<Permit>> = Key::new("permits");
pub const SIGN_IN: Key<SignIn> = Key::new("signIn");
pub const STAGED: Key<Staged> = Key::new("stagedConnection");
/// Set once the host has given a handoff, after which a reconnect is never committed without it.
pub const HANDED_OFF: Key<bool> = Key::new("handedOff");

/// The last generation up to which the account has had no sign-in, key or headers of its own.
pub const IMPERSONAL_UNTIL: Key<u64> = Key::new("impersonalUntil");
pub const NESTED_SERVERS: Key<NestedServers> = Key::new("nestedServers");

/// We read none of these. After a rollback, they would mislead their reader about a newer connection.
const FOREIGN: [&str; 5] = ["mcpSessionId", "reconnecting", "oauthVerifier", "pendingAuth", "protocol"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub endpoint: Endpoint,
    /// The endpoint with its secrets masked, which the host gets in its place. Without it, the URL has no
    /// secret, or the account is from a release that gave the host the whole URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_endpoint: Option<Endpoint>,
    pub server_id: String,
    pub server_name: String,
    pub provenance: Provenance,
    pub auth: Auth,
    /// Tells a user's accounts on one server apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Whether the secret in its URL came from an entry of `MCP_SERVERS`, and so may be used only while that stands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_entry: bool,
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_opened: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Initiation,
    Connecting,
    OAuth,
}

/// What the handshake of a new connection agreed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Greeted {
    pub protocol: Protocol,
    /// Of the deployment's token, if the handshake was made with one.
    pub token_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
}

/// Everything that connecting replaces. It stays apart from the live one until it is committed.
#[derive(Serialize, Deserialize)]
pub struct NewConnection {
    pub server: Server,
    pub api_key: Option<Credential>,
    pub headers: Option<Credential>,
    pub scope: Option<String>,
    pub client: Option<Client>,
    pub discovery: Option<Discovery>,
    pub tokens: Option<Tokens>,
    pub greeted: Option<Greeted>,
}

/// A connection that waits for the browser to come back from the authorization server.
#[derive(Serialize, Deserialize)]
pub struct SignIn {
    pub server: Server,
    pub headers: Option<Credential>,
    pub scope: Option<String>,
    pub authorization: Authorization,
    /// The connect link that led here, which stays good for another try.
    pub link: Option<Nonce>,
}

/// A reconnect that waits for the host to commit it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Staged {
    pub connection: NewConnection,
    pub stage_id: Secret,
    pub expires_at: Millis,
}

impl<B> Records<B> {
    /// Ends the live connection, and gives the generation of the next.
    ///
    /// Old credentials go before the server changes, and new ones come after, so that a write that fails
    /// midway never pairs a credential with another endpoint.
    pub(super) fn retire_connection(&self) -> Result<u64> {
        let generation = self.get(GENERATION)?.unwrap_or(0) + 1;
        self.put(GENERATION, &generation)?;
        self.delete(TOKENS)?;
        self.delete(API_KEY)?;
        self.delete(HEADERS)?;
        self.delete(SCOPE)?;
        self.delete(CLIENT)?;
        self.delete(DISCOVERY)?;
        self.delete(CHALLENGE)?;
        self.delete(REFRESH_REFUSALS)?;
        self.delete(EXPIRED_NOTIFIED)?;
        self.delete(EXPIRY)?;
        for name in FOREIGN {
            self.delete(Key::<IgnoredAny>::new(name))?;
        }
        Ok(generation)
    }

    /// Follows [`Self::retire_connection`].
    pub(super) fn store_connection(&self, connection: &NewConnection) -> Result<()> {
        self.put(SERVER, &connection.server)?;
        self.put_if_some(HEADERS, connection.headers.as_ref())?;
        self.put_if_some(SCOPE, connection.scope.as_ref())?;
        self.put_if_some(CLIENT, connection.client.as_ref())?;
        self.put_if_some(DISCOVERY, connection.discovery.as_ref())?;
        self.put_if_some(TOKENS, connection.tokens.as_ref())?;
        self.put_if_some(API_KEY, connection.api_key.as_ref())?;
        self.put(CONNECTED, &true)
    }
}

impl Server {
    /// Fails if the operator's list does not let this server be used.
    pub(super) fn check_against(&self, servers: &ServerList) -> Result<()> {
        servers.check(&self.endpoint)?;
        if self.needs_entry && servers.get(&self.endpoint).is_none() {
            fail!(
                "This account's address holds the organisation's key, and is no longer in MCP_SERVERS. Connect \
                 the server anew, or ask an administrator."
            );
        }
        Ok(())
    }

    /// The endpoint as the host knows it, in resource URLs.
    pub fn endpoint_for_host(&self) -> &Endpoint {
        self.public_endpoint.as_ref().unwrap_or(&self.endpoint)
    }

    /// The grant in a resource URL, which may spell the endpoint with or without its secrets.
    /// `None` for a URL of another endpoint.
    pub(crate) fn grant_in(&self, resource_url: &str) -> Result<Option<Grant>> {
        let masked = self.public_endpoint.clone().or_else(|| self.endpoint.without_secrets());
        match (Grant::of_url(&self.endpoint, resource_url)?, masked) {
            (None, Some(masked)) => Grant::of_url(&masked, resource_url),
            (grant, _) => Ok(grant),
        }
    }

    /// `text`, followed by the account's label if it has one.
    pub fn labelled(&self, text: &str) -> String {
        self.label.as_ref().map_or_else(|| text.into(), |label| format!("{text} ({label})"))
    }
}

impl NewConnection {
    pub fn to(server: Server) -> Self {
        Self {
            server,
            api_key: None,
            headers: None,
            scope: None,
            client: None,
            discovery: None,
            tokens: None,
            greeted: None,
        }
    }

    /// What a request on this connection carries.
    pub fn credential(&self, key_or_token: Credential) -> Credential {
        key_or_token.and(self.headers.clone().unwrap_or_default())
    }

    /// When it stops working for certain, if that is known.
    pub fn expiry(&self) -> Option<Millis> {
        self.tokens.as_ref().and_then(Tokens::final_expiry)
    }
}
