//! An account as other objects and entrypoints see it. Each method asks one question of `api`.

use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::api::{self, AnyQuestion, Envelope, Listed, PortalServers, Question, Repeat};
use super::{CacheMode, Fields, Page, Server};
use crate::base::ports::{AccountLink, CallError, CallErrorKind};
use crate::base::secrets::Secret;
use crate::base::{Error, Result, json};
use crate::net::mcp::{AuthFailure, Handover, Lease, LeaseSource, Listing};
use crate::net::oauth::Return;
use crate::policy::endpoint::Endpoint;
use crate::policy::permissions::Permissions;
use crate::policy::portal::NestedServers;

const TRY_AGAIN: &str = "Try again.";
/// For a question that comes before a request to the server.
const NOT_SENT: &str = "The request was not sent; try again.";

#[derive(Clone)]
pub struct AccountClient<B>(Rc<dyn AccountLink<B>>);

/// An account, for a caller that expects it to be connected to one endpoint.
#[derive(Clone)]
pub(crate) struct RemoteAccount<B> {
    account: AccountClient<B>,
    endpoint: Rc<Endpoint>,
}

impl<B: Clone> AccountClient<B> {
    pub fn new(link: Rc<dyn AccountLink<B>>) -> Self {
        Self(link)
    }

    pub async fn open_link(&self, nonce: Secret, posted: Option<Fields>) -> Result<Page> {
        self.ask(api::OpenLink { nonce, posted }, TRY_AGAIN).await
    }

    pub async fn finish_sign_in(&self, nonce: Secret, answer: Return, link: Option<Secret>) -> Result<Page> {
        self.ask(api::FinishSignIn { nonce, answer, link }, TRY_AGAIN).await
    }

    /// Gives a new connect link.
    pub async fn reconnect(&self) -> Result<String> {
        self.ask(api::Reconnect {}, TRY_AGAIN).await
    }

    pub async fn commit(&self, stage_id: Secret) -> Result<()> {
        self.ask(api::CommitReconnect { stage_id }, TRY_AGAIN).await
    }

    pub async fn revoke(&self) -> Result<()> {
        self.ask(api::Revoke {}, TRY_AGAIN).await
    }

    pub(crate) async fn offer_reconnect(&self) -> Result<()> {
        self.ask(api::OfferReconnect {}, TRY_AGAIN).await
    }

    pub(crate) async fn server(&self) -> Result<Server> {
        self.ask(api::GetServer {}, TRY_AGAIN).await
    }

    /// The same, for a binding that is about to be made.
    pub(crate) async fn prepare_bind(&self, resource_url: &str) -> Result<Server> {
        self.ask(api::PrepareBind { resource_url: resource_url.into() }, TRY_AGAIN).await
    }

    /// Gives the key that redeems the permissions, once, for this canonical URL.
    pub(crate) async fn issue_permit(
        &self,
        resource_url: String,
        permissions: Permissions,
    ) -> Result<Secret> {
        self.ask(api::IssuePermit { resource_url, permissions }, TRY_AGAIN).await
    }

    pub(crate) async fn redeem_permit(
        &self,
        resource_url: String,
        key: Secret,
    ) -> Result<Option<Permissions>> {
        self.ask(api::RedeemPermit { resource_url, key }, TRY_AGAIN).await
    }

    /// Without an endpoint, it lists whichever server the account is connected to.
    pub(crate) async fn list(
        &self,
        endpoint: Option<&Endpoint>,
        cache_mode: CacheMode,
    ) -> Result<Listing<B>> {
        let (listing, _) = self.list_with_handover(endpoint, cache_mode).await?;
        Ok(listing)
    }

    pub(crate) fn at(&self, endpoint: Endpoint) -> RemoteAccount<B> {
        RemoteAccount { account: self.clone(), endpoint: endpoint.into() }
    }

    async fn list_with_handover(
        &self,
        endpoint: Option<&Endpoint>,
        cache_mode: CacheMode,
    ) -> Result<(Listing<B>, Option<Handover>)> {
        let endpoint = endpoint.map(|endpoint| endpoint.as_str().into());
        let question = json::write(&Envelope::V2(api::ListTools { endpoint, cache_mode }));
        let (answer, pages) = call(|| self.0.list(&question), Repeat::Safe, NOT_SENT).await?;
        let Listed { complete, modern, instructions, handover } = read_answer(&answer, NOT_SENT)?;
        Ok((Listing { pages, complete, modern, instructions }, handover))
    }

    /// `advice` ends the message if the account gives no answer.
    async fn ask<Q: Question>(&self, question: Q, advice: &str) -> Result<Q::Answer> {
        let question = json::write(&Envelope::<AnyQuestion>::V2(question.into()));
        read_answer(&call(|| self.0.ask(&question), Q::REPEAT, advice).await?, advice)
    }
}

impl<B: Clone> RemoteAccount<B> {
    pub async fn list(&self, cache_mode: CacheMode) -> Result<Listing<B>> {
        self.account.list(Some(&self.endpoint), cache_mode).await
    }

    /// A new binding's first listing, with the session in which it was made.
    pub async fn take_listing(&self) -> Result<(Listing<B>, Option<Handover>)> {
        self.account.list_with_handover(Some(&self.endpoint), CacheMode::Consume).await
    }

    pub async fn list_portal_servers(&self) -> Result<PortalServers> {
        self.account.ask(api::ListPortalServers { endpoint: self.endpoint.as_str().into() }, NOT_SENT).await
    }

    pub async fn nested_servers(&self) -> Result<NestedServers> {
        self.account.ask(api::ListNestedServers { endpoint: self.endpoint.as_str().into() }, NOT_SENT).await
    }

    pub async fn is_shared(&self) -> Result<bool> {
        self.account.ask(api::IsShared { endpoint: self.endpoint.as_str().into() }, TRY_AGAIN).await
    }

    pub async fn check_connected(&self) -> Result<()> {
        self.account.ask(api::CheckConnected { endpoint: self.endpoint.as_str().into() }, NOT_SENT).await
    }

    /// Passes on a server's demand that the user visit it before `tool` can run. On a portal that users sign
    /// in to, reconnecting leads there, so the account expires. True if the host now offers Reconnect.
    pub async fn ask_to_reconnect(&self, generation: u64, tool: &str) -> bool {
        let endpoint = self.endpoint.as_str().into();
        let demand = api::DemandSignIn { endpoint, generation, tool: tool.into() };
        // If this fails, the next refused call asks again.
        self.account.ask(demand, TRY_AGAIN).await.unwrap_or(false)
    }

    /// Lets an expired account know that a call of `tool` has worked on `lease`.
    pub async fn report_success(&self, lease: &Lease, tool: &str) {
        if lease.is_expired {
            let endpoint = self.endpoint.as_str().into();
            let report = api::ReportSuccess { endpoint, generation: lease.generation, tool: tool.into() };
            // If this fails, the next call that works reports again.
            let _ = self.account.ask(report, TRY_AGAIN).await;
        }
    }
}

impl<B: Clone + 'static> LeaseSource for RemoteAccount<B> {
    fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    async fn lease(&self) -> Result<Lease> {
        self.account.ask(api::GetLease { endpoint: self.endpoint.as_str().into() }, NOT_SENT).await
    }

    async fn recover(&self, failure: AuthFailure) -> Result<()> {
        self.account.ask(api::Recover { endpoint: self.endpoint.as_str().into(), failure }, TRY_AGAIN).await
    }
}

/// Calls once more after a fault that Cloudflare marks as retryable, if the question is safe to repeat.
async fn call<T, F>(start: impl Fn() -> F, repeat: Repeat, advice: &str) -> Result<T>
where
    F: Future<Output = Result<T, CallError>>,
{
    let outcome = match start().await {
        Err(failure) if failure.kind == CallErrorKind::Retryable && repeat == Repeat::Safe => start().await,
        outcome => outcome,
    };
    outcome.map_err(|failure| unanswered(&failure.error, advice))
}

fn read_answer<T: DeserializeOwned>(answer: &str, advice: &str) -> Result<T> {
    json::read::<Result<T>>(answer).map_err(|unreadable| unanswered(&unreadable, advice))?
}

fn unanswered(cause: &Error, advice: &str) -> Error {
    Error::new(format!("The account gave no answer, as can happen during an update (\"{cause}\"). {advice}"))
}
