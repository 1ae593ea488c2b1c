//! The part of a schema that applies to one call's arguments, rewritten as plain draft 7.
//!
//! Following the arguments unrolls recursion, skips what the call does not use, and counts the work of
//! validating before any is done. An excerpt accepts everything that the schema accepts.

mod containers;

use std::collections::BTreeSet;

use jsonschema::PatternCache;
use serde_json::{Map, Value, json};

use super::patterns::Patterns;
use crate::document::{Document, array_parts, required_names};
use crate::json::Json;
use crate::kinds::{Kinds, contradicts_itself, listed_values};

/// Compiling recurses over the excerpt, on a small stack.
const MAX_DEPTH: usize = 20;
/// Compiling a subschema costs about as much as applying it to this many values.
const SUBSCHEMA_WORK: usize = 32;
const BYTES_PER_WORK: usize = 32;
/// In an excerpt, this keyword holds an index into [`Excerpt::sources`].
const SOURCE: &str = "x-source";

pub struct Excerpt<'e> {
    pub schema: Value,
    sources: Vec<&'e Json<'e>>,
}

impl<'e> Excerpt<'e> {
    pub fn new(document: &'e Document<'e>, arguments: &Value, cache: &'e PatternCache) -> Self {
        let mut cutter =
            Cutter { document, patterns: Patterns::new(cache), sources: Vec::new(), depth: 0, doubts: 0 };
        Self { schema: cutter.schema(&document.root, &[arguments]), sources: cutter.sources }
    }

    /// The properties declared by the object schema that has a keyword at this pointer.
    pub fn declared_beside(&self, keyword: &str) -> Option<&'e Json<'e>> {
        let index = self.schema.pointer(keyword.rsplit_once('/')?.0)?.get(SOURCE)?.as_u64()?;
        self.sources.get(usize::try_from(index).ok()?).copied()
    }
}

struct Cutter<'e> {
    document: &'e Document<'e>,
    patterns: Patterns<'e>,
    sources: Vec<&'e Json<'e>>,
    depth: usize,
    /// How often the excerpt has been made more lenient than the schema.
    doubts: usize,
}

type Keywords = Map<String, Value>;

impl<'e> Cutter<'e> {
    /// `values` are all that `schema` will be applied to.
    fn schema(&mut self, schema: &'e Json<'e>, values: &[&Value]) -> Value {
        if let Json::Bool(accepts) = schema {
            return Value::Bool(*accepts);
        }
        if values.is_empty() {
            return Value::Bool(true);
        }
        if !schema.is_object() || self.depth >= MAX_DEPTH || !self.afford(schema, values) {
            self.doubts += 1;
            return Value::Bool(true);
        }
        self.depth += 1;
        let excerpt = if schema.is_true("nullable") {
            self.allowing_null(values, &mut |cutter, others| cutter.keywords(schema, others))
        } else {
            self.keywords(schema, values)
        };
        self.depth -= 1;
        excerpt
    }

    /// A failed branch keeps a copy of its value, so each subschema pays for the whole of each.
    fn afford(&self, schema: &Json, values: &[&Value]) -> bool {
        let lists = ["required", "allOf", "anyOf", "oneOf"].iter().map(|keyword| schema.list(keyword).len());
        let work = SUBSCHEMA_WORK + schema.len() + lists.sum::<usize>();
        self.document.afford(work) && values.iter().all(|value| self.afford_value(value))
    }

    fn afford_value(&self, value: &Value) -> bool {
        self.document.afford(1 + value.as_str().map_or(0, str::len) / BYTES_PER_WORK)
            && match value {
                Value::Array(items) => items.iter().all(|item| self.afford_value(item)),
                Value::Object(entries) => entries.iter().all(|(key, value)| {
                    self.document.afford(key.len() / BYTES_PER_WORK) && self.afford_value(value)
                }),
                _ => true,
            }
    }

    /// Pays for copying `json` into the excerpt and comparing it with `values`.
    fn afford_copy(&self, json: &Json, values: &[&Value]) -> bool {
        !json.any(&mut |part| {
            let work = 1 + part.len();
            !self.document.afford(values.len().saturating_mul(work))
                || !self.document.afford(values.len().saturating_mul(part.text_bytes() / BYTES_PER_WORK))
        })
    }

    fn allowing_null(
        &mut self,
        values: &[&Value],
        cut: &mut dyn FnMut(&mut Self, &[&Value]) -> Value,
    ) -> Value {
        let others: Vec<&Value> = values.iter().copied().filter(|value| !value.is_null()).collect();
        if others.len() == values.len() {
            return cut(self, values);
        }
        self.doubts += 1;
        if others.is_empty() {
            return Value::Bool(true);
        }
        self.depth += 1;
        let excerpt = json!({ "if": { "type": "null" }, "else": cut(self, &others) });
        self.depth -= 1;
        excerpt
    }

    fn keywords(&mut self, schema: &'e Json<'e>, values: &[&Value]) -> Value {
        let target = self.document.target(schema);
        self.doubts += usize::from(target.is_none() && schema.get("$ref").is_some());
        let referred = target.map(|target| self.schema(target, values));
        if self.document.ignores_siblings(schema) {
            self.doubts += usize::from(schema.len() > 1);
            return referred.unwrap_or(Value::Bool(true));
        }
        let mut out = Keywords::new();
        let mut all_of = Vec::from_iter(referred);
        for (keyword, setting) in schema.entries() {
            match (&**keyword, setting.items()) {
                ("allOf", parts @ [_, ..]) => all_of.extend(self.each(parts, values)),
                ("anyOf" | "oneOf", branches @ [_, ..]) => {
                    // Generators write `oneOf` for unions whose branches overlap.
                    self.doubts += usize::from(keyword == "oneOf");
                    self.depth += 1;
                    all_of.push(json!({ "anyOf": self.each(branches, values) }));
                    self.depth -= 1;
                }
                _ if self.keyword(schema, keyword, setting, values, &mut out).is_none() => self.doubts += 1,
                _ => {}
            }
        }
        self.object(schema, values, &mut out);
        self.array(schema, values, &mut out);
        if out.is_empty() && all_of.len() <= 1 {
            return all_of.pop().unwrap_or(Value::Bool(true));
        }
        if !all_of.is_empty() {
            out.insert("allOf".into(), all_of.into());
        }
        out.into()
    }

    fn each(&mut self, schemas: &'e [Json<'e>], values: &[&Value]) -> Vec<Value> {
        schemas.iter().map(|schema| self.schema(schema, values)).collect()
    }

    /// An excerpt that accepts no more than `schema`, as it must where passing it can cause a refusal.
    fn exact(&mut self, schema: &'e Json<'e>, values: &[&Value]) -> Option<Value> {
        let doubts = self.doubts;
        let excerpt = self.schema(schema, values);
        (self.doubts == doubts).then_some(excerpt)
    }

    /// Copies one keyword. `None` if it is left to the server.
    fn keyword(
        &mut self,
        schema: &'e Json<'e>,
        keyword: &str,
        setting: &'e Json<'e>,
        values: &[&Value],
        out: &mut Keywords,
    ) -> Option<()> {
        let mut texts = values.iter().filter_map(|value| value.as_str());
        let copy = match keyword {
            "type" | "const" | "enum"
                if !self.document.afford(listed_values(schema).len()) || contradicts_itself(schema) =>
            {
                return None;
            }
            "type" => Some(Kinds::declared(schema)).filter(|kinds| *kinds != Kinds::ALL)?.names().collect(),
            "const" | "enum" => {
                let listed = listed_values(schema);
                let is_usable =
                    !listed.is_empty() && listed.iter().all(|value| self.afford_copy(value, values));
                out.insert("enum".into(), is_usable.then(|| listed.iter().map(Json::to_value).collect())?);
                return (keyword == "const" || schema.get("const").is_none()).then_some(());
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                setting.as_number()?.clone().into()
            }
            // Engines round fractions differently.
            "multipleOf" => setting.as_count().filter(|&divisor| divisor > 0)?.into(),
            // JavaScript servers count UTF-16 units, of which a string may have more than it has characters.
            "minLength" if texts.any(|text| text.chars().any(|c| c.len_utf16() > 1)) => return None,
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" => {
                setting.as_count()?.into()
            }
            "maxProperties" if !has_null_member(values) => setting.as_count()?.into(),
            "uniqueItems" if matches!(setting, Json::Bool(_)) => setting.to_value(),
            "pattern" => {
                let pattern = setting.as_str()?;
                let verdicts: Option<Vec<bool>> =
                    texts.map(|text| self.patterns.matches(pattern, text)).collect();
                if !verdicts?.contains(&false) {
                    return Some(());
                }
                pattern.into()
            }
            "required" => {
                if !self.afford_copy(setting, values) || setting.items().is_empty() {
                    return None;
                }
                let names: BTreeSet<&str> = required_names(schema).collect();
                self.doubts += usize::from(names.len() != setting.len() || has_null_member(values));
                names.into_iter().collect()
            }
            "not" => self.exact(setting, values)?,
            "if" => {
                let condition = self.exact(setting, values)?;
                for (outcome, branch) in
                    ["then", "else"].into_iter().filter_map(|key| Some((key, schema.get(key)?)))
                {
                    out.insert(outcome.into(), self.schema(branch, values));
                }
                condition
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" if !has_null_member(values) => {
                return self.dependencies(setting, values, out);
            }
            "properties" | "patternProperties" => return setting.is_object().then_some(()),
            "prefixItems" => return (setting.items().len() == array_parts(schema).0.len()).then_some(()),
            // Read elsewhere, or mere annotations.
            "$ref"
            | "then"
            | "else"
            | "additionalProperties"
            | "items"
            | "additionalItems"
            | "$schema"
            | "$defs"
            | "definitions"
            | "$comment"
            | "title"
            | "description"
            | "default"
            | "examples" => return Some(()),
            _ => return None,
        };
        out.insert(keyword.into(), copy);
        Some(())
    }

    fn dependencies(&mut self, setting: &'e Json<'e>, values: &[&Value], out: &mut Keywords) -> Option<()> {
        if !setting.is_object() || !self.afford_copy(setting, values) {
            return None;
        }
        for (trigger, consequence) in setting.entries() {
            let triggered: Vec<&Value> =
                values.iter().copied().filter(|value| value.get(&**trigger).is_some()).collect();
            let excerpt = match consequence {
                _ if triggered.is_empty() => continue,
                Json::Array(names) => {
                    names.iter().map(Json::as_str).collect::<Option<BTreeSet<_>>>()?.into_iter().collect()
                }
                schema => self.schema(schema, &triggered),
            };
            let dependencies = out.entry("dependencies").or_insert_with(|| json!({})).as_object_mut()?;
            self.doubts += usize::from(dependencies.insert(trigger.to_string(), excerpt).is_some());
        }
        Some(())
    }
}

/// A server may take a `null` member for an absent one.
fn has_null_member(values: &[&Value]) -> bool {
    values.iter().filter_map(|value| value.as_object()).flatten().any(|(_, member)| member.is_null())
}
