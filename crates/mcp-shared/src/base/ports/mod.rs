//! What the gatekeeper needs from the platform: a clock, randomness, HTTP, storage and the host.
//!
//! The crate `mcp-worker` implements these traits on workerd. The simulation implements them natively, with
//! a made-up clock and with faults.

mod action_table;
mod http;
mod rpc;
mod runtime;
mod storage;
mod values;

pub use action_table::*;
pub use http::*;
pub use rpc::*;
pub use runtime::*;
pub use storage::*;
pub use values::*;
