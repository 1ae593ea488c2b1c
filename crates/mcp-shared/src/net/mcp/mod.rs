//! An MCP client for Streamable HTTP, in every revision from 2025-03-26 to 2026-07-28.

mod call;
mod channel;
mod failure;
mod handshake;
mod lease;
mod listing;
mod reply;
mod revision;
mod server_error;

pub use call::{ToolCall, ToolResult, call_tool};
use channel::Channel;
pub use failure::{Cause, Failure};
pub use handshake::negotiate;
pub(crate) use lease::RECONNECTED;
pub use lease::{Lease, Leases, Purpose, Trouble};
pub use listing::{Listing, list_tools};
pub use revision::{Protocol, Revision};
