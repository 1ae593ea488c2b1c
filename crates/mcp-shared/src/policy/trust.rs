//! The trust boundary: the one module that can read the hints in a tool's annotations.
//!
//! The specification has clients treat annotations as untrusted unless the server is trusted (MCP, "Tools").
//! So a listing's hints become an opaque [`Hints`], which other modules can store and pass on but not read, and
//! [`classify_tool`] alone turns that into a verdict. `Hints` also remembers whether its tool was ever listed
//! more strictly, so that a server cannot loosen a tool after it was granted.
//!
//! The second input is a person's [`Permission`] for a tool, the only thing that can loosen a verdict. It joins
//! the tool's `Hints` when a listing is indexed, and holds for as long as the server's hints are no stricter
//! than those that the person saw.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::json::Object;

/// How far a server's word counts. It is read from configuration at each use and never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerTrust {
    /// A user brought the server. Its word can make a tool a read, but never auto-approvable.
    Byo,
    /// An administrator vouches for the server's annotations.
    Vetted,
}

/// A tool's `annotations`, as listed. Only exact booleans count as hints.
pub struct Annotations {
    hints: Hints,
    title: Option<String>,
}

/// The three hints of a tool, whether it was ever listed with stricter ones, and what a person has permitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hints {
    bits: u16,
}

/// What the person who grants can say of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// A rule of theirs may approve it.
    Rule,
    /// It only reads.
    Read,
}

/// Whether a call is sent once the host has noted it, or waits for approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Read,
    Action,
}

/// What a Gadget is told of where a mode came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassifiedBy {
    ServerAnnotation,
    User,
    Default,
}

/// Why a tool is a read or an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    HintedReadOnly,
    /// The person who granted it said that it only reads.
    PermittedAsRead,
    NotHintedReadOnly,
    /// It had a permission, and then the server's hints became stricter.
    PermissionLapsed,
    /// The server's present hints would count, had it not given stricter ones before.
    StricterBefore,
    /// The grant gives the server's word no weight.
    AlwaysAsk,
}

/// The verdict on one tool. Only [`classify_tool`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classification {
    reason: Reason,
    auto_approvable: bool,
    destructive: bool,
}

/// Decides whether a tool is a read, and whether a person's rule may approve it.
pub fn classify_tool(hints: Hints, trust: ServerTrust) -> Classification {
    let is_vetted = trust == ServerTrust::Vetted;
    let loosened = hints.has(READ_ONLY) || is_vetted && hints.has(ONCE_MANUAL) && hints.has(REPEATABLE);
    let reason = if hints.is_read() {
        Reason::HintedReadOnly
    } else if hints.has(PERMITTED_READ) {
        Reason::PermittedAsRead
    } else if hints.has(PERMISSION_LAPSED) {
        Reason::PermissionLapsed
    } else if loosened {
        Reason::StricterBefore
    } else {
        Reason::NotHintedReadOnly
    };
    let allows_rule = hints.has(PERMITTED_RULE) || is_vetted && hints.is_repeatable();
    Classification {
        reason,
        auto_approvable: allows_rule && reason.mode() == Mode::Action,
        destructive: hints.has(DESTRUCTIVE),
    }
}

/// A SHA-256 over tool names and their three hints, whatever the order of the listing.
pub fn catalog_revision<'a>(tools: impl IntoIterator<Item = (&'a str, Hints)>) -> String {
    let mut tools: Vec<_> =
        tools.into_iter().map(|(name, hints)| (name, (hints.bits & HINTS) as u8)).collect();
    tools.sort_unstable();
    let mut digest = Sha256::new();
    for (name, hints) in tools {
        digest.update((name.len() as u64).to_le_bytes());
        digest.update(name);
        digest.update([hints]);
    }
    hex::encode(digest.finalize())
}

impl Annotations {
    /// Reads them from one tool of a listing.
    pub(crate) fn of(tool: &Object) -> Self {
        let listed = tool.object("annotations").unwrap_or_default();
        let hint = |key, yes, no| listed.boolean(key).map_or(0, |said| if said { yes } else { no });
        let bits = hint("readOnlyHint", READ_ONLY, NOT_READ_ONLY)
            | hint("destructiveHint", DESTRUCTIVE, NOT_DESTRUCTIVE)
            | hint("idempotentHint", IDEMPOTENT, NOT_IDEMPOTENT);
        Self { hints: Hints { bits }, title: listed.text("title") }
    }

    /// The hints, in the form that only this module can read.
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// A name for display, which decides nothing.
    pub fn into_title(self) -> Option<String> {
        self.title
    }
}

impl Hints {
    /// These hints, made no looser than `earlier` ones for the same name.
    pub fn no_looser_than(self, earlier: Self) -> Self {
        let history = match (earlier.is_read(), earlier.is_repeatable()) {
            (true, _) => 0,
            (false, true) => ONCE_ACTION,
            (false, false) => ONCE_ACTION | ONCE_MANUAL,
        };
        Self { bits: self.bits | history }
    }

    /// For a name listed twice. If the hints disagree, neither is believed.
    pub fn merge_duplicate(self, other: Self) -> Self {
        if self == other { self } else { Self { bits: (self.bits | other.bits) & DESTRUCTIVE } }
    }

    /// These hints, with a permission that still holds.
    pub fn permitted(self, permission: Permission) -> Self {
        let bit = match permission {
            Permission::Rule => PERMITTED_RULE,
            Permission::Read => PERMITTED_READ,
        };
        Self { bits: self.bits | bit }
    }

    /// These hints, for a tool whose permission has lapsed.
    pub fn lapsed(self) -> Self {
        Self { bits: self.bits | PERMISSION_LAPSED }
    }

    /// Whether any hint has gained a warning or lost an assurance since `earlier`.
    pub fn is_stricter_than(self, earlier: Self) -> bool {
        let (gained, lost) = (self.bits & !earlier.bits, earlier.bits & !self.bits);
        gained & WARNINGS != 0 || lost & ASSURANCES != 0
    }

    fn is_read(self) -> bool {
        self.has(READ_ONLY) && !self.has(ONCE_ACTION)
    }

    fn is_repeatable(self) -> bool {
        self.has(REPEATABLE) && !self.has(ONCE_MANUAL)
    }

    fn has(self, bits: u16) -> bool {
        self.bits & bits == bits
    }
}

impl Reason {
    fn mode(self) -> Mode {
        if matches!(self, Self::HintedReadOnly | Self::PermittedAsRead) { Mode::Read } else { Mode::Action }
    }
}

impl Classification {
    /// The verdict under a grant that asks before every call.
    pub fn always_asking(self) -> Self {
        Self { reason: Reason::AlwaysAsk, auto_approvable: false, ..self }
    }

    /// The verdict on a call that only a person may approve.
    pub fn without_rules(self) -> Self {
        Self { auto_approvable: false, ..self }
    }

    /// Whether the tool is a read or an action.
    pub fn mode(self) -> Mode {
        self.reason.mode()
    }

    /// Whether the server's hints, a person or our default decided the mode.
    pub fn classified_by(self) -> ClassifiedBy {
        match self.reason {
            Reason::HintedReadOnly => ClassifiedBy::ServerAnnotation,
            Reason::PermittedAsRead => ClassifiedBy::User,
            _ => ClassifiedBy::Default,
        }
    }

    /// Why the tool has its mode, for a prompt to say.
    pub fn reason(self) -> Reason {
        self.reason
    }

    /// Whether a person's rule may approve a call.
    pub fn is_auto_approvable(self) -> bool {
        self.auto_approvable
    }

    /// Whether the server itself calls the tool destructive.
    pub fn is_called_destructive(self) -> bool {
        self.destructive
    }
}

// Bindings store these bits, so their values are a format.
const READ_ONLY: u16 = 1;
const NOT_READ_ONLY: u16 = 1 << 1;
const DESTRUCTIVE: u16 = 1 << 2;
const NOT_DESTRUCTIVE: u16 = 1 << 3;
const IDEMPOTENT: u16 = 1 << 4;
const NOT_IDEMPOTENT: u16 = 1 << 5;
const ONCE_ACTION: u16 = 1 << 6;
const ONCE_MANUAL: u16 = 1 << 7;
// Only the index has these three. The history of hints must fit a byte, or a rollback could not read it.
const PERMITTED_RULE: u16 = 1 << 8;
const PERMITTED_READ: u16 = 1 << 9;
const PERMISSION_LAPSED: u16 = 1 << 10;

const REPEATABLE: u16 = NOT_DESTRUCTIVE | IDEMPOTENT;
const ASSURANCES: u16 = READ_ONLY | NOT_DESTRUCTIVE | IDEMPOTENT;
const WARNINGS: u16 = NOT_READ_ONLY | DESTRUCTIVE | NOT_IDEMPOTENT;
const HINTS: u16 = ASSURANCES | WARNINGS;
