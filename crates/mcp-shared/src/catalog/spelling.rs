//! Catching an argument whose key is a slip for a declared one, such as `dry_run` for `dryRun`.
//!
//! Most servers ignore a key that they do not know, so such a call would quietly do something else. A tool's
//! declared keys are read from its schema at its first call, and cached.

use std::collections::{BTreeMap, BTreeSet};

use mcp_schema::fold;

use super::{Catalog, CatalogStore, Entry, Job};
use crate::base::ports::{Bytes, Runtime};
use crate::base::text::quoted;
use crate::base::{Result, json};

/// Why a call is refused.
pub struct Misspelling {
    /// Holds nothing that the server said.
    pub refusal: String,
    /// Gives the declared key.
    pub hint: String,
}

impl<R: Runtime> CatalogStore<R> {
    /// The first of a call's top-level `keys` that is undeclared, but differs from a declared one only in case
    /// or separators.
    pub fn misspelling<'k>(
        &self,
        catalog: &Catalog<R>,
        entry: &Entry,
        keys: impl Iterator<Item = &'k str>,
    ) -> Result<Option<Misspelling>> {
        let mut keys = keys.peekable();
        if keys.peek().is_none() {
            return Ok(None);
        }
        let declared: BTreeSet<String> = json::read(&self.declared_keys(catalog, entry)?.to_text())?;
        let mut undeclared = keys.filter(|key| !declared.contains(*key)).peekable();
        if undeclared.peek().is_none() {
            return Ok(None);
        }
        let mut folded = BTreeMap::from_iter(declared.iter().map(|key| (fold(key), key)));
        folded.remove("");
        Ok(undeclared.find_map(|key| {
            let meant = folded.get(&fold(key))?;
            Some(Misspelling {
                refusal: format!(
                    "The tool {} has no argument {}, so nothing was sent.",
                    quoted(entry.name()),
                    quoted(key)
                ),
                hint: format!("Did you mean {}?", quoted(meant)),
            })
        }))
    }

    /// A JSON array.
    fn declared_keys(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<R::Bytes> {
        let cache_key = format!("keys:{}", entry.name());
        if let Some(keys) = catalog.cache.get(&cache_key) {
            return Ok(keys);
        }
        let schema = self.input_schema(catalog, entry)?;
        // A schema that brings the job down is left to the server.
        let keys =
            Job::DeclaredKeys.text(&self.runtime, &[schema]).unwrap_or_else(|_| R::Bytes::copy_of(b"[]"));
        catalog.cache.put(&cache_key, keys.clone(), keys.size());
        Ok(keys)
    }
}
