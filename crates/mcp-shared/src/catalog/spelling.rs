//! Catching an argument whose key is a slip for a declared one, such as `dry_run` for `dryRun`.
//!
//! Most servers ignore a key that they do not know, so such a call would quietly do something else. A tool's
//! declared keys are read from its schema at its first call, and cached. Nested keys need the whole schema, so a job
//! checks them, and only for a call that has any.

use std::collections::{BTreeMap, BTreeSet};

use mcp_schema::fold;

use super::{Catalog, CatalogStore, Entry, Job};
use crate::base::json::Object;
use crate::base::json_values::has_more_values_than;
use crate::base::ports::{Bytes, Runtime};
use crate::base::text::quoted;
use crate::base::{Result, json, limits};

/// Why a call is refused.
pub struct Misspelling {
    /// Holds nothing that the server said.
    pub refusal: String,
    /// Gives the declared key.
    pub hint: String,
}

impl Misspelling {
    fn new(entry: &Entry, given: &str, meant: &str) -> Self {
        let (tool, given) = (quoted(entry.name()), quoted(given));
        Self {
            refusal: format!("The tool {tool} has no argument {given}, so nothing was sent."),
            hint: format!("Did you mean {}?", quoted(meant)),
        }
    }
}

impl<R: Runtime> CatalogStore<R> {
    /// The first key in `arguments` that is undeclared, but differs from a declared one only in case or separators.
    pub fn misspelling(
        &self,
        catalog: &Catalog<R>,
        entry: &Entry,
        arguments: &R::Bytes,
    ) -> Result<Option<Misspelling>> {
        let text = arguments.to_text();
        let given = Object::parse(&text).unwrap_or_default();
        let at_top = self.top_level_slip(catalog, entry, given.members().map(|(key, _)| key))?;
        let has_nested_keys =
            given.members().any(|(_, value)| value.starts_with(['{', '[']) && value.contains("\":"));
        if at_top.is_some() || !has_nested_keys || has_more_values_than(limits::VALIDATED_VALUES, arguments) {
            return Ok(at_top);
        }
        let inputs = [self.input_schema(catalog, entry)?, arguments.clone()];
        // A schema that brings the job down is left to the server.
        Ok(match Job::NestedSlip.run(&self.runtime, &inputs).as_deref() {
            Ok([path, meant]) => Some(Misspelling::new(entry, &path.to_text(), &meant.to_text())),
            _ => None,
        })
    }

    fn top_level_slip<'k>(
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
        Ok(undeclared.find_map(|key| Some(Misspelling::new(entry, key, folded.get(&fold(key))?))))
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
