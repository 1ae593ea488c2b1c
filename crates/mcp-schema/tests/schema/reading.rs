use mcp_schema::{InvalidHeaderAnnotation as Invalid, Scalar, header_parameters, top_level_arguments};
use serde_json::{Value, json};

fn arguments(schema: Value) -> Vec<(String, bool, Option<Scalar>)> {
    top_level_arguments(&schema.to_string())
        .into_iter()
        .map(|found| (found.name, found.required, found.scalar))
        .collect()
}

#[test]
fn arguments_follow_references_and_all_of() {
    let found = arguments(json!({
        "$ref": "#/$defs/Base",
        "allOf": [{ "properties": { "page": { "type": "integer" } }, "required": ["owner"] }, { "$ref": "#" }],
        "$defs": {
            "Base": { "properties": { "owner": { "$ref": "#/$defs/Login" }, "page": { "type": "number" } } },
            "Login": { "anyOf": [{ "type": "string" }, { "type": "null" }] },
        },
    }));
    assert_eq!(
        found,
        [("owner".into(), true, Some(Scalar::String)), ("page".into(), false, Some(Scalar::Integer))]
    );
}

#[test]
fn doubtful_arguments_are_optional_and_untyped() {
    for property in [
        json!({ "type": ["string", "integer"], "required": true }),
        json!({ "anyOf": [{ "type": "string" }, { "$ref": "#/missing" }] }),
        json!({ "$ref": "#/properties/a" }),
        json!({ "type": "text" }),
        json!({ "enum": ["a", 1] }),
        json!(true),
    ] {
        let schema = json!({ "properties": { "a": property }, "anyOf": [{ "required": ["a"] }, {}] });
        assert_eq!(arguments(schema), [("a".into(), false, None)], "{property}");
    }
    let ignorable = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$ref": "#/definitions/A",
        "required": ["a"],
        "definitions": { "A": { "properties": { "a": {} } } },
    });
    assert_eq!(arguments(ignorable), [("a".into(), false, None)]);
    assert!(top_level_arguments("{").is_empty());
}

#[test]
fn header_parameters_are_found_through_properties() {
    let schema = json!({ "properties": {
        "x-mcp-header": { "type": "string", "default": { "x-mcp-header": 1 } },
        "target": { "properties": { "region": { "type": "string", "x-mcp-header": "Region" } } },
    } });
    let found = header_parameters(&schema.to_string()).unwrap();
    assert_eq!(json!(found), json!([{ "path": ["target", "region"], "header": "Region" }]));
    assert!(header_parameters("not even JSON").unwrap().is_empty());
}

#[test]
fn bad_header_annotations_name_their_fault() {
    let annotated = |kind: &str, name: Value| json!({ "type": kind, "x-mcp-header": name });
    let good = annotated("string", json!("A"));
    for (properties, fault) in [
        (json!({ "a": annotated("string", json!("")) }), Invalid::NotAToken),
        (json!({ "a": annotated("string", json!("A\r\nB")) }), Invalid::NotAToken),
        (json!({ "a": annotated("string", json!(7)) }), Invalid::NotAToken),
        (json!({ "a": annotated("number", json!("A")) }), Invalid::WrongType),
        (json!({ "a": good, "b": annotated("boolean", json!("a")) }), Invalid::Repeated),
        (json!({ "a": { "items": good } }), Invalid::Misplaced),
        (json!({ "a": { "anyOf": [{ "properties": { "b": good } }] } }), Invalid::Misplaced),
        (json!({ "a".repeat(2000): good }), Invalid::TooLarge),
    ] {
        assert_eq!(header_parameters(&json!({ "properties": properties }).to_string()).unwrap_err(), fault);
    }
}
