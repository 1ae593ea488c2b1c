//! Keeping a binding's catalog up to date.
//!
//! A binding lists the tools in its own session, since what a server offers may depend on the session. Only
//! the very first listing is the account's, which has started on it while the host was mounting the binding.

use std::rc::Rc;

use futures_util::FutureExt;

use super::{Binding, UNLISTED};
use crate::base::ports::Runtime;
use crate::base::{Error, Result, json, limits};
use crate::catalog::{Catalog, without_nested};
use crate::config::audit::Event;
use crate::net::mcp::Listing;
use crate::policy::portal::NestedServers;

impl<R: Runtime> Binding<R> {
    /// A fresh catalog, or the last one if listing fails. An error may hold the server's words.
    pub(super) async fn catalog(self: &Rc<Self>) -> Result<Rc<Catalog<R>>> {
        self.cx.check_allowed(self.endpoint())?;
        if let Some(catalog) = self.catalog.fresh()? {
            return Ok(catalog);
        }
        let refreshed = self.listing.join(|| self.clone().refresh_catalog().boxed_local()).await;
        self.catalog.last()?.ok_or_else(|| {
            let cause = refreshed.err().unwrap_or_else(json::unreadable);
            Error::new(format!("{UNLISTED} {cause}"))
        })
    }

    /// Follows every exchange with the server, in which it may have said that its tools have changed.
    pub(super) fn note_tool_changes(&self) {
        if self.mcp.have_tools_changed() {
            self.catalog.lapse();
        }
    }

    async fn refresh_catalog(self: Rc<Self>) -> Result<()> {
        let began = self.cx.runtime.now();
        let adopted = self.list().await.and_then(|listing| self.catalog.adopt(&self.grant, listing));
        match &adopted {
            Ok(None) => {}
            Ok(Some(revision)) => {
                Event::new("catalog.changed", self.endpoint(), "ok").revision(revision).log(&self.cx, began);
            }
            Err(_) => {
                self.catalog.keep_for(limits::CATALOG_RETRY);
                Event::new("catalog.refresh", self.endpoint(), "failed").log(&self.cx, began);
            }
        }
        // A change that was announced during the listing may have come too late for it.
        self.note_tool_changes();
        adopted.map(drop)
    }

    async fn list(&self) -> Result<Listing<R::Bytes>> {
        if self.mcp.has_session() || self.catalog.last()?.is_some() {
            return self.list_in_own_session().await;
        }
        let (listing, handover) = self.account.take_listing().await?;
        if let Some(handover) = handover {
            self.mcp.take_over(handover)?;
        }
        Ok(listing)
    }

    async fn list_in_own_session(&self) -> Result<Listing<R::Bytes>> {
        // A server that was added to the portal since may have tools that pass for those of the granted one. That
        // is asked first, so that a failure cannot waste a listing whose hints have become stricter.
        let nested =
            if self.cx.is_portal() { self.account.nested_servers().await? } else { NestedServers::default() };
        let listing = self.mcp.list_tools(&self.account).await?.load(self.cx.memory()).await?;
        Ok(Listing { pages: without_nested(&self.cx.runtime, listing.pages, nested)?, ..listing })
    }
}
