//! An account as other objects and entrypoints see it.

use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::{CacheMode, Fields, LEASE, Page, Question, Server};
use crate::base::ports::AccountLink;
use crate::base::secrets::Secret;
use crate::base::{Result, json};
use crate::net::mcp::{Lease, Leases, Listing, Trouble};
use crate::net::oauth::Return;
use crate::policy::endpoint::Endpoint;

pub struct AccountClient<B>(Rc<dyn AccountLink<B>>);

/// An account, for a caller that expects it to be connected to one endpoint.
pub(crate) struct RemoteAccount<B> {
    account: AccountClient<B>,
    pub endpoint: Rc<Endpoint>,
}

impl<B> AccountClient<B> {
    pub fn new(link: Rc<dyn AccountLink<B>>) -> Self {
        Self(link)
    }

    pub async fn open(&self, nonce: Secret, posted: Option<Fields>) -> Result<Page> {
        self.ask(Question::Open(nonce, posted.map(Box::new))).await
    }

    pub async fn come_back(&self, nonce: Secret, answer: Return) -> Result<Page> {
        self.ask(Question::Return(nonce, answer)).await
    }

    /// Gives a new connect link.
    pub async fn reconnect(&self) -> Result<String> {
        self.ask(Question::Reconnect).await
    }

    pub async fn commit(&self, stage_id: Secret) -> Result<()> {
        self.ask(Question::Commit(stage_id)).await
    }

    pub async fn revoke(&self) -> Result<()> {
        self.ask(Question::Revoke).await
    }

    pub(crate) async fn server(&self) -> Result<Server> {
        self.ask(Question::Server).await
    }

    /// The same, for a binding that is about to be made.
    pub(crate) async fn server_to_bind(&self, resource_url: &str) -> Result<Server> {
        self.ask(Question::ServerToBind(resource_url.into())).await
    }

    /// Without an endpoint, it lists whichever server the account is connected to.
    pub(crate) async fn list(
        &self,
        endpoint: Option<&Endpoint>,
        cache_mode: CacheMode,
    ) -> Result<Listing<B>> {
        let (flags, pages) = self.0.list(&json::write(&(endpoint, cache_mode))).await?;
        let (complete, modern) = json::read(&flags)?;
        Ok(Listing { pages, complete, modern })
    }

    pub(crate) fn at(&self, endpoint: Endpoint) -> RemoteAccount<B> {
        RemoteAccount { account: Self(self.0.clone()), endpoint: endpoint.into() }
    }

    async fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T> {
        json::read(&self.0.ask(&json::write(&question)).await?)
    }
}

impl<B> RemoteAccount<B> {
    /// A lease whose request id is the first of `requests` in a row.
    pub async fn lease_for(&self, requests: u32) -> Result<Lease> {
        let question = [LEASE, &requests.to_string(), " ", self.endpoint.as_str()].concat();
        Lease::from_lines(&self.account.0.ask(&question).await?).ok_or_else(json::unreadable)
    }

    pub async fn list(&self, cache_mode: CacheMode) -> Result<Listing<B>> {
        self.account.list(Some(&self.endpoint), cache_mode).await
    }
}

impl<B> Leases for RemoteAccount<B> {
    async fn lease(&self) -> Result<Lease> {
        self.lease_for(1).await
    }

    async fn recover(&self, trouble: Trouble) -> Result<()> {
        self.account.ask(Question::Recover(self.endpoint.as_str().into(), Box::new(trouble))).await
    }
}
