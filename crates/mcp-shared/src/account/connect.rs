//! The connect link: from its form to a connection, or to the authorization server.

use super::Account;
use super::form::{Existing, Fields, Method, Plan};
use super::leasing::remember;
use super::page::{Page, Problem, Step};
use super::records::{
    API_KEY, Auth, CHALLENGE, CLIENT, CONNECTED, Connection, Nonce, Provenance, Server, SignIn, Stage,
};
use crate::base::ports::{Millis, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Result, text};
use crate::config::audit::Event;
use crate::net::credential::Credential;
use crate::net::mcp::{self, Cause, Failure};
use crate::net::oauth::{Authorization, Client};

const NAME_CHARS: usize = 60;

/// How far a plan gets without the user.
pub(super) enum Progress {
    Connected(Box<Connection>),
    SignIn(Box<SignIn>),
}

impl<R: Runtime> Account<R> {
    /// A visit to the connect link, with the form if it was posted.
    pub(super) async fn open(&self, nonce: Secret, posted: Option<Fields>) -> Result<Page> {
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
                .plan(existing, self.cx.address_policy)
                .map_err(|error| Step::Input.failed(error)),
        };
        let outcome = match plan {
            Ok(plan) => self.attempt(nonce, plan).await?,
            Err(problem) => Err(problem),
        };
        match outcome {
            Ok(page) => Ok(page),
            Err(problem) if self.cx.has_form() => {
                self.form(&posted.unwrap_or_default(), existing, Some(problem))
            }
            Err(problem) => Ok(Page::Failed(problem)),
        }
    }

    /// Shakes hands, and notes the protocol and the server's name.
    pub(super) async fn greet(
        &self,
        connection: &mut Connection,
        credential: &Credential,
    ) -> Result<(), Failure> {
        let server = &mut connection.server;
        let greeting =
            mcp::negotiate(&self.cx, &server.endpoint, credential, None, &|| self.request_ids(1)).await?;
        let name =
            greeting.name.map(|name| text::line(&name.replace(|c| "`*[]#>|".contains(c), ""), NAME_CHARS));
        if let Some(name) = name.filter(|name| server.provenance == Provenance::User && !name.is_empty()) {
            server.server_name = name;
        }
        connection.protocol = Some(remember(server, credential, greeting.protocol));
        Ok(())
    }

    pub(super) fn log_connect(&self, server: &Server, outcome: &'static str, began: Millis) {
        Event::new("account.connect", &server.endpoint, outcome).log(&self.cx.runtime, began);
    }

    fn existing(&self) -> Result<Option<Existing>> {
        if !self.records.is_set(CONNECTED)? {
            return Ok(None);
        }
        let own_client = self.records.get(CLIENT)?.and_then(Client::into_own);
        Ok(Some(Existing { server: self.server()?, api_key: self.records.get(API_KEY)?, own_client }))
    }

    fn form(&self, fields: &Fields, existing: Option<&Existing>, problem: Option<Problem>) -> Result<Page> {
        Ok(Page::Form(Box::new(fields.form(existing, Authorization::redirect_uri(&self.cx)?, problem))))
    }

    /// Spends the link on `plan`. After a problem the link works again.
    async fn attempt(&self, nonce: Nonce, plan: Plan) -> Result<Result<Page, Problem>> {
        let attempt = self.spend(nonce)?;
        let (server, began) = (plan.server.clone(), self.cx.runtime.now());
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
            self.change().delete(CHALLENGE)?;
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
        let mut connection = Connection::to(Server { auth, ..server });
        self.greet(&mut connection, &key).await.map_err(|failure| match failure.cause {
            Cause::Unauthorized(_) | Cause::Forbidden(_) => if_refused.failed(failure),
            _ => Step::Greeting.failed(failure),
        })?;
        // The deployment's token stays in its settings.
        connection.api_key = (connection.server.provenance == Provenance::User).then_some(key);
        Ok(Progress::Connected(Box::new(connection)))
    }
}
