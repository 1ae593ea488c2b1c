//! The authorization code flow with PKCE (RFC 6749, section 4.1; RFC 7636).
//!
//! An [`Authorization`] makes the URL that the browser is sent to, is stored while the user signs in, and
//! then checks the answer and redeems its code. If the provider refuses something that we added unasked, it is
//! left out and the browser is sent again. Each such thing can be left out once, so that always ends.

use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope};
use serde::{Deserialize, Serialize};
use url::Url;

use super::challenge::add_scopes;
use super::issuer_name::is_same_issuer;
use super::providers::{OFFLINE_ACCESS, offline_parameters};
use super::{Application, Blame, Challenge, Client, Discovery, Issuer, Refusal, TokenError, Tokens};
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::base::trimming::is_wrapping;
use crate::base::{Error, Result, fail, limits, text};
use crate::net::http::Http;
use crate::policy::endpoint::Endpoint;

/// An authorization request whose answer has not come back yet.
#[derive(Serialize, Deserialize)]
pub struct Authorization {
    pub discovery: Discovery,
    pub client: Client,
    #[serde(flatten)]
    scopes: Scopes,
    verifier: Secret,
    #[serde(default)]
    omits_resource: bool,
    #[serde(default)]
    omits_offline_parameters: bool,
}

/// The scopes to ask for.
#[derive(Serialize, Deserialize)]
pub struct Scopes {
    #[serde(rename = "scopes")]
    pub names: Vec<String>,
    /// Whether `offline_access` is among them only because we added it.
    #[serde(default)]
    has_added_offline: bool,
}

pub enum AnswerError {
    /// The issuer that was asked has refused.
    Refused(Refusal),
    /// The answer is not that issuer's, or says nothing.
    Invalid(Error),
}

/// The query that the browser brings back.
#[derive(Default, Serialize, Deserialize)]
pub struct Return {
    pub code: Option<Secret>,
    pub iss: Option<String>,
    /// The code of a refusal, and its description.
    pub error: Option<String>,
}

impl Scopes {
    /// Reads a list as instructions write it, with commas and quotation marks. `None` if it is empty.
    pub fn tidy(typed: &str) -> Result<Option<String>> {
        let names =
            typed.split_whitespace().map(|name| name.trim_matches(|c| is_wrapping(c) || ",[]".contains(c)));
        let scope = Vec::from_iter(names.filter(|name| !name.is_empty())).join(" ");
        if scope.len() > limits::FIELD_BYTES || !text::is_printable_ascii(&scope) {
            fail!("The scope must be at most {} of plain ASCII.", limits::size(limits::FIELD_BYTES));
        }
        Ok(Some(scope).filter(|scope| !scope.is_empty()))
    }

    /// Exactly those that a person named.
    pub fn chosen(typed: &str) -> Self {
        let mut names = Vec::new();
        add_scopes(&mut names, [typed]);
        Self { names, has_added_offline: false }
    }

    /// The challenge's scopes, or else all of the resource's, on top of those asked for `earlier`.
    pub fn advertised(discovery: &Discovery, challenge: &Challenge, earlier: Option<&str>) -> Self {
        let supported = discovery.resource_metadata.as_ref().map(|metadata| &metadata.scopes_supported);
        let wanted = supported.filter(|_| challenge.scopes.is_empty()).unwrap_or(&challenge.scopes);
        let mut names = Vec::new();
        add_scopes(&mut names, earlier.into_iter().chain(wanted.iter().map(String::as_str)));
        let has_offline = |scopes: &[String]| scopes.iter().any(|scope| scope == OFFLINE_ACCESS);
        let adds_offline = has_offline(&discovery.server().scopes_supported) && !names.is_empty();
        if adds_offline {
            add_scopes(&mut names, [OFFLINE_ACCESS]);
        }
        Self { names, has_added_offline: adds_offline && !has_offline(wanted) }
    }
}

impl From<Error> for AnswerError {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

impl Authorization {
    pub fn new(runtime: &impl Runtime, discovery: Discovery, client: Client, scopes: Scopes) -> Self {
        let verifier = Secret::random(runtime);
        Self { discovery, client, scopes, verifier, omits_resource: false, omits_offline_parameters: false }
    }

    /// Leaves out what was refused, for another try. False if there is nothing of that kind to leave out.
    pub fn leave_out(&mut self, runtime: &impl Runtime, blame: Blame) -> bool {
        match blame {
            Blame::Resource if !self.omits_resource && self.client.may_omit_resource() => {
                self.omits_resource = true;
            }
            Blame::Request if !self.offline_parameters().is_empty() => {
                self.omits_offline_parameters = true;
            }
            Blame::Scope | Blame::Request if self.scopes.has_added_offline => {
                self.scopes.has_added_offline = false;
                self.scopes.names.retain(|scope| scope != OFFLINE_ACCESS);
            }
            _ => return false,
        }
        self.verifier = Secret::random(runtime);
        true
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
            .add_scopes(self.scopes.names.iter().cloned().map(Scope::new));
        if !self.omits_resource {
            request = request.add_extra_param("resource", self.discovery.resource(endpoint));
        }
        for (name, value) in self.offline_parameters() {
            request = request.add_extra_param(*name, *value);
        }
        Ok(request.url().0)
    }

    /// The code, if the answer comes from the issuer that was asked (RFC 9207, section 2.4) and is no refusal.
    pub fn code_in(&self, endpoint: &Endpoint, answer: Return) -> Result<Secret, AnswerError> {
        let server = self.discovery.server();
        let mut redactor = self.issuer(endpoint).redactor();
        answer.code.iter().chain([&self.verifier]).for_each(|secret| redactor.add(secret.expose()));
        let expected = text::line(&server.issuer, 200);
        // An issuer whose metadata has another name may answer under either.
        let asked = &self.discovery.authorization_server_url;
        let other_name = Some(asked).filter(|asked| !is_same_issuer(asked, &server.issuer));
        match answer.iss {
            Some(iss) if iss != server.issuer && Some(&iss) != other_name => {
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
            let message =
                Error::new(format!("The authorization server said: \"{}\".", redactor.quote(&error)));
            return Err(AnswerError::Refused(Refusal { blame: Blame::of(&error), message }));
        }
        answer.code.ok_or_else(|| Error::new("The authorization server's answer has no code.").into())
    }

    /// Nothing tells how a client that a person registered must send its secret, so both ways are tried.
    pub async fn redeem<R: Runtime>(
        &mut self,
        http: &Http<R>,
        application: &Application,
        endpoint: &Endpoint,
        code: &Secret,
    ) -> Result<Tokens, TokenError> {
        let redirect = redirect_url(application).map_err(|error| TokenError::Client(error.to_string()))?;
        let redeem = async |client: &Client| {
            let issuer = Issuer { endpoint, discovery: &self.discovery, client };
            issuer.redeem(http, code, self.pkce_verifier(), redirect.clone(), self.omits_resource).await
        };
        let mut issued = redeem(&self.client).await;
        let mut other_way = self.client.clone();
        if matches!(issued, Err(TokenError::Client(_) | TokenError::Refused(_)))
            && other_way.move_secret_to_body(&self.discovery.server())
            && let again @ (Ok(_) | Err(TokenError::Resource(_))) = redeem(&other_way).await
        {
            self.client = other_way;
            issued = again;
        }
        let mut tokens = issued?;
        tokens.requested_scope = Some(self.scopes.names.join(" "));
        Ok(tokens)
    }

    fn offline_parameters(&self) -> &'static [(&'static str, &'static str)] {
        if self.omits_offline_parameters {
            return &[];
        }
        offline_parameters(&self.discovery.server().authorization_endpoint, &self.scopes.names)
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
