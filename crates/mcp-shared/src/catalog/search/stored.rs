//! A binding's search index, which is made at the first search of a listing and kept in storage.
//!
//! Its rows are the shards of the inverted index, and then the tools' summaries as lines of JSON. So a later
//! search runs no job, and reads only the shards of its terms and the rows of its matches.

use serde::{Deserialize, Serialize};

use super::Query;
use crate::base::ports::{Bytes, Runtime};
use crate::base::{Result, json, limits};
use crate::catalog::describe::SUMMARIES_PER_ROW;
use crate::catalog::{BindingScope, Catalog, CatalogStore, Job};

const CONTENTS: &str = "listing:search";
/// Raise it when terms, weights or summaries change. An index of another layout is made again.
const LAYOUT: u8 = 2;

/// It is written after the rows and deleted before them, so it never tells of rows that are not there.
#[derive(Serialize, Deserialize)]
struct Contents {
    layout: u8,
    /// The [`BindingScope`] that the summaries were written for, as JSON.
    scope: String,
    tools: usize,
    shards: usize,
    rows: usize,
}

impl<R: Runtime> CatalogStore<R> {
    /// The answer of `listTools({ search })`, as JSON text.
    pub fn search(&self, catalog: &Catalog<R>, scope: BindingScope, query: &Query) -> Result<String> {
        let wanted = json::write(&scope);
        let contents = match self.search_contents()? {
            Some(contents) if contents.layout == LAYOUT && contents.scope == wanted => contents,
            _ => self.make_search(catalog, scope, wanted)?,
        };
        let row = |number| self.row(catalog, &row_key(number));
        let positions =
            query.rank(contents.tools, limits::SEARCH_RESULTS, |term| row(term.shard(contents.shards)))?;
        let mut summaries = Vec::new();
        for position in positions {
            let lines = row(contents.shards + position / SUMMARIES_PER_ROW)?.to_text();
            let summary = lines.lines().nth(position % SUMMARIES_PER_ROW).ok_or_else(json::unreadable)?;
            summaries.push(summary.to_owned());
        }
        Ok(format!("[{}]", summaries.join(",")))
    }

    /// Deletes the index, if there is one.
    pub(in crate::catalog) fn forget_search(&self) -> Result<()> {
        let Some(contents) = self.search_contents()? else { return Ok(()) };
        self.store.delete(CONTENTS)?;
        (0..contents.rows).try_for_each(|number| self.store.delete(&row_key(number)))
    }

    fn search_contents(&self) -> Result<Option<Contents>> {
        Ok(self.store.get(CONTENTS)?.and_then(|text| json::read(&text).ok()))
    }

    fn make_search(&self, catalog: &Catalog<R>, scope: BindingScope, scope_text: String) -> Result<Contents> {
        let granted = self.index(catalog)?.granted();
        let rows = self.run(catalog, &Job::SearchIndex(scope), &granted)?;
        self.forget_search()?;
        for (number, row) in rows.iter().enumerate() {
            self.put_row(catalog, &row_key(number), row)?;
        }
        let shards = rows.len().saturating_sub(granted.len().div_ceil(SUMMARIES_PER_ROW));
        let contents =
            Contents { layout: LAYOUT, scope: scope_text, tools: granted.len(), shards, rows: rows.len() };
        self.store.put(CONTENTS, &json::write(&contents))?;
        Ok(contents)
    }
}

fn row_key(number: usize) -> String {
    format!("{CONTENTS}:{number}")
}
