//! The real account, user and binding code, on a simulated clock, network, storage, servers and host.
//!
//! `schedule` interleaves work and faults from a seed, and `scripted` holds the cases that would take real
//! time. Both run under the checks of `world::ledger`. `seeds` says how to replay a seed or run many.

#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

#[macro_use]
mod scheduler;

mod chance;
mod schedule;
mod scripted;
mod seeds;
mod world;
