//! One tool as a server lists it.

use crate::json::{self, Object};
use crate::ports::Bytes;
use crate::trust::{Annotations, Claims};
use crate::{limits, text};

#[derive(Clone, Debug)]
pub struct Tool<'a> {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// JSON text, so that no keyword is lost.
    pub input_schema: Option<&'a str>,
    pub output_schema: Option<&'a str>,
    pub claims: Claims,
}

impl<'a> Tool<'a> {
    /// Reads one item of a `tools/list` result. Only a usable name is required.
    pub fn parse(json: &'a str) -> Option<Self> {
        let listed = Object::parse(json)?;
        let name =
            serde_json::from_str::<String>(listed.raw("name")?).ok().filter(|name| Self::is_name(name))?;
        let annotations = Annotations::of(&listed);
        let schema = |key| listed.raw(key).filter(|schema| schema.len() <= limits::KEPT_SCHEMA_BYTES);
        let short = |text: String| text::clip(&text, limits::DESCRIPTION_CHARS).into_owned();
        Some(Self {
            name,
            claims: annotations.claims(),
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
    pub(super) fn each(pages: &[impl Bytes], mut visit: impl FnMut(Tool)) {
        for page in pages {
            let page = String::from_utf8(page.to_vec()).unwrap_or_default();
            json::items(&page).into_iter().flatten().filter_map(Tool::parse).for_each(&mut visit);
        }
    }
}
