//! The authorization code flow with PKCE (RFC 6749, section 4.1; RFC 7636).
//!
//! An [`Authorization`] makes the URL that the browser is sent to, is stored while the user signs in, and
//! then checks the answer and redeems its code.

use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope};
use serde::{Deserialize, Serialize};
use url::Url;

use super::challenge::add_scopes;
use super::{Application, Challenge, Client, Discovery, Issuer, TokenError, Tokens};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::{Error, Result, fail, text};
use crate::net::http::Http;
use crate::policy::endpoint::Endpoint;

const OFFLINE_ACCESS: &str = "offline_access";

/// An authorization request whose answer has not come back yet.
#[derive(Serialize, Deserialize)]
pub struct Authorization {
    pub discovery: Discovery,
    pub client: Client,
    scopes: Vec<String>,
    verifier: Secret,
}

/// The query that the browser brings back.
#[derive(Default, Serialize, Deserialize)]
pub struct Return {
    pub code: Option<Secret>,
    pub iss: Option<String>,
    /// The code of a refusal, and its description.
    pub error: Option<String>,
}

impl Authorization {
    pub fn new(runtime: &impl Runtime, discovery: Discovery, client: Client, scopes: Vec<String>) -> Self {
        Self { discovery, client, scopes, verifier: Secret::random(runtime) }
    }

    /// The challenge's scopes, or else all of the resource's, on top of those asked for `earlier`.
    pub fn scopes(discovery: &Discovery, challenge: &Challenge, earlier: Option<&str>) -> Vec<String> {
        let supported = discovery.resource_metadata.as_ref().map(|metadata| &metadata.scopes_supported);
        let wanted = supported.filter(|_| challenge.scopes.is_empty()).unwrap_or(&challenge.scopes);
        let mut scopes = Vec::new();
        add_scopes(&mut scopes, earlier.into_iter().chain(wanted.iter().map(String::as_str)));
        let offers_offline = discovery.server().scopes_supported.iter().any(|scope| scope == OFFLINE_ACCESS);
        if offers_offline && !scopes.is_empty() {
            add_scopes(&mut scopes, [OFFLINE_ACCESS]);
        }
        scopes
    }

    /// Where to send the browser.
    pub fn url<R: Runtime>(
        &self,
        http: &Http<R>,
        application: &Application,
        endpoint: &Endpoint,
        state: String,
    ) -> Result<Url> {
        let server = self.discovery.server();
        usable_url(http, "token", &server.token_endpoint)?;
        let client = BasicClient::new(ClientId::new(self.client.client_id.clone()))
            .set_auth_uri(AuthUrl::from_url(usable_url(
                http,
                "authorization",
                &server.authorization_endpoint,
            )?))
            .set_redirect_uri(redirect_url(application)?);
        let mut request = client
            .authorize_url(|| CsrfToken::new(state))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&self.pkce_verifier()))
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", self.discovery.resource(endpoint));
        // OpenID providers drop `offline_access` unless consent is asked for (OpenID Connect Core, section 11).
        if self.scopes.iter().any(|scope| scope == OFFLINE_ACCESS) {
            request = request.add_extra_param("prompt", "consent");
        }
        Ok(request.url().0)
    }

    /// The code, if the answer comes from the issuer that was asked (RFC 9207, section 2.4) and is no refusal.
    pub fn code_in(&self, endpoint: &Endpoint, answer: Return) -> Result<Secret> {
        let server = self.discovery.server();
        let mut redactor = self.issuer(endpoint).redactor();
        answer.code.iter().chain([&self.verifier]).for_each(|secret| redactor.add(secret.expose()));
        let expected = text::line(&server.issuer, 200);
        match answer.iss {
            Some(iss) if iss != server.issuer => {
                fail!(
                    "The answer names the issuer \"{}\", but \"{expected}\" was asked.",
                    redactor.quote(&iss)
                );
            }
            None if server.authorization_response_iss_parameter_supported => {
                fail!(
                    "The answer does not name its issuer (iss), although \"{expected}\" says that it always does."
                );
            }
            _ => {}
        }
        if let Some(error) = answer.error {
            fail!("The authorization server said: \"{}\".", redactor.quote(&error));
        }
        answer.code.ok_or_else(|| Error::new("The authorization server's answer has no code."))
    }

    /// Nothing tells how a client that a person registered must send its secret, so both ways are tried.
    pub async fn redeem<R: Runtime>(
        &mut self,
        http: &Http<R>,
        application: &Application,
        endpoint: &Endpoint,
        code: &Secret,
    ) -> Result<Tokens> {
        let redirect = redirect_url(application)?;
        let mut issued =
            self.issuer(endpoint).redeem(http, code, self.pkce_verifier(), redirect.clone()).await;
        if matches!(issued, Err(TokenError::Client(_) | TokenError::Refused(_)))
            && self.client.move_secret_to_body(&self.discovery.server())
        {
            let again = self.issuer(endpoint).redeem(http, code, self.pkce_verifier(), redirect).await;
            issued = again.or(issued);
        }
        let mut tokens = issued?;
        tokens.requested_scope = Some(self.scopes.join(" "));
        Ok(tokens)
    }

    fn issuer<'a>(&'a self, endpoint: &'a Endpoint) -> Issuer<'a> {
        Issuer { endpoint, discovery: &self.discovery, client: &self.client }
    }

    fn pkce_verifier(&self) -> PkceCodeVerifier {
        PkceCodeVerifier::new(self.verifier.expose().into())
    }
}

pub(super) fn usable_url<R: Runtime>(http: &Http<R>, role: &str, url: &str) -> Result<Url> {
    let checked = Url::parse(url).map_err(|_| Error::new("It is not a URL.")).and_then(|url| {
        http.address_policy.check(&url)?;
        Ok(url)
    });
    checked.map_err(|cause| Error::new(format!("The server's {role} endpoint cannot be used. {cause}")))
}

fn redirect_url(application: &Application) -> Result<RedirectUrl> {
    RedirectUrl::new(application.redirect_uri()).map_err(|_| Error::new("BASE_URL is not a URL."))
}
