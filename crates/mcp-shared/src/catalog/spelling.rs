//! Catching an argument whose key is a slip for a declared one, such as `dry_run` for `dryRun`.
//!
//! Most servers ignore a key that they do not know, so such a call would quietly do something else. Finding
//! a slip takes the whole schema, so it is a job. Most calls are spared it, since all their keys are plainly declared.

use super::table::Key;
use super::{Catalog, CatalogStore, Entry, Job, Prepared};
use crate::base::json::Object;
use crate::base::json_values::has_more_values_than;
use crate::base::memory::SMALL_BYTES;
use crate::base::ports::{Bytes, Runtime};
use crate::base::text::quoted;
use crate::base::{Result, json, limits};

const MOST_PLAIN_KEYS: usize = 100;

/// The keys in the `properties` of a schema's root. It may leave some out.
pub struct PlainKeys(Vec<Key>);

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
        Prepared { entry, plain_keys, .. }: &Prepared,
        arguments: &R::Bytes,
    ) -> Result<Option<Misspelling>> {
        let text = arguments.to_text();
        let given = Object::parse(&text).unwrap_or_default();
        let has_nested_keys =
            given.members().any(|(_, value)| value.starts_with(['{', '[']) && value.contains("\":"));
        let checked = if has_nested_keys && !has_more_values_than(limits::VALIDATED_VALUES, arguments) {
            arguments.clone()
        } else {
            let doubtful = given.members().filter(|(key, _)| !plain_keys.0.contains(&Key::of(&[key])));
            let members = Vec::from_iter(doubtful.map(|(key, _)| json::write(key) + ":null"));
            if members.is_empty() {
                return Ok(None);
            }
            R::Bytes::copy_of(format!("{{{}}}", members.join(",")).as_bytes())
        };
        let inputs = [self.input_schema(catalog, entry)?, checked];
        // A schema that brings the job down is left to the server.
        Ok(match Job::FindSlip.run(&self.runtime, &inputs).as_deref() {
            Ok([path, meant]) => Some(Misspelling::new(entry, &path.to_text(), &meant.to_text())),
            _ => None,
        })
    }

    /// A large schema is left to the job, so that it stays out of our own memory.
    pub fn plain_keys(&self, catalog: &Catalog<R>, entry: &Entry) -> Result<PlainKeys> {
        let schema = self.input_schema(catalog, entry)?;
        let schema = if schema.size() <= SMALL_BYTES { schema.to_text() } else { String::new() };
        let properties =
            Object::parse(&schema).and_then(|root| root.object("properties")).unwrap_or_default();
        Ok(PlainKeys(properties.members().take(MOST_PLAIN_KEYS).map(|(key, _)| Key::of(&[key])).collect()))
    }
}
