//! A binding's index of the tools in its grant.
//!
//! It all stays in storage, behind one `cache` for the whole isolate. Work on definitions is a job that
//! [`Runtime::isolate`] runs.

mod cache;
mod describe;
mod index;
mod indexing;
mod job;
mod nested;
mod offer;
mod preview;
mod roster;
mod rules;
mod search;
mod spelling;
mod store;
mod summary;
mod table;
mod tool;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use describe::{ToolInfo, tool_info, tool_summary};
pub(crate) use index::{Entry, GrantStatus};
pub use job::run_job;
pub(crate) use job::{BindingScope, Job, Lookup};
pub use nested::without_nested;
pub(crate) use offer::{ListedHints, Offering};
pub(crate) use preview::Previewing;
pub(crate) use rules::Rules;
pub(crate) use search::Query;
pub(crate) use store::CatalogStore;
pub(crate) use summary::ListingSummary;
pub use tool::Tool;

use crate::base::ports::Runtime;
use crate::policy::prompt::CallPrompt;
use cache::Cache;
use index::Header;

const TYPES: &str = "types";

/// One listing, and what has been derived from it so far.
pub(crate) struct Catalog<R: Runtime> {
    header: Header,
    cache: Cache,
    pub description: OnceCell<R::Json>,
    /// The tools prepared most recently.
    pub prepared: RefCell<Vec<Rc<Prepared>>>,
}

/// What every call of one tool needs.
pub(crate) struct Prepared {
    pub entry: Entry,
    pub rules: Rules,
    pub prompt: CallPrompt,
    pub plain_keys: spelling::PlainKeys,
}

impl<R: Runtime> Catalog<R> {
    fn new(header: Header) -> Self {
        Self { header, cache: Cache::new(), description: OnceCell::new(), prepared: RefCell::default() }
    }

    pub fn is_complete(&self) -> bool {
        self.header.complete
    }

    /// The tool that gives a portal away may be in the part of a listing that was cut off.
    pub fn may_be_a_portals(&self) -> bool {
        self.header.is_portal || !self.header.complete
    }

    /// The `.d.ts` as a string value, if it is still in the cache.
    pub fn cached_types(&self) -> Option<R::Json> {
        self.cache.get(TYPES)
    }

    /// `bytes` is its length in UTF-8. JavaScript may take twice that.
    pub fn cache_types(&self, types: R::Json, bytes: usize) {
        self.cache.put(TYPES, types, 2 * bytes);
    }
}
