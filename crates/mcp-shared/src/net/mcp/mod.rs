//! An MCP client for Streamable HTTP, in every revision from 2025-03-26 to 2026-07-28.
//!
//! Each binding has a [`Client`], and so does each account. From the top down:
//!
//! - `call`, `listing` and `resource` are what a client does: `tools/call`, `tools/list` and `resources/read`.
//!   A call may report `progress` or become a `task`, and a write is preceded by a `check` of the server.
//! - `retry` sends a request on a [`Lease`] of the account's credential, and decides when it may go again.
//! - `client` opens a `session` by a `handshake` when there is none, and keeps it in storage with its `cookies`.
//! - `channel` posts one JSON-RPC `message`, and `reply`, `events` and `incoming` find the answer in what comes back.
//! - `failure` sorts whatever goes wrong by what may be done next.
//!
//! "Legacy" revisions, up to 2025-11-25, have a handshake and may have sessions. "Modern" ones have neither.
//! Comments cite the specification by revision and heading.

mod call;
mod channel;
mod check;
mod client;
mod cookies;
pub(crate) mod events;
mod failure;
mod handshake;
mod incoming;
mod lease;
mod listing;
mod message;
mod progress;
mod reply;
mod request_ids;
mod resource;
mod result;
mod retry;
mod revision;
mod server_error;
mod session;
mod task;

pub use call::{Answered, CallState, Sequel, ToolCall};
use channel::Channel;
pub use client::{Client, Handover};
pub use failure::{Cause, Failure};
pub(crate) use lease::RECONNECTED;
pub use lease::{AuthFailure, Lease, LeaseSource};
pub use listing::{Listing, SpooledListing};
pub use progress::{Progress, ProgressWatch};
pub use result::ToolResult;
pub use retry::count_rate_limit;
pub use revision::{Protocol, Revision};
pub use session::{Session, SessionMark};
