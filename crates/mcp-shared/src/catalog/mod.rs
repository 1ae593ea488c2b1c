//! A binding's index of the tools in its grant.
//!
//! Memory holds only names and hints. Definitions stay in storage, and all work on them is a job that
//! [`Runtime::isolate`] runs.

mod describe;
mod index;
mod indexing;
mod job;
mod offer;
mod preview;
mod roster;
mod rules;
mod search;
mod store;
mod summary;
mod tool;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use describe::{ToolInfo, tool_info, tool_summary};
pub(crate) use index::{Entry, GrantStatus};
pub use job::run_job;
pub(crate) use job::{BindingScope, Job, Lookup};
pub(crate) use offer::Offering;
pub(crate) use preview::Previewing;
pub(crate) use rules::Rules;
pub(crate) use search::Query;
pub(crate) use store::CatalogStore;
pub(crate) use summary::ListingSummary;
pub use tool::Tool;

use crate::base::ports::Runtime;
use crate::policy::prompt::CallPrompt;
use index::Index;

/// One listing, and what has been derived from it so far.
pub(crate) struct Catalog<R: Runtime> {
    index: Index,
    pub methods: OnceCell<R::Json>,
    pub description: OnceCell<R::Json>,
    pub types: OnceCell<R::Json>,
    /// The tools prepared most recently.
    pub prepared: RefCell<Vec<Rc<Prepared>>>,
}

/// What every call of one tool needs.
pub(crate) struct Prepared {
    pub entry: Entry,
    pub rules: Rules,
    pub prompt: CallPrompt,
}

impl<R: Runtime> Catalog<R> {
    fn new(index: Index) -> Self {
        Self {
            index,
            methods: OnceCell::new(),
            description: OnceCell::new(),
            types: OnceCell::new(),
            prepared: RefCell::default(),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.index.complete
    }

    pub fn granted(&self) -> impl Iterator<Item = &Entry> {
        self.index.granted()
    }

    /// Finds a tool even if the grant's conditions leave it out.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.index.entry(name)
    }
}
