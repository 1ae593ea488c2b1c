use mcp_schema::{Limit, Tool, tool_declaration};
use serde_json::{Value, json};

use crate::support::{assert_compiles, gadget, tool, types};

/// A module in which the tool `t` takes each of `accepted` and none of `refused`.
fn case(schema: Value, accepted: &[&str], refused: &[&str]) -> String {
    calls(&types(&[tool("t", &schema.to_string())]), accepted, refused)
}

fn calls(types: &str, accepted: &[&str], refused: &[&str]) -> String {
    let lines = |arguments: &[&str]| Vec::from_iter(arguments.iter().map(|given| format!("s.t({given})")));
    let (accepted, refused) = (lines(accepted), lines(refused));
    gadget(
        types,
        &Vec::from_iter(accepted.iter().map(String::as_str)),
        &Vec::from_iter(refused.iter().map(String::as_str)),
    )
}

fn with_x(x: Value) -> Value {
    json!({ "type": "object", "properties": { "x": x }, "required": ["x"] })
}

#[test]
fn every_tool_and_property_keeps_its_name() {
    let odd = r#"{"properties": {"a-b": {"type": "string"}, "a.b": {"type": "number"}, "toString": {"type": "string"}}}"#;
    let number = with_x(json!({ "type": "number" })).to_string();
    let tools = [
        tool("foo.bar", &number),
        tool("foo-bar", odd),
        tool("foo_bar2", odd),
        tool("delete", odd),
        tool("new", odd),
    ];
    let accepted = [
        "s.callTool('foo-bar', { 'a-b': 'x', 'a.b': 1 } satisfies FooBar1Args)",
        "s.callTool('foo.bar', { x: 1 } satisfies FooBar3Args)",
        "s.fooBar2({} satisfies FooBar2Args)",
        "s.delete()",
        "s.new({})",
        "s.callTool('undeclared', { any: 1 })",
        "s.callTool('computed' as string)",
    ];
    let refused = ["s.fooBar({})", "s.callTool('foo.bar', { 'a-b': 'x' })", "s.callTool('foo.bar')"];
    assert_compiles("f36", &[gadget(&types(&tools), &accepted, &refused)]);
}

#[test]
fn local_references_have_their_types() {
    let schema = json!({
        "properties": {
            "q": { "$ref": "#/$defs/Query" },
            "odd": { "$ref": "#/$defs/a~1b%20c/anyOf/1" },
            "same": { "$ref": "#/properties/q" },
            "remote": { "$ref": "https://example.invalid/schema.json" },
        },
        "required": ["q"],
        "$defs": { "Query": with_x(json!({ "type": "string" })), "a/b c": { "anyOf": [{}, { "type": "boolean" }] } },
    });
    let accepted = ["{ q: { x: '' }, odd: true, same: { x: '' }, remote: 1 }"];
    let module = case(
        schema,
        &accepted,
        &["{ q: { x: 1 } }", "{ q: { x: '' }, odd: 1 }", "{ q: { x: '' }, same: {} }"],
    );
    assert!(module.contains("q: Query;"), "{module}");
    assert_compiles("f38", &[module]);
}

#[test]
fn recursion_is_named_and_a_dangling_reference_costs_one_node() {
    let with_definitions = |definitions: Value| {
        let properties = json!({ "x": { "$ref": "#/$defs/A" }, "y": { "$ref": "#/$defs/Missing" } });
        json!({ "properties": properties, "$defs": definitions })
    };
    let (a, b) = (json!({ "$ref": "#/$defs/A" }), json!({ "$ref": "#/$defs/B" }));
    let tree = json!({ "type": "object", "properties": { "n": { "type": "number" }, "kids": { "type": "array", "items": a } } });
    let json_value = json!({ "type": ["string", "object", "array"], "items": a, "additionalProperties": a });
    let unguarded =
        json!({ "A": { "anyOf": [with_x(b.clone()), b] }, "B": { "anyOf": [a, { "type": "string" }] } });
    let modules = [
        case(
            with_definitions(json!({ "A": tree })),
            &["{ x: { kids: [{ n: 1 }] }, y: 1 }"],
            &["{ x: { kids: [{ n: '' }] } }"],
        ),
        case(
            with_definitions(json!({ "A": b, "B": tree })),
            &["{ x: { kids: [{}] } }"],
            &["{ x: { kids: [1] } }"],
        ),
        case(
            with_definitions(json!({ "A": json_value })),
            &["{ x: { a: ['', {}] } }"],
            &["{ x: { a: [1] } }"],
        ),
        case(with_definitions(json!({ "A": a })), &["{ x: 1 }"], &[]),
        case(with_definitions(unguarded), &["{ x: { x: '' } }"], &[]),
        case(
            json!({ "type": "object", "properties": { "x": { "$ref": "#" } } }),
            &["{ x: { x: {} } }"],
            &["{ x: { x: 1 } }"],
        ),
    ];
    assert_compiles("f39", &modules);
}

#[test]
fn an_integer_that_a_number_cannot_hold_is_a_bigint_literal() {
    let schema = with_x(json!({ "enum": [7, 9007199254740993_u64, -9007199254740993_i64] }));
    let accepted = ["{ x: 7 }", "{ x: 9007199254740993n }", "{ x: -9007199254740993n }"];
    assert_compiles("bigint", &[case(schema, &accepted, &["{ x: 9007199254740992n }"])]);
}

#[test]
fn true_allows_anything_and_false_nothing() {
    let module =
        case(json!({ "properties": { "yes": true, "no": false } }), &["{ yes: [1] }"], &["{ no: 1 }"]);
    assert!(module.contains("yes?: unknown; no?: never"));
    assert_compiles("f40", &[module]);
}

#[test]
fn unions_at_the_root_are_typed() {
    let text = json!({ "type": "string" });
    let branch = |name: &str| json!({ "type": "object", "properties": { name: text }, "required": [name] });
    let beside = json!({ "properties": { "id": text, "slug": text }, "oneOf": [{ "required": ["id"] }, { "required": ["slug"] }] });
    let modules = [json!({ "anyOf": [branch("id"), branch("slug")] }), beside]
        .map(|schema| case(schema, &["{ id: '' }", "{ slug: '' }"], &["", "{}", "{ id: 1 }"]));
    assert_compiles("f41", &modules);
}

#[test]
fn unreadable_keywords_cost_only_themselves() {
    let schema = json!({
        "properties": {
            "url": { "type": "string", "pattern": "^https\\:\\/\\/(", "required": true, "enum": "a" },
            "n": { "type": "integer", "minimum": 0, "exclusiveMinimum": true, "anyOf": {} },
        },
        "required": "url",
    });
    assert_compiles("f43", &[case(schema, &["{}", "{ url: '', n: 0 }"], &["{ url: 1 }", "{ n: '' }"])]);
}

#[test]
fn tuples_maps_and_nullable_forms() {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "number" }));
    let conditional = json!({ "type": "object", "properties": { "a": text }, "if": {}, "then": { "properties": { "b": text } } });
    let modules = [
        (json!({ "type": "array", "prefixItems": [text, number], "items": false }), "['']", "['', 1, 2]"),
        (
            json!({ "type": "array", "items": [text], "additionalItems": number, "minItems": 1 }),
            "['', 1, 2]",
            "[]",
        ),
        (json!({ "type": "array", "prefixItems": [text] }), "['', {}]", "[1]"),
        (
            json!({ "type": "object", "properties": { "a": text }, "additionalProperties": number }),
            "{ a: '', b: 1 }",
            "{ b: true }",
        ),
        (
            json!({ "type": "object", "patternProperties": { "^a": text }, "additionalProperties": false }),
            "{ ab: '' }",
            "{ ab: 1 }",
        ),
        (json!({ "type": "string", "enum": ["a"], "nullable": true }), "null", "'b'"),
        (json!({ "type": "array", "items": { "type": ["string", "null"] } }), "[null, '']", "null"),
        (json!({ "properties": { "a": text } }), "5", "{ a: 1 }"),
        (conditional, "{ a: '', b: '' }", "{ a: 1 }"),
    ]
    .map(|(x, good, bad)| case(with_x(x), &[&format!("{{ x: {good} }}")], &[&format!("{{ x: {bad} }}")]));
    assert_compiles("forms", &modules);
}

#[test]
fn a_schema_that_cannot_be_read_takes_any_arguments() {
    let deep = format!("{}{{}}{}", r#"{"not":"#.repeat(500), "}".repeat(500));
    let schemas = [
        None,
        Some("{"),
        Some("false"),
        Some(&*deep),
        Some(r#"{"type":"string"}"#),
        Some(r#"{"type":"object"}"#),
    ];
    let modules = schemas.map(|input_schema| {
        calls(&types(&[Tool { input_schema, ..tool("t", "") }]), &["", "{ a: 1 }"], &["1"])
    });
    assert_compiles("unreadable", &modules);
}

#[test]
fn output_schemas_type_structured_content() {
    let output = with_x(json!({ "type": "number" })).to_string();
    let typed = Tool { output_schema: Some(&output), method: Some("t"), ..tool("t", "{}") };
    let accepted = [
        "const direct = await s.t(), untyped: McpCallResult = direct",
        "if (direct.status === 'ok') direct.structuredContent?.x.toFixed()",
        "const later = direct.status === 'pending' ? await s.getActionResult(direct.actionId) : direct",
        "if (later.status === 'ok') later.structuredContent?.x.toFixed()",
        "if (direct.status === 'pending') direct.actionId satisfies number",
        "const plain = await s.getActionResult(7)",
    ];
    let refused = [
        "if (later.status === 'ok') later.structuredContent?.y",
        "if (plain.status === 'ok') plain.structuredContent?.x",
    ];
    let texts = [tool_declaration("S", &typed, 256 * 1024), types(&[typed])];
    assert_compiles("output", &texts.map(|text| gadget(&text, &accepted, &refused)));
}

#[test]
fn limits_show_as_literals() {
    let plain = json!({
        "type": "object",
        "properties": { "repo": { "type": "string" }, "page": { "type": "integer" }, "q": { "type": "string" } },
        "required": ["repo", "page"],
        "additionalProperties": true,
    });
    let referred =
        json!({ "allOf": [{ "$ref": "#/$defs/A" }, { "required": ["repo"] }], "$defs": { "A": plain } });
    let modules = [plain, referred].map(|schema| {
        let limits = vec![
            Limit { argument: "repo", values: vec![json!("site")] },
            Limit { argument: "page", values: vec![json!(1), json!(2)] },
        ];
        let text = types(&[Tool { limits, ..tool("t", &schema.to_string()) }]);
        assert!(text.contains(r#"repo?: "site""#));
        let refused = ["{}", "{ page: 3 }", "{ page: 1, repo: 'other' }", "{ page: 1, Repo: 'other' }"];
        calls(&text, &["{ page: 2, q: '' }", "{ page: 1, repo: 'site' }"], &refused)
    });
    assert_compiles("limits", &modules);
}

#[test]
fn a_shared_definition_is_written_once_whatever_each_tool_calls_it() {
    let schemas = ["def0", "def7"].map(|key| {
        let itself = json!({ "$ref": format!("#/$defs/{key}") });
        let folder = json!({ "type": "object", "properties": { "displayName": { "type": "string" }, "parent": itself } });
        json!({ "properties": { key: itself }, "$defs": { key: folder } }).to_string()
    });
    assert_eq!(types(&[tool("a", &schemas[0]), tool("b", &schemas[1])]).matches("displayName").count(), 1);
}

#[test]
fn a_declaration_keeps_the_description_that_the_session_cuts() {
    let description = "é\n  ".repeat(400) + "END";
    let long = Tool { description: Some(&description), ..tool("t", "{}") };
    assert!(tool_declaration("S", &long, 256 * 1024).contains("é END */"));
    let text = types(&[long]);
    assert!(text.contains("é... */") && text.matches('é').count() == 300, "{text}");
}

#[test]
fn comments_give_approval_defaults_formats_and_bounds() {
    let schema = json!({ "properties": {
        "n": { "type": "integer", "description": "Page\nsize.", "minimum": 1, "maximum": 9007199254740991_u64, "default": 30 },
        "at": { "anyOf": [{ "type": "string", "format": "date" }, { "type": "null" }], "default": null },
    } })
    .to_string();
    let text = types(&[
        Tool { needs_approval: true, description: Some("Writes."), ..tool("a", &schema) },
        tool("b", "{}"),
    ]);
    for expected in [
        "/** Page size. (integer, >= 1, default 30) */",
        "/** (format date) */",
        "/** Needs approval. Writes. */\n\ta(",
        "/** Read-only. */\n\tb(",
    ] {
        assert!(text.contains(expected), "{expected} in {text}");
    }
}
