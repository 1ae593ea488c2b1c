//! One entry of `MCP_SERVERS`. Any value may be a secret, so no message repeats one.

use serde_json::{Map, Value};

use super::variables::{filled_in, is_variable};
use crate::base::secrets::Secret;
use crate::base::trimming::trimmed;
use crate::base::{Error, Result, fail, text};
use crate::config::preset::{Preset, PresetAuth};
use crate::config::settings::Settings;
use crate::config::well_known::KnownServer;
use crate::net::credential::{AUTHORIZATION, Credential, is_header_value};
use crate::net::oauth::{Listed, OwnClient, Scopes};
use crate::policy::endpoint::{Endpoint, typed_url};

const FIELDS: [&str; 10] = [
    "id",
    "url",
    "name",
    "description",
    "client_id",
    "client_secret",
    "issuer",
    "scope",
    "headers",
    "shared",
];
const NAME_CHARS: usize = 60;
const DESCRIPTION_CHARS: usize = 300;

pub struct Entry<'a> {
    fields: Map<String, Value>,
    settings: &'a Settings,
}

impl<'a> Entry<'a> {
    pub fn new(item: &Value, settings: &'a Settings) -> Result<Self> {
        let fields = match item {
            Value::Object(fields) => fields.clone(),
            Value::String(typed) => {
                // A full stop after an id does not make it a host's name.
                let is_url = typed.trim_end_matches('.').contains(['/', '.', '$'])
                    && KnownServer::named(typed)?.is_none();
                Map::from_iter([(if is_url { "url" } else { "id" }.to_owned(), item.clone())])
            }
            _ => fail!("It must be the id of a well-known server, or an object with a url."),
        };
        Ok(Self { fields, settings })
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        let typed = match self.text("url")? {
            Some(url) => url,
            None => self.known()?.ok_or_else(|| Error::new("It needs a url, or a well-known id."))?.url,
        };
        if typed.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c == '{' || c.is_ascii_uppercase()))
        {
            fail!("A variable cannot be part of a url. Put the whole URL in the variable.");
        }
        Endpoint::from_typed(&typed, self.settings.address_policy())
    }

    pub fn preset(&self) -> Result<Preset> {
        self.check_field_names()?;
        let (endpoint, known) = (self.endpoint()?, self.known()?);
        let name = self.text("name")?.map(|name| text::line(&name, NAME_CHARS));
        let id = match (&known, &name) {
            (Some(known), _) => known.id.clone(),
            (None, name) => name.as_deref().and_then(slug).unwrap_or_else(|| endpoint.server_id()),
        };
        let name = name.or(known.map(|known| known.name)).unwrap_or_else(|| endpoint.host().into());
        let scope = self.scope()?;
        let auth = PresetAuth::OAuth(self.client(scope.is_some())?);
        // Nothing tells which values of a URL that is kept in a secret may be shown.
        let is_secret = self.fields.get("url").and_then(Value::as_str).is_some_and(is_variable);
        let public_endpoint = match is_secret && endpoint.url().query().is_some() {
            true => Some(Endpoint::from_typed(&endpoint.masked(), self.settings.address_policy())?),
            false => endpoint.without_secrets(),
        };
        let preset = Preset {
            public_endpoint,
            description: self.text("description")?.map(|typed| text::line(&typed, DESCRIPTION_CHARS)),
            headers: self.headers()?,
            is_shared: self.is_shared()?,
            scope,
            ..Preset::new(endpoint, id, name, auth)
        };
        let signs_in = preset.client().is_some() || preset.scope.is_some();
        if signs_in && preset.is_shared {
            fail!(
                "It cannot be shared and have a client_id or scope: users who sign in do not see the same."
            );
        }
        if signs_in && preset.headers.has(AUTHORIZATION) {
            fail!("Give either an Authorization header, or a client_id or scope to sign in with.");
        }
        Ok(preset)
    }

    fn check_field_names(&self) -> Result<()> {
        let Some(unknown) = self.fields.keys().find(|name| !FIELDS.contains(&name.as_str())) else {
            return Ok(());
        };
        match mcp_schema::nearest(unknown, FIELDS) {
            Some(nearest) => fail!("It has an unknown field. Did you mean {nearest}?"),
            None => fail!("It has an unknown field. The fields are {}.", FIELDS.join(", ")),
        }
    }

    fn known(&self) -> Result<Option<KnownServer>> {
        let Some(id) = self.text("id")? else { return Ok(None) };
        if let Some(known) = KnownServer::named(&id)? {
            return Ok(Some(known));
        }
        let all = KnownServer::all()?;
        let nearest = mcp_schema::nearest(&id, all.iter().map(|known| known.id.as_str()));
        let advice =
            nearest.map_or("Give a url and a name instead.".into(), |id| format!("Did you mean {id}?"));
        fail!("Its id is not that of a well-known server. {advice}")
    }

    fn client(&self, has_scope: bool) -> Result<Option<OwnClient>> {
        let (secret, issuer) = (self.text("client_secret")?, self.issuer()?);
        let Some(id) = self.text("client_id")? else {
            if secret.is_some() || issuer.is_some() {
                fail!("A client_secret or issuer needs its client_id.");
            }
            return Ok(None);
        };
        if secret.is_some() && issuer.is_none() {
            fail!("A client_secret needs its issuer, which is the only place that the secret is sent.");
        }
        Ok(Some(OwnClient {
            id,
            secret: secret.map(Secret::new),
            issuer,
            listed: Some(Listed { has_scope }),
        }))
    }

    fn issuer(&self) -> Result<Option<String>> {
        let issuer = self.text("issuer")?.map(|typed| typed_url(&typed)).transpose();
        Ok(issuer.map_err(|_| Error::new("Its issuer must be a URL."))?.map(String::from))
    }

    fn scope(&self) -> Result<Option<String>> {
        let typed = match self.fields.get("scope") {
            Some(names @ Value::Array(_)) => Some(names.to_string().replace(',', " ")),
            _ => self.text("scope")?,
        };
        typed.map_or(Ok(None), |typed| Scopes::tidy(&typed))
    }

    fn headers(&self) -> Result<Credential> {
        let headers = match self.fields.get("headers") {
            None => return Ok(Credential::default()),
            Some(Value::Object(headers)) => headers,
            Some(_) => fail!("Its headers must be an object of names and values."),
        };
        let mut lines = Vec::new();
        for (name, value) in headers {
            let Value::String(typed) = value else { fail!("The value of each header must be a string.") };
            let value = filled_in(typed, self.settings)?;
            if !is_header_value(name) || !is_header_value(&value) {
                fail!("Each header must be one line of plain ASCII.");
            }
            let line = match trimmed(name).eq_ignore_ascii_case(AUTHORIZATION) {
                true => Credential::from_typed("", &value)?,
                false => Credential::from_lines(&format!("{name}: {value}"))
                    .map_err(|cause| Error::new(format!("A header is wrong. {cause}")))?,
            };
            lines.extend(line.headers().map(|(name, value)| format!("{name}: {value}")));
        }
        Credential::from_lines(&lines.join("\n"))
    }

    fn is_shared(&self) -> Result<bool> {
        match self.fields.get("shared") {
            Some(Value::Bool(is_shared)) => Ok(*is_shared),
            _ => Settings::read_flag("Its field shared", self.text("shared").unwrap_or(Some("?".into()))),
        }
    }

    /// A blank value counts as absent.
    fn text(&self, field: &str) -> Result<Option<String>> {
        match self.fields.get(field) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(typed)) => {
                let value =
                    if is_variable(typed) { filled_in(typed, self.settings)? } else { trimmed(typed).into() };
                Ok(Some(value).filter(|value| !value.is_empty()))
            }
            Some(_) => fail!("Its {field} must be a string."),
        }
    }
}

fn slug(name: &str) -> Option<String> {
    let slug = text::replace_runs(&name.to_lowercase(), '-', |c| c.is_ascii_alphanumeric());
    Some(slug.trim_matches('-').to_owned()).filter(|slug| !slug.is_empty())
}
