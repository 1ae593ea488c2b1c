//! Checks an action's arguments before anyone is asked to approve it.
//!
//! `jsonschema` never sees the server's schema. It gets an `excerpt`: the part that applies to these
//! arguments, in one dialect, without references, and of bounded size.

mod compile;
mod excerpt;
mod patterns;
mod problems;

use jsonschema::{PatternCache, ValidationError};
use serde_json::{Value, json};

use crate::document::Document;
use crate::kinds::Kinds;
use compile::compile;
use excerpt::Excerpt;

/// Counted in values that a subschema is applied to, and in values that the subschema holds.
const MAX_WORK: usize = 100_000;

/// What is wrong with the arguments: for each of the first few faults, its path and what was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidArguments(String);

/// Refuses `arguments` only if `input_schema` clearly forbids them. Both are JSON text.
///
/// `null` passes for an optional property, `format` is not asserted, and `oneOf` counts as `anyOf`. A keyword
/// that is malformed, ambiguous or too costly to check is left to the server.
pub fn validate(input_schema: &str, arguments: &str) -> Result<(), InvalidArguments> {
    serde_json::from_str(arguments).map_or(Ok(()), |arguments| check(input_schema, arguments, |_| true))
}

/// The same for one top-level argument, whatever the others may be.
pub fn validate_argument(input_schema: &str, name: &str, value: &Value) -> Result<(), InvalidArguments> {
    check(input_schema, json!({ name: value }), |error| !error.instance_path().as_str().is_empty())
}

fn check(
    input_schema: &str,
    arguments: Value,
    counts: fn(&ValidationError) -> bool,
) -> Result<(), InvalidArguments> {
    let Some(document) = Document::parse(input_schema, MAX_WORK) else { return Ok(()) };
    // Arguments are always an object, so a schema that wants none is mistaken.
    if !Kinds::declared(&document.root).overlaps(Kinds::OBJECT) {
        return Ok(());
    }
    let cache = PatternCache::new();
    let excerpt = Excerpt::new(&document, &arguments, &cache);
    let Some(validator) = compile(&excerpt.schema, &cache) else { return Ok(()) };
    if validator.is_valid(&arguments) {
        return Ok(());
    }
    let errors = Vec::from_iter(validator.iter_errors(&arguments).filter(counts));
    if errors.is_empty() {
        return Ok(());
    }
    Err(InvalidArguments(problems::describe(&excerpt, &arguments, &errors)))
}
