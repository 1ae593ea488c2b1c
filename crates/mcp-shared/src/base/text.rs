//! Making untrusted text short, flat and visible.
//!
//! Whatever a server, an agent or a person wrote passes through here before it goes into a message or a prompt.
//! Cuts fall between characters, and a character that a reader could not see becomes its `\u` escape.

use std::borrow::Cow;

pub use mcp_schema::{invisible_ranges, is_invisible, is_printable_ascii, push_escaped};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::base::json;

/// At most `most` characters, and a mark if there were more.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return Cow::Borrowed(text);
    }
    match text.char_indices().nth(most) {
        Some((end, _)) => Cow::Owned(format!("{}…", prefix(text, end))),
        None => Cow::Borrowed(text),
    }
}

/// The longest start of `text` that has at most `bytes` bytes.
pub fn prefix(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

/// One line of at most `most` characters, with invisible ones shown as escapes.
pub fn line(text: &str, most: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(most).collect();
    visible(&clip(&words.join(" "), most))
}

/// A name in quotation marks, for a message.
pub fn quoted(name: &str) -> String {
    literal(&clip(name, 120))
}

/// A whole value as JSON, so that no string can end its own quotation.
pub fn literal(value: &impl Serialize) -> String {
    visible(&json::write(value))
}

/// `text` with each invisible character as its escape.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|character| push_visible(&mut shown, character));
    shown
}

/// Appends the character, or its JSON escape if a reader could not see it.
pub fn push_visible(shown: &mut String, character: char) {
    if is_invisible(character) { push_escaped(shown, character) } else { shown.push(character) }
}

/// Whether `text` holds a short ASCII `word`, in any case.
pub fn mentions(text: &str, word: &str) -> bool {
    text.as_bytes().windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// JavaScript's `encodeURIComponent`.
pub fn encode_component(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'!')
        .remove(b'~')
        .remove(b'*')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Replaces each run of characters that `keep` refuses with one `filler`.
pub fn replace_runs(text: &str, filler: char, keep: impl Fn(char) -> bool) -> String {
    let mut replaced = String::new();
    let mut in_run = false;
    for character in text.chars() {
        let kept = keep(character);
        if kept || !in_run {
            replaced.push(if kept { character } else { filler });
        }
        in_run = !kept;
    }
    replaced
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
