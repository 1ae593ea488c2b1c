//! The connect link: from its form to a connection, or to the authorization server.
//!
//! A visit makes a `Plan` from the form or from the deployment's settings, and spends the link on it. The
//! plan ends in a connection that works, in a redirect to sign in, or in a problem that reopens the link.

use super::Account;
use super::form::Fields;
use super::page::{Form, Page, Problem, Step};
use super::plan::{Existing, Method, Plan};
use super::records::{
    API_KEY, Auth, CHALLENGE, CLIENT, DRAFT, Greeted, HEADERS, NewConnection, Nonce, Provenance, SCOPE,
    Server, SignIn,
};
use crate::base::ports::{Millis, Runtime};
use crate::base::secrets::Secret;
use crate::base::{Result, text};
use crate::config::audit::Event;
use crate::config::preset::Preset;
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
        let Some(link) = self.good_link(&nonce)? else { return Ok(Page::Expired) };
        let link = self.keep_open(link)?;
        let existing = self.existing()?;
        let existing = existing.as_ref();
        let plan = match (self.cx.preset(), posted) {
            (Err(error), _) => Err(Step::Settings.failed(error)),
            (Ok(Some(preset)), _) => Ok(Plan::from_preset(preset, existing)),
            (Ok(None), Some(fields)) if fields.wants_options => {
                self.storage.write().put(DRAFT, &fields.draft())?;
                return self.form(&link, None);
            }
            (Ok(None), Some(fields)) => self.read_form(fields, existing),
            (Ok(None), None) if self.starts_with_form(existing)? => return self.form(&link, None),
            (Ok(None), None) => self.plan(&Fields::default(), existing),
        };
        let outcome = match plan {
            Ok(plan) => self.attempt(&link, plan).await?,
            Err(problem) => Err(problem),
        };
        outcome.or_else(|problem| self.try_again(Some(&link), problem))
    }

    /// The page after a problem: the form, if there is one and the browser is known to hold its `link`.
    pub(super) fn try_again(&self, link: Option<&Nonce>, problem: Problem) -> Result<Page> {
        match link {
            Some(link) if !self.cx.is_portal() => self.form(link, Some(problem)),
            _ => Ok(Page::Failed(problem)),
        }
    }

    /// Shakes hands, notes the protocol and the server's name, and makes sure that a typed key is accepted.
    pub(super) async fn greet(
        &self,
        connection: &mut NewConnection,
        credential: &Credential,
    ) -> Result<(), Failure> {
        let server = &mut connection.server;
        let credential = &self.with_listed_headers(&server.endpoint, credential.clone());
        let names_itself = self.cx.preset_of(&server.endpoint).is_none();
        let greeting = self.mcp.greet(&server.endpoint, credential).await?;
        let name =
            greeting.name.map(|name| text::line(&name.replace(|c| "`*[]#>|".contains(c), ""), NAME_CHARS));
        if let Some(name) = name.filter(|name| names_itself && !name.is_empty()) {
            server.server_name = name;
        }
        let has_typed_key = server.auth != Auth::OAuth
            && server.provenance == Provenance::User
            && (!credential.is_empty() || !server.endpoint.secrets().is_empty());
        if has_typed_key
            && let Err(failure) = self.mcp.try_listing(&server.endpoint, credential, &greeting.protocol).await
            // Any other failure says nothing of the key.
            && matches!(failure.cause, Cause::Unauthorized(_) | Cause::Forbidden(_) | Cause::Refused)
        {
            return Err(failure);
        }
        connection.greeted = Some(Greeted {
            protocol: greeting.protocol,
            instructions: greeting.instructions,
            token_digest: self.token_digest(server, credential),
        });
        Ok(())
    }

    pub(super) fn log_connect(&self, server: &Server, outcome: &'static str, began: Millis) {
        Event::new("account.connect", &server.endpoint, outcome).log(&self.cx, began);
    }

    fn existing(&self) -> Result<Option<Existing>> {
        if !self.state()?.is_known_to_host() {
            return Ok(None);
        }
        let records = self.storage.read();
        Ok(Some(Existing {
            server: self.server()?,
            api_key: records.get(API_KEY)?,
            headers: records.get(HEADERS)?,
            own_client: records.get(CLIENT)?.and_then(Client::into_own),
            scope: records.get(SCOPE)?,
        }))
    }

    /// A reconnect goes straight to the server, unless the user may have something to change.
    fn starts_with_form(&self, existing: Option<&Existing>) -> Result<bool> {
        Ok(existing.is_none_or(|existing| existing.has_typed_secret() || existing.scope.is_some())
            || self.state()?.expiry().is_some_and(|expiry| expiry.is_requested)
            || self.storage.read().get(DRAFT)?.is_some())
    }

    fn read_form(&self, mut fields: Fields, existing: Option<&Existing>) -> Result<Plan, Problem> {
        let unpacked = match existing {
            Some(_) => Ok(()),
            None if fields.server.is_some() => Ok(()),
            None => fields.unpack_address(self.storage.read().get(DRAFT)?.as_ref()),
        };
        self.storage.write().put(DRAFT, &fields.draft())?;
        unpacked?;
        self.plan(&fields, existing)
    }

    fn plan(&self, fields: &Fields, existing: Option<&Existing>) -> Result<Plan, Problem> {
        Plan::from_form(fields, existing, self.cx.http.address_policy, &self.cx.servers)
    }

    fn form(&self, link: &Nonce, problem: Option<Problem>) -> Result<Page> {
        let draft = self.storage.read().get(DRAFT)?.unwrap_or_default();
        let existing = self.existing()?;
        let mut form = draft.form(existing.as_ref());
        if let Some(existing) = &existing {
            form.server = self.cx.servers.get(&existing.server.endpoint).map(Preset::key);
        }
        Ok(Page::Form(Box::new(Form {
            link: self.link_url(&link.value)?,
            redirect_uri: self.cx.application()?.redirect_uri(),
            problem,
            ..form
        })))
    }

    /// Spends the link on `plan`. After a problem the link works again.
    async fn attempt(&self, link: &Nonce, plan: Plan) -> Result<Result<Page, Problem>> {
        let attempt = self.spend(link.clone())?;
        let server = plan.connection.server.clone();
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
            Ok(Progress::SignIn(sign_in)) => {
                match self.redirect(&SignIn { link: Some(link.clone()), ..*sign_in }) {
                    Ok(page) => return Ok(Ok(page)),
                    Err(error) => Step::Discovery.failed(error),
                }
            }
            Err(problem) => problem,
        };
        // A public server may have sent one stray 401. The next try then connects without signing in.
        if problem.step == Step::NeedsKey {
            self.storage.write().delete(CHALLENGE)?;
        }
        self.reopen(attempt, Some(link))?;
        self.log_connect(&server, "failed", began);
        Ok(Err(problem))
    }

    async fn follow(&self, Plan { mut connection, method }: Plan) -> Result<Progress, Problem> {
        let (auth, key, if_refused) = match method {
            Method::SignIn(own) => return self.public_or_sign_in(connection, own).await,
            Method::Public => (Auth::None, Credential::default(), Step::NeedsAuthentication),
            Method::ListedKey => (Auth::None, Credential::default(), Step::Key),
            Method::Key(key) => (Auth::Token, key, Step::Key),
        };
        connection.server.auth = auth;
        let credential = connection.credential(key.clone());
        self.greet(&mut connection, &credential).await.map_err(|failure| match failure.cause {
            Cause::Unauthorized(_) | Cause::Forbidden(_) => if_refused.failed(failure),
            _ => Step::Greeting.failed(failure),
        })?;
        // The deployment's token stays in its settings.
        connection.api_key =
            (connection.server.provenance == Provenance::User && auth == Auth::Token).then_some(key);
        Ok(Progress::Connected(Box::new(connection)))
    }
}
