//! Turning the connect form, or the deployment's settings, into a plan for connecting.

use serde::{Deserialize, Serialize};

use super::page::{Form, Problem};
use super::records::{Auth, Provenance, Server};
use crate::base::secrets::Secret;
use crate::base::{Result, fail, limits, text};
use crate::config::connector::{Preset, PresetAuth};
use crate::net::credential::{Credential, KeyHeader, trimmed};
use crate::net::oauth::OwnClient;
use crate::policy::address_policy::AddressPolicy;
use crate::policy::endpoint::Endpoint;

const LABEL_CHARS: usize = 60;

/// The connect form as it was posted.
#[derive(Default, Serialize, Deserialize)]
pub struct Fields {
    url: String,
    api_key: String,
    api_key_header: String,
    client_id: String,
    client_secret: String,
    label: String,
}

/// What a connected account has, which a reconnect starts from.
pub(super) struct Existing {
    pub server: Server,
    pub api_key: Option<Credential>,
    pub own_client: Option<OwnClient>,
}

pub(super) struct Plan {
    pub server: Server,
    pub method: Method,
}

pub(super) enum Method {
    Public,
    Key(Credential),
    /// Public if the server allows it, and otherwise OAuth.
    SignIn(Option<OwnClient>),
}

impl Fields {
    /// Reads an `application/x-www-form-urlencoded` body.
    pub fn parse(body: &str) -> Self {
        let mut fields = Self::default();
        for (name, value) in url::form_urlencoded::parse(body.as_bytes()) {
            let field = match &*name {
                "url" => &mut fields.url,
                "api_key" => &mut fields.api_key,
                "api_key_header" => &mut fields.api_key_header,
                "client_id" => &mut fields.client_id,
                "client_secret" => &mut fields.client_secret,
                "label" => &mut fields.label,
                _ => continue,
            };
            *field = trimmed(&value).into();
        }
        fields
    }

    pub(super) fn plan(&self, existing: Option<&Existing>, address_policy: AddressPolicy) -> Result<Plan> {
        let server = match existing {
            Some(existing) => existing.server.clone(),
            None => self.new_server(address_policy)?,
        };
        let old_key = existing.and_then(|existing| existing.api_key.as_ref());
        let old_client = existing.and_then(|existing| existing.own_client.as_ref());
        let client = self.own_client(old_client)?;
        let is_new = |client: &OwnClient| {
            old_client.is_none_or(|old| old.id != client.id || old.secret != client.secret)
        };

        let method = match (self.api_key.as_str(), old_key) {
            ("", Some(old)) if client.is_none() => {
                let is_same =
                    |header: KeyHeader| header.to_string().eq_ignore_ascii_case(&old.typed_header());
                if !self.api_key_header.is_empty() && !is_same(KeyHeader::parse(&self.api_key_header)?) {
                    fail!("To send the key in another header, enter the key again.");
                }
                Method::Key(old.clone())
            }
            ("", _) => Method::SignIn(client),
            _ if client.as_ref().is_some_and(is_new) => {
                fail!("Give either an API key or an OAuth client, not both.")
            }
            (key, old) => {
                let kept = old.filter(|_| self.api_key_header.is_empty()).map(Credential::typed_header);
                Method::Key(Credential::from_typed(kept.as_ref().unwrap_or(&self.api_key_header), key)?)
            }
        };
        Ok(Plan { server, method })
    }

    pub(super) fn form(
        &self,
        existing: Option<&Existing>,
        redirect_uri: String,
        problem: Option<Problem>,
    ) -> Form {
        let mut form = Form {
            url: self.url.clone(),
            // A key pasted into this field by mistake is not shown again.
            api_key_header: KeyHeader::parse(&self.api_key_header)
                .ok()
                .filter(|_| self.api_key_header != self.api_key)
                .map(|header| header.to_string())
                .unwrap_or_default(),
            client_id: self.client_id.clone(),
            label: self.label.clone(),
            is_reconnect: existing.is_some(),
            had_secret: !self.api_key.is_empty() || !self.client_secret.is_empty(),
            redirect_uri,
            problem,
        };
        if let Some(existing @ Existing { server, api_key, own_client }) = existing {
            form.url = server.endpoint.masked();
            form.label = server.label.clone().unwrap_or_default();
            form.had_secret |= existing.has_typed_secret();
            if form.api_key_header.is_empty() {
                form.api_key_header = api_key.as_ref().map(Credential::typed_header).unwrap_or_default();
            }
            if form.client_id.is_empty() {
                form.client_id = own_client.as_ref().map(|client| client.id.clone()).unwrap_or_default();
            }
        }
        form
    }

    fn new_server(&self, address_policy: AddressPolicy) -> Result<Server> {
        let endpoint = Endpoint::from_typed(&self.url, address_policy)?;
        if self.label.chars().count() > LABEL_CHARS {
            fail!("The label can have at most {LABEL_CHARS} characters.");
        }
        Ok(Server {
            server_id: endpoint.server_id(),
            server_name: endpoint.host().into(),
            endpoint,
            provenance: Provenance::User,
            auth: Auth::None,
            label: Some(text::line(&self.label, LABEL_CHARS)).filter(|label| !label.is_empty()),
        })
    }

    fn own_client(&self, old: Option<&OwnClient>) -> Result<Option<OwnClient>> {
        if self.client_id.len().max(self.client_secret.len()) > limits::FIELD_BYTES {
            fail!("A client ID or secret can have at most {}.", limits::size(limits::FIELD_BYTES));
        }
        let secret = (!self.client_secret.is_empty()).then(|| Secret::new(&self.client_secret));
        let same = old.filter(|old| self.client_id.is_empty() || old.id == self.client_id);
        let id = match same {
            Some(same) if secret.is_none() => return Ok(Some(same.clone())),
            Some(same) => same.id.clone(),
            None if !self.client_id.is_empty() => self.client_id.clone(),
            None if secret.is_some() => fail!("A client secret needs its client ID."),
            None => return Ok(None),
        };
        Ok(Some(OwnClient { id, secret, issuer: None }.tied_like(old)))
    }
}

impl Existing {
    /// Only then does a reconnect show the form first, so that it can be replaced.
    pub fn has_typed_secret(&self) -> bool {
        self.api_key.is_some() || self.own_client.is_some()
    }
}

impl Plan {
    pub fn from_preset(preset: &Preset, existing: Option<&Existing>) -> Self {
        let server = Server {
            endpoint: preset.endpoint.clone(),
            server_id: preset.id.into(),
            server_name: preset.name.clone(),
            provenance: Provenance::Deployment,
            auth: Auth::None,
            label: None,
        };
        let old_client = existing.and_then(|existing| existing.own_client.as_ref());
        let method = match &preset.auth {
            PresetAuth::None => Method::Public,
            PresetAuth::Token(credential) => Method::Key(credential.clone()),
            PresetAuth::OAuth(client) => {
                Method::SignIn(client.clone().map(|client| client.tied_like(old_client)))
            }
        };
        Self { server, method }
    }
}
