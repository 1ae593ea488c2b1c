//! How much a binding may have in flight.

use std::cell::Cell;

use crate::base::{Result, fail, limits};

#[derive(Default)]
pub struct Load {
    calls: Cell<usize>,
    bytes: Cell<usize>,
}

/// One call's share, given back when it is dropped.
pub struct Share<'a> {
    load: &'a Load,
    bytes: usize,
}

impl Load {
    pub fn admit(&self, bytes: usize) -> Result<Share<'_>> {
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
        Ok(Share { load: self, bytes })
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.load.calls.update(|calls| calls - 1);
        self.load.bytes.update(|held| held - self.bytes);
    }
}
