//! Listing the server's tools, so that the picker, binding and a new binding can share one listing.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use super::Account;
use crate::mcp::{self, Lease, Leases, Listing, Trouble};
use crate::ports::{Millis, Runtime};
use crate::secrets::Redactor;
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
                let near =
                    Near { account: self.clone(), endpoint: endpoint.clone(), sent: RefCell::default() };
                let listing = self.listing.join(|| near.list().boxed_local()).await?;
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
    sent: RefCell<Redactor>,
}

impl<R: Runtime> Near<R> {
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

impl<R: Runtime> Leases for Near<R> {
    async fn lease(&self) -> Result<Lease> {
        let lease = self.account.lease(&self.endpoint).await?;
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
