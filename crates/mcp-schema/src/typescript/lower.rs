//! From a schema to a type. Whatever cannot be read, or would cost too much, becomes a wider type.
//!
//! It walks the schema once, passing down the JSON types that are still possible. Each `$ref`'s target is lowered
//! once, and becomes a named alias if it is an object, is long, or contains itself.

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};

use super::comment::Comment;
use super::graph::{CommentId, Graph, Id, Member, Node, Target};
use super::recursion;
use super::text::literal_text;
use crate::document::{Document, array_parts, properties, required_names};
use crate::json::Json;
use crate::kinds::{Kinds, contradicts_itself, listed_values};
use crate::names::pascal_case;

const MAX_DEPTH: usize = 48;
const BYTES_PER_WORK: usize = 64;
const MAX_NAME_BYTES: usize = 48;
/// Keywords that can allow properties which `properties` does not list.
const OPENING_KEYWORDS: [&str; 5] =
    ["then", "else", "dependentSchemas", "dependencies", "unevaluatedProperties"];

/// The type of the objects that `document` accepts, or of any value if `kinds` says so.
pub fn lower<'a>(graph: &mut Graph<'a>, document: &Document<'a>, kinds: Kinds, comment_chars: usize) -> Id {
    Lowering { graph, document, comment_chars, definitions: AHashMap::new(), depth: 0 }
        .schema(&document.root, kinds)
}

struct Lowering<'l, 'a> {
    graph: &'l mut Graph<'a>,
    document: &'l Document<'a>,
    comment_chars: usize,
    /// By the address of a `$ref`'s target. `None` while it is being lowered and has not yet met itself.
    definitions: AHashMap<(usize, Kinds), Option<Id>>,
    depth: usize,
}

impl<'a> Lowering<'_, 'a> {
    /// The type of those values within `kinds` that `schema` accepts.
    fn schema(&mut self, schema: &Json<'a>, kinds: Kinds) -> Id {
        if matches!(schema, Json::Bool(false)) {
            return self.graph.any(Kinds::NONE);
        }
        self.depth += 1;
        let mut id = self.keywords(schema, kinds);
        self.depth -= 1;
        if schema.is_true("nullable") && kinds.overlaps(Kinds::NULL) {
            let null = self.graph.any(Kinds::NULL);
            id = self.graph.union(&[id, null]);
        }
        id
    }

    fn keywords(&mut self, schema: &Json<'a>, kinds: Kinds) -> Id {
        if self.document.ignores_siblings(schema) && properties(schema).len() == 0 {
            return self.reference(schema, kinds);
        }
        let kinds = kinds & Kinds::declared(schema);
        let (values, all_of) = (listed_values(schema), schema.list("allOf"));
        let unions = [schema.list("anyOf"), schema.list("oneOf")];
        let work = values.len() + all_of.len() + unions.iter().map(|union| union.len()).sum::<usize>();
        if self.depth > MAX_DEPTH || !self.document.afford(work) || !self.afford_text(values) {
            return self.graph.any(kinds);
        }
        if !values.is_empty() {
            return self.literals(schema, kinds);
        }
        let mut parts = Vec::from_iter(self.shape(schema, kinds));
        if schema.text("$ref").is_some() {
            parts.push(self.reference(schema, kinds));
        }
        parts.extend(all_of.iter().map(|part| self.schema(part, kinds)));
        for union in unions.into_iter().filter(|union| !union.is_empty()) {
            let branches: Vec<Id> = union.iter().map(|branch| self.schema(branch, kinds)).collect();
            parts.push(self.graph.union(&branches));
        }
        if let [only] = *parts { only } else { self.graph.intersection(&parts, kinds) }
    }

    fn afford_text(&self, values: &[Json]) -> bool {
        self.document.afford(values.iter().map(Json::text_bytes).sum::<usize>() / BYTES_PER_WORK)
    }

    fn literals(&mut self, schema: &Json<'a>, kinds: Kinds) -> Id {
        let values = listed_values(schema);
        // Where `type` contradicts every value, the values are what the server meant.
        let contradicted = self.depth > 1 && !values.iter().any(|value| kinds.overlaps(Kinds::of(value)));
        let allowed = values.iter().filter(|value| contradicted || kinds.overlaps(Kinds::of(value)));
        let literals: Vec<Id> = allowed.map(|value| self.graph.add(literal(value))).collect();
        let listed = self.graph.union(&literals);
        if !(kinds.overlaps(Kinds::ARRAY) && contradicts_itself(schema)) {
            return listed;
        }
        // On an array, it may have meant them for the items.
        let array = self.graph.add(Node::Array { leading: Vec::new(), required: 0, rest: Some(listed) });
        self.graph.union(&[array, listed])
    }

    /// What the object and array keywords say, if they say anything.
    fn shape(&mut self, schema: &Json<'a>, kinds: Kinds) -> Option<Id> {
        let object = kinds.overlaps(Kinds::OBJECT).then(|| self.object(schema)).flatten();
        let array = kinds.overlaps(Kinds::ARRAY).then(|| self.array(schema)).flatten();
        let mut branches: Vec<Id> = object.into_iter().chain(array).collect();
        let others = branches.iter().fold(kinds, |others, &id| others.without(self.graph.measures(id).kinds));
        if branches.is_empty() || others == Kinds::NONE && branches.len() == 1 {
            return branches.pop();
        }
        branches.push(self.graph.any(others));
        Some(self.graph.union(&branches))
    }

    fn object(&mut self, schema: &Json<'a>) -> Option<Id> {
        let declared = properties(schema);
        let patterns = schema.get("patternProperties").map_or(0, Json::len);
        let listed = schema.list("required");
        if !self.document.afford(declared.len() + listed.len() + patterns)
            || !self.afford_text(listed)
            || !self.afford_text(std::slice::from_ref(declared))
        {
            return Some(self.graph.any(Kinds::OBJECT));
        }
        let mut required: AHashSet<&str> = required_names(schema).collect();
        let mut members = Vec::with_capacity(declared.len());
        for (name, property) in declared.entries() {
            let ty = self.schema(property, Kinds::ALL);
            let comment = self.comment(property);
            members.push(Member { name: name.clone(), required: required.remove(&**name), comment, ty });
        }
        for name in required_names(schema).filter(|name| required.remove(name)) {
            let ty = self.graph.any(Kinds::ALL);
            members.push(Member { name: Cow::Owned(name.to_owned()), required: true, comment: None, ty });
        }
        let rest = self.undeclared_properties(schema);
        let node = match rest.map(|rest| self.graph.node(rest)) {
            // Only at the root does an empty `properties` mean that there are none.
            None if members.is_empty() && !(self.depth == 1 && is_plain_empty_object(schema)) => return None,
            Some(Node::Any(Kinds::ALL)) if members.is_empty() => Node::Any(Kinds::OBJECT),
            Some(Node::Any(Kinds::NONE)) if !members.is_empty() => Node::Object { members, rest: None },
            _ => Node::Object { members, rest },
        };
        Some(self.graph.add(node))
    }

    /// `None` if the schema is silent on them. Leaving the index signature out then lets the compiler catch a
    /// mistyped key in a literal, while any other object with more keys is still assignable.
    fn undeclared_properties(&mut self, schema: &Json<'a>) -> Option<Id> {
        let patterns = schema.get("patternProperties").filter(|patterns| patterns.len() > 0);
        let Some(additional) = schema.get("additionalProperties") else {
            let opens =
                |keyword| schema.get(keyword).is_some_and(|value| !matches!(value, Json::Bool(false)));
            let is_open = patterns.is_some() || OPENING_KEYWORDS.into_iter().any(opens);
            return is_open.then(|| self.graph.any(Kinds::ALL));
        };
        let schemas = patterns.iter().flat_map(|patterns| patterns.entries()).map(|(_, schema)| schema);
        let types: Vec<Id> =
            schemas.chain([additional]).map(|schema| self.schema(schema, Kinds::ALL)).collect();
        Some(self.graph.union(&types))
    }

    fn array(&mut self, schema: &Json<'a>) -> Option<Id> {
        let (leading, rest) = array_parts(schema);
        if leading.is_empty() && rest.is_none() || !self.document.afford(1 + leading.len()) {
            return None;
        }
        let count = |keyword| schema.get(keyword).and_then(Json::as_count);
        let is_closed = matches!(rest, Some(Json::Bool(false)))
            || count("maxItems").is_some_and(|max| max <= leading.len());
        let node = Node::Array {
            required: count("minItems").unwrap_or(0).min(leading.len()),
            leading: leading.iter().map(|item| self.schema(item, Kinds::ALL)).collect(),
            rest: (!is_closed).then(|| self.schema(rest.unwrap_or(&Json::Bool(true)), Kinds::ALL)),
        };
        Some(self.graph.add(node))
    }

    fn reference(&mut self, schema: &Json<'a>, kinds: Kinds) -> Id {
        let Some(definition) = self.document.target(schema) else { return self.graph.any(kinds) };
        let nullable = if definition.is_true("nullable") { Kinds::NULL } else { Kinds::NONE };
        let kinds = kinds & (Kinds::declared(definition) | nullable);
        let key = (std::ptr::from_ref(definition).addr(), kinds);
        let id = match self.definitions.get(&key) {
            Some(Some(id)) => *id,
            Some(None) => match recursion::digest(self.document, definition) {
                Some(digest) => self.alias(schema, definition, Target::Recursive(digest, kinds)),
                None => self.graph.any(kinds),
            },
            None if self.depth >= MAX_DEPTH || !self.document.afford(1) => return self.graph.any(kinds),
            None => {
                self.definitions.insert(key, None);
                let target = self.schema(definition, kinds);
                match self.definitions.get(&key).copied().flatten() {
                    Some(alias) if matches!(self.graph.node(alias), Node::Alias { .. }) => {
                        let is_circular = recursion::is_circular(self.graph, alias, target);
                        let target = if is_circular { self.graph.any(kinds) } else { target };
                        self.graph.close(alias, target);
                        alias
                    }
                    _ if self.deserves_name(target) => self.alias(schema, definition, Target::Known(target)),
                    _ => target,
                }
            }
        };
        self.definitions.insert(key, Some(id));
        id
    }

    fn deserves_name(&self, id: Id) -> bool {
        match self.graph.node(id) {
            Node::Object { .. } => true,
            Node::Alias { .. } => false,
            _ => !self.graph.is_tiny(id),
        }
    }

    fn alias(&mut self, reference: &Json, definition: &Json<'a>, target: Target) -> Id {
        let key =
            reference.text("$ref").and_then(|pointer| pointer.rsplit_once('/')).map_or("", |split| split.1);
        // Generators number their definitions afresh in each tool: `def0`, `__schema1`.
        let is_telling = key.len() <= MAX_NAME_BYTES && key.ends_with(|c: char| c.is_ascii_alphabetic());
        let name = if is_telling && key != "items" { pascal_case(key) } else { String::new() };
        let comment = self.graph.add_comment(Comment::of(&[definition], self.comment_chars));
        self.graph.add(Node::Alias { name, comment, target })
    }

    /// A property's comment, which may draw on the one schema that it wraps unless that gets a name and a
    /// comment of its own.
    fn comment(&mut self, property: &Json<'a>) -> Option<CommentId> {
        let is_null = |branch: &Json| branch.text("type") == Some("null");
        let wrapped =
            ["anyOf", "oneOf", "allOf"].into_iter().find_map(|keyword| match property.list(keyword) {
                [only] => Some(only),
                [branch, null] | [null, branch] if is_null(null) => Some(branch),
                _ => None,
            });
        let inner = wrapped.unwrap_or(property);
        let definition = self.document.target(inner).filter(|definition| {
            let lowered =
                self.definitions.get(&(std::ptr::from_ref(*definition).addr(), Kinds::declared(definition)));
            matches!(lowered, Some(Some(id)) if !matches!(self.graph.node(*id), Node::Alias { .. }))
        });
        let schemas: Vec<&Json> = [Some(property), wrapped, definition].into_iter().flatten().collect();
        let mut comment = Comment::of(&schemas, self.comment_chars);
        if let Some(items) = inner.get("items").filter(|_| comment.description.is_empty()) {
            comment.description = Comment::of(&[items], self.comment_chars).description;
        }
        self.graph.add_comment(comment)
    }
}

pub fn literal(value: &Json) -> Node<'static> {
    let kinds = if value.as_number().is_some() { Kinds::NUMBER } else { Kinds::of(value) };
    literal_text(value).map_or(Node::Any(kinds), |text| Node::Literal(text, kinds))
}

fn is_plain_empty_object(schema: &Json) -> bool {
    properties(schema).is_object()
        && ["$ref", "allOf", "anyOf", "oneOf"].iter().all(|key| schema.get(key).is_none())
}
