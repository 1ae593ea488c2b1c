//! The connect form: what was posted, and what of it may be shown again.
//!
//! Posted [`Fields`] hold secrets, and last for one request. A [`Draft`] of them is stored, so that the form can
//! be filled in again after a refusal, a failed sign-in or the browser's Back button.

use serde::{Deserialize, Serialize};

use super::page::{Field, Form, Problem};
use super::pasted::{Pasted, is_placeholder};
use super::plan::Existing;
use crate::base::trimming::trimmed;
use crate::base::{limits, text};
use crate::config::well_known::KnownServer;
use crate::net::credential::{Credential, KeyHeader};
use crate::policy::endpoint::{Endpoint, typed_url};
use crate::policy::url_secrets::{MASK, conceal};

/// The connect form as it was posted. On a reconnect, a field that is `None` keeps what the account has, and
/// one that is blank clears it. Secrets are never shown, so for those it is blank that keeps.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// The key of a listed server, which takes the place of `url`.
    pub(super) server: Option<String>,
    /// Whether the user wants that server's form, rather than to connect now.
    pub(super) wants_options: bool,
    pub(super) url: String,
    pub(super) api_key: String,
    pub(super) api_key_header: Option<String>,
    pub(super) headers: String,
    pub(super) client_id: Option<String>,
    pub(super) client_secret: String,
    pub(super) scope: Option<String>,
    pub(super) label: String,
    pub(super) forgets_secrets: bool,
    /// Whether pasted instructions named the key's header, and left the key to be filled in.
    #[serde(skip)]
    awaits_key: bool,
}

/// Stored as `formDraft`.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Draft {
    server: Option<String>,
    url: String,
    /// What `url` stands for, if it has secrets masked. This is never shown.
    endpoint: Option<Endpoint>,
    api_key_header: Option<String>,
    client_id: Option<String>,
    scope: Option<String>,
    label: String,
    had_secret: bool,
}

impl Fields {
    /// Reads an `application/x-www-form-urlencoded` body.
    pub fn parse(body: &str) -> Self {
        let mut fields = Self::default();
        for (name, value) in url::form_urlencoded::parse(body.as_bytes()) {
            let value = trimmed(&value).to_owned();
            match &*name {
                "server" => fields.server = Some(value),
                "options_of" => (fields.server, fields.wants_options) = (Some(value), true),
                "url" => fields.url = value,
                "api_key" => fields.api_key = value,
                "api_key_header" => fields.api_key_header = Some(value),
                "headers" => fields.headers = value,
                "client_id" => fields.client_id = Some(value),
                "client_secret" => fields.client_secret = value,
                "scope" => fields.scope = Some(value),
                "label" => fields.label = value,
                "forget_secrets" => fields.forgets_secrets = !value.is_empty(),
                _ => {}
            }
        }
        fields
    }

    /// Leaves only an address in `url`, and moves whatever else was pasted there to its own field.
    pub(super) fn unpack_address(&mut self, earlier: Option<&Draft>) -> Result<(), Problem> {
        if let Some(Draft { url, endpoint: Some(endpoint), .. }) = earlier
            && *url == self.url
        {
            self.url = endpoint.as_str().into();
        }
        if let Some(known) = KnownServer::named(&self.url)? {
            self.url = known.url;
        }
        match Pasted::read(&self.url) {
            Ok(Some(pasted)) => self.take(pasted)?,
            Ok(None) => {}
            Err(error) => {
                // Nothing tells which part of it is a key.
                self.url.clear();
                return Err(Field::Url.wrong(error));
            }
        }
        let address = self.url.split('#').next().unwrap_or_default();
        if address.trim_matches(|c: char| !c.is_alphanumeric()).contains(char::is_whitespace) {
            return Err(
                Field::Url.wrong("The address has a space in it. Take the space out, or write it as %20.")
            );
        }
        if address.contains(MASK) {
            return Err(
                Field::Url.wrong(format!("The address has {MASK} where its secret was. Paste it whole."))
            );
        }
        Ok(())
    }

    pub(super) fn draft(&self) -> Draft {
        let parsed =
            typed_url(&self.url).ok().filter(|url| !self.url.contains(' ') && !url.authority().contains('@'));
        let endpoint = parsed.and_then(|url| Endpoint::try_from(String::from(url)).ok());
        let masked = endpoint.as_ref().and_then(Endpoint::without_secrets);
        let url = match (&endpoint, &masked) {
            (_, Some(masked)) => masked.as_str().into(),
            (Some(_), None) => self.url.clone(),
            (None, None) => concealed_text(&self.url),
        };
        // With no key beside it, what is in this field is most likely the key.
        let has_key = !self.api_key.is_empty() || self.awaits_key;
        let shown_header = |typed: &String| match KeyHeader::parse(typed) {
            Ok(header) if has_key && header.may_be_shown() && *typed != self.api_key => {
                Some(header.to_string())
            }
            _ => typed.is_empty().then(String::new),
        };
        let kept = |typed: &String| text::prefix(typed, limits::FIELD_BYTES).to_owned();
        Draft {
            server: self.server.as_ref().map(kept),
            url: without_password(url),
            endpoint: endpoint.filter(|_| masked.is_some()),
            api_key_header: self.api_key_header.as_ref().and_then(shown_header),
            client_id: self.client_id.as_ref().map(kept),
            scope: self.scope.as_ref().map(kept),
            label: kept(&self.label),
            had_secret: [&self.api_key, &self.headers, &self.client_secret]
                .iter()
                .any(|typed| !typed.is_empty()),
        }
    }

    fn take(&mut self, pasted: Pasted) -> Result<(), Problem> {
        self.url = pasted.url;
        if self.client_id.as_ref().is_none_or(String::is_empty) {
            self.client_id = pasted.client_id.filter(|id| !is_placeholder(id));
        }
        let mut unfilled = Vec::new();
        for header in &pasted.headers {
            let (name, value) = header.split_once(':').unwrap_or((header, ""));
            let is_typed = Credential::from_lines(&self.headers).is_ok_and(|typed| typed.has(name));
            // Instructions may spell out what the protocol sends anyway.
            if is_typed || ["accept", "content-type"].iter().any(|own| own.eq_ignore_ascii_case(name)) {
                continue;
            }
            if is_placeholder(value) {
                let scheme = value.split_whitespace().next().filter(|word| !is_placeholder(word));
                unfilled.push(format!("{name}: {}", scheme.unwrap_or_default()));
            } else {
                self.headers = format!("{}\n{header}", self.headers).trim_start().to_owned();
            }
        }
        match unfilled.as_slice() {
            [] => Ok(()),
            [header] => {
                self.api_key_header = Some(header.clone());
                self.awaits_key = self.api_key.is_empty();
                if self.awaits_key {
                    return Err(Field::Key.wrong("What you pasted has a placeholder for a key. Enter your own key."));
                }
                Ok(())
            }
            _ => Err(Field::Headers.wrong(
                "What you pasted has placeholders in several headers. Enter those headers with your own values.",
            )),
        }
    }
}

impl Draft {
    /// The form, with what an `existing` account has wherever nothing was typed.
    pub fn form(self, existing: Option<&Existing>) -> Form {
        let old_header = || existing?.api_key.as_ref().map(Credential::typed_header);
        let old_client_id = || Some(existing?.own_client.as_ref()?.id.clone());
        Form {
            server: self.server,
            url: existing.map_or(self.url, |existing| existing.server.endpoint.masked()),
            api_key_header: self.api_key_header.or_else(old_header).unwrap_or_default(),
            client_id: self.client_id.or_else(old_client_id).unwrap_or_default(),
            scope: self.scope.or_else(|| existing?.scope.clone()).unwrap_or_default(),
            label: existing.map_or(self.label, |existing| existing.server.label.clone().unwrap_or_default()),
            is_reconnect: existing.is_some(),
            had_secret: self.had_secret || existing.is_some_and(Existing::has_typed_secret),
            ..Form::default()
        }
    }
}

/// Text that is not a clean URL, with whatever looks like a secret masked in each of its words.
fn concealed_text(typed: &str) -> String {
    let words = text::prefix(typed, limits::FIELD_BYTES).split(' ').map(|word| conceal(word).text);
    Vec::from_iter(words).join(" ")
}

fn without_password(url: String) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => format!("{scheme}{}", rest.split_at(at + 1).1),
        None => url,
    }
}
