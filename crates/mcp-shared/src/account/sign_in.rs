//! Signing in with OAuth: deciding to, sending the browser off, and its return.

use super::Account;
use super::connect::Progress;
use super::page::{Page, Problem, Step};
use super::records::{Auth, CHALLENGE, NONCE, NewConnection, SERVER, SIGN_IN, Server, SignIn, Stage, TOKENS};
use crate::base::Result;
use crate::base::ports::Runtime;
use crate::base::secrets::Secret;
use crate::net::credential::Credential;
use crate::net::mcp::{Cause, Failure};
use crate::net::oauth::{self, Authorization, Challenge, ClientError, OwnClient, Return, Tokens};

impl<R: Runtime> Account<R> {
    /// Some servers greet anyone and challenge only a call, so a greeting alone does not show one to be public.
    pub(super) async fn public_or_sign_in(
        &self,
        server: Server,
        own: Option<OwnClient>,
    ) -> Result<Progress, Problem> {
        let (mut challenge, earlier) = self.history(&server)?;
        let mut connection = NewConnection::to(Server { auth: Auth::None, ..server });
        let mut refusal = String::new();
        if let Err(failure) = self.greet(&mut connection, &Credential::default()).await {
            challenge.get_or_insert_default().merge(challenge_in(&failure)?);
            refusal = failure.message;
        }
        let is_required = challenge.is_some();
        let public = |connection| {
            let client = own.clone().map(OwnClient::into_client);
            Ok(Progress::Connected(Box::new(NewConnection { client, ..connection })))
        };
        if !is_required && own.is_none() && earlier.is_none() {
            return public(connection);
        }

        let (endpoint, challenge) = (&connection.server.endpoint, challenge.unwrap_or_default());
        let discovery = oauth::discover(&self.cx.http, endpoint, &challenge).await;
        let discovery = discovery.map_err(|error| Step::Discovery.failed(error))?;
        if !is_required && discovery.is_guessed() {
            return public(connection);
        }
        let scopes = Authorization::scopes(&discovery, &challenge, earlier.as_ref().and_then(Tokens::scopes));
        let client = oauth::identify(
            &self.cx.http,
            &self.cx.application()?,
            endpoint,
            &discovery,
            own.clone(),
            &scopes,
        )
        .await;
        let client = client.map_err(|error| match error {
            ClientError::NeedsOwnClient(_) if discovery.is_guessed() && own.is_none() => {
                Step::NeedsKey.failed(format!("{refusal} It offers no OAuth sign-in.").trim())
            }
            ClientError::NeedsOwnClient(cause) => Step::NeedsClient.failed(cause),
            ClientError::Other(cause) => Step::Registration.failed(cause),
        })?;
        let authorization = Authorization::new(&self.cx.runtime, discovery, client, scopes);
        Ok(Progress::SignIn(Box::new(SignIn { server: connection.server, authorization })))
    }

    pub(super) fn redirect(&self, sign_in: &SignIn) -> Result<Page> {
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
    pub(super) async fn finish_sign_in(&self, nonce: Secret, answer: Return) -> Result<Page> {
        let (Some(nonce), Some(SignIn { server, mut authorization })) =
            (self.good_nonce(&nonce, Stage::OAuth)?, self.storage.read().get(SIGN_IN)?)
        else {
            return Ok(Page::Expired);
        };
        let began = self.cx.runtime.now();
        let checked = self.cx.check_serves(&server.endpoint);
        let code = match checked.and_then(|()| authorization.code_in(&server.endpoint, answer)) {
            Ok(code) => code,
            Err(error) => {
                self.log_connect(&server, "refused", began);
                return Ok(Page::Failed(Step::Consent.failed(error)));
            }
        };
        let attempt = self.spend(nonce)?;
        self.storage.write().delete(SIGN_IN)?;

        let mut connection = NewConnection::to(Server { auth: Auth::OAuth, ..server });
        let redeemed = self.redeem(&mut connection, &mut authorization, &code).await;
        connection.discovery = Some(authorization.discovery);
        connection.client = Some(authorization.client);
        let page = match (self.is_current(&attempt)?, redeemed) {
            (true, Ok(())) => return self.finish(attempt, connection, began).await,
            (true, Err(problem)) => {
                self.storage.write().delete(NONCE)?;
                self.log_connect(&connection.server, "failed", began);
                Page::Failed(problem)
            }
            (false, _) => Page::Expired,
        };
        self.revoke_unused_tokens(&connection).await;
        Ok(page)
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
        let tokens = connection.tokens.insert(tokens.map_err(|error| Step::Exchange.failed(error))?);
        let credential = Credential::bearer(&tokens.access_token);
        self.greet(connection, &credential).await.map_err(|failure| Step::FirstUse.failed(failure))
    }
}

/// A 403 without a challenge may as well be a firewall's.
fn challenge_in(failure: &Failure) -> Result<&Challenge, Problem> {
    match &failure.cause {
        Cause::Unauthorized(challenge) => Ok(challenge),
        Cause::Forbidden(challenge) if !challenge.is_empty() => Ok(challenge),
        _ => Err(Step::Greeting.failed(failure)),
    }
}
