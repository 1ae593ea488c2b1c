//! The keywords that apply subschemas to an object's members and an array's items.
//!
//! Only the keys and positions that the arguments really have are followed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Cutter, Keywords, SOURCE};
use crate::document::{array_parts, properties, required_names};
use crate::json::Json;

impl<'e> Cutter<'e> {
    /// Lists a schema for each key that the values have, so that no pattern is left to match keys.
    pub(super) fn object(&mut self, schema: &'e Json<'e>, values: &[&Value], out: &mut Keywords) {
        let declared = properties(schema);
        let additional = schema.get("additionalProperties");
        let is_closed = matches!(additional, Some(Json::Bool(false)));
        let required: BTreeSet<&str> =
            out.get("required").map_or_else(BTreeSet::new, |_| required_names(schema).collect());
        let mut by_key = BTreeMap::<&str, Vec<&Value>>::new();
        for (key, value) in values.iter().filter_map(|value| value.as_object()).flatten() {
            by_key.entry(key).or_default().push(value);
        }
        let mut excerpts = Keywords::new();
        for (key, values) in by_key {
            let schemas = match self.schemas_for_key(schema, key) {
                Some(schemas) if schemas.is_empty() && is_closed && !required.contains(key) => continue,
                Some(schemas) if schemas.is_empty() => Vec::from_iter(additional.filter(|_| !is_closed)),
                Some(schemas) => schemas,
                None => {
                    self.doubts += 1;
                    Vec::from_iter(declared.get(key))
                }
            };
            let mut cut = |cutter: &mut Self, values: &[&Value]| match *schemas {
                [] => Value::Bool(true),
                [only] => cutter.schema(only, values),
                _ => {
                    json!({ "allOf": schemas.iter().map(|part| cutter.schema(part, values)).collect::<Vec<_>>() })
                }
            };
            if is_closed || !schemas.is_empty() {
                let excerpt = if required.contains(key) {
                    cut(self, &values)
                } else {
                    self.allowing_null(&values, &mut cut)
                };
                excerpts.insert(key.into(), excerpt);
            }
        }
        if is_closed {
            out.insert("additionalProperties".into(), false.into());
        }
        if is_closed || !excerpts.is_empty() || !required.is_empty() {
            out.insert("properties".into(), excerpts.into());
            out.insert(SOURCE.into(), self.sources.len().into());
            self.sources.push(declared);
        }
    }

    /// What `properties` and `patternProperties` say of `key`. `None` if we cannot tell.
    fn schemas_for_key(&mut self, schema: &'e Json<'e>, key: &str) -> Option<Vec<&'e Json<'e>>> {
        let is_readable = |keyword| schema.get(keyword).is_none_or(Json::is_object);
        if !is_readable("properties") || !is_readable("patternProperties") {
            return None;
        }
        let mut schemas = Vec::from_iter(properties(schema).get(key));
        for (pattern, inner) in schema.get("patternProperties").into_iter().flat_map(Json::entries) {
            if self.patterns.matches(pattern, key)? {
                schemas.push(inner);
            }
        }
        Some(schemas)
    }

    pub(super) fn array(&mut self, schema: &'e Json<'e>, values: &[&Value], out: &mut Keywords) {
        let (leading, rest) = array_parts(schema);
        let arrays = || values.iter().filter_map(|value| value.as_array());
        let longest = arrays().map(Vec::len).max().unwrap_or(0);
        let mut excerpts = Vec::new();
        for (position, item) in leading.iter().take(longest).enumerate() {
            if !self.document.afford(values.len()) {
                self.doubts += 1;
                return;
            }
            excerpts.push(
                self.schema(item, &arrays().filter_map(|array| array.get(position)).collect::<Vec<_>>()),
            );
        }
        let rest_keyword = if excerpts.is_empty() { "items" } else { "additionalItems" };
        if !excerpts.is_empty() {
            out.insert("items".into(), excerpts.into());
        }
        if let Some(rest) = rest.filter(|_| longest > leading.len()) {
            let others: Vec<&Value> = arrays().flat_map(|array| array.iter().skip(leading.len())).collect();
            out.insert(rest_keyword.into(), self.schema(rest, &others));
        }
    }
}
