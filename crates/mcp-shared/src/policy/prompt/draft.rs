//! Fitting an action's prompt into the size that the host allows.
//!
//! The exact JSON matters most. To make room for it, the copy for newer hosts goes first, then the readable text,
//! then the JSON's own layout. Only after that are its long strings abridged.

use super::markdown::{self, Breaks};
use super::{Description, JsonField, abridge};
use crate::base::{Result, fail, limits};

/// What the host charges for a field, on top of its label and value.
const FIELD_OVERHEAD: usize = 128;
const ARGUMENTS_LABEL: &str = "Arguments";

/// A prompt's words, without the JSON. The first three fields make the title, and the rest are Markdown.
pub(super) struct Draft {
    pub subject: String,
    pub particulars: Option<String>,
    /// The host asks "Always approve TITLE?", but the rule is for the tool, whatever its arguments.
    pub may_become_rule: bool,
    pub lead: String,
    /// Empty, or blocks that each end in a blank line.
    pub readable: String,
    /// The start of the sentence that introduces the JSON, and what that calls it.
    pub opening: String,
    pub noun: &'static str,
    pub closing: String,
}

impl Draft {
    pub fn fit(&self, source: &str, breaks: Breaks) -> Result<Description> {
        let room = self.room(false);
        let fitting = |breaks| markdown::json(source, &[], breaks, room);
        let Some(json) = fitting(breaks).or_else(|| fitting(Breaks::None)) else {
            let json = abridged_json(source, breaks, self.room(true))?;
            return Ok(self.with(&json, true, self.room(true) >= json.len() + self.readable.len()));
        };
        let with_readable = json.len() + self.readable.len();
        let mut description = self.with(&json, false, with_readable <= room);
        if with_readable + json.len() + ARGUMENTS_LABEL.len() + FIELD_OVERHEAD <= room {
            description.fields.push(JsonField { label: ARGUMENTS_LABEL, kind: "json", value: json });
        }
        Ok(description)
    }

    /// What is left for the JSON.
    fn room(&self, is_abridged: bool) -> usize {
        let bare = self.with("", is_abridged, false);
        limits::PROMPT_BYTES.saturating_sub(bare.title.len() + bare.description.len())
    }

    fn with(&self, json: &str, is_abridged: bool, has_readable: bool) -> Description {
        let Self { subject, particulars, may_become_rule, lead, readable, opening, noun, closing } = self;
        let (in_title, flag, exactly) = if is_abridged {
            (" (abridged)", "**Abridged: more is sent than this prompt can show.** ", "")
        } else {
            ("", "", "exactly ")
        };
        let title = match particulars {
            Some(particulars) if *may_become_rule => {
                format!("{subject}{in_title} (this time: {particulars})")
            }
            Some(particulars) => format!("{subject}{in_title}: {particulars}"),
            None => format!("{subject}{in_title}"),
        };
        let readable = if has_readable { readable.as_str() } else { "" };
        let fence = markdown::fence(json);
        let description = format!(
            "{flag}{lead}\n\n{readable}{opening} with {exactly}these {noun}:\n\n{fence}\n\n{closing}"
        );
        Description { title, description, fields: Vec::new(), is_abridged }
    }
}

/// Abridges one string after another, the longest first, until the rest fits.
fn abridged_json(source: &str, breaks: Breaks, most: usize) -> Result<String> {
    let mut abridged = Vec::new();
    let mut size = source.len();
    for string in
        abridge::long_strings(source).into_iter().filter_map(|literal| abridge::abridge(source, literal))
    {
        size = size + string.shown.len() - string.literal.len();
        abridged.push(string);
        let fitting = |breaks| markdown::json(source, &abridged, breaks, most);
        if size <= most
            && let Some(json) = fitting(breaks).or_else(|| fitting(Breaks::None))
        {
            return Ok(json);
        }
    }
    fail!(
        "The arguments are too large to show to the person who approves them. The limit is {}, with invisible \
         characters written out and only strings of over {} abridged. Send them in several calls.",
        limits::size(limits::PROMPT_BYTES),
        limits::size(limits::UNABRIDGED_STRING_BYTES)
    )
}
