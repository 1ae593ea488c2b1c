//! Proof that a call may be sent.
//!
//! The MCP client sends a call only in exchange for a [`Clearance`]. Its two proofs have a private field,
//! so the only ways to get one are to ask the host ([`observe`]) or to store a claim ([`claim`]). Code that
//! skips both does not compile.

use super::Result;
use super::ports::{ActionTable, Millis, Queue};

/// The host has authorised an observation.
pub struct Observed(());

/// Storage says that an action is being applied. Sending the action uses this up.
pub struct Claimed(());

pub enum Clearance<'a> {
    /// A read may be sent more than once.
    Read(&'a Observed),
    /// A write is sent again only when the server has provably not run it.
    Write(Claimed),
}

pub async fn observe<J>(queue: &impl Queue<J>, description: J) -> Result<Observed> {
    queue.authorize_observation(description).await?;
    Ok(Observed(()))
}

pub fn claim(table: &dyn ActionTable, id: u64, now: Millis) -> Result<Claimed> {
    table.claim(id, now)?;
    Ok(Claimed(()))
}
