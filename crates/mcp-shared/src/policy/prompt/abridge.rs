//! Shortening long strings, for arguments that a prompt cannot hold whole.
//!
//! An abridged string shows its start, its end, its size and its SHA-256. The note stands outside the
//! quotation marks, where JSON allows nothing, so no argument can imitate it.

use std::cmp::Reverse;
use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::base::{json, limits, text};

const START_BYTES: usize = 600;
const END_BYTES: usize = 200;

/// A string of the JSON text, and what is shown in its place.
pub struct Abridged {
    pub literal: Range<usize>,
    pub shown: String,
}

/// The string values of `source` that may be abridged, longest first.
pub fn long_strings(source: &str) -> Vec<Range<usize>> {
    let mut literals = Vec::new();
    let mut open = None;
    let mut is_escaped = false;
    for (at, byte) in source.bytes().enumerate() {
        match (byte, open) {
            _ if is_escaped => is_escaped = false,
            (b'\\', Some(_)) => is_escaped = true,
            (b'"', None) => open = Some(at),
            (b'"', Some(start)) => {
                open = None;
                let is_key = || source.get(at + 1..).is_some_and(|rest| rest.trim_start().starts_with(':'));
                if at - start - 1 > limits::UNABRIDGED_STRING_BYTES && !is_key() {
                    literals.push(start..at + 1);
                }
            }
            _ => {}
        }
    }
    literals.sort_by_cached_key(|literal| Reverse(literal.len()));
    literals
}

/// `None` if the string is long only because of its escapes.
pub fn abridge(source: &str, literal: Range<usize>) -> Option<Abridged> {
    let value = json::text(source.get(literal.clone())?)
        .filter(|value| value.len() > limits::UNABRIDGED_STRING_BYTES)?;
    let start = text::literal(&text::prefix(&value, START_BYTES));
    let end = text::literal(&value.get(value.ceil_char_boundary(value.len() - END_BYTES)..)?);
    let digest = hex::encode(Sha256::digest(&value));
    Some(Abridged {
        literal,
        shown: format!("{start} … {end} /* abridged: {} bytes, SHA-256 {digest} */", value.len()),
    })
}
