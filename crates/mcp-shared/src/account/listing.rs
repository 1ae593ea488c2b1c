//! Listing the server's tools, so that the picker, binding and a new binding can share one listing.

use std::rc::Rc;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use super::Account;
use crate::mcp::{self, Lease, Leases, Listing, Trouble};
use crate::ports::{Millis, Runtime};
use crate::{Result, json, limits};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Sharing {
    /// Uses a recent listing, and leaves it for the next step.
    Keep,
    /// Lists anew, and leaves that for the next step.
    Renew,
    /// Uses up a recent listing.
    Take,
    Skip,
}

impl<R: Runtime> Account<R> {
    /// Answers [`super::AccountClient`] with the listing's flags, and its pages.
    pub async fn list(self: &Rc<Self>, question: &str) -> Result<(String, Vec<R::Bytes>)> {
        let (endpoint, sharing): (String, Sharing) = json::read(question)?;
        let generation = self.live_at(&endpoint, None)?.generation;
        let now = self.cx.runtime.now();
        let shared = match sharing {
            Sharing::Keep => self.shared_listing.borrow().clone(),
            Sharing::Take => self.shared_listing.take(),
            Sharing::Renew | Sharing::Skip => None,
        };
        let listing = match shared.filter(|(listed_at, _)| now < listed_at + limits::LISTING_SHARED) {
            Some((_, listing)) => listing,
            None => {
                let start =
                    || Near { account: self.clone(), endpoint: endpoint.clone() }.list().boxed_local();
                let listing = self.listing.join(start).await?;
                self.live_at(&endpoint, Some(generation))?;
                if matches!(sharing, Sharing::Keep | Sharing::Renew) {
                    self.share(self.cx.runtime.now(), listing.clone());
                }
                listing
            }
        };
        Ok((json::write(&(listing.complete, listing.modern)), listing.pages))
    }

    fn share(self: &Rc<Self>, listed_at: Millis, listing: Listing<R::Bytes>) {
        self.shared_listing.replace(Some((listed_at, listing)));
        let account = self.clone();
        self.cx.runtime.spawn(Box::pin(async move {
            account.cx.runtime.sleep(limits::LISTING_SHARED).await;
            account.shared_listing.borrow_mut().take_if(|(at, _)| *at == listed_at);
        }));
    }
}

/// An account as its own requests see it.
struct Near<R: Runtime> {
    account: Rc<Account<R>>,
    endpoint: String,
}

impl<R: Runtime> Near<R> {
    async fn list(self) -> Result<Listing<R::Bytes>> {
        let live = self.account.live_at(&self.endpoint, None)?;
        Ok(mcp::list_tools(&self.account.cx, &live.server.endpoint, &self).await?)
    }
}

impl<R: Runtime> Leases for Near<R> {
    async fn lease(&self) -> Result<Lease> {
        self.account.lease(&self.endpoint).await
    }

    async fn recover(&self, trouble: Trouble) -> Result<()> {
        self.account.recover(&self.endpoint, trouble).await
    }
}
