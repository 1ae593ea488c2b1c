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
use crate::policy::grant::Grant;
use crate::policy::trust::Mode;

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
    verdicts: Vec<Verdict>,
    /// Positions in the offer, best first. Absent without a query.
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<usize>>,
}

/// There may be thousands, so whatever is empty or false is left out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    exclusion: Option<Exclusion>,
    /// Limited arguments that the tool does not require, and so might ignore.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    optional: Vec<String>,
    #[serde(skip_serializing_if = "Not::not")]
    runs_unasked: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pre_approvable: bool,
}

/// What is read from a tool's definition.
struct Examined {
    /// Its terms, if there is a query.
    document: Option<Document>,
    /// Its optional limited arguments, or why its schema keeps it out.
    fit: Result<Vec<String>, Exclusion>,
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
            verdicts: roster.tools.into_iter().map(|tool| self.verdict(tool)).collect(),
            matches,
        }
    }

    fn fit(&self, tool: &Tool) -> Result<Vec<String>, Exclusion> {
        let grant = match self.grant.choice().tools {
            Some(_) => Cow::Owned(self.grant.naming_only(&tool.name)),
            None => Cow::Borrowed(&self.grant),
        };
        let rules = Rules::of(&grant, tool, self.offering.modern)?;
        Ok(rules.limited.map(|limited| limited.optional().to_vec()).unwrap_or_default())
    }

    fn verdict(&self, tool: Listed<Examined>) -> Verdict {
        let fit = if self.grant.allows_hints(tool.hints) { tool.kept.fit } else { Err(Exclusion::NotRead) };
        let classification = self.grant.classify(tool.hints, self.offering.trust());
        Verdict {
            optional: fit.as_ref().cloned().unwrap_or_default(),
            exclusion: fit.err(),
            runs_unasked: classification.mode() == Mode::Read,
            pre_approvable: classification.is_auto_approvable(),
        }
    }
}
