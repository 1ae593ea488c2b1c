//! Finding an endpoint's authorization server (RFC 9728, RFC 8414 and OpenID Discovery).
//!
//! The endpoint's resource metadata names its issuers, and an issuer's metadata names its endpoints. Each
//! document has several possible addresses, which are tried in turn.

use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::Challenge;
use super::exchange::Exchange;
use super::issuer_name::{despite_mismatch, is_same_issuer};
use crate::base::json::Object;
use crate::base::ports::Runtime;
use crate::base::{Error, Result, fail, limits};
use crate::net::http::Http;
use crate::net::http::HttpError;
use crate::policy::endpoint::{Endpoint, masked};

const MOST_ISSUERS: usize = 3;

/// Stored as `oauthDiscovery`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Discovery {
    pub authorization_server_url: String,
    /// `None` for a server of 2025-03-26 that publishes nothing, and has its endpoints at fixed paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorization_server_metadata: Option<ServerMetadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_metadata: Option<ResourceMetadata>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerMetadata {
    pub issuer: String,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registration_endpoint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revocation_endpoint: Option<String>,
    pub scopes_supported: Vec<String>,
    pub response_types_supported: Vec<String>,
    pub grant_types_supported: Vec<String>,
    pub code_challenge_methods_supported: Vec<String>,
    pub token_endpoint_auth_methods_supported: Vec<String>,
    pub client_id_metadata_document_supported: bool,
    pub authorization_response_iss_parameter_supported: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ResourceMetadata {
    /// Sent byte for byte as the server wrote it.
    pub resource: String,
    pub authorization_servers: Vec<String>,
    pub scopes_supported: Vec<String>,
}

pub async fn discover<R: Runtime>(
    http: &Http<R>,
    endpoint: &Endpoint,
    challenge: &Challenge,
) -> Result<Discovery> {
    let mut search =
        Search { exchange: Exchange::new(http, endpoint.redactor()), misses: Vec::new(), met_fault: false };
    let resource_metadata = search.resource_metadata(endpoint, challenge).await?;
    let named = resource_metadata.iter().flat_map(|metadata| &metadata.authorization_servers);
    let named: Vec<String> = named.take(MOST_ISSUERS).cloned().collect();
    let origin = [endpoint.url().origin().ascii_serialization()];

    let mut refusal = None;
    for issuer in if named.is_empty() { origin.as_slice() } else { &named } {
        match search.server_metadata(issuer).await {
            Ok(None) => {}
            Ok(found) => {
                let authorization_server_url = issuer.clone();
                return Ok(Discovery {
                    authorization_server_url,
                    authorization_server_metadata: found,
                    resource_metadata,
                });
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    if refusal.is_some() || search.met_fault || !named.is_empty() {
        let tried = search.misses.join("; ");
        return Err(
            refusal.unwrap_or_else(|| Error::new(format!("No OAuth metadata was found. Tried: {tried}.")))
        );
    }
    let [authorization_server_url] = origin;
    Ok(Discovery { authorization_server_url, authorization_server_metadata: None, resource_metadata })
}

impl Discovery {
    pub fn is_guessed(&self) -> bool {
        self.authorization_server_metadata.is_none()
    }

    pub fn server(&self) -> ServerMetadata {
        self.authorization_server_metadata.clone().unwrap_or_else(|| {
            let origin = self.authorization_server_url.trim_end_matches('/');
            ServerMetadata {
                issuer: origin.into(),
                authorization_endpoint: format!("{origin}/authorize"),
                token_endpoint: format!("{origin}/token"),
                registration_endpoint: Some(format!("{origin}/register")),
                ..ServerMetadata::default()
            }
        })
    }

    /// The resource indicator (RFC 8707) to authorize for.
    pub fn resource(&self, endpoint: &Endpoint) -> String {
        self.resource_metadata
            .as_ref()
            .map_or_else(|| own_resource(endpoint), |metadata| metadata.resource.clone())
    }
}

struct Search<'a, R: Runtime> {
    exchange: Exchange<'a, R>,
    misses: Vec<String>,
    /// A document may exist that a passing fault has hidden.
    met_fault: bool,
}

impl<R: Runtime> Search<'_, R> {
    async fn resource_metadata(
        &mut self,
        endpoint: &Endpoint,
        challenge: &Challenge,
    ) -> Result<Option<ResourceMetadata>> {
        let url = endpoint.url();
        let well_known = [url.path().trim_end_matches('/'), url.path(), ""].map(|path| {
            format!("/.well-known/oauth-protected-resource{}", if path == "/" { "" } else { path })
        });
        let mut mismatch = None;
        for candidate in candidates(url, challenge.resource_metadata.iter().chain(&well_known)) {
            let Some(body) = self.fetch(&candidate, &["resource", "authorization_servers"]).await else {
                continue;
            };
            let document = Object::parse(&body).unwrap_or_default();
            let named = document.texts("resource").unwrap_or_else(|| vec![own_resource(endpoint)]);
            let Some(resource) = named.iter().find(|resource| covers(resource, url)).cloned() else {
                mismatch = mismatch.or(Some(self.exchange.redactor.quote(&named.join(", "))));
                continue;
            };
            let list = |key| short_list(&document, key);
            let (authorization_servers, scopes_supported) =
                (list("authorization_servers"), list("scopes_supported"));
            return Ok(Some(ResourceMetadata { resource, authorization_servers, scopes_supported }));
        }
        let Some(named) = mismatch else { return Ok(None) };
        fail!(
            "The server's OAuth metadata is for the resource \"{named}\", which does not cover {}.",
            endpoint.masked()
        )
    }

    async fn server_metadata(&mut self, issuer: &str) -> Result<Option<ServerMetadata>> {
        let shown = self.exchange.redactor.quote(issuer);
        let Ok(url) = Url::parse(issuer) else { fail!("The authorization server \"{shown}\" is not a URL.") };
        let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        let well_known = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
            format!("{origin}{path}/.well-known/oauth-authorization-server"),
        ];
        let (mut found, mut mismatch) = (None, None);
        for candidate in candidates(&url, &well_known) {
            let Some(body) = self.fetch(&candidate, &["token_endpoint"]).await else { continue };
            let metadata = ServerMetadata::read(&Object::parse(&body).unwrap_or_default());
            if is_same_issuer(&metadata.issuer, issuer) {
                found = Some(metadata);
                break;
            }
            // A later address may still have a document with the right name.
            mismatch = mismatch.or(Some(self.exchange.redactor.quote(&metadata.issuer)));
            found = found.or_else(|| despite_mismatch(metadata, issuer));
        }
        match (found, mismatch) {
            (Some(metadata), _) if metadata.rules_out_s256() => {
                fail!("The authorization server {shown} does not support PKCE with S256, which MCP requires.")
            }
            (None, Some(named)) => fail!(
                "The authorization server \"{shown}\" publishes metadata for another issuer, \"{named}\". Its owner must fix that."
            ),
            (found, _) => Ok(found),
        }
    }

    /// A JSON object that has one of `keys`. Anything else is noted as a miss.
    async fn fetch(&mut self, url: &Url, keys: &[&str]) -> Option<String> {
        let has_key = |body: &str| {
            Object::parse(body).is_some_and(|found| keys.iter().any(|key| found.raw(key).is_some()))
        };
        let (miss, is_fault) = match self.exchange.get(url).await {
            Ok(document) if document.is_success() && has_key(&document.body) => return Some(document.body),
            Ok(document) if document.is_success() => ("not the metadata".into(), false),
            Ok(document) => (format!("HTTP {}", document.status), document.is_passing_fault()),
            Err(error) => (error.message(&self.exchange.redactor), matches!(error, HttpError::Failed(_))),
        };
        self.met_fault |= is_fault;
        self.misses.push(format!("{} ({miss})", self.exchange.redactor.quote(&masked(url))));
        None
    }
}

impl ServerMetadata {
    /// Entra and Cognito check S256 and list no methods, so only a list without it counts.
    fn rules_out_s256(&self) -> bool {
        let methods = &self.code_challenge_methods_supported;
        !methods.is_empty() && !methods.iter().any(|method| method.eq_ignore_ascii_case("S256"))
    }

    fn read(document: &Object) -> Self {
        let text = |key| document.text(key).filter(|text| text.len() <= limits::FIELD_BYTES);
        let list = |key| short_list(document, key);
        let flag = |key| document.boolean(key) == Some(true);
        Self {
            issuer: text("issuer").unwrap_or_default(),
            authorization_endpoint: text("authorization_endpoint").unwrap_or_default(),
            token_endpoint: text("token_endpoint").unwrap_or_default(),
            registration_endpoint: text("registration_endpoint"),
            revocation_endpoint: text("revocation_endpoint"),
            scopes_supported: list("scopes_supported"),
            response_types_supported: list("response_types_supported"),
            grant_types_supported: list("grant_types_supported"),
            code_challenge_methods_supported: list("code_challenge_methods_supported"),
            token_endpoint_auth_methods_supported: list("token_endpoint_auth_methods_supported"),
            client_id_metadata_document_supported: flag("client_id_metadata_document_supported"),
            authorization_response_iss_parameter_supported: flag(
                "authorization_response_iss_parameter_supported",
            ),
        }
    }
}

fn short_list(document: &Object, key: &str) -> Vec<String> {
    const LONGEST_ITEM: usize = 1000;
    document.texts(key).into_iter().flatten().filter(|item| item.len() <= LONGEST_ITEM).collect()
}

fn candidates<'a>(base: &Url, references: impl IntoIterator<Item = &'a String>) -> Vec<Url> {
    let mut urls = Vec::new();
    for url in references.into_iter().filter_map(|reference| base.join(reference).ok()) {
        if !urls.contains(&url) {
            urls.push(url);
        }
    }
    urls
}

/// The query is left out, since it may hold a key.
fn own_resource(endpoint: &Endpoint) -> String {
    let url = endpoint.url();
    url[..if url.path() == "/" { Position::BeforePath } else { Position::AfterPath }].into()
}

/// RFC 9728, section 3.3, asks for equality, but servers often name only their origin. So this asks
/// whether `resource` has the endpoint's origin and is a whole-segment prefix of its path.
fn covers(resource: &str, endpoint: &Url) -> bool {
    let directory = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    let is_prefix =
        |url: Url| url.origin() == endpoint.origin() && directory(endpoint).starts_with(&directory(&url));
    resource.len() <= limits::FIELD_BYTES && Url::parse(resource).is_ok_and(is_prefix)
}
