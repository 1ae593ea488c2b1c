//! One grant over an account, with its own MCP session, catalog and actions.
//!
//! A binding is a facet of the host's workspace object. A Gadget's methods are in `session`, `lookup`,
//! `methods`, `outcome` and `links`, and the host's in `describe`, `approval` and `observers`. A call goes this way:
//!
//! 1. `admission` checks it against the grant and the catalog, which `listing` keeps up to date.
//! 2. A `read` is authorised by the host, and sent.
//! 3. Any other call is an action. `submission` stores it in `actions` and gives the host its prompt. Once a
//!    person has decided, `approval` claims it and sends it, at most once. A `batch` is one action of many calls.

mod actions;
mod admission;
mod approval;
mod batch;
mod describe;
mod in_flight;
mod links;
mod listing;
mod lookup;
mod methods;
mod observers;
mod options;
mod outcome;
mod read;
mod retained;
mod session;
mod shared_lease;
mod submission;

use std::rc::Rc;

pub use actions::Call;
pub use lookup::ListOptions;
pub use observers::{Visitor, WHOLE_BINDING};
pub use options::{BatchOptions, CallOptions, ResultOptions};

use crate::account::{AccountClient, RemoteAccount};
use crate::base::Result;
use crate::base::ports::{ActionTable, Runtime, Store};
use crate::base::records::Records;
use crate::base::single_flight::SingleFlight;
use crate::catalog::CatalogStore;
use crate::config::context::Context;
use crate::config::props::{Identity, Props};
use crate::net::mcp::{self, LeaseSource};
use crate::policy::endpoint::Endpoint;
use crate::policy::grant::Grant;
use actions::Actions;
use in_flight::InFlight;
use shared_lease::SharedLease;

const UNLISTED: &str = "Could not list the server's tools.";

/// The answer to a request to revert an action.
pub const NO_REVERT: &str = "MCP has no way to undo a call. Undo it by hand in the server's own application.";

pub struct Binding<R: Runtime> {
    cx: Context<R>,
    account: RemoteAccount<R::Bytes>,
    mcp: Rc<mcp::Client<R>>,
    grant: Grant,
    identity: Identity,
    /// As the host knows it, with no secret of a new account in it.
    resource_url: String,
    catalog: CatalogStore<R>,
    listing: SingleFlight<Result<()>>,
    actions: Actions<R::Bytes>,
    records: Records<R::Bytes>,
    in_flight: InFlight,
    shared_lease: SharedLease,
}

impl<R: Runtime> Binding<R> {
    pub fn new(
        cx: Context<R>,
        props: &Props,
        account: &AccountClient<R::Bytes>,
        store: Rc<dyn Store<R::Bytes>>,
        table: Box<dyn ActionTable>,
    ) -> Result<Rc<Self>> {
        let grant = props.grant()?;
        let cx = cx.for_object(&props.account_object_id, store.clone()).for_binding(props.binding_id(&grant));
        let account = account.at(props.endpoint.clone());
        Ok(Rc::new(Self {
            identity: cx.connector.identity(props, &grant),
            resource_url: grant.resource_url(props.endpoint_for_host()),
            mcp: cx.mcp_client(store.clone()),
            catalog: CatalogStore::new(cx.runtime.clone(), store.clone())
                .with_permissions(props.permissions.clone(), cx.heeds_permissions()),
            account,
            listing: SingleFlight::default(),
            actions: Actions::new(table, store.clone()),
            records: Records::new(store),
            in_flight: InFlight::default(),
            shared_lease: SharedLease::default(),
            grant,
            cx,
        }))
    }

    fn endpoint(&self) -> &Endpoint {
        self.account.endpoint()
    }
}
