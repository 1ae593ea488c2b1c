//! Seeded random schemas. `jsonschema`, given the untouched schema, says which values are valid.

use mcp_schema::validate;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{assert_compiles, gadget, tool, types};

const KEYS: [&str; 4] = ["a", "b", "c-d", "new"];

/// A schema, values that it accepts, and values with one wrong primitive, enum value or missing key.
#[derive(Clone, Debug)]
struct Sample {
    schema: Value,
    good: Vec<Value>,
    bad: Vec<Value>,
}

impl Sample {
    fn wrapped(&self, schema: Value, wrap: impl Fn(&Value) -> Value) -> Self {
        Self {
            schema,
            good: self.good.iter().map(&wrap).collect(),
            bad: self.bad.iter().map(&wrap).collect(),
        }
    }

    fn required_as(&self, key: &str) -> Self {
        let schema = json!({ "type": "object", "properties": { key: self.schema }, "required": [key] });
        let mut sample = self.wrapped(schema, |value| json!({ key: value }));
        sample.bad.push(json!({}));
        sample
    }
}

fn merged(a: &Value, b: &Value) -> Value {
    [a, b].into_iter().flat_map(|object| object.as_object().unwrap().clone()).collect()
}

fn compose(form: u8, a: &Sample, b: &Sample) -> Sample {
    let (first, second) = (a.required_as("c-d"), b.required_as("new"));
    let both = |schema| {
        let mut sample = first.wrapped(schema, |value| merged(value, &second.good[0]));
        sample.bad.extend(second.bad.iter().map(|value| merged(value, &first.good[0])));
        sample
    };
    match form {
        0 => a.wrapped(json!({ "type": "array", "items": a.schema }), |value| json!([a.good[0], value])),
        1 => b.wrapped(json!({ "type": "array", "prefixItems": [a.schema, b.schema] }), |value| {
            json!([a.good[0], value, 1])
        }),
        2 => a.wrapped(
            json!({ "type": "object", "additionalProperties": a.schema }),
            |value| json!({ "any": value }),
        ),
        3 => a.wrapped(json!({ "anyOf": [a.schema, { "type": "null" }] }), Value::clone),
        4 => both(json!({ "allOf": [first.schema, second.schema] })),
        5 => both(merged(&first.schema, &json!({ "anyOf": [second.schema] }))),
        6 => Sample {
            schema: json!({ "oneOf": [first.schema, second.schema] }),
            good: [first.good, second.good].concat(),
            bad: [first.bad, second.bad].concat(),
        },
        7 => {
            let schema = json!({ "type": "object", "properties": { "a": a.schema, "b": b.schema }, "additionalProperties": false });
            a.wrapped(schema, |value| json!({ "a": value }))
        }
        // `hoist` moves it to `$defs`.
        _ => a.wrapped(json!({ "$ref": a.schema }), Value::clone),
    }
}

fn hoist(schema: &mut Value, definitions: &mut Vec<Value>) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| hoist(item, definitions)),
        Value::Object(entries) => entries.values_mut().for_each(|value| hoist(value, definitions)),
        _ => {}
    }
    if let Some(target) = schema.get_mut("$ref") {
        definitions.push(std::mem::replace(target, format!("#/$defs/d{}", definitions.len()).into()));
    }
}

fn samples() -> impl Strategy<Value = Sample> {
    let leaves = [
        (json!({ "type": "string", "description": "Some text." }), vec![json!(""), json!("é")], json!(1)),
        (json!({ "type": "integer", "minimum": -5 }), vec![json!(-5)], json!("1")),
        (json!({ "type": ["number", "null"] }), vec![json!(1.5), json!(null)], json!(true)),
        (json!({ "type": "boolean" }), vec![json!(false)], json!("false")),
        (json!({ "enum": ["on", "o\"ff", -3] }), vec![json!("o\"ff"), json!(-3)], json!("ON")),
        (json!({ "type": "string", "const": "k" }), vec![json!("k")], json!("j")),
    ];
    select(leaves.map(|(schema, good, bad)| Sample { schema, good, bad: vec![bad] }).to_vec()).prop_recursive(
        4,
        24,
        2,
        |inner| (0..10_u8, inner.clone(), inner).prop_map(|(form, a, b)| compose(form, &a, &b)),
    )
}

fn draw<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

#[test]
fn types_and_validation_agree_with_the_schema() {
    let module = |sample: &Sample| {
        let Sample { mut schema, good, bad } = sample.required_as("x");
        let mut definitions = Vec::new();
        hoist(&mut schema, &mut definitions);
        schema["$defs"] =
            definitions.into_iter().enumerate().map(|(n, target)| (format!("d{n}"), target)).collect();
        let (oracle, text) = (jsonschema::validator_for(&schema).unwrap(), schema.to_string());
        let calls = |values: &[Value], is_valid: bool| -> Vec<String> {
            for value in values {
                assert_eq!(oracle.is_valid(value), is_valid, "the sample is wrong: {value} for {schema}");
                assert_eq!(validate(&text, &value.to_string()).is_ok(), is_valid, "{value} for {schema}");
            }
            values.iter().map(|value| format!("s.t({value})")).collect()
        };
        let (good, bad) = (calls(&good, true), calls(&bad, false));
        let [good, bad] = [&good, &bad].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        gadget(&types(&[tool("t", &text)]), &good, &bad)
    };
    assert_compiles("agreement", &draw(samples(), 400).iter().map(module).collect::<Vec<_>>());
}

fn values() -> impl Strategy<Value = Value> {
    select(vec![
        json!(null),
        json!(true),
        json!(0),
        json!(2),
        json!(2.5),
        json!(""),
        json!("a"),
        json!("é😀"),
    ])
    .prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(select(&KEYS), inner, 0..3).prop_map(Value::from_iter)
        ]
    })
}

/// Keywords thrown together, with no regard for whether they make sense side by side.
fn arbitrary_schemas() -> impl Strategy<Value = Value> {
    let simple = json!([
        { "type": "object" }, { "type": "array" }, { "type": ["string", "null"] }, { "type": "integer" },
        { "enum": ["a", 2, null, [], {}] }, { "const": 0 }, { "minimum": 1 }, { "multipleOf": 0.5 }, { "minLength": 3 },
        { "pattern": "^a" }, { "pattern": "\\p{L}" }, { "required": ["a"] }, { "required": ["b", "c-d"] }, { "minItems": 1 },
        { "maxProperties": 1 }, { "uniqueItems": true }, { "dependentRequired": { "a": ["b"] } },
        { "additionalProperties": false }, { "items": false }, { "properties": { "a": { "$ref": "#/properties/x" } } },
        { "prefixItems": [{ "$ref": "#/properties/x" }] }, { "items": { "$ref": "#/properties/x" } },
    ]);
    select(simple.as_array().unwrap().clone()).prop_recursive(4, 32, 4, |inner| {
        let one = select(&[
            "not",
            "if",
            "then",
            "else",
            "items",
            "contains",
            "additionalProperties",
            "unevaluatedProperties",
        ]);
        let keyword = prop_oneof![
            inner.clone(),
            (one, inner.clone()).prop_map(|(key, schema)| json!({ key: schema })),
            (select(&["allOf", "anyOf", "oneOf", "prefixItems"]), vec(inner.clone(), 1..3))
                .prop_map(|(key, list)| json!({ key: list })),
            (
                select(&["properties", "patternProperties", "dependentSchemas"]),
                btree_map(select(&KEYS), inner, 1..3)
            )
                .prop_map(|(key, map)| json!({ key: map })),
        ];
        vec(keyword, 1..4)
            .prop_map(|keywords| keywords.iter().fold(json!({}), |all, next| merged(&all, next)))
    })
}

#[test]
fn arbitrary_schemas_compile_and_never_refuse_a_valid_value() {
    let (mut valid, mut invalid, mut refused) = (0, 0, 0);
    let mut modules = Vec::new();
    for (x, values) in draw((arbitrary_schemas(), vec(values(), 12)), 600) {
        let schema = json!({ "properties": { "x": x }, "required": ["x"] });
        let (oracle, text) = (jsonschema::validator_for(&schema).unwrap(), schema.to_string());
        let mut calls = Vec::new();
        for arguments in values.iter().map(|x| json!({ "x": x })) {
            let verdict = validate(&text, &arguments.to_string());
            if oracle.is_valid(&arguments) {
                assert_eq!(verdict, Ok(()), "{arguments} for {schema}");
                valid += 1;
                // The compiler's check for mistyped keys in a literal is meant to be stricter than a schema.
                calls.extend(
                    (!arguments["x"].to_string().contains("\":")).then(|| format!("s.t({arguments})")),
                );
            } else {
                invalid += 1;
                refused += usize::from(verdict.is_err());
            }
        }
        modules.push(gadget(
            &types(&[tool("t", &text)]),
            &Vec::from_iter(calls.iter().map(String::as_str)),
            &[],
        ));
    }
    assert!(valid > 2000 && refused * 4 > invalid * 3, "{valid} valid; refused {refused} of {invalid}");
    assert_compiles("arbitrary", &modules);
}
