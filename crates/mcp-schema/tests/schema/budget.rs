use mcp_schema::{Tool, tool_declaration};
use serde_json::json;

use crate::support::{assert_compiles, gadget, object_of, tool, types};

/// The types of `count` tools, each with `width` nested members and a comment of `comment_bytes` on `top`.
fn catalog(count: usize, width: usize, comment_bytes: usize) -> String {
    let names: Vec<String> = (0..count).map(|number| format!("tool_{number}")).collect();
    let schema = |name: &String| {
        let nested =
            object_of(width, |member| (format!("{name}_deep_{member}"), json!({ "type": "string" })));
        let description = format!("About {name}: {} END", "x".repeat(comment_bytes));
        json!({ "properties": { "top": { "type": "number", "description": description }, "nested": nested } })
            .to_string()
    };
    let schemas: Vec<String> = names.iter().map(schema).collect();
    let described = |(name, schema)| Tool { description: Some("Does a thing."), ..tool(name, schema) };
    types(
        &names
            .iter()
            .map(String::as_str)
            .zip(schemas.iter().map(String::as_str))
            .map(described)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn comments_go_before_deep_types_and_deep_types_before_tools() {
    let counts = |text: &str| {
        [" END", "_deep_0?", "top?: number", "Does a thing."].map(|part| text.matches(part).count())
    };
    let texts = [catalog(100, 4, 20), catalog(100, 4, 500), catalog(100, 40, 500)];
    assert_eq!(counts(&texts[0]), [100, 100, 100, 100]);
    assert_eq!(counts(&texts[1]), [0, 100, 100, 100]);
    assert_eq!(texts[1].matches("About tool_").count(), 100);
    assert!(matches!(counts(&texts[2]), [0, ..50, 100, 100]), "{:?}", counts(&texts[2]));
    let call = "s.tool99({ top: 1, nested: { tool_99_deep_3: '' } })";
    assert_compiles("order", &texts.map(|text| gadget(&text, &[call], &["s.tool99({ top: '' })"])));
}

#[test]
fn a_repeated_comment_goes_before_any_is_shortened() {
    let names: Vec<String> = (0..100).map(|number| format!("t{number}")).collect();
    let common = json!({ "type": "string", "description": format!("{} END", "y".repeat(550)) });
    let schemas: Vec<String> = names
        .iter()
        .map(|name| json!({ "properties": { name: {}, "common": common } }).to_string())
        .collect();
    let text =
        types(&names.iter().zip(&schemas).map(|(name, schema)| tool(name, schema)).collect::<Vec<_>>());
    assert_eq!([text.matches("y END").count(), text.matches("common?: string").count()], [1, 100]);
}

#[test]
fn common_arguments_are_shared_before_any_type_is_cut() {
    let names: Vec<String> = (0..100).map(|number| format!("t{number}")).collect();
    let schema = |name: &String| {
        let mut schema = object_of(30, |n| (format!("paging_option_{n}"), json!({ "type": "number" })));
        schema["properties"][name] =
            object_of(4, |n| (format!("{name}_deep_{n}"), json!({ "type": "string" })));
        schema["additionalProperties"] = json!(name != "t0");
        schema.to_string()
    };
    let schemas: Vec<String> = names.iter().map(schema).collect();
    let text =
        types(&names.iter().zip(&schemas).map(|(name, schema)| tool(name, schema)).collect::<Vec<_>>());
    assert_eq!([text.matches("paging_option_0?").count(), text.matches("_deep_0?").count()], [1, 100]);
    let refused = ["s.t1({ paging_option_9: '' })", "s.t0({ other: 1 })"];
    assert_compiles("bases", &[gadget(&text, &["s.t1({ paging_option_9: 1, other: 1 })"], &refused)]);
}

#[test]
fn four_hundred_tools_keep_a_method_and_a_purpose_and_the_rest_are_named() {
    let names = Vec::from_iter((0..430).map(|number| format!("list_shared_mailbox_{number}")));
    let schemas = Vec::from_iter(
        names.iter().map(|name| object_of(9, |n| (format!("{name}_{n}"), json!({}))).to_string()),
    );
    let description = "Lists what is in a mailbox. ".repeat(20);
    let described = names
        .iter()
        .zip(&schemas)
        .map(|(name, schema)| Tool { description: Some(&description), ..tool(name, schema) });
    let text = types(&Vec::from_iter(described));
    assert_eq!(text.matches("/** Lists what is in a mailbox").count(), 400);
    assert!(text.contains("listSharedMailbox399(") && !text.contains("listSharedMailbox400("));
    assert!(text.contains(" list_shared_mailbox_400 ") && text.ends_with(" list_shared_mailbox_429 */\n"));
    assert_compiles("index", &[gadget(&text, &["s.listSharedMailbox399({ any: 1 })"], &[])]);
}

#[test]
fn long_names_are_declared_named_or_counted() {
    let names: Vec<String> = (0..5000).map(|number| format!("t{number}_{}", "n".repeat(500))).collect();
    let text =
        types(&names.iter().map(|name| tool(name, r#"{"properties": {"a": {}}}"#)).collect::<Vec<_>>());
    let declared = text.matches("): Read;").count();
    let (head, tail) = text.rsplit_once(" (and ").unwrap();
    let named = head.rsplit('\n').next().unwrap().split_whitespace().count();
    let counted: usize = tail.split(' ').next().unwrap().parse().unwrap();
    assert!(declared > 20 && named > 0, "{declared}, {named}");
    assert_eq!(declared + named + counted, 5000);
    assert_compiles("long-names", &[text]);
}

#[test]
fn one_huge_tool_costs_the_others_nothing_and_keeps_its_declaration() {
    let zones: Vec<String> = (0..6000).map(|number| format!("Some/Time_Zone_{number}")).collect();
    let huge = json!({ "properties": { "zone": { "enum": zones } } }).to_string();
    let small = json!({ "properties": { "a": object_of(9, |n| (format!("member{n}"), json!({ "description": "Kept." }))) } }).to_string();
    let text = types(&[tool("huge", &huge), tool("small", &small)]);
    assert!(text.contains("zone?: string") && text.contains("member8?") && text.contains("Kept."));
    assert!(tool_declaration("S", &tool("huge", &huge), 256 * 1024).contains("Some/Time_Zone_5999"));
}
