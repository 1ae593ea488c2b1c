//! Who we are to an authorization server.
//!
//! [`identify`] tries, in order: a client that a person registered, a client metadata document that the
//! operator published, dynamic registration (RFC 7591), and the document that the Worker serves itself.

use serde::{Deserialize, Serialize};
use url::Url;

use super::Discovery;
use super::application::{Application, ClientMetadata};
use super::discovery::ServerMetadata;
use super::exchange::Exchange;
use super::issuer_name::is_same_issuer;
use crate::base::json::{self, Object};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::{Error, Result, limits, text};
use crate::net::http::Http;
use crate::policy::endpoint::Endpoint;

pub(super) const NO_SECRET: &str = "none";
pub(super) const SECRET_IN_HEADER: &str = "client_secret_basic";
pub(super) const SECRET_IN_BODY: &str = "client_secret_post";

/// A client that a user or an administrator registered.
#[derive(Clone, Debug)]
pub struct OwnClient {
    pub id: String,
    pub secret: Option<Secret>,
    /// The issuer that the secret was first used with, or that an administrator named.
    pub issuer: Option<String>,
    pub listed: Option<Listed>,
}

/// Marks the client of an entry of `MCP_SERVERS`. Its secret stays in the settings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// Whether the administrator has said what its tokens are for.
    pub has_scope: bool,
}

/// Stored as `oauthClient`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Client {
    pub client_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_endpoint_auth_method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    /// Whether this is an [`OwnClient`].
    #[serde(default)]
    pub own: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Listed>,
}

pub enum ClientError {
    /// The server takes only a client that a person has registered.
    NeedsOwnClient(Error),
    /// The server registers clients only for redirect URIs that it has been told to allow.
    RedirectUriRefused(Error),
    Other(Error),
}

/// A registration is never reused, since a server that has forgotten it cannot tell us so.
pub async fn identify<R: Runtime>(
    http: &Http<R>,
    application: &Application,
    endpoint: &Endpoint,
    discovery: &Discovery,
    own: Option<OwnClient>,
    scopes: &[String],
) -> Result<Client, ClientError> {
    let server = discovery.server();
    if let Some(own) = own {
        return own.at(&server.issuer).map_err(ClientError::NeedsOwnClient);
    }
    let takes_documents = server.client_id_metadata_document_supported;
    if let Some(url) = application.published_metadata_url.clone()?.filter(|_| takes_documents) {
        return Ok(Client::public(url, &server));
    }
    let mut metadata = application.metadata();
    let document_url = metadata.client_id.take().filter(|_| takes_documents);
    metadata.scope = scopes.join(" ");
    // Our own document comes last: an issuer cannot fetch it from behind Cloudflare Access.
    let registered = register(Exchange::new(http, endpoint.redactor()), &server, metadata).await;
    registered.or_else(|error| document_url.map(|url| Client::public(url, &server)).ok_or(error))
}

impl OwnClient {
    /// Giving the same secret again does not free it from its issuer.
    pub(crate) fn tied_like(self, earlier: Option<&Self>) -> Self {
        let issuer = earlier
            .filter(|earlier| earlier.secret == self.secret)
            .and_then(|earlier| earlier.issuer.clone());
        Self { issuer, ..self }
    }

    /// As it is stored until the server asks for a sign-in.
    pub(crate) fn into_client(self) -> Client {
        let Self { id: client_id, secret: client_secret, issuer, listed } = self;
        Client { client_id, client_secret, token_endpoint_auth_method: None, issuer, own: true, listed }
            .for_storage()
    }

    fn at(self, issuer: &str) -> Result<Client> {
        let is_tied = self.listed.is_some() || self.secret.is_some();
        if let Some(own) = self.issuer.as_ref().filter(|own| is_tied && !is_same_issuer(own, issuer)) {
            let (issuer, own) = (text::line(issuer, 200), text::line(own, 200));
            return Err(Error::new(match self.listed {
                Some(_) => format!(
                    "The server signs in at {issuer}, but its entry in MCP_SERVERS names the issuer {own}. \
                     Nothing was sent."
                ),
                None => format!(
                    "The server now signs in at {issuer}, but the client secret belongs to {own} and was not \
                     sent. Give a client that is registered with the new issuer."
                ),
            }));
        }
        Ok(Self { issuer: Some(issuer.into()), ..self }.into_client())
    }
}

impl Client {
    /// `None` for a listed client too, which only the settings can give.
    pub fn into_own(self) -> Option<OwnClient> {
        let Self { client_id: id, client_secret: secret, issuer, own, listed, .. } = self;
        (own && listed.is_none()).then_some(OwnClient { id, secret, issuer, listed })
    }

    /// Whether this is the `configured` client, at the issuer that it belongs to.
    pub(crate) fn is(&self, configured: &OwnClient) -> bool {
        let is_at = |named: &String| self.issuer.as_ref().is_some_and(|issuer| is_same_issuer(issuer, named));
        self.own
            && self.listed.is_some() == configured.listed.is_some()
            && self.client_id == configured.id
            && configured.issuer.as_ref().is_none_or(is_at)
    }

    pub(crate) fn for_storage(self) -> Self {
        Self { client_secret: self.client_secret.filter(|_| self.listed.is_none()), ..self }
    }

    /// The resource indicator stops a server from collecting a token that is meant for another. Only a person
    /// who registered a client for this server has decided what its tokens can reach. An organisation's client
    /// may serve many servers, so for that it takes a scope as well.
    pub(super) fn may_omit_resource(&self) -> bool {
        self.own && self.listed.is_none_or(|listed| listed.has_scope)
    }

    /// The registered method if the server allows it, else the first that fits (RFC 6749, section 2.3.1).
    pub(super) fn auth_method(&self, server: &ServerMetadata) -> &'static str {
        let listed = &server.token_endpoint_auth_methods_supported;
        let mut allowed = [SECRET_IN_HEADER, SECRET_IN_BODY, NO_SECRET]
            .into_iter()
            .filter(|method| listed.is_empty() || listed.iter().any(|listed| listed == method));
        let registered =
            allowed.clone().find(|method| self.token_endpoint_auth_method.as_deref() == Some(method));
        self.client_secret
            .as_ref()
            .map_or(NO_SECRET, |_| registered.or_else(|| allowed.next()).unwrap_or(SECRET_IN_BODY))
    }

    /// False unless the secret goes in the header by a guess, and the server may take it in the body.
    pub(super) fn move_secret_to_body(&mut self, server: &ServerMetadata) -> bool {
        if self.token_endpoint_auth_method.is_some() || self.auth_method(server) != SECRET_IN_HEADER {
            return false;
        }
        self.token_endpoint_auth_method = Some(SECRET_IN_BODY.into());
        self.auth_method(server) == SECRET_IN_BODY
    }

    fn public(client_id: String, server: &ServerMetadata) -> Self {
        let issuer = Some(server.issuer.clone());
        Self {
            client_id,
            client_secret: None,
            token_endpoint_auth_method: None,
            issuer,
            own: false,
            listed: None,
        }
    }
}

impl From<Error> for ClientError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

async fn register<R: Runtime>(
    exchange: Exchange<'_, R>,
    server: &ServerMetadata,
    mut metadata: ClientMetadata,
) -> Result<Client, ClientError> {
    let needs_own = |why: String| ClientError::NeedsOwnClient(Error::new(why));
    let url = server.registration_endpoint.as_deref().and_then(|url| Url::parse(url).ok());
    let url = url.ok_or_else(|| needs_own("The server does not let clients register themselves.".into()))?;

    let lists = |list: &[String], item: &str| list.iter().any(|listed| listed == item);
    let mut methods = [NO_SECRET, SECRET_IN_HEADER, SECRET_IN_BODY].into_iter();
    let method = methods.find(|method| lists(&server.token_endpoint_auth_methods_supported, method));
    metadata.token_endpoint_auth_method = method.unwrap_or(NO_SECRET);

    let post = async |metadata: &ClientMetadata| {
        let sent =
            exchange.send("POST", &url, Vec::new(), Some(("application/json", &json::write(metadata)))).await;
        sent.map_err(|error| Error::new(error.message(&exchange.redactor)))
    };
    let mut reply = post(&metadata).await?;
    // Some servers refuse a registration that names a scope, or a grant that they lack. Keycloak's is a 403.
    let lacks_refresh =
        !server.grant_types_supported.is_empty() && !lists(&server.grant_types_supported, "refresh_token");
    if matches!(reply.status, 400 | 401 | 403 | 422) && (lacks_refresh || !metadata.scope.is_empty()) {
        metadata.scope.clear();
        metadata.grant_types.retain(|grant| !lacks_refresh || *grant != "refresh_token");
        reply = post(&metadata).await?;
    }

    let registration = Object::parse(&reply.body).filter(|_| reply.is_success()).unwrap_or_default();
    let field = |key| registration.text(key).filter(|value| value.len() <= limits::FIELD_BYTES);
    let numeric_id = || registration.integer("client_id").map(|id| id.to_string());
    let mut redactor = exchange.redactor.clone();
    field("client_secret").iter().for_each(|secret| redactor.add(secret));
    let refusal = format!("The server refused to register a client ({}).", reply.describe(&redactor));
    match field("client_id").or_else(numeric_id) {
        Some(id) => Ok(Client {
            client_secret: field("client_secret").map(Secret::new),
            token_endpoint_auth_method: field("token_endpoint_auth_method"),
            ..Client::public(id, server)
        }),
        None if reply.is_passing_fault() => Err(Error::new(refusal).into()),
        None if ["redirect_uri", "redirect uri"].iter().any(|words| text::mentions(&reply.body, words)) => {
            Err(ClientError::RedirectUriRefused(Error::new(refusal)))
        }
        None => Err(needs_own(refusal)),
    }
}
