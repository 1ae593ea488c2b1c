//! Reads that arrive together share one trip to the account.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;

use super::Binding;
use crate::base::Result;
use crate::base::deadline::SingleFlight;
use crate::base::ports::Runtime;
use crate::net::mcp::Lease;

#[derive(Default)]
pub struct LeaseBatch {
    trips_under_way: Cell<usize>,
    /// Reads that wait for the next trip. None joins a trip that has begun, whose answer may predate it.
    waiting: Cell<u32>,
    next_trip: SingleFlight<Result<Lease>>,
}

impl<R: Runtime> Binding<R> {
    /// A lone read asks at once. Others wait one turn of the event loop, and then ask together.
    pub(super) async fn lease_for_read(self: &Rc<Self>) -> Result<Lease> {
        match self.lease_batch.trips_under_way.get() + self.lease_batch.waiting.get() as usize {
            0 => self.trip(1).await,
            _ => self.join_next_trip().await,
        }
    }

    async fn join_next_trip(self: &Rc<Self>) -> Result<Lease> {
        let position = self.lease_batch.waiting.replace(self.lease_batch.waiting.get() + 1);
        let binding = self.clone();
        let gather = async move {
            binding.cx.runtime.sleep(0).await;
            binding.lease_batch.next_trip.forget();
            binding.trip(binding.lease_batch.waiting.take()).await
        };
        let first = self.lease_batch.next_trip.join(|| gather.boxed_local()).await?;
        Ok(Lease { request_id: first.request_id + position, ..first })
    }

    async fn trip(&self, requests: u32) -> Result<Lease> {
        self.lease_batch.trips_under_way.update(|trips| trips + 1);
        let lease = self.account.lease_for(requests).await;
        self.lease_batch.trips_under_way.update(|trips| trips - 1);
        lease
    }
}
