//! One tool as a server lists it.
//!
//! Servers get details wrong, so each member is read by itself: a malformed description costs the description,
//! and only a tool without a usable name is dropped. Schemas stay text, borrowed from the page.

use crate::base::json::{self, Object};
use crate::base::ports::Bytes;
use crate::base::{limits, text};
use crate::policy::trust::{Annotations, Hints};

/// A definition from `tools/list`, cut to our limits.
#[derive(Clone, Debug)]
pub struct Tool<'a> {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// JSON text, so that no keyword is lost.
    pub input_schema: Option<&'a str>,
    pub output_schema: Option<&'a str>,
    pub hints: Hints,
    /// False for a tool that only an MCP App's own page may call.
    pub is_for_model: bool,
    pub requires_task: bool,
}

impl<'a> Tool<'a> {
    /// Reads one item of a `tools/list` result. Only a usable name is required.
    pub fn parse(json: &'a str) -> Option<Self> {
        Self::read(&Object::parse(json)?)
    }

    fn read(listed: &Object<'a>) -> Option<Self> {
        let name =
            serde_json::from_str::<String>(listed.raw("name")?).ok().filter(|name| Self::is_name(name))?;
        let annotations = Annotations::of(listed);
        let schema = |key| listed.raw(key).filter(|schema| schema.len() <= limits::KEPT_SCHEMA_BYTES);
        let short = |text: String| text::clip(&text, limits::DESCRIPTION_CHARS).into_owned();
        let visibility = listed.object("_meta").and_then(|meta| meta.object("ui")?.texts("visibility"));
        let task_support = listed.object("execution").and_then(|execution| execution.text("taskSupport"));
        Some(Self {
            is_for_model: visibility.is_none_or(|callers| callers.iter().any(|caller| caller == "model")),
            requires_task: task_support.as_deref() == Some("required"),
            name,
            hints: annotations.hints(),
            title: listed.text("title").or_else(|| annotations.into_title()).map(short),
            description: listed.text("description").map(short),
            input_schema: schema("inputSchema"),
            output_schema: schema("outputSchema"),
        })
    }

    pub(crate) fn is_name(name: &str) -> bool {
        !name.is_empty() && name.chars().nth(limits::TOOL_NAME_CHARS).is_none()
    }

    /// Visits the readable tools of a listing, with one page in memory at a time.
    pub(super) fn each(pages: &[impl Bytes], visit: &mut dyn FnMut(Tool)) {
        for page in pages {
            let mut page = page.to_text();
            let is_mended = mend_lone_surrogates(&mut page);
            // A mended name would not be the server's.
            let is_whole = |tool: &Tool| !(is_mended && tool.name.contains(char::REPLACEMENT_CHARACTER));
            json::each_object(&page, &mut |item| {
                if let Some(tool) = Tool::read(item).filter(is_whole) {
                    visit(tool);
                }
            });
        }
    }
}

/// A server that cuts a description through an emoji leaves half of it, which would make the whole schema
/// unreadable. False if there was nothing to mend.
fn mend_lone_surrogates(json: &mut String) -> bool {
    let mut at = 0;
    let mut is_mended = false;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        let unit_at = |at| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json.replace_range(at..at + 6, r"\ufffd");
                is_mended = true;
                6
            }
            _ => 2,
        };
    }
    is_mended
}
