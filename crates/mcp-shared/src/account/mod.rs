//! One user's connection to one endpoint, and the only holder of its credentials.
//!
//! The host calls back into an account while the account waits for the host, and replies arrive late.
//! So nothing is borrowed across an await, and whatever was read before one is checked again after it.

mod client;
mod connect;
mod connect_link;
mod finish;
mod form;
mod leasing;
mod lifecycle;
mod listing;
mod page;
mod records;
mod renewal;
mod sign_in;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use serde::{Deserialize, Serialize};

pub use client::AccountClient;
pub(crate) use client::RemoteAccount;
pub use form::Fields;
pub(crate) use listing::CacheMode;
pub use page::{Form, Handoff, Page, Problem, Step};
pub use records::{Auth, Server};

use crate::base::deadline::SingleFlight;
use crate::base::ports::{AccountHost, Millis, Runtime, Store};
use crate::base::secrets::Secret;
use crate::base::{Result, json};
use crate::config::context::Context;
use crate::net::mcp::{Listing, Trouble};
use crate::net::oauth::Return;
use leasing::{HandshakeFailure, Live};
use listing::SharedListing;
use records::Records;

pub struct Account<R: Runtime> {
    cx: Context<R>,
    id: String,
    records: Records<R::Bytes>,
    host: Box<dyn AccountHost>,
    /// A cache of storage, dropped by [`Self::change`].
    live: RefCell<Option<Rc<Live>>>,
    last_request: Cell<u64>,
    refresh_not_before: Cell<Millis>,
    /// Alive while the host is being told of an expiry.
    telling_host: RefCell<Weak<()>>,
    refresh: SingleFlight<Result<()>>,
    handshake: SingleFlight<Result<(), HandshakeFailure>>,
    listing: SingleFlight<Result<Listing<R::Bytes>>>,
    /// Whether the listing under way is to be left for a later step.
    shares_listing: Cell<bool>,
    shared_listing: RefCell<Option<SharedListing<R::Bytes>>>,
}

const PORTAL_MOVED: &str = "The portal has moved.";

/// Followed by a number of requests and the endpoint, it asks for a lease.
/// Every call does, so this question needs no parser.
const LEASE: &str = "lease ";

/// What else an [`AccountClient`] asks. Endpoints are as stored.
#[derive(Serialize, Deserialize)]
enum Question {
    Recover(String, Box<Trouble>),
    Server,
    ServerToBind(String),
    Open(Secret, Option<Box<Fields>>),
    Return(Secret, Return),
    Reconnect,
    Commit(Secret),
    Revoke,
}

impl<R: Runtime> Account<R> {
    pub fn new(
        cx: Context<R>,
        id: String,
        store: Box<dyn Store<R::Bytes>>,
        host: Box<dyn AccountHost>,
    ) -> Rc<Self> {
        Rc::new(Self {
            cx,
            id,
            records: Records::new(store),
            host,
            live: RefCell::default(),
            last_request: Cell::default(),
            refresh_not_before: Cell::default(),
            telling_host: RefCell::default(),
            refresh: SingleFlight::default(),
            handshake: SingleFlight::default(),
            listing: SingleFlight::default(),
            shares_listing: Cell::default(),
            shared_listing: RefCell::default(),
        })
    }

    /// Answers an [`AccountClient`].
    pub async fn answer(self: &Rc<Self>, question: &str) -> Result<String> {
        let Some((requests, endpoint)) = question.strip_prefix(LEASE).and_then(|it| it.split_once(' '))
        else {
            return self.answer_other(question).await;
        };
        self.lease(endpoint, requests.parse().map_err(|_| json::unreadable())?).await?.to_lines()
    }

    async fn answer_other(self: &Rc<Self>, question: &str) -> Result<String> {
        Ok(match json::read(question)? {
            Question::Recover(endpoint, trouble) => json::write(&self.recover(&endpoint, *trouble).await?),
            Question::Server => json::write(&self.checked_server().await?),
            Question::ServerToBind(resource_url) => json::write(&self.server_to_bind(&resource_url).await?),
            Question::Open(nonce, fields) => json::write(&self.open(nonce, fields.map(|it| *it)).await?),
            Question::Return(nonce, answer) => json::write(&self.come_back(nonce, answer).await?),
            Question::Reconnect => json::write(&self.reconnect()?),
            Question::Commit(stage_id) => json::write(&self.commit(&stage_id)?),
            Question::Revoke => json::write(&self.revoke().await?),
        })
    }

    /// The way to every write. A write that fails may still have landed, so the cache goes first.
    fn change(&self) -> &Records<R::Bytes> {
        self.live.take();
        &self.records
    }

    /// Drops what belongs to a connection that has been replaced or erased.
    fn forget_connection(&self) {
        self.telling_host.take();
        self.handshake.forget();
        self.listing.forget();
        self.shared_listing.take();
        self.refresh_not_before.set(0);
    }
}
