//! Taking the tools of a portal's nested servers out of a listing, before anything else reads it.

use super::{Job, Tool};
use crate::base::ports::{Bytes, Runtime};
use crate::base::{Result, json};
use crate::policy::portal::NestedServers;

pub fn without_nested<R: Runtime>(
    runtime: &R,
    pages: Vec<R::Bytes>,
    nested: NestedServers,
) -> Result<Vec<R::Bytes>> {
    if nested.is_empty() { Ok(pages) } else { Job::DropNested(nested).run(runtime, &pages) }
}

/// The job's work on one page.
pub(super) fn drop_from<B: Bytes>(page: &B, nested: &NestedServers) -> B {
    let page = page.to_text();
    let mut tools = json::items(&page).unwrap_or_default();
    tools.retain(|tool| Tool::parse(tool).is_some_and(|tool| nested.owner_of(&tool.name).is_none()));
    B::copy_of(format!("[{}]", tools.join(",")).as_bytes())
}
