use mcp_schema::{
    Session, Tool, header_parameters, session_types, tool_declaration, top_level_arguments, validate,
};
use serde_json::{Value, json};

use crate::support::{assert_compiles, gadget, object_of, tool, types};

/// The Worker's stack. Unoptimised frames are several times larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 1024 * 1024 } else { 256 * 1024 };

#[test]
fn server_text_stays_text() {
    let attacks = [
        "*/ export const injected = 1; /*",
        "**// export const injected = 1;",
        "*\u{0}/ ends with *",
        "\n```\n`````ts\n~~~\n",
        "a\u{2028}export const injected = 1;\u{2029}\r\u{85}\u{202e}",
        "\"; export const injected = \"\\",
        "a\u{200b}\u{2060}\u{e0041}\u{e007f}b",
        "@ts-expect-error",
        "/ * @ts-expect-error",
    ];
    let modules = attacks.map(|attack| {
        let property =
            json!({ "enum": [attack], "description": attack, "default": attack, "format": attack });
        let schema = json!({ "properties": { attack: property }, "required": [attack] }).to_string();
        let tools =
            [Tool { description: Some(attack), output_schema: Some(&schema), ..tool(attack, &schema) }];
        let text = session_types(&Session {
            type_name: "S",
            notes: &[attack.into()],
            instructions: Some(attack),
            tools: &tools,
            further: &[attack],
        });
        assert!(
            !text.contains("```") && !text.contains(['\u{2028}', '\u{2029}', '\r', '\0', '\u{202e}']),
            "{text}"
        );
        assert!(!text.contains(['\u{200b}', '\u{2060}', '\u{e0041}', '\u{e007f}']), "{text}");
        let literal = Value::from(attack);
        gadget(&text, &[&format!("s.callTool({literal}, {{ {literal}: {literal} }})")], &["injected"])
    });
    assert_compiles("hostile-text", &modules);
}

#[test]
fn the_invisible_ranges_hold_exactly_the_invisible_characters() {
    let in_ranges: std::collections::BTreeSet<u32> = mcp_schema::invisible_ranges().flatten().collect();
    let invisible = (char::MIN..=char::MAX).filter(|character| mcp_schema::is_invisible(*character));
    assert_eq!(in_ranges, invisible.map(u32::from).collect());
}

#[test]
fn definitions_cannot_take_names_that_the_file_needs() {
    let names = [
        "S",
        "Promise",
        "Record",
        "McpCallResult",
        "TArgs",
        "Args",
        "Read",
        "Name",
        "string",
        "A",
        "a",
        "A2",
        "Output",
    ];
    let mut schema =
        object_of(names.len(), |n| (names[n].into(), json!({ "$ref": format!("#/$defs/{}", names[n]) })));
    schema["$defs"] =
        names.iter().map(|&name| (name, json!({ "type": "object", "required": [name] }))).collect();
    let text = types(&[tool("t", &schema.to_string())]);
    assert_compiles(
        "hostile-names",
        &[gadget(&text, &["(await s.t({ a: { a: 1 } })).status"], &["s.t({ a: { A: 1 } })"])],
    );
}

/// `x` is the first of `length` definitions, each made by `link` from a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> String {
    let reference = |number: usize| json!({ "$ref": format!("#/$defs/d{}", number % length) });
    let definitions: Value =
        (0..length).map(|number| (format!("d{number}"), link(reference(number + 1)))).collect();
    json!({ "properties": { "x": reference(0), "n": { "type": "number" } }, "$defs": definitions })
        .to_string()
}

fn runaway_schemas() -> Vec<String> {
    let with_x = |x: Value| json!({ "properties": { "x": x, "n": { "type": "number" } } }).to_string();
    let choice = |n| json!({ "anyOf": (0..9).map(|m| json!({ "type": "object", "required": [format!("k{n}_{m}")] })).collect::<Value>() });
    vec![
        chain(5000, |next| next),
        chain(5000, |next| json!({ "allOf": [next] })),
        chain(60, |next| json!({ "anyOf": [next, next, { "allOf": [next, next] }] })),
        chain(60, |next| json!({ "not": next, "if": next, "then": next, "else": next })),
        chain(
            3000,
            |next| json!({ "properties": { "x": next, "y": next }, "items": next, "nullable": true }),
        ),
        chain(
            9,
            |next| json!({ "anyOf": [{ "type": "array", "items": next }, { "properties": { "x": next } }] }),
        ),
        with_x(
            json!({ "anyOf": [{ "allOf": (0..12).map(choice).collect::<Value>() }, { "type": ["array", "string", "object"] }] }),
        ),
        with_x((0..120).fold(json!({}), |inner, _| json!({ "items": inner }))),
        with_x(json!({ "properties": (0..50_000).map(|n| (format!("p{n}"), json!({}))).collect::<Value>() })),
        with_x(
            json!({ "anyOf": (0..30_000).map(|n| json!({ "minItems": 90_000 - n })).chain([json!({})]).collect::<Value>() }),
        ),
        with_x(json!({ "allOf": vec![json!({ "pattern": "^((a{1,900}){1,900}b|(a+)+)$" }); 2000] })),
    ]
}

#[test]
fn runaway_schemas_end_within_the_stack() {
    let run = || {
        let nested = |wrap: fn(Value) -> Value| (0..120).fold(json!(1), |inner, _| wrap(inner));
        let values = [
            nested(|x| json!({ "x": x })),
            nested(|x| json!([x])),
            json!(vec![0; 30_000]),
            json!("a".repeat(4000)),
        ];
        let mut modules = Vec::new();
        for (number, schema) in runaway_schemas().iter().enumerate() {
            for x in &values {
                assert_eq!(validate(schema, &json!({ "x": x }).to_string()), Ok(()), "schema {number}");
            }
            assert!(validate(schema, r#"{"n": "", "x": 1}"#).is_err(), "schema {number}");
            assert_eq!(top_level_arguments(schema).len(), 2);
            assert!(
                header_parameters(&schema.replacen('{', r#"{"title":"x-mcp-header","#, 1))
                    .unwrap()
                    .is_empty()
            );
            let neighbour = tool("fine", r#"{"properties": {"a": {"type": "string"}}}"#);
            let refused = ["s.fine({ a: 1 })", "s.t({ n: '' })"];
            modules.push(gadget(&types(&[tool("t", schema), neighbour]), &["s.t({ n: 1 })"], &refused));
            modules.push(tool_declaration("S", &tool("t", schema), 256 * 1024));
        }
        modules
    };
    assert_compiles(
        "runaway",
        &std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap(),
    );
}
