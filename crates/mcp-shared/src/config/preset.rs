//! A server that an administrator has set up: the portal, or an entry of `MCP_SERVERS`.
//!
//! A preset is read from the settings whenever an object starts. Its key and headers are never stored in an
//! account, so they can be rotated or withdrawn with no user's help.

use crate::base::secrets::is_secret_name;
use crate::net::credential::{AUTHORIZATION, Credential};
use crate::net::oauth::OwnClient;
use crate::policy::endpoint::Endpoint;

pub struct Preset {
    pub endpoint: Endpoint,
    /// The endpoint with its secrets masked, if it has any. Users and the host get only this.
    pub public_endpoint: Option<Endpoint>,
    /// The stem of a binding's name.
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub auth: PresetAuth,
    /// Sent for every user, beside whatever `auth` sends.
    pub headers: Credential,
    /// What to ask for at a sign-in, instead of what the server advertises.
    pub scope: Option<String>,
    /// Whether every user sees the same there, so that workspaces may be shared.
    pub is_shared: bool,
}

pub enum PresetAuth {
    None,
    Token(Credential),
    /// Users sign in if the server asks them to.
    OAuth(Option<OwnClient>),
}

impl Preset {
    pub fn new(endpoint: Endpoint, id: String, name: String, auth: PresetAuth) -> Self {
        Self {
            public_endpoint: endpoint.without_secrets(),
            endpoint,
            id,
            name,
            description: None,
            auth,
            headers: Credential::default(),
            scope: None,
            is_shared: false,
        }
    }

    /// The organisation's OAuth client.
    pub fn client(&self) -> Option<&OwnClient> {
        if let PresetAuth::OAuth(client) = &self.auth { client.as_ref() } else { None }
    }

    /// Whether the administrator has given it a client or headers.
    pub fn has_credentials(&self) -> bool {
        self.client().is_some() || !self.headers.is_empty()
    }

    /// Whether its headers are meant to take the place of a sign-in.
    pub fn is_keyed(&self) -> bool {
        self.headers.has(AUTHORIZATION) || self.is_shared && !self.headers.is_empty()
    }

    /// Whether a key is among its headers, even one that may go beside a sign-in.
    pub fn has_key(&self) -> bool {
        self.is_keyed() || self.headers.headers().any(|(name, _)| is_secret_name(name))
    }

    /// The endpoint as the host knows it.
    pub fn endpoint_for_host(&self) -> &Endpoint {
        self.public_endpoint.as_ref().unwrap_or(&self.endpoint)
    }

    /// Names it on the connect form, with no secret of its URL.
    pub fn key(&self) -> String {
        self.endpoint.unique_name(self.public_endpoint.as_ref())
    }
}
