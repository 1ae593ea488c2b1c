//! The top-level arguments of a tool, which a grant may limit.
//!
//! An argument may be declared by the root, or by any schema that the root reaches through `$ref` and `allOf`.
//! Its type is what all of those declarations allow.

use ahash::{AHashMap, AHashSet};
use serde::Serialize;

use crate::document::{Document, properties, required_names};
use crate::json::Json;
use crate::kinds::{Kinds, listed_values};

pub(crate) const MAX_WORK: usize = 100_000;
const MAX_DEPTH: usize = 16;
pub(crate) const MAX_ROOT_PARTS: usize = 64;
pub(crate) const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// A JSON type whose values a grant can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    String,
    Integer,
    Number,
    Boolean,
}

/// A property that an input schema declares at its top level.
#[derive(Clone, Debug, Serialize)]
pub struct Argument {
    pub name: String,
    /// True only if the schema certainly requires it.
    pub required: bool,
    /// Set only if the schema allows exactly this type, or this type and `null`.
    pub scalar: Option<Scalar>,
}

/// The declared top-level properties in schema order, following local `$ref`s and the root's `allOf`.
pub fn top_level_arguments(input_schema: &str) -> Vec<Argument> {
    let Some(document) = Document::parse(input_schema, MAX_WORK) else { return Vec::new() };
    let parts = root_parts(&document, &["allOf"]);
    let required: AHashSet<&str> = parts.iter().flat_map(|part| required_names(part)).collect();
    let mut order = Vec::new();
    let mut kinds = AHashMap::new();
    for (name, schema) in parts.iter().flat_map(|part| properties(part).entries()) {
        let so_far = kinds.entry(&**name).or_insert_with(|| {
            order.push(&**name);
            Kinds::ALL
        });
        *so_far = *so_far & allowed_kinds(&document, schema, 0);
    }
    let argument = |name: &str| Argument {
        name: name.to_owned(),
        required: required.contains(name),
        scalar: kinds.get(name).copied().and_then(scalar),
    };
    order.into_iter().map(argument).collect()
}

/// The root, and the schemas that it reaches through `$ref` and the lists under `keywords`.
pub(crate) fn root_parts<'j, 'a>(document: &'j Document<'a>, keywords: &[&str]) -> Vec<&'j Json<'a>> {
    parts_of(document, &document.root, keywords)
}

/// The same for any schema of the document.
pub(crate) fn parts_of<'j, 'a>(
    document: &'j Document<'a>,
    schema: &'j Json<'a>,
    keywords: &[&str],
) -> Vec<&'j Json<'a>> {
    let mut parts = vec![schema];
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let keywords = if document.ignores_siblings(part) { &[] } else { keywords };
        let listed = keywords.iter().flat_map(|keyword| part.list(keyword)).take(MAX_ROOT_PARTS);
        for inner in document.target(part).into_iter().chain(listed) {
            if parts.len() < MAX_ROOT_PARTS && !parts.iter().any(|&seen| std::ptr::eq(seen, inner)) {
                parts.push(inner);
            }
        }
        next += 1;
    }
    parts.retain(|part| !document.ignores_siblings(part));
    parts
}

pub(crate) fn allowed_kinds(document: &Document, schema: &Json, depth: usize) -> Kinds {
    let values = listed_values(schema);
    let branches: usize = ["allOf", "anyOf", "oneOf"].iter().map(|keyword| schema.list(keyword).len()).sum();
    if depth > MAX_DEPTH || !document.afford(1 + values.len() + branches) {
        return Kinds::ALL;
    }
    let inner = |schema| allowed_kinds(document, schema, depth + 1);
    let referred = document.target(schema).map_or(Kinds::ALL, inner);
    if document.ignores_siblings(schema) {
        return referred;
    }
    let mut kinds =
        schema.list("allOf").iter().map(inner).fold(referred & Kinds::declared(schema), |a, b| a & b);
    if !values.is_empty() {
        kinds = kinds & values.iter().map(Kinds::of).collect();
    }
    for union in [schema.list("anyOf"), schema.list("oneOf")] {
        if !union.is_empty() {
            kinds = kinds & union.iter().map(inner).collect();
        }
    }
    kinds
}

fn scalar(kinds: Kinds) -> Option<Scalar> {
    match kinds.without(Kinds::NULL) {
        Kinds::STRING => Some(Scalar::String),
        Kinds::INTEGER => Some(Scalar::Integer),
        Kinds::NUMBER => Some(Scalar::Number),
        Kinds::BOOLEAN => Some(Scalar::Boolean),
        _ => None,
    }
}
