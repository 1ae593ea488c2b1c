//! A tool's top-level arguments in brief: their names, descriptions and listed values, and a one-line signature.
//!
//! Reading these costs far less than the tool's types do, so a search can have them for every tool.

use ahash::AHashSet;

use super::Tool;
use super::syntax::type_names;
use super::text::{literal_text, push_key, quoted};
use crate::arguments::{COMBINATORS, MAX_WORK, allowed_kinds, parts_of, root_parts};
use crate::document::{Document, properties, required_names};
use crate::json::Json;
use crate::kinds::{Kinds, listed_values};

const MAX_VALUES: usize = 64;
/// The start of a description says what an argument is, and the rest how to write it.
const MAX_DESCRIPTION_BYTES: usize = 80;
/// A longer union of literals is shown as its JSON type.
const MAX_UNION_BYTES: usize = 160;
const MAX_SIGNATURE_BYTES: usize = 400;

/// The arguments that an input schema declares at its top level, in any branch.
#[derive(Default)]
pub struct Synopsis {
    arguments: Vec<Brief>,
}

struct Brief {
    name: String,
    /// Only its start.
    description: String,
    required: bool,
    spelling: String,
    /// The strings that it, or each of its items, may be.
    values: Vec<String>,
}

impl Synopsis {
    /// A schema that cannot be read declares nothing.
    pub fn of(input_schema: &str) -> Self {
        let Some(document) = Document::parse(input_schema, MAX_WORK) else { return Self::default() };
        let certain = root_parts(&document, &["allOf"]);
        let required: AHashSet<&str> = certain.iter().flat_map(|part| required_names(part)).collect();
        let mut seen = AHashSet::new();
        let mut arguments = Vec::new();
        for part in root_parts(&document, &COMBINATORS) {
            for (name, schema) in properties(part).entries().filter(|(name, _)| seen.insert(&***name)) {
                let (spelling, values) = describe(&document, schema);
                let required = required.contains(&**name);
                let description = start_of(schema.text("description").unwrap_or_default()).into();
                arguments.push(Brief { name: name.to_string(), description, required, spelling, values });
            }
        }
        Self { arguments }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.name.as_str())
    }

    /// The start of each argument's description.
    pub fn descriptions(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.description.as_str())
    }

    /// The strings of the arguments' `enum`s and `const`s.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().flat_map(|argument| &argument.values).map(String::as_str)
    }

    /// How to call `tool`, with its required arguments first. `...` stands for those that had no room.
    pub fn signature(&self, tool: &Tool) -> String {
        let mut text = match tool.method {
            Some(method) => format!("{method}({{"),
            None => format!("callTool({}, {{", quoted(tool.name)),
        };
        let mut arguments = Vec::from_iter(&self.arguments);
        arguments.sort_by_cached_key(|argument| usize::from(!argument.required));
        for (position, argument) in arguments.iter().enumerate() {
            text.push_str(if position == 0 { " " } else { ", " });
            let member = argument.member(tool);
            if text.len() + member.len() > MAX_SIGNATURE_BYTES {
                text.push_str("...");
                break;
            }
            text.push_str(&member);
        }
        text + if arguments.is_empty() { "})" } else { " })" }
    }
}

impl Brief {
    fn member(&self, tool: &Tool) -> String {
        let (required, spelling) = match tool.limits.iter().find(|limit| limit.argument == self.name) {
            Some(limit) => {
                let values = Vec::from_iter(limit.values.iter().map(ToString::to_string));
                (values.len() > 1, values.join(" | "))
            }
            None => (self.required, self.spelling.clone()),
        };
        let mut member = String::new();
        push_key(&mut member, &self.name);
        member + if required { ": " } else { "?: " } + &spelling
    }
}

fn start_of(description: &str) -> &str {
    description.get(..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)).unwrap_or_default()
}

/// An argument's type without anything nested, and its listed strings.
fn describe(document: &Document, schema: &Json) -> (String, Vec<String>) {
    let kinds = allowed_kinds(document, schema, 0).without(Kinds::NULL);
    let parts = affordable_parts(document, schema);
    let items = parts.iter().find_map(|part| part.get("items")).filter(|_| kinds == Kinds::ARRAY);
    let Some(items) = items else { return spell(kinds, &parts) };
    let (item, values) =
        spell(allowed_kinds(document, items, 0).without(Kinds::NULL), &affordable_parts(document, items));
    (if item.contains('|') { format!("({item})[]") } else { format!("{item}[]") }, values)
}

fn affordable_parts<'j, 'a>(document: &'j Document<'a>, schema: &'j Json<'a>) -> Vec<&'j Json<'a>> {
    if document.work_left() == 0 {
        return Vec::new();
    }
    let parts = parts_of(document, schema, &COMBINATORS);
    document.afford(document.work_left().min(parts.len() * parts.len()));
    parts
}

fn spell(kinds: Kinds, parts: &[&Json]) -> (String, Vec<String>) {
    let listed = Vec::from_iter(parts.iter().flat_map(|part| listed_values(part)).take(MAX_VALUES));
    let short = Vec::from_iter(listed.iter().filter(|value| value.text_bytes() <= MAX_UNION_BYTES));
    let union = Vec::from_iter(short.iter().filter_map(|value| literal_text(value))).join(" | ");
    // A branch that has a type and lists no values allows more than the listed ones.
    let is_open =
        |part: &&Json| listed_values(part).is_empty() && part.text("type").is_some_and(|name| name != "null");
    let is_whole = short.len() == listed.len() && !parts.iter().any(is_open);
    let spelling = if is_whole && (1..=MAX_UNION_BYTES).contains(&union.len()) {
        union
    } else if kinds == Kinds::NONE || kinds == Kinds::ALL.without(Kinds::NULL) {
        "unknown".into()
    } else {
        Vec::from_iter(type_names(kinds, "object")).join(" | ")
    };
    (spelling, short.iter().filter_map(|value| value.as_str()).map(String::from).collect())
}
