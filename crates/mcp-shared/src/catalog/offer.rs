//! The tools that the picker offers, and the arguments that it suggests limiting.
//!
//! An offer depends on no choice but a portal's server. `preview` says what a choice makes of these tools.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Tool;
use super::roster::{Listed, Roster, listing_digest};
use crate::base::ports::Bytes;
use crate::base::{limits, text};
use crate::policy::grant::Grant;
use crate::policy::trust::{Mode, ServerTrust, classify_tool};

const TITLE_CHARS: usize = 120;
/// So many of the arguments that several tools require are suggested before all others.
const LEADING_SUGGESTIONS: usize = 8;

/// The job of offering one listing.
#[derive(Serialize, Deserialize)]
pub struct Offering {
    /// Every tool of the server, or of one of a portal's servers.
    pub scope: Grant,
    pub complete: bool,
    pub modern: bool,
    pub vetted: bool,
}

/// `Listing` in the picker's `contract.ts`.
#[derive(Serialize)]
pub(super) struct Offer {
    version: String,
    complete: bool,
    tools: Vec<Offered>,
    arguments: Vec<Suggestion>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Offered {
    name: String,
    #[serde(flatten)]
    label: Label,
    mode: Mode,
    auto_approvable: bool,
}

#[derive(Serialize)]
struct Label {
    title: String,
    summary: String,
}

#[derive(Serialize)]
struct Suggestion {
    name: String,
    tools: usize,
}

/// How many tools declare an argument, and how many of them require it.
#[derive(Default)]
struct ArgumentUse {
    declared: usize,
    required: usize,
}

impl Offering {
    pub(super) fn run(&self, pages: &[impl Bytes]) -> Offer {
        let mut uses = BTreeMap::new();
        let roster = self.roster(pages, |tool| {
            count_arguments(tool, &mut uses);
            self.label(tool)
        });
        let offered = |tool: Listed<Label>| {
            let verdict = classify_tool(tool.hints, self.trust());
            Offered {
                name: tool.name,
                label: tool.kept,
                mode: verdict.mode(),
                auto_approvable: verdict.is_auto_approvable(),
            }
        };
        Offer {
            version: self.version(pages),
            complete: roster.complete,
            arguments: suggestions(uses, roster.tools.len()),
            tools: roster.tools.into_iter().map(offered).collect(),
        }
    }

    /// The tools on offer, in the order of [`Offer::tools`].
    pub(super) fn roster<T>(&self, pages: &[impl Bytes], mut keep: impl FnMut(&Tool) -> T) -> Roster<T> {
        Roster::read(pages, &self.scope, self.complete, |tool| Some(keep(tool)))
    }

    /// Changes when the listing does. It is text because JavaScript would round the number.
    pub(super) fn version(&self, pages: &[impl Bytes]) -> String {
        listing_digest(pages, (self.complete, self.modern)).to_string()
    }

    pub(super) fn trust(&self) -> ServerTrust {
        if self.vetted { ServerTrust::Vetted } else { ServerTrust::Byo }
    }

    fn label(&self, tool: &Tool) -> Label {
        let unprefixed = match tool.name.split_once('_') {
            Some((_, rest)) if self.scope.choice().server.is_some() => rest,
            _ => &tool.name,
        };
        let first_line = tool.description.as_deref().and_then(|words| words.trim().lines().next());
        Label {
            title: text::line(tool.title.as_deref().unwrap_or(unprefixed), TITLE_CHARS),
            summary: text::line(first_line.unwrap_or_default(), limits::SUMMARY_CHARS),
        }
    }
}

/// Counts those of a tool's arguments that a grant could limit.
fn count_arguments(tool: &Tool, uses: &mut BTreeMap<String, ArgumentUse>) {
    for argument in mcp_schema::top_level_arguments(tool.input_schema.unwrap_or_default()) {
        let can_be_limited = argument.scalar.is_some() && argument.name.len() <= limits::LIMIT_CHARS;
        let has_room = uses.len() < limits::SUGGESTED_ARGUMENTS || uses.contains_key(&argument.name);
        if can_be_limited && has_room {
            let used = uses.entry(argument.name).or_default();
            used.declared += 1;
            used.required += usize::from(argument.required);
        }
    }
}

/// The arguments that the most tools require, and then the others by how many tools declare them.
fn suggestions(uses: BTreeMap<String, ArgumentUse>, tools: usize) -> Vec<Suggestion> {
    let mut uses = Vec::from_iter(uses);
    uses.sort_by_key(|(_, used)| Reverse(used.required));
    let is_shared = |used: &ArgumentUse| used.required > 1 || used.required == tools;
    let shared = uses.iter().take(LEADING_SUGGESTIONS).filter(|(_, used)| is_shared(used)).count();
    let mut others = uses.split_off(shared);
    others.sort_by_key(|(_, used)| Reverse(used.declared));

    let leading = uses.into_iter().map(|(name, used)| Suggestion { name, tools: used.required });
    leading.chain(others.into_iter().map(|(name, used)| Suggestion { name, tools: used.declared })).collect()
}
