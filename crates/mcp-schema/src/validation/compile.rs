//! Compiling a schema. On wasm `jsonschema` also compiles the meta-schema each time, which costs more
//! than the rest of queueing an action, so the last few results are kept.

use std::cell::RefCell;
use std::rc::Rc;

use jsonschema::{Draft, PatternCache, PatternOptions, Validator};
use serde_json::Value;

const MAX_REGEX_BYTES: usize = 64 * 1024;
const KEPT: usize = 16;
const MAX_KEPT_BYTES: usize = 8 * 1024;

thread_local! {
    /// By the schema's whole text, so what is kept can never change an answer. The latest comes first.
    static RECENT: RefCell<Vec<(String, Rc<Validator>)>> = const { RefCell::new(Vec::new()) };
}

pub fn compile(schema: &Value, cache: &PatternCache) -> Option<Rc<Validator>> {
    let text = schema.to_string();
    if text.len() > MAX_KEPT_BYTES {
        return build(schema, cache);
    }
    RECENT.with_borrow_mut(|recent| {
        let validator = match recent.iter().position(|(kept, _)| *kept == text) {
            Some(position) => recent.remove(position).1,
            None => build(schema, cache)?,
        };
        recent.truncate(KEPT - 1);
        recent.insert(0, (text, validator.clone()));
        Some(validator)
    })
}

fn build(schema: &Value, cache: &PatternCache) -> Option<Rc<Validator>> {
    let patterns = PatternOptions::regex().size_limit(MAX_REGEX_BYTES).dfa_size_limit(MAX_REGEX_BYTES);
    let options = jsonschema::options()
        .with_draft(Draft::Draft7)
        .should_validate_formats(false)
        .with_pattern_options(patterns)
        .with_pattern_cache(cache.clone());
    options.build(schema).ok().map(Rc::new)
}
