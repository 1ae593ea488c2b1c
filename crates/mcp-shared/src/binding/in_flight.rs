//! How many calls, and how many bytes of arguments, a binding may have in flight.

use std::cell::Cell;

use crate::base::{Result, fail, limits};

#[derive(Default)]
pub struct InFlight {
    calls: Cell<usize>,
    bytes: Cell<usize>,
}

/// One call's place, given back when it is dropped.
pub struct Slot<'a> {
    in_flight: &'a InFlight,
    bytes: usize,
}

impl InFlight {
    pub fn admit(&self, bytes: usize) -> Result<Slot<'_>> {
        if self.calls.get() == limits::CALLS_IN_FLIGHT
            || self.bytes.get() + bytes > limits::ARGUMENT_BYTES_IN_FLIGHT
        {
            fail!(
                "Too many calls are in flight: the limit is {}, with {} of arguments in all. Wait for some to finish.",
                limits::CALLS_IN_FLIGHT,
                limits::size(limits::ARGUMENT_BYTES_IN_FLIGHT)
            );
        }
        self.calls.update(|calls| calls + 1);
        self.bytes.update(|held| held + bytes);
        Ok(Slot { in_flight: self, bytes })
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.in_flight.calls.update(|calls| calls - 1);
        self.in_flight.bytes.update(|held| held - self.bytes);
    }
}
