//! A parsed schema, its local references, and the allowance of work that reading it may take.
//!
//! References can make a small schema describe a huge one. So each reader pays for its steps with
//! [`Document::afford`], and falls back to a lenient answer once the allowance is spent.

use std::cell::Cell;

use percent_encoding::percent_decode_str;

use crate::json::Json;

const MAX_REFERENCE_BYTES: usize = 1024;

/// One schema of a tool.
pub struct Document<'a> {
    pub root: Json<'a>,
    predates_ref_siblings: bool,
    /// A nested `$id` gives the references beneath it another base, which we do not track.
    rebases_references: bool,
    work_left: Cell<usize>,
}

impl<'a> Document<'a> {
    /// `None` unless the text is a JSON object. `work` is the allowance.
    pub fn parse(text: &'a str, work: usize) -> Option<Self> {
        let root = Json::parse(text).filter(Json::is_object)?;
        let predates_ref_siblings = root.text("$schema").is_some_and(|dialect| dialect.contains("draft-0"));
        let rebases_references =
            text.contains("$id") && root.entries().any(|(_, value)| rebases(value, false));
        Some(Self { root, predates_ref_siblings, rebases_references, work_left: Cell::new(work) })
    }

    /// The target of `schema`'s `$ref`, if that is a JSON pointer into this document.
    pub fn target(&self, schema: &Json) -> Option<&Json<'a>> {
        let fragment = schema.text("$ref")?.strip_prefix('#')?;
        if self.rebases_references || fragment.len() > MAX_REFERENCE_BYTES {
            return None;
        }
        let pointer = percent_decode_str(fragment).decode_utf8().ok()?;
        let mut steps = pointer.split('/');
        steps.next().filter(|anchor| anchor.is_empty())?;
        steps.try_fold(&self.root, |parent, step| match parent {
            Json::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ if step.contains('~') => parent.get(&unescape_step(step)),
            _ => parent.get(step),
        })
    }

    /// Up to draft 7, a server may ignore whatever stands beside a `$ref`.
    pub fn ignores_siblings(&self, schema: &Json) -> bool {
        self.predates_ref_siblings && schema.text("$ref").is_some()
    }

    /// Takes `work` from the allowance, if that much is left.
    pub fn afford(&self, work: usize) -> bool {
        let Some(left) = self.work_left.get().checked_sub(work) else { return false };
        self.work_left.set(left);
        true
    }

    /// What remains of the allowance.
    pub fn work_left(&self) -> usize {
        self.work_left.get()
    }
}

/// The schemas of an array's leading items and of the rest, in either dialect's spelling.
pub fn array_parts<'j, 'a>(schema: &'j Json<'a>) -> (&'j [Json<'a>], Option<&'j Json<'a>>) {
    match schema.get("items") {
        Some(Json::Array(leading)) => (leading, schema.get("additionalItems")),
        rest => (schema.list("prefixItems"), rest),
    }
}

/// One step of a JSON pointer as the key that it names.
pub fn unescape_step(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

/// The strings in `required`.
pub fn required_names<'j>(schema: &'j Json) -> impl Iterator<Item = &'j str> {
    schema.list("required").iter().filter_map(Json::as_str)
}

/// The `properties` object, or `null` if there is none.
pub fn properties<'j, 'a>(schema: &'j Json<'a>) -> &'j Json<'a> {
    schema.get("properties").filter(|properties| properties.is_object()).unwrap_or(&Json::Null)
}

/// Whether a local reference stands at or beneath an `$id`.
fn rebases(schema: &Json, is_under_id: bool) -> bool {
    let is_under_id = is_under_id || schema.text("$id").is_some_and(|id| !id.starts_with('#'));
    let mut inner = schema.items().iter().chain(schema.entries().map(|(_, value)| value));
    is_under_id && schema.text("$ref").is_some_and(|target| target.starts_with('#'))
        || inner.any(|value| rebases(value, is_under_id))
}
