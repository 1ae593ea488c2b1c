//! One grant over an account, with its own catalog and actions.

mod actions;
mod admission;
mod approval;
mod describe;
mod in_flight;
mod lease_batch;
mod session;

use std::rc::Rc;

use futures_util::FutureExt;

pub use session::ListOptions;

use crate::account::{AccountClient, CacheMode, RemoteAccount};
use crate::base::deadline::SingleFlight;
use crate::base::ports::{ActionTable, Runtime, Store};
use crate::base::{Error, Result, json, limits};
use crate::catalog::{Catalog, CatalogStore};
use crate::config::audit::Event;
use crate::config::context::Context;
use crate::config::props::{Identity, Props};
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;
use actions::Actions;
use in_flight::InFlight;
use lease_batch::LeaseBatch;

const UNLISTED: &str = "Could not list the server's tools.";

/// The answer to a request to revert an action.
pub const NO_REVERT: &str = "MCP has no way to undo a call. Undo it by hand in the server's own application.";

/// MCP cannot tell whether another person may see what the owner's account has read.
pub fn refuse_observer() -> Error {
    Error::new(
        "This workspace uses an MCP server with its owner's account, so only the owner can open it. \
         Share it as a Blueprint instead, so that each person connects their own account.",
    )
}

pub struct Binding<R: Runtime> {
    cx: Context<R>,
    account: RemoteAccount<R::Bytes>,
    grant: Grant,
    identity: Identity,
    catalog: CatalogStore<R>,
    listing: SingleFlight<Result<()>>,
    actions: Actions,
    in_flight: InFlight,
    lease_batch: LeaseBatch,
}

impl<R: Runtime> Binding<R> {
    pub fn new(
        cx: Context<R>,
        props: &Props,
        account: &AccountClient<R::Bytes>,
        store: Box<dyn Store<R::Bytes>>,
        table: Box<dyn ActionTable>,
    ) -> Result<Rc<Self>> {
        let grant = props.grant()?;
        let account = account.at(props.endpoint.clone());
        Ok(Rc::new(Self {
            identity: cx.connector.identity(props, &grant),
            catalog: CatalogStore::new(cx.runtime.clone(), store),
            account,
            listing: SingleFlight::default(),
            actions: Actions::new(table),
            in_flight: InFlight::default(),
            lease_batch: LeaseBatch::default(),
            grant,
            cx,
        }))
    }

    fn endpoint(&self) -> &Endpoint {
        &self.account.endpoint
    }

    /// A fresh catalog, or the last one if listing fails. An error may hold the server's words.
    async fn catalog(self: &Rc<Self>) -> Result<Rc<Catalog<R>>> {
        self.cx.check_serves(self.endpoint())?;
        if let Some(catalog) = self.catalog.fresh()? {
            return Ok(catalog);
        }
        let listed = self.listing.join(|| self.clone().list().boxed_local()).await;
        self.catalog.last()?.ok_or_else(|| {
            let cause = listed.err().unwrap_or_else(json::unreadable);
            Error::new(format!("{UNLISTED} {cause}"))
        })
    }

    async fn list(self: Rc<Self>) -> Result<()> {
        let began = self.cx.runtime.now();
        let cache_mode = if self.catalog.last()?.is_none() { CacheMode::Consume } else { CacheMode::Bypass };
        let adopted =
            self.account.list(cache_mode).await.and_then(|listing| self.catalog.adopt(&self.grant, listing));
        let event = match &adopted {
            Ok(None) => return Ok(()),
            Ok(Some(revision)) => Event::new("catalog.changed", self.endpoint(), "ok").revision(revision),
            Err(_) => {
                self.catalog.keep_for(limits::CATALOG_RETRY);
                Event::new("catalog.refresh", self.endpoint(), "failed")
            }
        };
        event.log(&self.cx.runtime, began);
        adopted.map(drop)
    }
}
