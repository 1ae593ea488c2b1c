//! One user's connection to one endpoint, and the only holder of its credentials.
//!
//! An account is a Durable Object. Other objects reach it through an [`AccountClient`], by the questions in
//! `api`. It is always in one `state::State`, which is read from what `records` names in storage.
//!
//! - Connecting: `connect_link`, `form` with `pasted`, `plan`, `connect`, `sign_in`, `finish`, and `staging` for a reconnect.
//! - In use: `leasing` gives out the credential, `refresh` renews it, `expiry` tells the host when only the
//!   user can help, and `listing` lists tools for the picker and for new bindings.
//! - `permits` holds a person's permissions until the bind that they are for.
//! - `operator_entry` adds what the deployment's settings have for the server, and `nested` what a portal's directory says.
//! - `lifecycle` begins and ends it.
//!
//! The host calls back into an account while the account waits for the host, and replies arrive late.
//! So nothing is borrowed across an await, and whatever was read before one is checked again after it.

mod api;
mod client;
mod connect;
mod connect_link;
mod expiry;
mod finish;
mod form;
mod leasing;
mod lifecycle;
mod listing;
mod nested;
mod operator_entry;
mod page;
mod pasted;
mod permits;
mod plan;
mod records;
mod refresh;
mod sign_in;
mod staging;
mod state;

use std::cell::Cell;
use std::rc::Rc;

pub use client::AccountClient;
pub(crate) use client::RemoteAccount;
pub use form::Fields;
pub(crate) use listing::CacheMode;
pub use page::{Field, Form, Handoff, Page, Problem, Step};
pub use records::{Auth, Server};

use crate::base::ports::{AccountHost, Runtime, Store};
use crate::base::records::Records;
use crate::config::context::Context;
use crate::net::mcp;
use expiry::HostNotices;
use listing::ListingCache;
use refresh::Refreshes;
use state::Storage;

/// Each part keeps its mutable state private to its own module.
pub struct Account<R: Runtime> {
    cx: Context<R>,
    id: String,
    storage: Storage<R::Bytes>,
    host: Box<dyn AccountHost>,
    /// For connecting and listing. A Gadget's calls never use its session.
    mcp: Rc<mcp::Client<R>>,
    refreshes: Refreshes,
    host_notices: HostNotices,
    listings: ListingCache<R>,
    /// Whether the host is being given this new account. A disconnect then means that it has one like it.
    is_handing_over: Cell<bool>,
}

impl<R: Runtime> Account<R> {
    pub fn new(
        cx: Context<R>,
        id: String,
        store: Rc<dyn Store<R::Bytes>>,
        host: Box<dyn AccountHost>,
    ) -> Rc<Self> {
        let cx = cx.for_object(&id, store.clone());
        Rc::new(Self {
            id,
            mcp: cx.mcp_client(store.clone()),
            storage: Storage::new(Records::new(store)),
            host,
            refreshes: Refreshes::default(),
            host_notices: HostNotices::default(),
            listings: ListingCache::default(),
            is_handing_over: Cell::default(),
            cx,
        })
    }

    /// Drops what is in memory of a connection that is being replaced or erased.
    fn forget_connection(&self) {
        self.storage.forget();
        self.mcp.forget();
        self.listings.forget();
    }
}
