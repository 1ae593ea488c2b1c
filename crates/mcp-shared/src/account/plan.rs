//! Turning the connect form, or the deployment's settings, into a plan for connecting.

use super::form::Fields;
use super::page::{Field, Problem, Step};
use super::records::{Auth, NewConnection, Provenance, Server};
use crate::base::secrets::Secret;
use crate::base::{limits, text};
use crate::config::connector::{Preset, PresetAuth};
use crate::config::servers::ServerList;
use crate::net::credential::{Credential, KeyHeader};
use crate::net::oauth::{OwnClient, Scopes};
use crate::policy::address_policy::AddressPolicy;
use crate::policy::endpoint::Endpoint;

const LABEL_CHARS: usize = 60;

/// What a connected account has, which a reconnect starts from.
pub(super) struct Existing {
    pub server: Server,
    pub api_key: Option<Credential>,
    pub headers: Option<Credential>,
    pub own_client: Option<OwnClient>,
    pub scope: Option<String>,
}

pub(super) struct Plan {
    /// The server, with the user's headers and scope.
    pub connection: NewConnection,
    pub method: Method,
}

pub(super) enum Method {
    Public,
    Key(Credential),
    /// Only the headers of the server's entry in the settings.
    ListedKey,
    /// Public if the server allows it, and otherwise OAuth.
    SignIn(Option<OwnClient>),
}

impl Existing {
    pub fn has_typed_secret(&self) -> bool {
        self.api_key.is_some() || self.headers.is_some() || self.own_client.is_some()
    }
}

impl Plan {
    pub fn from_preset(preset: &Preset, existing: Option<&Existing>) -> Self {
        // The host knows an account by the spelling that it was first given.
        let public_endpoint = match existing {
            Some(Existing { server, .. }) if server.endpoint == preset.endpoint => {
                server.public_endpoint.clone()
            }
            _ => preset.public_endpoint.clone(),
        };
        let server = Server {
            endpoint: preset.endpoint.clone(),
            public_endpoint,
            server_id: preset.id.clone(),
            server_name: preset.name.clone(),
            provenance: Provenance::Deployment,
            auth: Auth::None,
            label: None,
            needs_entry: false,
        };
        let old_client = existing.and_then(|existing| existing.own_client.as_ref());
        let method = match &preset.auth {
            PresetAuth::None => Method::Public,
            PresetAuth::Token(credential) => Method::Key(credential.clone()),
            PresetAuth::OAuth(client) => {
                Method::SignIn(client.clone().map(|client| client.tied_like(old_client)))
            }
        };
        Self { connection: NewConnection::to(server), method }
    }

    pub fn from_form(
        fields: &Fields,
        existing: Option<&Existing>,
        address_policy: AddressPolicy,
        servers: &ServerList,
    ) -> Result<Self, Problem> {
        let server = match existing {
            Some(existing) => existing.server.clone(),
            None => new_server(fields, address_policy, servers)?,
        };
        server.check_against(servers).map_err(|error| Step::Unavailable.failed(error))?;
        let entry = servers.get(&server.endpoint);
        let kept = existing.filter(|_| !fields.forgets_secrets);
        let old_key = kept.and_then(|kept| kept.api_key.as_ref());
        let old_client = existing.and_then(|existing| existing.own_client.as_ref());
        let listed_client = entry.and_then(Preset::client);
        // Typing the id of the organisation's client does not make it the user's own.
        let client = own_client(fields, old_client)?
            .filter(|own| own.secret.is_some() || listed_client.is_none_or(|listed| listed.id != own.id));

        let mut headers =
            Credential::from_lines(&fields.headers).map_err(|error| Field::Headers.wrong(error))?;
        check_not_overruled(&headers, entry, Field::Headers)?;
        if headers.is_empty() {
            headers = kept.and_then(|kept| kept.headers.clone()).unwrap_or_default();
        }
        let new_key = typed_key(fields, old_key)?.or_else(|| headers.take_authorization());
        if let Some(key) = &new_key {
            check_not_overruled(key, entry, Field::KeyHeader)?;
        }
        let is_new = |client: &OwnClient| {
            old_client.is_none_or(|old| old.id != client.id || old.secret != client.secret)
        };
        let method = match (new_key, old_key) {
            (Some(_), _) if client.as_ref().is_some_and(is_new) => {
                return Err(Field::Key.wrong("Give either an API key or an OAuth client, not both."));
            }
            (Some(key), _) => Method::Key(key),
            (None, Some(old)) if client.is_none() => Method::Key(unchanged_key(fields, old)?),
            (None, _) if client.is_none() && entry.is_some_and(Preset::is_keyed) => Method::ListedKey,
            (None, _) => Method::SignIn(client.or_else(|| listed_client.cloned())),
        };
        match &method {
            Method::Key(key) if key.headers().any(|(name, _)| headers.has(name)) => {
                return Err(
                    Field::Headers.wrong("The key's header is among the extra headers too. Give it once.")
                );
            }
            Method::SignIn(_) | Method::ListedKey
                if existing.is_none() && fields.api_key_header.iter().any(|typed| !typed.is_empty()) =>
            {
                return Err(
                    Field::Key.wrong("Header is filled in, but Key is not. The key itself goes in Key.")
                );
            }
            _ => {}
        }
        let fixed_scope = match &method {
            Method::SignIn(Some(client)) if client.listed.is_some() => {
                entry.and_then(|entry| entry.scope.as_ref())
            }
            _ => None,
        };
        let connection = NewConnection {
            headers: Some(headers).filter(|headers| !headers.is_empty()),
            scope: scope(fields, existing, fixed_scope)?,
            ..NewConnection::to(server)
        };
        Ok(Self { connection, method })
    }
}

fn new_server(
    fields: &Fields,
    address_policy: AddressPolicy,
    servers: &ServerList,
) -> Result<Server, Problem> {
    let endpoint = match &fields.server {
        Some(key) => {
            let chosen = servers.listed().iter().find(|entry| entry.key() == *key);
            chosen
                .ok_or_else(|| Step::Unavailable.failed("That server is no longer on the list."))?
                .endpoint
                .clone()
        }
        None => Endpoint::from_typed(&fields.url, address_policy).map_err(|error| Field::Url.wrong(error))?,
    };
    let entry = servers.get(&endpoint);
    if fields.label.chars().count() > LABEL_CHARS {
        return Err(Field::Label.wrong(format!("The label can have at most {LABEL_CHARS} characters.")));
    }
    Ok(Server {
        server_id: entry.map_or_else(|| endpoint.server_id(), |entry| entry.id.clone()),
        server_name: entry.map_or(endpoint.host(), |entry| &entry.name).into(),
        public_endpoint: entry
            .map_or_else(|| endpoint.without_secrets(), |entry| entry.public_endpoint.clone()),
        // A user who typed the whole URL has the key anyway.
        needs_entry: fields.server.is_some() && entry.is_some_and(|entry| entry.public_endpoint.is_some()),
        endpoint,
        provenance: Provenance::User,
        auth: Auth::None,
        label: Some(text::line(&fields.label, LABEL_CHARS)).filter(|label| !label.is_empty()),
    })
}

fn check_not_overruled(typed: &Credential, entry: Option<&Preset>, field: Field) -> Result<(), Problem> {
    match typed.headers().find(|(name, _)| entry.is_some_and(|entry| entry.headers.overrules(name))) {
        Some((name, _)) => Err(field.wrong(format!(
            "Your organisation sets the header {name} for this server, so you cannot give your own."
        ))),
        None => Ok(()),
    }
}

fn typed_key(fields: &Fields, old: Option<&Credential>) -> Result<Option<Credential>, Problem> {
    if fields.api_key.is_empty() {
        return Ok(None);
    }
    let header =
        fields.api_key_header.clone().or_else(|| old.map(Credential::typed_header)).unwrap_or_default();
    KeyHeader::parse(&header).map_err(|error| Field::KeyHeader.wrong(error))?;
    Credential::from_typed(&header, &fields.api_key).map(Some).map_err(|error| Field::Key.wrong(error))
}

fn unchanged_key(fields: &Fields, old: &Credential) -> Result<Credential, Problem> {
    if let Some(typed) = &fields.api_key_header {
        let header = KeyHeader::parse(typed).map_err(|error| Field::KeyHeader.wrong(error))?;
        if !header.to_string().eq_ignore_ascii_case(&old.typed_header()) {
            return Err(Field::Key.wrong("To send the key in another header, enter the key again."));
        }
    }
    Ok(old.clone())
}

fn own_client(fields: &Fields, old: Option<&OwnClient>) -> Result<Option<OwnClient>, Problem> {
    let id = fields.client_id.clone().or_else(|| Some(old?.id.clone())).unwrap_or_default();
    if id.len().max(fields.client_secret.len()) > limits::FIELD_BYTES {
        let most = limits::size(limits::FIELD_BYTES);
        return Err(Field::ClientId.wrong(format!("A client ID or secret can have at most {most}.")));
    }
    let typed_secret = (!fields.client_secret.is_empty()).then(|| Secret::new(&fields.client_secret));
    if id.is_empty() {
        return match typed_secret {
            Some(_) => Err(Field::ClientId.wrong("A client secret needs its client ID.")),
            None => Ok(None),
        };
    }
    let same = old.filter(|old| old.id == id && !fields.forgets_secrets);
    let secret = typed_secret.or_else(|| same?.secret.clone());
    Ok(Some(OwnClient { id, secret, issuer: None, listed: None }.tied_like(old)))
}

/// The scope of the user's own choice. There is none where the operator has `fixed` one for their client.
fn scope(
    fields: &Fields,
    existing: Option<&Existing>,
    fixed: Option<&String>,
) -> Result<Option<String>, Problem> {
    let Some(typed) = &fields.scope else {
        return Ok(existing.filter(|_| fixed.is_none()).and_then(|existing| existing.scope.clone()));
    };
    let typed = Scopes::tidy(typed).map_err(|error| Field::Scope.wrong(error))?;
    if typed.is_some() && fixed.is_some() {
        return Err(
            Field::Scope.wrong("Your organisation sets the scope of its OAuth client. Leave Scope blank.")
        );
    }
    Ok(typed)
}
