//! The few facts about a listing that decide whether a resource URL can be bound.
//!
//! They are read in one pass that keeps no definitions, since there is no grant yet to make an index for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Tool;
use crate::base::limits;
use crate::base::ports::Bytes;
use crate::policy::portal;

/// What one pass over a listing found.
#[derive(Default, Serialize, Deserialize)]
pub struct ListingSummary {
    pub is_portal: bool,
    pub hides_tools: bool,
    /// The upstream servers that have a tool.
    pub servers: BTreeSet<String>,
    /// Those of the names asked about that are not listed.
    pub missing: BTreeSet<String>,
}

impl ListingSummary {
    pub(super) fn of(pages: &[impl Bytes], names: BTreeSet<String>) -> Self {
        let mut summary = Self { missing: names, ..Self::default() };
        Tool::each(pages, &mut |tool| {
            if tool.is_for_model {
                summary.missing.remove(&tool.name);
            }
            summary.is_portal |= tool.name == portal::LIST_SERVERS;
            summary.hides_tools |= portal::hides_upstream_tools(&tool.name);
            let server = portal::server_of(&tool.name).filter(|_| !portal::is_own_tool(&tool.name));
            if let Some(server) = server.filter(|_| summary.servers.len() < limits::LISTING_TOOLS) {
                summary.servers.insert(server.into());
            }
        });
        summary
    }
}
