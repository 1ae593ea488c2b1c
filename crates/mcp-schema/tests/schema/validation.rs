use mcp_schema::validate;
use serde_json::{Value, json};

fn refusal(schema: &Value, arguments: Value) -> Option<String> {
    validate(&schema.to_string(), &arguments.to_string()).err().map(|refusal| refusal.to_string())
}

fn refusal_of_x(schema: &Value, x: &Value) -> Option<String> {
    refusal(&json!({ "properties": { "x": schema }, "required": ["x"] }), json!({ "x": x }))
}

#[test]
fn refusals_give_the_path_and_what_was_expected() {
    let tagged =
        |tag: &str, key: &str| json!({ "properties": { "kind": { "const": tag } }, "required": [key] });
    for (schema, x, expected) in [
        (json!({ "type": "integer" }), json!("5"), r#"args.x: expected integer, got "5""#),
        (
            json!({ "enum": ["open", "closed"] }),
            json!("CLOSED"),
            r#"args.x: expected "closed" or "open", got "CLOSED""#,
        ),
        (
            json!({ "items": { "properties": { "a/b": { "maximum": 3 } } } }),
            json!([{}, { "a/b": 4 }]),
            r#"args.x[1]["a/b"]: expected at most 3, got 4"#,
        ),
        (
            json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }),
            json!(1),
            "args.x: expected string or null, got 1",
        ),
        (
            json!({ "oneOf": [tagged("a", "p"), tagged("b", "q")] }),
            json!({ "kind": "b" }),
            "args.x.q: is required",
        ),
        (json!({ "pattern": "^\\d+$" }), json!("1a"), r#"args.x: expected a match for /^\d+$/, got "1a""#),
        (
            json!({ "required": ["issue_id"] }),
            json!({ "issueId": 1 }),
            r#"args.x.issue_id: is required (found "issueId": did you mean "issue_id"?)"#,
        ),
        (
            json!({ "properties": { "body": {} }, "additionalProperties": false }),
            json!({ "bdoy": 1 }),
            r#"args.x.bdoy: is not allowed (did you mean "body"?)"#,
        ),
        (json!({ "additionalProperties": false }), json!({ "a": 1 }), "args.x.a: is not allowed"),
        (json!({ "required": ["a", "b"] }), json!({}), "args.x.a: is required; args.x.b: is required"),
        (json!({ "dependentRequired": { "a": ["b"] } }), json!({ "a": 1 }), "args.x.b: is required"),
    ] {
        assert_eq!(refusal_of_x(&schema, &x).as_deref(), Some(expected));
    }
}

#[test]
fn refusals_are_short() {
    let long: Vec<String> = (0..50).map(|number| format!("{number}{}", "k".repeat(900))).collect();
    let schema = json!({ "additionalProperties": { "enum": long[..2] }, "required": long[..3] });
    let arguments = long[3..].iter().map(|key| (key.as_str(), "v".repeat(200))).collect();
    assert!(refusal(&schema, arguments).unwrap().len() < 2000);
}

#[test]
fn null_passes_only_for_an_optional_argument() {
    let schema =
        json!({ "properties": { "a": { "type": "string" }, "b": { "type": "string" } }, "required": ["a"] });
    assert_eq!(refusal(&schema, json!({ "a": "", "b": null })), None);
    assert_eq!(refusal(&schema, json!({ "a": null })).unwrap(), "args.a: expected string, got null");
    assert_eq!(
        refusal_of_x(&json!({ "items": schema }), &json!([{ "a": "", "b": null }, { "a": "", "b": "" }])),
        None
    );
}

#[test]
fn references_are_followed_as_far_as_they_go() {
    let schema = json!({ "properties": {
        "n": { "type": "number" },
        "next": { "$ref": "#" },
        "dangling": { "$ref": "#/$defs/X" },
        "remote": { "$ref": "https://example.invalid/schema.json" },
    } });
    assert_eq!(refusal(&schema, json!({ "dangling": 1, "remote": 1, "next": { "n": 1 } })), None);
    let refused = refusal(&schema, json!({ "dangling": 1, "next": { "next": { "n": true } } }));
    assert_eq!(refused.unwrap(), "args.next.next.n: expected number, got true");
}

#[test]
fn boolean_schemas_and_root_unions() {
    let schema = json!({ "properties": { "yes": true, "no": false }, "oneOf": [{ "required": ["id"] }, { "required": ["slug"] }] });
    assert_eq!(refusal(&schema, json!({ "slug": 1, "yes": 1 })), None);
    assert_eq!(refusal(&schema, json!({ "id": 1, "no": 1 })).unwrap(), "args.no: is not allowed");
    let expected = "args: fits none of its forms (args.id: is required, or args.slug: is required)";
    assert_eq!(refusal(&schema, json!({})).unwrap(), expected);
}

#[test]
fn patterns_refuse_only_where_engines_agree() {
    for (pattern, text) in [
        ("^https\\:\\/\\/", "https://a"),
        ("^\\p{L}+$", "é"),
        ("^\\w+$", "é"),
        ("^a$", "a\n"),
        ("^(?=a)(a)\\1", "b"),
        ("(", "b"),
        ("^[[:alpha:]]$", "a]"),
        ("^[a&&b]$", "&"),
        ("^\\<a\\>$", "<a>"),
        ("^a{,2}$", "a{,2}"),
        ("/^a$/i", "A"),
    ] {
        let schema = json!({ "type": "string", "pattern": pattern });
        assert_eq!(refusal_of_x(&schema, &json!(text)), None, "{pattern}");
        assert!(refusal_of_x(&schema, &json!(1)).is_some(), "{pattern}");
    }
}

#[test]
fn a_malformed_keyword_costs_only_itself() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "integer", "minimum": 0, "exclusiveMinimum": true, "required": true, "maximum": "9", "enum": [], "allOf": {},
    });
    assert_eq!(refusal_of_x(&schema, &json!(10)), None);
    assert_eq!(refusal_of_x(&schema, &json!(-1)).unwrap(), "args.x: expected at least 0, got -1");
    assert!(
        refusal_of_x(&json!({ "enum": ["a", "a"], "type": ["string", "string"] }), &json!("b")).is_some()
    );
}

#[test]
fn doubt_never_refuses() {
    let rebased = json!({ "$id": "https://example.invalid/inner", "items": { "$ref": "#" }, "maxItems": 1 });
    for (schema, x) in [
        (json!({ "format": "email" }), json!("no")),
        (json!({ "not": { "format": "email" } }), json!("no")),
        (json!({ "not": { "pattern": "(" } }), json!("a")),
        (json!({ "not": { "$ref": "#/missing" } }), json!(1)),
        (json!({ "not": { "required": ["a", "b"] } }), json!({ "a": 1, "b": null })),
        (json!({ "oneOf": [{ "format": "email" }, { "format": "uri" }] }), json!("a@b.c")),
        (json!({ "if": { "minimum": "5" }, "then": false }), json!(1)),
        (json!({ "patternProperties": { "(?<=a)": {} }, "additionalProperties": false }), json!({ "ab": 1 })),
        (json!({ "multipleOf": 0.01 }), json!(19.99)),
        (json!({ "minLength": 2 }), json!("😀")),
        (json!({ "type": "string", "nullable": true }), json!(null)),
        (rebased, json!([{}])),
    ] {
        assert_eq!(refusal_of_x(&schema, &x), None, "{schema}");
    }
    assert_eq!(validate("{", "{}"), Ok(()));
    assert!(refusal_of_x(&json!({ "not": { "const": 1 } }), &json!(1)).is_some());
}

#[test]
fn the_largest_ordinary_arguments_are_still_checked() {
    let schema =
        json!({ "items": { "properties": { "id": { "type": "integer" }, "name": { "type": "string" } } } });
    let mut rows = vec![json!({ "id": 1, "name": "abcdefgh" }); 2400];
    rows.push(json!({ "id": "last" }));
    assert_eq!(
        refusal_of_x(&schema, &rows.into()).unwrap(),
        r#"args.x[2400].id: expected integer, got "last""#
    );
}
