//! From a connect link to a connection that works.

use super::Account;
use super::form::{Existing, Fields, Method, Plan};
use super::leasing::remember;
use super::link::Attempt;
use super::page::{Need, Page, Problem};
use super::records::{
    API_KEY, Auth, CHALLENGE, CLIENT, CONNECTED, Connection, NONCE, Provenance, SIGN_IN, Server, SignIn,
    Stage, TOKENS,
};
use crate::audit::Event;
use crate::credential::Credential;
use crate::mcp::{self, Cause, Failure};
use crate::oauth::{self, Authorization, Challenge, Client, ClientError, OwnClient, Return};
use crate::ports::{Millis, Runtime};
use crate::secrets::Secret;
use crate::{Result, text};

const GREETING: &str = "Could not connect to the server";
const DISCOVERY: &str = "Could not find out how to sign in";
const NAME_CHARS: usize = 60;

enum Progress {
    Connected(Box<Connection>),
    SignIn(Box<SignIn>),
}

impl<R: Runtime> Account<R> {
    /// A visit to the connect link, with the form if it was posted.
    pub(super) async fn open(&self, nonce: Secret, posted: Option<Fields>) -> Result<Page> {
        let Some(nonce) = self.good_nonce(&nonce, Stage::Initiation)? else { return Ok(Page::Expired) };
        let existing = self.existing()?;
        let existing = existing.as_ref();
        let preset = match self.cx.preset() {
            Ok(preset) => preset,
            Err(error) => return Ok(Page::Failed(Problem::in_settings(error))),
        };
        let has_typed_secret = |it: &Existing| it.api_key.is_some() || it.own_client.is_some();
        let wants_form = preset.is_none() && posted.is_none() && existing.is_none_or(has_typed_secret);
        let fields = posted.unwrap_or_default();
        let redirect_uri = Authorization::redirect_uri(&self.cx)?;
        let show = |problem| match (preset, problem) {
            (Some(_), Some(problem)) => Page::Failed(problem),
            (_, problem) => Page::Form(Box::new(fields.form(existing, redirect_uri.clone(), problem))),
        };
        if wants_form {
            return Ok(show(None));
        }
        let plan = preset
            .map_or_else(|| fields.plan(existing, self.cx.reach), |it| Ok(Plan::from_preset(it, existing)));
        let plan = match plan {
            Ok(plan) => plan,
            Err(error) => return Ok(show(Some(Problem::in_request("Check what you entered", error)))),
        };

        let attempt = self.spend(nonce)?;
        let began = self.cx.runtime.now();
        let server = plan.server.clone();
        let previous = existing.map(|it| &it.server).filter(|previous| previous.endpoint == server.endpoint);
        let progress = self.try_plan(plan, previous).await;
        if !self.is_current(&attempt)? {
            return Ok(Page::Expired);
        }
        let problem = match progress {
            Ok(Progress::Connected(connection)) => return self.finish(attempt, *connection, began).await,
            Ok(Progress::SignIn(sign_in)) => match self.redirect(&sign_in) {
                Ok(page) => return Ok(page),
                Err(error) => Problem::at(DISCOVERY, error),
            },
            Err(problem) => problem,
        };
        // A public server may have sent one stray 401. The next try then connects without signing in.
        if problem.need == Some(Need::ApiKey) {
            self.change().delete(CHALLENGE)?;
        }
        self.reopen(attempt)?;
        self.log_connect(&server, "failed", began);
        Ok(show(Some(problem)))
    }

    /// The browser is back from the authorization server.
    pub(super) async fn come_back(&self, nonce: Secret, answer: Return) -> Result<Page> {
        let (Some(nonce), Some(sign_in)) =
            (self.good_nonce(&nonce, Stage::OAuth)?, self.records.get(SIGN_IN)?)
        else {
            return Ok(Page::Expired);
        };
        let began = self.cx.runtime.now();
        let server = sign_in.server.clone();
        let checked = self.cx.check_serves(&server.endpoint);
        let code = match checked.and_then(|()| sign_in.authorization.code_in(&server.endpoint, answer)) {
            Ok(code) => code,
            Err(error) => {
                self.log_connect(&server, "refused", began);
                return Ok(Page::Failed(Problem::in_request("Signing in did not succeed", error)));
            }
        };
        let attempt = self.spend(nonce)?;
        self.change().delete(SIGN_IN)?;
        let connection = self.redeem(sign_in, &code).await;
        if !self.is_current(&attempt)? {
            return Ok(Page::Expired);
        }
        match connection {
            Ok(connection) => self.finish(attempt, connection, began).await,
            Err(problem) => self.give_up(attempt, &server, problem, began),
        }
    }

    pub(super) fn log_connect(&self, server: &Server, outcome: &'static str, began: Millis) {
        Event::new("account.connect", &server.endpoint, outcome).log(&self.cx.runtime, began);
    }

    fn give_up(&self, _: Attempt, server: &Server, problem: Problem, began: Millis) -> Result<Page> {
        self.change().delete(NONCE)?;
        self.log_connect(server, "failed", began);
        Ok(Page::Failed(problem))
    }

    fn existing(&self) -> Result<Option<Existing>> {
        if !self.records.is_set(CONNECTED)? {
            return Ok(None);
        }
        let own_client = self.records.get(CLIENT)?.and_then(Client::into_own);
        Ok(Some(Existing { server: self.server()?, api_key: self.records.get(API_KEY)?, own_client }))
    }

    /// `previous` is the account's server, if this is a reconnect to the same endpoint.
    async fn try_plan(
        &self,
        Plan { server, method }: Plan,
        previous: Option<&Server>,
    ) -> Result<Progress, Problem> {
        let is_users = server.provenance == Provenance::User;
        let mut connection = Connection::to(Server { auth: Auth::None, ..server });
        match method {
            Method::Public => {
                self.greet(&mut connection, &Credential::default()).await.map_err(|failure| {
                    refused(failure, "The portal needs authentication, but MCP_PORTAL_AUTH is none.", None)
                })?
            }
            Method::Key(key) => {
                connection.server.auth = Auth::Token;
                let (advice, need) = match is_users {
                    true => ("Check the API key and the name of its header.", Some(Need::ApiKey)),
                    false => ("An administrator has to check the portal's token.", None),
                };
                self.greet(&mut connection, &key).await.map_err(|failure| refused(failure, advice, need))?;
                connection.api_key = is_users.then_some(key);
            }
            Method::SignIn(own) => return self.public_or_sign_in(connection, own, previous).await,
        }
        Ok(Progress::Connected(Box::new(connection)))
    }

    async fn public_or_sign_in(
        &self,
        mut connection: Connection,
        own: Option<OwnClient>,
        previous: Option<&Server>,
    ) -> Result<Progress, Problem> {
        // Some servers greet anyone, and challenge only a call.
        let remembered = self.records.get(CHALLENGE)?.filter(|_| previous.is_some());
        let signed_in = self.records.get(TOKENS)?.filter(|_| previous.is_some());
        let greeted = self.greet(&mut connection, &Credential::default()).await;
        let refusal = match greeted.map_err(|failure| (failure.cause.clone(), failure)) {
            Ok(()) => None,
            Err((Cause::Unauthorized(challenge), failure)) => Some((challenge, failure)),
            Err((Cause::Forbidden(challenge), failure)) if challenge != Challenge::default() => {
                Some((challenge, failure))
            }
            Err((_, failure)) => return Err(Problem::at(GREETING, failure)),
        };
        let must_sign_in = refusal.is_some() || remembered.is_some();
        if must_sign_in || own.is_some() || signed_in.is_some() {
            let mut challenge = remembered.unwrap_or_default();
            refusal.iter().for_each(|(latest, _)| challenge.merge(latest));
            let endpoint = &connection.server.endpoint;
            let discovery = oauth::discover(&self.cx, endpoint, &challenge).await;
            let discovery = discovery.map_err(|error| Problem::at(DISCOVERY, error))?;
            if must_sign_in || !discovery.is_guessed() {
                let earlier = signed_in.and_then(|tokens| tokens.requested_scope.or(tokens.scope));
                let scopes = Authorization::scopes(&discovery, &challenge, earlier.as_deref());
                let client =
                    match oauth::identify(&self.cx, endpoint, &discovery, own.clone(), &scopes).await {
                        Ok(client) => client,
                        Err(ClientError::NeedsOwnClient(_)) if discovery.is_guessed() && own.is_none() => {
                            let said = refusal.map(|(_, failure)| failure.message).unwrap_or_default();
                            let cause = format!("{said} It offers no OAuth sign-in.");
                            return Err(Problem::at("This server needs an API key", cause.trim())
                                .needing(Need::ApiKey));
                        }
                        Err(error) => return Err(self.client_problem(error)?),
                    };
                let authorization = Authorization::new(&self.cx.runtime, discovery, client, scopes);
                return Ok(Progress::SignIn(Box::new(SignIn { server: connection.server, authorization })));
            }
        }
        connection.client = own.map(OwnClient::into_client);
        Ok(Progress::Connected(Box::new(connection)))
    }

    fn client_problem(&self, error: ClientError) -> Result<Problem> {
        let redirect_uri = Authorization::redirect_uri(&self.cx)?;
        Ok(match error {
            ClientError::NeedsOwnClient(cause) => {
                Problem::at("This server needs a pre-registered OAuth client", cause)
                    .needing(Need::OwnClient { redirect_uri })
            }
            ClientError::Other(cause) => {
                Problem::at("Could not register with the authorization server", cause)
            }
        })
    }

    fn redirect(&self, sign_in: &SignIn) -> Result<Page> {
        let state = format!("{}:{}", self.id, self.new_nonce(Stage::OAuth)?.expose());
        let url = sign_in.authorization.url(&self.cx, &sign_in.server.endpoint, state)?;
        self.change().put(SIGN_IN, sign_in)?;
        Ok(Page::Redirect(url.into()))
    }

    async fn redeem(
        &self,
        SignIn { server, authorization }: SignIn,
        code: &Secret,
    ) -> Result<Connection, Problem> {
        let tokens = authorization.redeem(&self.cx, &server.endpoint, code).await;
        let tokens =
            tokens.map_err(|error| Problem::at("Could not exchange the sign-in for a token", error))?;
        let mut connection = Connection::to(Server { auth: Auth::OAuth, ..server });
        let greeted = self.greet(&mut connection, &Credential::bearer(&tokens.access_token)).await;
        greeted.map_err(|failure| {
            Problem::at("You signed in, but the server did not answer as it should", failure)
        })?;
        let Authorization { discovery, client, .. } = authorization;
        Ok(Connection {
            client: Some(client),
            discovery: Some(discovery),
            tokens: Some(tokens),
            ..connection
        })
    }

    /// Shakes hands, and notes the protocol and the server's name.
    async fn greet(&self, connection: &mut Connection, credential: &Credential) -> Result<(), Failure> {
        let server = &mut connection.server;
        let greeting =
            mcp::negotiate(&self.cx, &server.endpoint, credential, None, &|| self.request_id()).await?;
        let name =
            greeting.name.map(|name| text::line(&name.replace(|c| "`*[]#>|".contains(c), ""), NAME_CHARS));
        if let Some(name) = name.filter(|name| server.provenance == Provenance::User && !name.is_empty()) {
            server.server_name = name;
        }
        connection.protocol = Some(remember(server, credential, greeting.protocol));
        Ok(())
    }
}

fn refused(failure: Failure, advice: &str, need: Option<Need>) -> Problem {
    match failure.cause {
        Cause::Unauthorized(_) | Cause::Forbidden(_) => {
            Problem { need, ..Problem::at(GREETING, failure.with_advice(advice)) }
        }
        _ => Problem::at(GREETING, failure),
    }
}
