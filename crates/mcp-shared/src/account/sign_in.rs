//! Signing in with OAuth: deciding to, sending the browser off, and its return.

use super::Account;
use super::connect::Progress;
use super::page::{Page, Problem, Step};
use super::records::{Auth, CHALLENGE, NewConnection, SCOPE, SERVER, SIGN_IN, Server, SignIn, Stage, TOKENS};
use crate::base::Result;
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::net::credential::Credential;
use crate::net::mcp::{Cause, Failure};
use crate::net::oauth::{
    self, AnswerError, Authorization, Blame, Challenge, ClientError, OwnClient, Refusal, Return, Scopes,
    TokenError, Tokens,
};

impl<R: Runtime> Account<R> {
    /// Some servers greet anyone and challenge only a call, so a greeting alone does not show one to be public.
    pub(super) async fn public_or_sign_in(
        &self,
        mut connection: NewConnection,
        own: Option<OwnClient>,
    ) -> Result<Progress, Problem> {
        let (mut challenge, earlier) = self.history(&connection.server)?;
        connection.server.auth = Auth::None;
        let entry = self.cx.servers.get(&connection.server.endpoint);
        let chosen_scope = connection.scope.clone().or_else(|| entry?.scope.clone());
        let headers = self
            .with_listed_headers(&connection.server.endpoint, connection.credential(Credential::default()));
        let mut refusal = String::new();
        if let Err(failure) = self.greet(&mut connection, &headers).await {
            challenge.get_or_insert_default().merge(challenge_in(&failure, &headers)?);
            refusal = failure.message;
        }
        let is_required = challenge.is_some();
        let public = |connection| {
            let client = own.clone().map(OwnClient::into_client);
            Ok(Progress::Connected(Box::new(NewConnection { client, ..connection })))
        };
        if !is_required && own.is_none() && earlier.is_none() && chosen_scope.is_none() {
            return public(connection);
        }

        let (endpoint, challenge) = (&connection.server.endpoint, challenge.unwrap_or_default());
        let discovery = oauth::discover(&self.cx.http, endpoint, &challenge).await;
        let discovery = discovery.map_err(|error| Step::Discovery.failed(error))?;
        if !is_required && discovery.is_guessed() {
            return public(connection);
        }
        // A scope that the user named last time, and has now cleared, is not asked for again.
        let was_chosen = self.storage.read().get(SCOPE)?.is_some();
        let earlier_scopes = earlier.as_ref().and_then(Tokens::scopes).filter(|_| !was_chosen);
        let scopes = match &chosen_scope {
            Some(chosen) => Scopes::chosen(chosen),
            None => Scopes::advertised(&discovery, &challenge, earlier_scopes),
        };
        let client = oauth::identify(
            &self.cx.http,
            &self.cx.application()?,
            endpoint,
            &discovery,
            own.clone(),
            &scopes.names,
        )
        .await;
        let client = client.map_err(|error| match error {
            ClientError::NeedsOwnClient(_) if discovery.is_guessed() && own.is_none() => {
                let step = if headers.is_empty() { Step::NeedsKey } else { Step::Headers };
                step.failed(format!("{refusal} It offers no OAuth sign-in.").trim())
            }
            ClientError::NeedsOwnClient(cause) => Step::NeedsClient.failed(cause),
            ClientError::RedirectUriRefused(cause) => Step::RedirectUri.failed(cause),
            ClientError::Other(cause) => Step::Registration.failed(cause),
        })?;
        let authorization = Authorization::new(&self.cx.runtime, discovery, client, scopes);
        let NewConnection { server, headers, scope, .. } = connection;
        Ok(Progress::SignIn(Box::new(SignIn { server, headers, scope, authorization, link: None })))
    }

    pub(super) fn redirect(&self, sign_in: &SignIn) -> Result<Page> {
        // An earlier sign-in goes first, so that a write that fails cannot leave it with the new nonce.
        self.storage.write().delete(SIGN_IN)?;
        let state = format!("{}:{}", self.id, self.new_nonce(Stage::OAuth)?.expose());
        let url = sign_in.authorization.url(
            &self.cx.http,
            &self.cx.application()?,
            &sign_in.server.endpoint,
            state,
        )?;
        self.storage.write().put(SIGN_IN, sign_in)?;
        Ok(Page::Redirect(url.into()))
    }

    /// The browser is back from the authorization server.
    ///
    /// That server knows `nonce` too, and could come here by itself. So the form, which can connect the account
    /// to anything, is shown again only to a browser that also has the `link`.
    pub(super) async fn finish_sign_in(
        &self,
        nonce: Secret,
        answer: Return,
        link: Option<Secret>,
    ) -> Result<Page> {
        let held_link = link.map(|link| self.good_link(&link)).transpose()?.flatten();
        let (Some(nonce), Some(mut sign_in)) =
            (self.good_nonce(&nonce, Stage::OAuth)?, self.storage.read().get(SIGN_IN)?)
        else {
            let stale = Step::Consent.failed("This sign-in took too long, or a later one has replaced it.");
            return if held_link.is_some() {
                self.try_again(held_link.as_ref(), stale)
            } else {
                Ok(Page::Expired)
            };
        };
        let began = self.cx.runtime.now();
        let endpoint = &sign_in.server.endpoint;
        let checked = self.cx.check_allowed(endpoint).map_err(AnswerError::Invalid);
        let code = match checked.and_then(|()| sign_in.authorization.code_in(endpoint, answer)) {
            Ok(code) => code,
            Err(error) => {
                let problem = match error {
                    AnswerError::Refused(refusal)
                        if sign_in.authorization.leave_out(&self.cx.runtime, refusal.blame) =>
                    {
                        return self.redirect(&sign_in);
                    }
                    AnswerError::Refused(refusal) => problem_of(refusal),
                    AnswerError::Invalid(error) => Step::Consent.failed(error),
                };
                self.log_connect(&sign_in.server, "refused", began);
                return self.try_again(held_link.as_ref(), problem);
            }
        };
        let attempt = self.spend(nonce)?;
        self.storage.write().delete(SIGN_IN)?;

        let mut connection = NewConnection {
            headers: sign_in.headers.clone(),
            scope: sign_in.scope.clone(),
            ..NewConnection::to(Server { auth: Auth::OAuth, ..sign_in.server.clone() })
        };
        let authorization = &mut sign_in.authorization;
        authorization.client =
            self.with_current_secret(&connection.server.endpoint, authorization.client.clone());
        let redeemed = self.redeem(&mut connection, authorization, &code).await;
        authorization.client = authorization.client.clone().for_storage();
        connection.discovery = Some(sign_in.authorization.discovery.clone());
        connection.client = Some(sign_in.authorization.client.clone());
        let page = match (self.is_current(&attempt)?, redeemed) {
            (true, Ok(())) => return self.finish(attempt, connection, began).await,
            // The code may be spent, so the browser fetches another.
            (true, Err(Problem { step: Step::Resource, .. }))
                if sign_in.authorization.leave_out(&self.cx.runtime, Blame::Resource) =>
            {
                self.redirect(&sign_in)
            }
            (true, Err(problem)) => {
                self.log_connect(&connection.server, "failed", began);
                self.reopen(attempt, sign_in.link.as_ref())
                    .and_then(|()| self.try_again(held_link.as_ref(), problem))
            }
            (false, _) => Ok(Page::Expired),
        };
        self.revoke_unused_tokens(&connection).await;
        page
    }

    /// What this endpoint has asked of the account, and the tokens that it has, if it is connected there.
    fn history(&self, server: &Server) -> Result<(Option<Challenge>, Option<Tokens>)> {
        match self.storage.read().get(SERVER)? {
            Some(old) if old.endpoint == server.endpoint => {
                Ok((self.storage.read().get(CHALLENGE)?, self.storage.read().get(TOKENS)?))
            }
            _ => Ok((None, None)),
        }
    }

    /// Gives `connection` its tokens, and tries them on the server.
    async fn redeem(
        &self,
        connection: &mut NewConnection,
        authorization: &mut Authorization,
        code: &Secret,
    ) -> Result<(), Problem> {
        let tokens = authorization
            .redeem(&self.cx.http, &self.cx.application()?, &connection.server.endpoint, code)
            .await;
        let tokens = tokens.map_err(|error| match error {
            TokenError::Resource(_) => Step::Resource.failed(error),
            _ => Step::Exchange.failed(error),
        })?;
        let credential = connection.credential(Credential::bearer(&tokens.access_token));
        connection.tokens = Some(tokens);
        self.greet(connection, &credential).await.map_err(|failure| Step::FirstUse.failed(failure))
    }
}

fn problem_of(refusal: Refusal) -> Problem {
    let step = match refusal.blame {
        Blame::Resource => Step::Resource,
        Blame::Scope => Step::Scope,
        Blame::Request | Blame::Other => Step::Consent,
    };
    step.failed(refusal.message)
}

/// A 403 without a challenge may as well be a firewall's.
fn challenge_in<'a>(failure: &'a Failure, headers: &Credential) -> Result<&'a Challenge, Problem> {
    match &failure.cause {
        Cause::Unauthorized(challenge) => Ok(challenge),
        Cause::Forbidden(challenge) if !challenge.is_empty() => Ok(challenge),
        Cause::Forbidden(_) if !headers.is_empty() => Err(Step::Headers.failed(failure)),
        _ => Err(Step::Greeting.failed(failure)),
    }
}
