//! The revisions of MCP that we speak.

use serde::{Deserialize, Serialize};

use super::cookies::CookieJar;

/// Oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Revision {
    /// Older than Streamable HTTP, but many servers name it while they speak that transport.
    #[serde(rename = "2024-11-05")]
    November2024,
    #[serde(rename = "2025-03-26")]
    March2025,
    #[serde(rename = "2025-06-18")]
    June2025,
    #[serde(rename = "2025-11-25")]
    November2025,
    #[serde(rename = "2026-07-28")]
    July2026,
}

/// What a handshake agreed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Protocol {
    pub revision: Revision,
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "CookieJar::is_empty")]
    pub(super) cookies: CookieJar,
}

impl Revision {
    pub const ALL: [Self; 5] =
        [Self::November2024, Self::March2025, Self::June2025, Self::November2025, Self::July2026];
    pub const NEWEST: Self = Self::July2026;
    pub const NEWEST_LEGACY: Self = Self::November2025;

    pub fn name(self) -> &'static str {
        match self {
            Self::November2024 => "2024-11-05",
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => "2025-11-25",
            Self::July2026 => "2026-07-28",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.name() == name.trim())
    }

    /// Modern revisions have no handshake, sessions or resumption.
    pub fn is_modern(self) -> bool {
        self > Self::NEWEST_LEGACY
    }

    /// Every word of `text` that looks like the name of a revision.
    pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
        let is_date = |word: &&str| word.split('-').map(str::len).eq([4, 2, 2]);
        text.split(|c: char| !c.is_ascii_digit() && c != '-').filter(is_date)
    }
}

impl Protocol {
    pub fn sessionless(revision: Revision) -> Self {
        Self { revision, session: None, cookies: CookieJar::default() }
    }

    /// Whether both came of one handshake, as far as the server can tell.
    pub fn is_same_session(&self, other: &Self) -> bool {
        self.revision == other.revision && self.session == other.session
    }
}
