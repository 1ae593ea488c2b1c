//! The tools that the picker offers, and the arguments that it suggests limiting.
//!
//! An offer depends on no choice but a portal's server. `preview` says what a choice makes of these tools.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Tool;
use super::roster::{Listed, Roster, listing_digest};
use crate::base::ports::Bytes;
use crate::base::{limits, text};
use crate::policy::grant::Grant;
use crate::policy::trust::{Hints, Mode, ServerTrust, catalog_revision, classify_tool};

const TITLE_CHARS: usize = 120;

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
    revision: String,
    complete: bool,
    /// Whether any tool has any hint.
    annotated: bool,
    tools: Vec<Offered>,
    arguments: Vec<ArgumentUse>,
}

/// What the server says now of the tools that a person is giving permissions.
#[derive(Serialize, Deserialize)]
pub struct ListedHints {
    /// Of every tool on offer.
    pub revision: String,
    pub by_name: BTreeMap<String, Hints>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Offered {
    name: String,
    #[serde(flatten)]
    label: Label,
    mode: Mode,
    destructive: bool,
}

#[derive(Serialize)]
struct Label {
    title: String,
    summary: String,
}

/// The tools that have an argument, by their positions in the offer.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ArgumentUse {
    name: String,
    required_by: Vec<usize>,
    optional_in: Vec<usize>,
}

/// What is read from a tool's definition.
struct Read {
    label: Label,
    arguments: Vec<(usize, bool)>,
}

impl Offering {
    pub(super) fn run(&self, pages: &[impl Bytes]) -> Offer {
        let mut numbers = BTreeMap::new();
        let roster = self.roster(pages, |tool| Read {
            label: self.label(tool),
            arguments: limitable_arguments(tool, &mut numbers),
        });
        let offered = |tool: Listed<Read>| {
            let verdict = classify_tool(tool.hints, self.trust());
            Offered {
                name: tool.name,
                label: tool.kept.label,
                mode: verdict.mode(),
                destructive: verdict.is_called_destructive(),
            }
        };
        Offer {
            version: self.version(pages),
            complete: roster.complete,
            revision: revision(&roster.tools),
            annotated: roster.tools.iter().any(|tool| tool.hints != Hints::default()),
            arguments: argument_uses(numbers, &roster.tools),
            tools: roster.tools.into_iter().map(offered).collect(),
        }
    }

    pub(super) fn hints_of(&self, names: &BTreeSet<String>, pages: &[impl Bytes]) -> ListedHints {
        let tools = self.roster(pages, |_| ()).tools;
        let wanted = tools.iter().filter(|tool| names.contains(&tool.name));
        ListedHints {
            revision: revision(&tools),
            by_name: wanted.map(|tool| (tool.name.clone(), tool.hints)).collect(),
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

/// Those of a tool's arguments that a grant could limit: each one's number in `numbers`, and whether it is required.
fn limitable_arguments(tool: &Tool, numbers: &mut BTreeMap<String, usize>) -> Vec<(usize, bool)> {
    let mut found = Vec::new();
    for argument in mcp_schema::top_level_arguments(tool.input_schema.unwrap_or_default()) {
        let can_be_limited =
            argument.scalar.is_some() && argument.name.chars().count() <= limits::LIMIT_CHARS;
        let has_room = numbers.len() < limits::SUGGESTED_ARGUMENTS || numbers.contains_key(&argument.name);
        if can_be_limited && has_room {
            let next = numbers.len();
            found.push((*numbers.entry(argument.name).or_insert(next), argument.required));
        }
    }
    found
}

/// Which tools have each argument, in the order of the arguments' names.
fn argument_uses(numbers: BTreeMap<String, usize>, tools: &[Listed<Read>]) -> Vec<ArgumentUse> {
    let mut uses = Vec::from_iter(numbers.iter().map(|_| ArgumentUse::default()));
    for (position, tool) in tools.iter().enumerate() {
        for (number, is_required) in &tool.kept.arguments {
            let Some(used) = uses.get_mut(*number) else { continue };
            let positions = if *is_required { &mut used.required_by } else { &mut used.optional_in };
            positions.push(position);
        }
    }
    let named =
        |(name, number): (String, usize)| Some(ArgumentUse { name, ..std::mem::take(uses.get_mut(number)?) });
    numbers.into_iter().filter_map(named).collect()
}

fn revision<T>(tools: &[Listed<T>]) -> String {
    catalog_revision(tools.iter().map(|tool| (tool.name.as_str(), tool.hints)))
}
