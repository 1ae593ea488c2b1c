//! What a comment says about a schema: its description, and the constraints that a type cannot express.
//!
//! The two are kept apart, so that the budget can shorten a description and still write the constraints.

use std::fmt::Write;

use super::text::{CUT_MARK, comment_line};
use crate::json::Json;
use crate::kinds::Kinds;

const MAX_WORD_BYTES: usize = 12;
const MAX_FACT_CHARS: usize = 80;
/// Generators give every integer bounds of this size or more, which tell a caller nothing.
const UNREMARKABLE_BOUND: f64 = 2_147_483_647.0;

/// Both parts are safe inside a block comment.
#[derive(PartialEq, Eq, Hash)]
pub struct Comment {
    pub description: String,
    pub facts: String,
}

impl Comment {
    /// `schemas` describe one value; the first to say a thing wins.
    pub fn of(schemas: &[&Json], max_chars: usize) -> Self {
        let keyword = |name: &str| schemas.iter().find_map(|schema| schema.get(name));
        let description = keyword("description").and_then(Json::as_str).unwrap_or_default();
        Self { description: comment_line(description, max_chars), facts: facts(schemas, &keyword) }
    }

    pub fn is_empty(&self) -> bool {
        self.description.is_empty() && self.facts.is_empty()
    }

    /// The pieces to write when the description may take `max_bytes`.
    pub fn pieces(&self, max_bytes: usize) -> [&str; 4] {
        let text = self.description.as_str();
        let kept = text.get(..text.floor_char_boundary(max_bytes)).unwrap_or_default();
        let is_cut = kept.len() + CUT_MARK.len() < text.len();
        // Half a word says nothing, but some scripts have no spaces.
        let whole_words = kept.rsplit_once(' ').filter(|(_, last)| last.len() < MAX_WORD_BYTES);
        let (kept, mark) =
            if is_cut { (whole_words.map_or(kept, |(words, _)| words), CUT_MARK) } else { (text, "") };
        [kept, mark, if text.is_empty() || self.facts.is_empty() { "" } else { " " }, &self.facts]
    }
}

fn facts<'j, 'a: 'j>(schemas: &[&Json], keyword: &dyn Fn(&str) -> Option<&'j Json<'a>>) -> String {
    let mut facts = String::new();
    let mut add = |label: &str, value: &dyn std::fmt::Display| {
        let end = facts.len();
        facts.push_str(if end == 0 { "(" } else { ", " });
        let start = facts.len();
        facts.push_str(label);
        let _ = write!(facts, "{value}");
        if facts.len() - start > MAX_FACT_CHARS {
            facts.truncate(end);
        }
    };
    if matches!(keyword("deprecated"), Some(Json::Bool(true))) {
        add("deprecated", &"");
    }
    if schemas.iter().any(|schema| Kinds::declared(schema).without(Kinds::NULL) == Kinds::INTEGER) {
        add("integer", &"");
    }
    let short_text = |name| keyword(name).filter(|value| is_small(value)).and_then(Json::as_str);
    match (short_text("format"), short_text("pattern")) {
        (Some(format), _) => add("format ", &format),
        (None, Some(pattern)) => add("pattern ", &pattern),
        (None, None) => {}
    }
    for (name, label) in [
        ("minimum", ">= "),
        ("exclusiveMinimum", "> "),
        ("maximum", "<= "),
        ("exclusiveMaximum", "< "),
        ("minLength", "length >= "),
        ("maxLength", "length <= "),
        ("minItems", "items >= "),
        ("maxItems", "items <= "),
    ] {
        let bound = keyword(name).and_then(Json::as_number);
        if let Some(bound) =
            bound.filter(|bound| bound.as_f64().is_some_and(|b| b.abs() < UNREMARKABLE_BOUND))
        {
            add(label, bound);
        }
    }
    if let Some(default) = keyword("default").filter(|value| !matches!(value, Json::Null) && is_small(value))
    {
        add("default ", &default.to_value());
    }
    if facts.is_empty() {
        return facts;
    }
    facts.push(')');
    comment_line(&facts, usize::MAX)
}

fn is_small(value: &Json) -> bool {
    let mut size = 0;
    !value.any(&mut |part| {
        size += 1 + part.len() + if part.len() > MAX_FACT_CHARS { 0 } else { part.text_bytes() };
        size > MAX_FACT_CHARS
    })
}
