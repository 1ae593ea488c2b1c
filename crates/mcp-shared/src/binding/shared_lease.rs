//! Reads that arrive together share one request for a lease.
//!
//! Each request is a network hop to the account, so a Gadget that starts 32 reads at once would otherwise
//! make 32. A read never uses a lease that was asked for before the read began, since the account may have
//! been disconnected in between.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;

use super::Binding;
use crate::base::Result;
use crate::base::ports::Runtime;
use crate::base::single_flight::SingleFlight;
use crate::net::mcp::{Lease, LeaseSource};

#[derive(Default)]
pub struct SharedLease {
    requests_under_way: Cell<usize>,
    /// The request that is still gathering reads.
    next_request: SingleFlight<Result<Lease>>,
}

impl<R: Runtime> Binding<R> {
    /// A lone read asks at once. Others wait one turn of the event loop, and then ask together.
    pub(super) async fn lease_for_read(self: &Rc<Self>) -> Result<Lease> {
        let batch = &self.shared_lease;
        if batch.requests_under_way.get() == 0 && !batch.next_request.is_running() {
            return self.request_lease().await;
        }
        batch.next_request.join(|| self.clone().gather_reads().boxed_local()).await
    }

    async fn gather_reads(self: Rc<Self>) -> Result<Lease> {
        self.cx.runtime.sleep(0).await;
        self.shared_lease.next_request.forget();
        self.request_lease().await
    }

    async fn request_lease(&self) -> Result<Lease> {
        self.shared_lease.requests_under_way.update(|count| count + 1);
        let lease = self.account.lease().await;
        self.shared_lease.requests_under_way.update(|count| count - 1);
        lease
    }
}
