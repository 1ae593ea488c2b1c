//! Listing the server's tools in the account's own session, for the picker and for new bindings.
//!
//! Choosing a grant, checking it and starting its binding each need the tools. One listing is kept for a
//! minute so that it serves all three, and the new binding takes it along with the session.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, abortable};
use serde::{Deserialize, Serialize};

use super::api::{ListTools, Listed, PortalServers};
use super::leasing::LocalAccount;
use super::records::NESTED_SERVERS;
use super::{Account, Server};
use crate::base::ports::{Field, Json, Millis, Runtime};
use crate::base::single_flight::SingleFlight;
use crate::base::{Result, fail, limits};
use crate::catalog::without_nested;
use crate::net::mcp::{Listing, SpooledListing};
use crate::policy::grant::Grant;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum CacheMode {
    /// Uses a recent listing, and leaves it for the next step.
    Reuse,
    /// Lists anew, and leaves that for the next step.
    Refresh,
    /// Uses up a recent listing, and takes the account's session.
    Consume,
}

pub(super) struct ListingCache<R: Runtime> {
    running: SingleFlight<Result<SpooledListing<R>>>,
    /// Whether the listing that is running is to be left for a later step.
    keeps_running: Cell<bool>,
    kept: RefCell<Option<Kept<R>>>,
}

struct Kept<R: Runtime> {
    listed_at: Millis,
    listing: SpooledListing<R>,
    /// Stopped when the listing goes, since a waiting timer would keep the object awake.
    timer: AbortHandle,
}

impl<R: Runtime> Account<R> {
    pub(super) async fn list_tools(self: &Rc<Self>, asked: ListTools) -> Result<(Listed, Vec<R::Bytes>)> {
        let endpoint = match asked.endpoint {
            Some(endpoint) => endpoint,
            None => {
                let endpoint = self.checked_server().await?.endpoint;
                self.cx.check_allowed(&endpoint)?;
                endpoint.into()
            }
        };
        let connection = self.connection_to(&endpoint)?;
        let is_for_binding = asked.cache_mode == CacheMode::Consume;
        // Making a binding reads the directory, unless another release made it.
        if is_for_binding && self.cx.is_portal() && self.storage.read().get(NESTED_SERVERS)?.is_none() {
            self.nested_servers(&endpoint).await?;
        }
        let listing = self.listing(&endpoint, asked.cache_mode).await?;
        let Listing { pages, complete, modern, instructions } = listing.load(self.cx.memory()).await?;
        self.reload(&connection)?;
        let nested = self.storage.read().get(NESTED_SERVERS)?.unwrap_or_default();
        let pages = without_nested(&self.cx.runtime, pages, nested)?;
        let handover = if is_for_binding { self.mcp.hand_over()? } else { None };
        Ok((Listed { complete, modern, instructions, handover }, pages))
    }

    /// A new binding needs a listing at once, so the server is asked while the host is still mounting it.
    /// A grant that names tools or a server is checked against a listing anyway.
    pub(super) async fn prepare_bind(self: &Rc<Self>, resource_url: &str) -> Result<Server> {
        let server = self.checked_server().await?;
        let grant = server.grant_in(resource_url).ok().flatten();
        let names_nothing = |grant: Grant| grant.choice().server.is_none() && grant.choice().tools.is_none();
        if !self.cx.is_portal() && grant.is_some_and(names_nothing) {
            let account = self.clone();
            let endpoint = server.endpoint.as_str().to_owned();
            self.cx.runtime.spawn(Box::pin(async move {
                // If this fails, the binding asks again and reports why.
                let _ = account.listing(&endpoint, CacheMode::Reuse).await;
            }));
            // This lets the request leave before the host, which may share this thread, starts to write.
            self.cx.runtime.sleep(0).await;
        }
        Ok(server)
    }

    pub(super) async fn list_portal_servers(self: &Rc<Self>, endpoint: &str) -> Result<PortalServers> {
        let account = LocalAccount { account: self.clone(), connection: self.connection_to(endpoint)? };
        let result = self.mcp.list_portal_servers(&account).await?;
        if result.is_error() || result.reply_bytes > limits::DOCUMENT_BYTES {
            fail!("The portal could not list its servers.");
        }
        let structured = result.value.get(Field::StructuredContent).and_then(|value| value.stringify());
        let reported = PortalServers { structured, text: result.text() };
        self.reload(&account.connection)?;
        self.remember_nested_servers(&reported)?;
        Ok(reported)
    }

    async fn listing(self: &Rc<Self>, endpoint: &str, cache_mode: CacheMode) -> Result<SpooledListing<R>> {
        let connection = self.connection_to(endpoint)?;
        if let Some(listing) = self.listings.recent(cache_mode, self.cx.runtime.now()) {
            return Ok(listing);
        }
        self.listings.keeps_running.set(cache_mode != CacheMode::Consume);
        let mcp = self.mcp.clone();
        let account = LocalAccount { account: self.clone(), connection: connection.clone() };
        let list = async move { Ok(mcp.list_tools(&account).await?) };
        let listing = self.listings.running.join(|| list.boxed_local()).await?;
        self.reload(&connection)?;
        if self.listings.keeps_running.take() {
            self.keep_listing(listing.clone());
        }
        Ok(listing)
    }

    fn keep_listing(self: &Rc<Self>, listing: SpooledListing<R>) {
        let account = self.clone();
        let (expiry, timer) = abortable(async move {
            account.cx.runtime.sleep(limits::LISTING_SHARED).await;
            account.listings.kept.take();
        });
        self.listings.kept.replace(Some(Kept { listed_at: self.cx.runtime.now(), listing, timer }));
        self.cx.runtime.spawn(expiry.map(drop).boxed_local());
    }
}

impl<R: Runtime> ListingCache<R> {
    pub fn forget(&self) {
        self.running.forget();
        self.kept.take();
    }

    fn recent(&self, cache_mode: CacheMode, now: Millis) -> Option<SpooledListing<R>> {
        let if_recent =
            |kept: &Kept<R>| (now < kept.listed_at + limits::LISTING_SHARED).then(|| kept.listing.clone());
        match cache_mode {
            CacheMode::Reuse => self.kept.borrow().as_ref().and_then(if_recent),
            CacheMode::Consume => self.kept.take().as_ref().and_then(if_recent),
            CacheMode::Refresh => None,
        }
    }
}

impl<R: Runtime> Default for ListingCache<R> {
    fn default() -> Self {
        Self { running: SingleFlight::default(), keeps_running: Cell::default(), kept: RefCell::default() }
    }
}

impl<R: Runtime> Drop for Kept<R> {
    fn drop(&mut self) {
        self.timer.abort();
    }
}
