//! The documented limits of size, count and time. A test ties them to the table in `docs/limits.md`.
//!
//! A new limit gets a constant here and a row there. It is enforced in the module that does the work.

use crate::base::ports::Millis;

pub use mcp_schema::{
    MAX_DECLARED_TOOLS as DESCRIBED_TOOLS, MAX_HEADER_PARAMETERS as HEADER_PARAMETERS,
    MAX_INSTRUCTION_BYTES as INSTRUCTION_BYTES, MAX_TYPES_BYTES as TYPES_BYTES,
};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const SECOND: Millis = 1000;
const MINUTE: Millis = 60 * SECOND;

pub const TOOL_NAME_CHARS: usize = 512;
pub const DESCRIPTION_CHARS: usize = 4000;
pub const SUMMARY_CHARS: usize = 256;
pub const DESCRIBED_SCHEMA_BYTES: usize = 20_000;
/// A tool's two schemas must fit in one 2 MB storage row.
pub const KEPT_SCHEMA_BYTES: usize = 512 * KIB;
pub const SEARCH_CHARS: usize = 200;
pub const SEARCH_RESULTS: usize = 20;
pub const SEARCH_TERMS: usize = 200;
pub const DESCRIBED_BYTES: usize = 96 * KIB;
pub const LOOKUP_NAMES: usize = 20;
pub const DECLARATION_BYTES: usize = 256 * KIB;
pub const BRIEF_DECLARATION_BYTES: usize = 16 * KIB;
pub const CATALOG_CACHE_BYTES: usize = 8 * MIB;

pub const LISTING_PAGES: usize = 50;
pub const LISTING_TOOLS: usize = 5000;
pub const LISTING_PAGE_BYTES: usize = 8 * MIB;
pub const LISTING_BYTES: usize = 16 * MIB;
/// Names share one storage row.
pub const LISTING_NAME_BYTES: usize = 768 * KIB;
pub const PORTAL_SERVERS: usize = 1000;
pub const REMEMBERED_NAMES: usize = 10_000;
pub const CATALOG_FRESH: Millis = 5 * MINUTE;
pub const CATALOG_RETRY: Millis = 30 * SECOND;
pub const LISTING_SHARED: Millis = MINUTE;

pub const REPLY_BYTES: usize = 8_000_000;
/// What a reply may have beyond its limit, so that a payload of exactly that size fits in its JSON-RPC message.
pub const ENVELOPE_BYTES: usize = KIB;
pub const REPLY_VALUES: usize = 600_000;
/// With [`BODY_PIECES`], this bounds the time that one reply can take.
pub const REPLY_MESSAGES: usize = 20_000;
pub const BODY_PIECES: usize = 100_000;
/// A reply that is neither a call's nor a listing's.
pub const DOCUMENT_BYTES: usize = MIB;
pub const ARGUMENT_BYTES: usize = 4 * MIB;
pub const ARGUMENT_DEPTH: usize = 100;
pub const ARGUMENT_VALUES: usize = 600_000;
pub const TOP_LEVEL_ARGUMENTS: usize = 10_000;
/// Validation builds a tree of the arguments, at about 100 bytes a value.
pub const VALIDATED_VALUES: usize = 100_000;
pub const RETAINED_RESULT_BYTES: usize = 64 * MIB;
pub const UNABRIDGED_STRING_BYTES: usize = 4 * KIB;
pub const PROMPT_BYTES: usize = 96 * KIB;
pub const OBSERVED_ARGUMENT_BYTES: usize = 4 * KIB;

pub const CALLS_IN_FLIGHT: usize = 256;
pub const MEMORY_BUDGET_BYTES: usize = 32 * MIB;
pub const BATCH_CALLS: usize = 200;
pub const WAITING_ACTIONS: usize = 50;
pub const RETAINED_ACTIONS: usize = 100;
/// How long an action that the host may never have heard of counts as waiting.
pub const UNCONFIRMED_ACTION: Millis = 10 * MINUTE;
pub const ABANDONED_ACTIONS: usize = 1000;

pub const NAMED_TOOLS: usize = 200;
pub const LIMITED_ARGUMENTS: usize = 8;
pub const LIMIT_VALUES: usize = 20;
pub const LIMIT_CHARS: usize = 256;
pub const SUGGESTED_ARGUMENTS: usize = 5000;
pub const PERMITTED_TOOLS: usize = 200;
pub const PERMIT_LIFE: Millis = 60 * MINUTE;
pub const UNSPENT_PERMITS: usize = 20;

pub const REDIRECTS: usize = 3;
pub const SERVER_REQUESTS: usize = 200;
pub const CONTINUATIONS: usize = 10;
pub const IDLE_RESUMPTIONS: usize = 5;
pub const RATE_LIMIT_RESENDS: usize = 3;
pub const COOKIES: usize = 20;
pub const REMEMBERED_LINKS: usize = 1000;
pub const FIELD_BYTES: usize = 16 * KIB;
pub const EXTRA_HEADERS: usize = 20;

pub const CONNECT_LINK: Millis = 10 * MINUTE;
pub const UNFINISHED_CONNECT: Millis = 60 * MINUTE;
pub const STEP: Millis = 30 * SECOND;
pub const CALL_SILENCE: Millis = 5 * MINUTE;
pub const CALL_TOTAL: Millis = 15 * MINUTE;
pub const RATE_LIMIT_PAUSE: Millis = 10 * SECOND;
/// How lately a server must have answered for a write to be sent without a check.
pub const JUST_ANSWERED: Millis = SECOND;
pub const RESULT_WAIT: Millis = 30 * SECOND;
pub const REFRESH_MARGIN: Millis = MINUTE;
pub const REFRESH_RETRY: Millis = 5 * MINUTE;

/// A byte limit as messages spell it.
pub fn size(bytes: usize) -> String {
    match bytes {
        _ if bytes.is_multiple_of(1_000_000) => format!("{} MB", bytes / 1_000_000),
        MIB.. => format!("{} MiB", bytes / MIB),
        _ => format!("{} KiB", bytes / KIB),
    }
}
