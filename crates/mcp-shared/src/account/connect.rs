//! The connect link: from its form to a connection, or to the authorization server.
//!
//! A visit makes a `Plan` from the form or from the deployment's settings, and spends the link on it. The
//! plan ends in a connection that works, in a redirect to sign in, or in a problem that reopens the link.

use super::Account;
use super::form::{Existing, Fields, Method, Plan};
use super::page::{Page, Problem, Step};
use super::records::{
    API_KEY, Auth, CHALLENGE, CLIENT, Greeted, NewConnection, Nonce, Provenance, Server, SignIn, Stage,
};
use super::state::token_digest;
use crate::base::ports::{Millis, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Result, text};
use crate::config::audit::Event;
use crate::net::credential::Credential;
use crate::net::mcp::{Cause, Failure};
use crate::net::oauth::Client;

const NAME_CHARS: usize = 60;

/// How far a plan gets without the user.
pub(super) enum Progress {
    Connected(Box<NewConnection>),
    SignIn(Box<SignIn>),
}

impl<R: Runtime> Account<R> {
    /// A visit to the connect link, with the form if it was posted.
    pub(super) async fn open_link(&self, nonce: Secret, posted: Option<Fields>) -> Result<Page> {
        let Some(nonce) = self.good_nonce(&nonce, Stage::Initiation)? else { return Ok(Page::Expired) };
        let existing = self.existing()?;
        let existing = existing.as_ref();
        let plan = match (self.cx.preset(), &posted) {
            (Err(error), _) => Err(Step::Settings.failed(error)),
            (Ok(Some(preset)), _) => Ok(Plan::from_preset(preset, existing)),
            (Ok(None), None) if existing.is_none_or(Existing::has_typed_secret) => {
                return self.form(&Fields::default(), existing, None);
            }
            (Ok(None), fields) => (fields.as_ref().unwrap_or(&Fields::default()))
                .plan(existing, self.cx.http.address_policy)
                .map_err(|error| Step::Input.failed(error)),
        };
        let outcome = match plan {
            Ok(plan) => self.attempt(nonce, plan).await?,
            Err(problem) => Err(problem),
        };
        match outcome {
            Ok(page) => Ok(page),
            Err(problem) if !self.cx.is_portal() => {
                self.form(&posted.unwrap_or_default(), existing, Some(problem))
            }
            Err(problem) => Ok(Page::Failed(problem)),
        }
    }

    /// Shakes hands, and notes the protocol and the server's name.
    pub(super) async fn greet(
        &self,
        connection: &mut NewConnection,
        credential: &Credential,
    ) -> Result<(), Failure> {
        let server = &mut connection.server;
        let greeting = self.mcp.greet(&server.endpoint, credential).await?;
        let name =
            greeting.name.map(|name| text::line(&name.replace(|c| "`*[]#>|".contains(c), ""), NAME_CHARS));
        if let Some(name) = name.filter(|name| server.provenance == Provenance::User && !name.is_empty()) {
            server.server_name = name;
        }
        connection.greeted = Some(Greeted {
            protocol: greeting.protocol,
            instructions: greeting.instructions,
            token_digest: token_digest(server, credential),
        });
        Ok(())
    }

    pub(super) fn log_connect(&self, server: &Server, outcome: &'static str, began: Millis) {
        Event::new("account.connect", &server.endpoint, outcome).log(&self.cx.runtime, began);
    }

    fn existing(&self) -> Result<Option<Existing>> {
        if !self.state()?.is_known_to_host() {
            return Ok(None);
        }
        let own_client = self.storage.read().get(CLIENT)?.and_then(Client::into_own);
        Ok(Some(Existing { server: self.server()?, api_key: self.storage.read().get(API_KEY)?, own_client }))
    }

    fn form(&self, fields: &Fields, existing: Option<&Existing>, problem: Option<Problem>) -> Result<Page> {
        Ok(Page::Form(Box::new(fields.form(existing, self.cx.application()?.redirect_uri(), problem))))
    }

    /// Spends the link on `plan`. After a problem the link works again.
    async fn attempt(&self, nonce: Nonce, plan: Plan) -> Result<Result<Page, Problem>> {
        let attempt = self.spend(nonce)?;
        let server = plan.server.clone();
        let began = self.cx.runtime.now();
        // An earlier stage goes before the new sign-in starts, so that revoking its tokens cannot end the new ones.
        self.discard_stage().await?;
        let progress = self.follow(plan).await;
        if !self.is_current(&attempt)? {
            return Ok(Ok(Page::Expired));
        }
        let problem = match progress {
            Ok(Progress::Connected(connection)) => {
                return self.finish(attempt, *connection, began).await.map(Ok);
            }
            Ok(Progress::SignIn(sign_in)) => match self.redirect(&sign_in) {
                Ok(page) => return Ok(Ok(page)),
                Err(error) => Step::Discovery.failed(error),
            },
            Err(problem) => problem,
        };
        // A public server may have sent one stray 401. The next try then connects without signing in.
        if problem.step == Step::NeedsKey {
            self.storage.write().delete(CHALLENGE)?;
        }
        self.reopen(attempt)?;
        self.log_connect(&server, "failed", began);
        Ok(Err(problem))
    }

    async fn follow(&self, Plan { server, method }: Plan) -> Result<Progress, Problem> {
        let (auth, key, if_refused) = match method {
            Method::SignIn(own) => return self.public_or_sign_in(server, own).await,
            Method::Public => (Auth::None, Credential::default(), Step::NeedsAuthentication),
            Method::Key(key) => (Auth::Token, key, Step::Key),
        };
        let mut connection = NewConnection::to(Server { auth, ..server });
        self.greet(&mut connection, &key).await.map_err(|failure| match failure.cause {
            Cause::Unauthorized(_) | Cause::Forbidden(_) => if_refused.failed(failure),
            _ => Step::Greeting.failed(failure),
        })?;
        // The deployment's token stays in its settings.
        connection.api_key = (connection.server.provenance == Provenance::User).then_some(key);
        Ok(Progress::Connected(Box::new(connection)))
    }
}
