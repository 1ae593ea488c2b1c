//! Listing the server's tools, so that the picker, binding and a new binding can share one listing.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, abortable};
use serde::{Deserialize, Serialize};

use super::{Account, Server};
use crate::base::ports::{Millis, Runtime};
use crate::base::secrets::Redactor;
use crate::base::{Result, json, limits};
use crate::net::mcp::{self, Lease, Leases, Listing, Trouble};
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum CacheMode {
    /// Uses a recent listing, and leaves it for the next step.
    Reuse,
    /// Lists anew, and leaves that for the next step.
    Refresh,
    /// Uses up a recent listing.
    Consume,
    Bypass,
}

pub(super) struct SharedListing<B> {
    listed_at: Millis,
    listing: Listing<B>,
    /// A waiting timer would keep the object awake.
    timer: AbortHandle,
}

impl<B> Drop for SharedListing<B> {
    fn drop(&mut self) {
        self.timer.abort();
    }
}

impl<R: Runtime> Account<R> {
    /// Answers [`super::AccountClient`] with the listing's flags, and its pages.
    pub async fn list(self: &Rc<Self>, question: &str) -> Result<(String, Vec<R::Bytes>)> {
        let (expected, cache_mode): (Option<Endpoint>, CacheMode) = json::read(question)?;
        let endpoint = match expected {
            Some(endpoint) => endpoint,
            None => {
                let endpoint = self.checked_server().await?.endpoint;
                self.cx.check_serves(&endpoint)?;
                endpoint
            }
        };
        let listing = self.listing(endpoint.as_str(), cache_mode).await?;
        Ok((json::write(&(listing.complete, listing.modern)), listing.pages))
    }

    /// A new binding needs a listing at once, so the server is asked while the host is still mounting it.
    /// A grant that names tools or a server is checked against a listing anyway.
    pub(super) async fn server_to_bind(self: &Rc<Self>, resource_url: &str) -> Result<Server> {
        let server = self.checked_server().await?;
        let grant = Grant::of_url(&server.endpoint, resource_url).ok().flatten();
        if self.cx.has_form()
            && grant.is_some_and(|it| it.choice().server.is_none() && it.choice().tools.is_none())
        {
            let (account, endpoint) = (self.clone(), server.endpoint.as_str().to_owned());
            // If this fails, the binding asks again and reports why.
            self.cx
                .runtime
                .spawn(Box::pin(async move { _ = account.listing(&endpoint, CacheMode::Reuse).await }));
            // Lets the request leave before the host, which may share this thread, starts to write.
            self.cx.runtime.sleep(0).await;
        }
        Ok(server)
    }

    async fn listing(self: &Rc<Self>, endpoint: &str, cache_mode: CacheMode) -> Result<Listing<R::Bytes>> {
        let generation = self.live_at(endpoint, None)?.generation;
        let now = self.cx.runtime.now();
        let recent =
            |it: &SharedListing<_>| (now < it.listed_at + limits::LISTING_SHARED).then(|| it.listing.clone());
        let shared = match cache_mode {
            CacheMode::Reuse => self.shared_listing.borrow().as_ref().and_then(recent),
            CacheMode::Consume => self.shared_listing.take().as_ref().and_then(recent),
            CacheMode::Refresh | CacheMode::Bypass => None,
        };
        if let Some(listing) = shared {
            return Ok(listing);
        }
        if cache_mode != CacheMode::Bypass {
            self.shares_listing.set(cache_mode != CacheMode::Consume);
        }
        let near =
            LocalAccount { account: self.clone(), endpoint: endpoint.into(), sent: RefCell::default() };
        let listing = self.listing.join(|| near.list().boxed_local()).await?;
        self.live_at(endpoint, Some(generation))?;
        if self.shares_listing.take() {
            self.share(listing.clone());
        }
        Ok(listing)
    }

    fn share(self: &Rc<Self>, listing: Listing<R::Bytes>) {
        let account = self.clone();
        let (expiry, timer) = abortable(async move {
            account.cx.runtime.sleep(limits::LISTING_SHARED).await;
            account.shared_listing.take();
        });
        self.shared_listing.replace(Some(SharedListing { listed_at: self.cx.runtime.now(), listing, timer }));
        self.cx.runtime.spawn(expiry.map(drop).boxed_local());
    }
}

/// An account as its own requests see it.
struct LocalAccount<R: Runtime> {
    account: Rc<Account<R>>,
    endpoint: String,
    sent: RefCell<Redactor>,
}

impl<R: Runtime> LocalAccount<R> {
    /// A listing goes into types and prompts, so a credential that it echoes is taken out here.
    async fn list(self) -> Result<Listing<R::Bytes>> {
        let live = self.account.live_at(&self.endpoint, None)?;
        let listing = mcp::list_tools(&self.account.cx, &live.server.endpoint, &self).await?;
        let mut sent = self.sent.take();
        let keys = live.server.endpoint.url().query_pairs().filter(|(name, _)| may_name_key(name));
        keys.for_each(|(_, key)| sent.add(&key));
        Ok(Listing { pages: listing.pages.into_iter().map(|page| sent.scrub(page)).collect(), ..listing })
    }
}

impl<R: Runtime> Leases for LocalAccount<R> {
    async fn lease(&self) -> Result<Lease> {
        let lease = self.account.lease(&self.endpoint, 1).await?;
        lease.credential.hide_in(&mut self.sent.borrow_mut());
        Ok(lease)
    }

    async fn recover(&self, trouble: Trouble) -> Result<()> {
        self.account.recover(&self.endpoint, trouble).await
    }
}

/// Other values of a query, such as a project's id, may be part of a schema.
fn may_name_key(parameter: &str) -> bool {
    let name = parameter.to_ascii_lowercase();
    ["key", "token", "secret", "auth", "pass", "sig"].iter().any(|word| name.contains(word))
}
