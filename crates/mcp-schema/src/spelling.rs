//! Finding a key that is a slip for a declared one, such as `dry_run` for `dryRun`.
//!
//! The arguments are walked together with every schema that may apply to them. Where one of those cannot be
//! read, every key passes. So it does in a nested object that allows keys which it does not name.

use crate::arguments::{COMBINATORS, MAX_ROOT_PARTS, MAX_WORK, parts_of};
use crate::document::{Document, array_parts, properties, required_names};
use crate::json::Json;
use crate::kinds::Kinds;
use crate::nearest::{fold, is_alike};

/// Unless it is `false`, each of these may allow a key that `properties` does not name.
const OPENERS: [&str; 8] = [
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "dependentSchemas",
    "dependencies",
    "then",
    "else",
];
/// Stands for a schema that allows anything.
static ANYTHING: Json = Json::Bool(true);

/// A key that its object does not declare.
#[derive(Debug, PartialEq, Eq)]
pub struct Slip {
    /// Such as `options.dry_run` or `edits[2].old_text`. It holds only the caller's keys.
    pub path: String,
    /// The declared key that differs from it only in case or separators.
    pub meant: String,
}

/// The first slip in `arguments`, as far as the allowance of work reaches. Both are JSON text.
pub fn find_slip(input_schema: &str, arguments: &str) -> Option<Slip> {
    let document = Document::parse(input_schema, MAX_WORK)?;
    let slip = find(&document, &[&document.root], &Json::parse(arguments)?, true)?;
    Some(Slip { path: slip.path.strip_prefix('.')?.into(), ..slip })
}

fn find(document: &Document, schemas: &[&Json], value: &Json, is_top: bool) -> Option<Slip> {
    if value.len() == 0 {
        return None;
    }
    let parts = parts_for(document, schemas, value)?;
    let below = |step: String, slip: Slip| Slip { path: step + &slip.path, ..slip };
    for (position, item) in value.items().iter().enumerate() {
        document.afford(parts.len()).then_some(())?;
        let schemas = Vec::from_iter(parts.iter().filter_map(|part| item_schema(part, position)));
        if let Some(slip) = find(document, &schemas, item, false) {
            return Some(below(format!("[{position}]"), slip));
        }
    }
    let is_checked = is_top || !parts.iter().any(|part| is_open(part));
    for (key, member) in value.entries() {
        document.afford(parts.len()).then_some(())?;
        let schemas = Vec::from_iter(parts.iter().filter_map(|part| member_schema(part, key)));
        let is_suspect = is_checked && parts.iter().all(|part| properties(part).get(key).is_none());
        let meant = if is_suspect { meant_by(document, &parts, key) } else { None };
        let slip = meant.map(|meant| Slip { path: String::new(), meant });
        if let Some(slip) = slip.or_else(|| find(document, &schemas, member, false)) {
            return Some(below(format!(".{key}"), slip));
        }
    }
    None
}

/// The branches of `schemas` that allow a value of this type. `None` unless all of them could be read.
fn parts_for<'j>(document: &'j Document, schemas: &[&'j Json], value: &Json) -> Option<Vec<&'j Json<'j>>> {
    let mut all = Vec::new();
    for schema in schemas {
        let parts = parts_of(document, schema, &COMBINATORS);
        let is_lost = |part: &&Json| {
            part.get("$ref").is_some() && document.target(part).is_none()
                || COMBINATORS.iter().any(|keyword| part.list(keyword).len() >= MAX_ROOT_PARTS)
        };
        if !document.afford(1 + parts.len() * parts.len())
            || parts.len() == MAX_ROOT_PARTS
            || parts.iter().any(is_lost)
        {
            return None;
        }
        all.extend(parts.into_iter().filter(|part| Kinds::declared(part).overlaps(Kinds::of(value))));
    }
    Some(all).filter(|all| !all.is_empty())
}

fn item_schema<'j>(part: &'j Json, position: usize) -> Option<&'j Json<'j>> {
    let (leading, rest) = array_parts(part);
    leading.get(position).or(rest).or(is_leaf(part).then_some(&ANYTHING))
}

fn member_schema<'j>(part: &'j Json, key: &str) -> Option<&'j Json<'j>> {
    let of_others = part.get("additionalProperties").filter(|_| part.get("patternProperties").is_none());
    properties(part)
        .get(key)
        .or_else(|| is_open(part).then(|| of_others.filter(|it| it.is_object()).unwrap_or(&ANYTHING)))
}

/// Whether it is a free-form map, or has one beside its properties.
fn is_open(part: &Json) -> bool {
    let opens = |keyword: &&str| !matches!(part.get(keyword), None | Some(Json::Bool(false)));
    OPENERS.iter().any(opens) || is_leaf(part) && properties(part).len() == 0
}

/// Whether it leaves nothing to other schemas.
fn is_leaf(part: &Json) -> bool {
    part.get("$ref").is_none() && COMBINATORS.iter().all(|keyword| part.list(keyword).is_empty())
}

fn meant_by(document: &Document, parts: &[&Json], key: &str) -> Option<String> {
    let folded = fold(key);
    let mut meant = None;
    for part in parts {
        let declared = properties(part);
        let work = declared.len() + declared.text_bytes() / 16 + part.list("required").len();
        if folded.is_empty() || !document.afford(work) || required_names(part).any(|name| name == key) {
            return None;
        }
        meant = meant.or_else(|| declared.entries().find(|(name, _)| is_alike(name, &folded)));
    }
    meant.map(|(name, _)| name.to_string())
}
