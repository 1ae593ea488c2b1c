//! What a choice in the picker would grant, and which tools its search finds.
//!
//! The picker has no rules of its own. Its verdicts come from the functions that index a binding's catalog,
//! and its order from the search that answers `listTools({ search })`.

use std::borrow::Cow;
use std::ops::Not;

use mcp_schema::Synopsis;
use serde::{Deserialize, Serialize};

use super::offer::{Offer, Offering};
use super::roster::Listed;
use super::rules::{Exclusion, Rules};
use super::search::{Document, Terms, shards};
use super::table::Key;
use super::{Query, Tool};
use crate::base::json;
use crate::base::ports::Bytes;
use crate::policy::grant::{Grant, Limited};
use crate::policy::trust::{Hints, Mode, Permission, classify_tool};

/// The job of previewing one choice.
#[derive(Serialize, Deserialize)]
pub struct Previewing {
    pub offering: Offering,
    /// If it names tools, each tool is judged as if it were one of them, so a tick needs no new preview.
    pub grant: Grant,
    pub query: Option<Query>,
    /// The version of the offer that the picker holds.
    pub version: String,
}

/// `Preview` in the picker's `contract.ts`.
#[derive(Serialize)]
pub(super) struct Preview {
    /// Only if the picker's is out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    listing: Option<Offer>,
    /// One for each tool on offer.
    verdicts: Vec<Verdicts>,
    /// Positions in the offer, best first. Absent without a query.
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<usize>>,
}

/// The verdict on a tool without a permission, and on an action with each of them.
#[derive(Serialize)]
struct Verdicts {
    plain: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Verdict>,
}

/// There may be thousands, so whatever is empty or false is left out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    exclusion: Option<Exclusion>,
    #[serde(flatten)]
    caveats: Caveats,
    #[serde(skip_serializing_if = "Not::not")]
    runs_unasked: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pre_approvable: bool,
}

/// How a granted tool may not work as the limits suggest.
#[derive(Clone, Default, Serialize)]
struct Caveats {
    /// Limited arguments that the tool does not require, and so might ignore.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    optional: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refused: Vec<RefusedValue>,
}

/// A limit's value that the tool's schema forbids, such as one outside its `enum`.
#[derive(Clone, Serialize)]
struct RefusedValue {
    argument: String,
    value: String,
    fault: String,
}

/// What is read from a tool's definition.
struct Examined {
    /// Its terms, if there is a query.
    document: Option<Document>,
    /// An error if its schema keeps it out.
    fit: Result<Caveats, Exclusion>,
}

impl Previewing {
    pub(super) fn run<B: Bytes>(&self, pages: &[B]) -> Preview {
        let mut terms = Terms::default();
        let roster = self.offering.roster(pages, |tool| {
            let synopsis = self.query.as_ref().map(|_| Synopsis::of(tool.input_schema.unwrap_or_default()));
            let document = synopsis.map(|synopsis| Document::of(tool, &synopsis, &mut terms));
            Examined { document, fit: self.fit(tool) }
        });
        let matches = self.query.as_ref().and_then(|query| {
            let documents =
                Vec::from_iter(roster.tools.iter().filter_map(|tool| tool.kept.document.as_ref()));
            let shards: Vec<B> = shards(&documents);
            let shard_of =
                |term: Key| shards.get(term.shard(shards.len())).cloned().ok_or_else(json::unreadable);
            query.rank(documents.len(), usize::MAX, shard_of).ok()
        });
        let is_outdated = self.version != self.offering.version(pages);
        Preview {
            listing: is_outdated.then(|| self.offering.run(pages)),
            verdicts: roster.tools.into_iter().map(|tool| self.verdicts(tool)).collect(),
            matches,
        }
    }

    fn fit(&self, tool: &Tool) -> Result<Caveats, Exclusion> {
        let grant = match self.grant.choice().tools {
            Some(_) => Cow::Owned(self.grant.naming_only(&tool.name)),
            None => Cow::Borrowed(&self.grant),
        };
        let Some(limited) = Rules::of(&grant, tool, self.offering.modern)?.limited else {
            return Ok(Caveats::default());
        };
        Ok(Caveats { optional: limited.optional().to_vec(), refused: self.refused_values(tool, &limited) })
    }

    fn refused_values(&self, tool: &Tool, limited: &Limited) -> Vec<RefusedValue> {
        let schema = tool.input_schema.unwrap_or_default();
        let mut refused = Vec::new();
        for (limit, (argument, values)) in self.grant.choice().limits.iter().zip(limited.values()) {
            for (typed, value) in limit.values.iter().zip(values) {
                if let Err(fault) = mcp_schema::validate_argument(schema, argument, value) {
                    let (argument, value) = (argument.clone(), typed.clone());
                    refused.push(RefusedValue { argument, value, fault: fault.to_string() });
                }
            }
        }
        refused
    }

    /// An action is also judged under each permission, so that giving one needs no new preview.
    fn verdicts(&self, tool: Listed<Examined>) -> Verdicts {
        let is_action = classify_tool(tool.hints, self.offering.trust()).mode() == Mode::Action;
        let under =
            |permission| is_action.then(|| self.verdict(tool.hints.permitted(permission), &tool.kept));
        Verdicts {
            plain: self.verdict(tool.hints, &tool.kept),
            rule: under(Permission::Rule),
            read: under(Permission::Read),
        }
    }

    fn verdict(&self, hints: Hints, tool: &Examined) -> Verdict {
        let fit = if self.grant.allows_hints(hints) { tool.fit.clone() } else { Err(Exclusion::NotRead) };
        let classification = self.grant.classify(hints, self.offering.trust());
        Verdict {
            caveats: fit.as_ref().cloned().unwrap_or_default(),
            exclusion: fit.err(),
            runs_unasked: classification.mode() == Mode::Read,
            pre_approvable: classification.is_auto_approvable(),
        }
    }
}
