//! Work on a server's schemas. It may be large or hostile, so it runs apart from every object.
//!
//! A [`Job`] is written as JSON and handed to [`Runtime::isolate`] with some byte strings. That calls
//! [`run_job`] in an instance that can be thrown away, so nothing but bytes goes in or comes out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::describe::StoredCatalog;
use super::index::Index;
use super::indexing::{Indexed, Indexing};
use super::nested;
use super::offer::Offering;
use super::preview::Previewing;
use super::summary::ListingSummary;
use crate::base::ports::{Bytes, Runtime};
use crate::base::{Error, Result, json};
use crate::policy::grant::Grant;
use crate::policy::portal::NestedServers;

/// Each kind of work, with the byte strings that it takes.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Takes the history of hints, then the pages of a listing. Gives an [`Indexed`].
    Index(Indexing),
    /// Takes the pages of a listing, and the names to look for.
    Summarize(BTreeSet<String>),
    /// Takes the pages of a listing.
    Offer(Offering),
    /// Takes the pages of a listing.
    Preview(Previewing),
    /// Takes the pages of a listing, and the names whose hints are wanted.
    Hints(Offering, BTreeSet<String>),
    /// Takes the index, then the parts. The notes go into the file's header.
    Types(BindingScope, Vec<String>),
    /// Takes the index, then the parts.
    LookUp(BindingScope, Lookup),
    /// Takes the index, then the parts. Gives the rows of a search index.
    SearchIndex(BindingScope),
    /// Takes an input schema and arguments. Gives the path of a misspelt key and the key meant, or nothing.
    FindSlip,
    /// Takes the pages of a listing. Gives them without these servers' tools.
    DropNested(NestedServers),
    /// Takes a schema and arguments. Gives the refusal, if there is one.
    Validate,
}

/// The binding that a stored catalog is read for.
#[derive(Serialize, Deserialize)]
pub struct BindingScope {
    pub grant: Grant,
    pub type_name: String,
}

/// What `listTools` was asked for, unless that is a search. A name is a wire name or a method's.
#[derive(Clone, Serialize, Deserialize)]
pub enum Lookup {
    All,
    Name(String),
    Names(Vec<String>),
}

/// What [`Runtime::isolate`] must run.
pub fn run_job<B: Bytes>(job: &str, inputs: &[B]) -> Option<Vec<B>> {
    let first = || inputs.first().map(B::to_text);
    let rest = inputs.get(1..).unwrap_or_default();
    let stored = |scope| Some(StoredCatalog { scope, index: Index::open(inputs.first()?)?, parts: rest });
    let output = match &json::read(job).ok()? {
        Job::Index(indexing) => {
            let indexed = indexing.run(&first()?, rest).ok()?;
            return Some(indexed.map(Indexed::into_outputs).unwrap_or_default());
        }
        Job::Summarize(names) => Some(json::write(&ListingSummary::of(inputs, names.clone()))),
        Job::Offer(offering) => Some(json::write(&offering.run(inputs))),
        Job::Hints(offering, names) => Some(json::write(&offering.hints_of(names, inputs))),
        Job::Preview(previewing) => Some(json::write(&previewing.run(inputs))),
        Job::Types(scope, notes) => Some(stored(scope)?.types(notes).ok()?),
        Job::LookUp(scope, lookup) => Some(json::write(&stored(scope)?.look_up(lookup).ok()?)),
        Job::SearchIndex(scope) => return stored(scope)?.search_rows().ok(),
        Job::FindSlip => {
            let slip = mcp_schema::find_slip(&first()?, &rest.first()?.to_text());
            let texts = slip.iter().flat_map(|slip| [&slip.path, &slip.meant]);
            return Some(texts.map(|text| B::copy_of(text.as_bytes())).collect());
        }
        Job::DropNested(servers) => {
            return Some(inputs.iter().map(|page| nested::drop_from(page, servers)).collect());
        }
        Job::Validate => {
            let arguments = rest.first()?.to_text();
            mcp_schema::validate(&first()?, &arguments).err().map(|refusal| refusal.to_string())
        }
    };
    Some(output.iter().map(|text| B::copy_of(text.as_bytes())).collect())
}

impl Job {
    /// Runs the job in isolation, and gives its outputs.
    pub fn run<R: Runtime>(&self, runtime: &R, inputs: &[R::Bytes]) -> Result<Vec<R::Bytes>> {
        let outputs = runtime.isolate(&json::write(self), inputs);
        outputs.ok_or_else(|| Error::new("The server's tool definitions could not be processed."))
    }

    /// For a job that gives one text.
    pub fn text<R: Runtime>(&self, runtime: &R, inputs: &[R::Bytes]) -> Result<R::Bytes> {
        self.run(runtime, inputs)?.pop().ok_or_else(json::unreadable)
    }
}
