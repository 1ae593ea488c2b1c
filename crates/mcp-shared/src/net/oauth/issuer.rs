//! The token and revocation endpoints.
//!
//! The `oauth2` crate builds each request. Replies are read here first, because real issuers stray from the
//! RFC in ways that the crate refuses.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{
    AccessToken, AuthType, AuthorizationCode, ClientId, ClientSecret, HttpRequest, HttpResponse,
    PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError, RevocationUrl, StandardRevocableToken,
    TokenResponse, TokenUrl,
};
use serde::Serialize;
use url::{Url, form_urlencoded};

use super::authorize::usable_url;
use super::client::{NO_SECRET, SECRET_IN_HEADER};
use super::exchange::{Document, Exchange};
use super::{Blame, Client, Discovery, Tokens};
use crate::base::json::{self, Object};
use crate::base::ports::Runtime;
use crate::base::secrets::{Redactor, Secret};
use crate::base::{Error, limits};
use crate::net::credential::is_header_value;
use crate::net::http::{Http, error_words};
use crate::policy::endpoint::Endpoint;

#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    /// The grant is gone for good.
    #[error("{0}")]
    Dead(String),
    /// The client is unknown, or set up wrongly. Its owner may yet mend that.
    #[error("{0}")]
    Client(String),
    /// The resource indicator is refused.
    #[error("{0}")]
    Resource(String),
    /// A 400 or 401 that does not say why in a way that we know.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Passing(String),
}

/// An authorization server, and who we are to it.
pub struct Issuer<'a> {
    pub endpoint: &'a Endpoint,
    pub discovery: &'a Discovery,
    pub client: &'a Client,
}

impl Issuer<'_> {
    pub(super) async fn redeem<R: Runtime>(
        &self,
        http: &Http<R>,
        code: &Secret,
        verifier: PkceCodeVerifier,
        redirect: RedirectUrl,
        omits_resource: bool,
    ) -> Result<Tokens, TokenError> {
        let exchange = self.exchange(http, [code.expose(), verifier.secret()]);
        let url = self.token_url(http)?;
        let resource = self.discovery.resource(self.endpoint);
        let client =
            self.oauth_client().set_token_uri(TokenUrl::from_url(url.clone())).set_redirect_uri(redirect);
        let mut request =
            client.exchange_code(AuthorizationCode::new(code.expose().into())).set_pkce_verifier(verifier);
        if !omits_resource {
            request = request.add_extra_param("resource", resource.clone());
        }
        let issued = request.request_async(&|request| ask_for_tokens(&exchange, &url, request)).await;
        Ok(Tokens { omits_resource, ..self.tokens(http, issued, resource)? })
    }

    pub async fn refresh<R: Runtime>(
        &self,
        http: &Http<R>,
        old: &Tokens,
        refresh_token: &Secret,
    ) -> Result<Tokens, TokenError> {
        match self.refresh_once(http, old, refresh_token, old.omits_resource).await {
            Err(TokenError::Resource(_)) if !old.omits_resource && self.client.may_omit_resource() => {
                self.refresh_once(http, old, refresh_token, true).await
            }
            refreshed => refreshed,
        }
    }

    async fn refresh_once<R: Runtime>(
        &self,
        http: &Http<R>,
        old: &Tokens,
        refresh_token: &Secret,
        omits_resource: bool,
    ) -> Result<Tokens, TokenError> {
        let exchange = self.exchange(http, [refresh_token.expose(), old.access_token.expose()]);
        let url = self.token_url(http)?;
        // The reference authorized for the normalised spelling, and did not keep it.
        let resource = old.resource.clone().unwrap_or_else(|| {
            let named =
                self.discovery.resource_metadata.as_ref().and_then(|named| Url::parse(&named.resource).ok());
            named.map_or_else(|| self.discovery.resource(self.endpoint), String::from)
        });
        let client = self.oauth_client().set_token_uri(TokenUrl::from_url(url.clone()));
        let token = RefreshToken::new(refresh_token.expose().into());
        let mut request = client.exchange_refresh_token(&token);
        if !omits_resource {
            request = request.add_extra_param("resource", resource.clone());
        }
        let issued = request.request_async(&|request| ask_for_tokens(&exchange, &url, request)).await;
        let new = self.tokens(http, issued, resource)?;
        Ok(Tokens {
            refresh_token: new.refresh_token.or_else(|| old.refresh_token.clone()),
            scope: new.scope.or_else(|| old.scope.clone()),
            requested_scope: old.requested_scope.clone(),
            omits_resource,
            ..new
        })
    }

    /// Revokes both tokens (RFC 7009, section 2.1). A failure is ignored, since nothing more can be done.
    pub async fn revoke<R: Runtime>(&self, http: &Http<R>, tokens: &Tokens) {
        let url = self.discovery.server().revocation_endpoint.and_then(|url| Url::parse(&url).ok());
        let Some(url) = url else { return };
        // The crate insists on HTTPS here. The request goes to `url`, which `AddressPolicy` judges.
        let mut nominal = url.clone();
        let _ = nominal.set_scheme("https");
        let client = self.oauth_client().set_revocation_url(RevocationUrl::from_url(nominal));
        let url = &url;

        let access = AccessToken::new(tokens.access_token.expose().into()).into();
        let refresh =
            tokens.refresh_token.as_ref().map(|token| RefreshToken::new(token.expose().into()).into());
        for token in [Some::<StandardRevocableToken>(access), refresh].into_iter().flatten() {
            let Ok(request) = client.revoke_token(token) else { continue };
            // Each has its own deadline, so that a hang cannot leave the longer-lived token alive.
            let exchange = &self.exchange(http, []);
            let send =
                |request| async move { post(exchange, url, request).await.map(|_| HttpResponse::default()) };
            let _ = request.request_async(&send).await;
        }
    }

    pub(super) fn redactor(&self) -> Redactor {
        let mut redactor = self.endpoint.redactor();
        if let Some(secret) = &self.client.client_secret {
            let (id, secret) = (&self.client.client_id, secret.expose());
            let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            redactor.add(secret);
            redactor.add(&BASE64_STANDARD.encode(format!("{id}:{secret}")));
            redactor.add(&BASE64_STANDARD.encode(format!("{}:{}", encoded(id), encoded(secret))));
        }
        redactor
    }

    fn exchange<'a, R: Runtime, const N: usize>(
        &self,
        http: &'a Http<R>,
        secrets: [&str; N],
    ) -> Exchange<'a, R> {
        let mut redactor = self.redactor();
        secrets.into_iter().for_each(|secret| redactor.add(secret));
        Exchange::new(http, redactor)
    }

    fn token_url<R: Runtime>(&self, http: &Http<R>) -> Result<Url, TokenError> {
        let url = usable_url(http, "token", &self.discovery.server().token_endpoint);
        url.map_err(|error| TokenError::Client(error.to_string()))
    }

    fn oauth_client(&self) -> BasicClient {
        let client = BasicClient::new(ClientId::new(self.client.client_id.clone()));
        let method = self.client.auth_method(&self.discovery.server());
        let Some(secret) = self.client.client_secret.as_ref().filter(|_| method != NO_SECRET) else {
            return client;
        };
        client.set_client_secret(ClientSecret::new(secret.expose().into())).set_auth_type(
            if method == SECRET_IN_HEADER { AuthType::BasicAuth } else { AuthType::RequestBody },
        )
    }

    fn tokens<R: Runtime, E: oauth2::ErrorResponse>(
        &self,
        http: &Http<R>,
        issued: Result<BasicTokenResponse, RequestTokenError<TokenError, E>>,
        resource: String,
    ) -> Result<Tokens, TokenError> {
        let issued = issued.map_err(|error| match error {
            RequestTokenError::Request(error) => error,
            _ => TokenError::Passing("The token request could not be made.".into()),
        })?;
        let expires_in = issued.expires_in().map(|lifetime| lifetime.as_secs_f64());
        let scopes =
            issued.scopes().map(|scopes| scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>());
        Ok(Tokens {
            access_token: Secret::new(issued.access_token().secret()),
            refresh_token: issued.refresh_token().map(|token| Secret::new(token.secret())),
            token_type: Some("Bearer".into()),
            expires_in,
            expires_at: expires_in.map(|seconds| http.runtime.now() as f64 + seconds * 1000.0),
            issuer: Some(self.discovery.server().issuer),
            resource: Some(resource),
            omits_resource: false,
            scope: scopes.map(|scopes| scopes.join(" ")),
            requested_scope: None,
        })
    }
}

impl From<TokenError> for Error {
    fn from(error: TokenError) -> Self {
        Self::new(error.to_string())
    }
}

/// Hands the crate a reply in the RFC's form, whichever form the server chose.
async fn ask_for_tokens<R: Runtime>(
    exchange: &Exchange<'_, R>,
    url: &Url,
    request: HttpRequest,
) -> Result<HttpResponse, TokenError> {
    #[derive(Serialize)]
    struct Standard {
        access_token: String,
        token_type: &'static str,
        refresh_token: Option<String>,
        expires_in: Option<i64>,
        scope: Option<String>,
    }
    const TEN_YEARS: i64 = 10 * 365 * 24 * 3600;

    let mut reply = post(exchange, url, request).await?;
    // RFC 6749, section 5.1, asks for JSON, but some issuers answer with a form.
    let is_form_field = |pair: &str| pair.starts_with("access_token=") || pair.starts_with("error=");
    if Object::parse(&reply.body).is_none() && reply.body.split('&').any(is_form_field) {
        let pairs = form_urlencoded::parse(reply.body.trim().as_bytes());
        reply.body = serde_json::Value::from_iter(pairs).to_string();
    }
    let said = Object::parse(&reply.body).unwrap_or_default();
    let field = |key| {
        said.text(key).map(|text| text.trim().to_owned()).filter(|text| text.len() <= limits::FIELD_BYTES)
    };
    let Some(access_token) =
        field("access_token").filter(|token| reply.is_success() && is_header_value(token))
    else {
        return Err(refusal(&reply, &said, &exchange.redactor));
    };
    let standard = Standard {
        access_token,
        token_type: "bearer",
        refresh_token: field("refresh_token"),
        // Zero and negative lifetimes are how some servers say "never".
        expires_in: said.integer("expires_in").filter(|seconds| (1..TEN_YEARS).contains(seconds)),
        scope: field("scope"),
    };
    Ok(HttpResponse::new(json::write(&standard).into_bytes()))
}

/// The codes are those of RFC 6749, section 5.2, and those that issuers use for "later".
fn refusal(reply: &Document, said: &Object, redactor: &Redactor) -> TokenError {
    let message = format!("The token endpoint gave no token ({}).", reply.describe(redactor));
    match said.text("error").unwrap_or_default().as_str() {
        _ if reply.is_passing_fault() => TokenError::Passing(message),
        "temporarily_unavailable" | "server_error" | "slow_down" => TokenError::Passing(message),
        "invalid_grant" | "invalid_scope" => TokenError::Dead(message),
        "invalid_client" | "unauthorized_client" => TokenError::Client(message),
        _ if Blame::of(&error_words(said).unwrap_or_default()) == Blame::Resource => {
            TokenError::Resource(message)
        }
        "" if !matches!(reply.status, 400 | 401) => TokenError::Passing(message),
        _ => TokenError::Refused(message),
    }
}

async fn post<R: Runtime>(
    exchange: &Exchange<'_, R>,
    url: &Url,
    request: HttpRequest,
) -> Result<Document, TokenError> {
    let authorization = request.headers().get("authorization").and_then(|value| value.to_str().ok());
    let headers = Vec::from_iter(authorization.map(|value| ("authorization", value)));
    let form = String::from_utf8_lossy(request.body());
    let sent = exchange.send("POST", url, headers, Some(("application/x-www-form-urlencoded", &form))).await;
    sent.map_err(|error| TokenError::Passing(error.message(&exchange.redactor)))
}
