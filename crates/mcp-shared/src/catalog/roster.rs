//! The tools of a listing that a grant's `server=` and `tool=` cover, each name once.
//!
//! A binding's index and the picker both start from a roster, so they agree on which tools there are.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Tool;
use crate::base::limits;
use crate::base::ports::Bytes;
use crate::policy::grant::Grant;
use crate::policy::portal;
use crate::policy::trust::Hints;

pub(super) struct Roster<T> {
    /// In the server's order.
    pub tools: Vec<Listed<T>>,
    /// False if the listing was cut short, or a tool had no room.
    pub complete: bool,
    pub is_portal: bool,
}

pub(super) struct Listed<T> {
    pub name: String,
    /// What all the tools of this name agree on.
    pub hints: Hints,
    /// What the caller kept of the first tool of this name.
    pub kept: T,
}

impl<T> Roster<T> {
    /// Calls `keep` once for each name, while its definition is in memory. It gives `None` if it has no room.
    pub fn read(
        pages: &[impl Bytes],
        grant: &Grant,
        mut complete: bool,
        mut keep: impl FnMut(&Tool) -> Option<T>,
    ) -> Self {
        let mut tools = Vec::<Listed<T>>::new();
        let mut positions = HashMap::<String, usize>::new();
        let mut is_portal = false;
        Tool::each(pages, &mut |tool| {
            is_portal |= tool.name == portal::LIST_SERVERS;
            if !tool.is_for_model || !grant.covers(&tool.name) {
                return;
            }
            if let Some(first) = positions.get(&tool.name).and_then(|position| tools.get_mut(*position)) {
                first.hints = first.hints.merge_duplicate(tool.hints);
            } else if tools.len() < limits::LISTING_TOOLS
                && let Some(kept) = keep(&tool)
            {
                positions.insert(tool.name.clone(), tools.len());
                tools.push(Listed { name: tool.name, hints: tool.hints, kept });
            } else {
                complete = false;
            }
        });
        tools.retain(|tool| !portal::is_barred(&tool.name, is_portal, complete));
        Self { tools, complete, is_portal }
    }
}

/// Tells whether a listing, or what is known `about` it, has changed. It only spares work, so a server gains nothing from a collision that
/// it could not get by lying.
pub(super) fn listing_digest(pages: &[impl Bytes], about: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), about).hash(&mut hasher);
    for page in pages {
        page.to_vec().hash(&mut hasher);
    }
    hasher.finish()
}
