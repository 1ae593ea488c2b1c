//! How much a binding may have in flight: a number of calls, and what the isolate's memory allows.

use std::cell::Cell;

use super::Binding;
use crate::base::memory::Charge;
use crate::base::ports::Runtime;
use crate::base::{Result, fail, limits};

#[derive(Default)]
pub struct InFlight(Cell<usize>);

/// One call's place, given back when it is dropped.
pub struct Slot<'a> {
    in_flight: &'a InFlight,
    pub memory: Charge,
}

impl<R: Runtime> Binding<R> {
    /// Every session method that waits begins here, so that none can forget the operator's settings.
    pub(super) fn take_slot(&self, argument_bytes: usize) -> Result<Slot<'_>> {
        self.cx.check_allowed(self.endpoint())?;
        if self.in_flight.0.get() == limits::CALLS_IN_FLIGHT {
            fail!(
                "Too many calls are in flight: the limit is {}. Wait for some to finish.",
                limits::CALLS_IN_FLIGHT
            );
        }
        let memory = self.cx.memory().admit_call(argument_bytes)?;
        self.in_flight.0.update(|calls| calls + 1);
        Ok(Slot { in_flight: &self.in_flight, memory })
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.in_flight.0.update(|calls| calls - 1);
    }
}
