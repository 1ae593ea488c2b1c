//! Regular expressions, used only where every engine would agree.
//!
//! Servers match with JavaScript, Python, Go and others. These differ over text that is not printable ASCII
//! (`\w`, `.`, `$` before a newline) and over uncommon syntax, so both are left to the server.

use std::rc::Rc;

use ahash::AHashMap;
use jsonschema::{PatternCache, Validator};
use serde_json::{Value, json};

use crate::characters::is_printable_ascii;

const MAX_PATTERNS: usize = 16;
const MAX_PATTERN_BYTES: usize = 512;
/// Matching is linear in the text, but times the size of the compiled pattern.
const MAX_MATCHED_BYTES: usize = 4 * 1024;

pub struct Patterns<'p> {
    cache: &'p PatternCache,
    compiled: AHashMap<&'p str, Option<Rc<Validator>>>,
    bytes_left: usize,
}

impl<'p> Patterns<'p> {
    pub fn new(cache: &'p PatternCache) -> Self {
        Self { cache, compiled: AHashMap::new(), bytes_left: MAX_MATCHED_BYTES }
    }

    /// `None` if we cannot be sure what the server would find.
    pub fn matches(&mut self, pattern: &'p str, text: &str) -> Option<bool> {
        self.bytes_left = self.bytes_left.checked_sub(1 + text.len())?;
        let has_room = self.compiled.len() < MAX_PATTERNS || self.compiled.contains_key(pattern);
        if !has_room || pattern.len() > MAX_PATTERN_BYTES || !is_printable_ascii(text) {
            return None;
        }
        let compile =
            || is_portable(pattern).then(|| super::compile(&json!({ "pattern": pattern }), self.cache))?;
        Some(self.compiled.entry(pattern).or_insert_with(compile).as_ref()?.is_valid(&Value::from(text)))
    }
}

fn is_portable(pattern: &str) -> bool {
    let mut in_class = false;
    let mut rest = pattern.as_bytes();
    loop {
        rest = match rest {
            // A leading slash is a JavaScript literal, flags and all, that a generator has copied.
            [] => return is_printable_ascii(pattern) && !pattern.starts_with('/'),
            [b'\\', escaped, tail @ ..] => {
                let is_literal = !escaped.is_ascii_alphanumeric() && !b"<>`'".contains(escaped);
                if !is_literal && !b"dDwWsSnrt".contains(escaped) {
                    return false;
                }
                tail
            }
            [b'[', ..] | [b'&', b'&', ..] | [b'-', b'-', ..] | [b'~', b'~', ..] if in_class => return false,
            [b'[', b']', ..] | [b'[', b'^', b']', ..] => return false,
            [b'(', b'?', kind, ..] if !in_class && *kind != b':' => return false,
            [b'{', tail @ ..] if !in_class && !starts_with_count(tail) => return false,
            [byte, tail @ ..] => {
                in_class = *byte == b'[' || in_class && *byte != b']';
                tail
            }
        };
    }
}

fn starts_with_count(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_digit)
        && text.iter().find(|byte| !byte.is_ascii_digit() && **byte != b',') == Some(&b'}')
}
