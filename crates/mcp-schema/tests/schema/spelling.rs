use mcp_schema::find_slip;
use serde_json::{Value, json};

fn options() -> Value {
    json!({ "type": "object", "properties": { "dryRun": {} } })
}

/// The path of the slip in the argument `o`, which has this schema and this value.
fn slip(schema: &Value, value: &Value) -> Option<String> {
    let root = json!({ "properties": { "o": schema }, "$defs": { "options": options() } });
    let slip = find_slip(&root.to_string(), &json!({ "o": value }).to_string())?;
    assert_eq!(slip.meant, "dryRun");
    Some(slip.path)
}

#[test]
fn a_slip_is_found_through_references_unions_arrays_and_the_values_of_maps() {
    let wrong = json!({ "dry_run": true });
    let optional = json!({ "anyOf": [{ "$ref": "#/$defs/options" }, { "type": "null" }] });
    for (schema, value, path) in [
        (options(), wrong.clone(), "o.dry_run"),
        (optional, wrong.clone(), "o.dry_run"),
        (json!({ "items": options() }), json!([{ "dryRun": 1, "other": 2 }, wrong]), "o[1].dry_run"),
        (json!({ "additionalProperties": options() }), json!({ "any": wrong }), "o.any.dry_run"),
    ] {
        assert_eq!(slip(&schema, &value).as_deref(), Some(path), "{schema}");
    }
}

#[test]
fn a_key_passes_wherever_some_branch_may_allow_it() {
    let beside = |keyword: &str, value: Value| json!({ "properties": { "dryRun": {} }, keyword: value });
    for schema in [
        json!({ "type": "object" }),
        beside("additionalProperties", json!({ "type": "boolean" })),
        beside("additionalProperties", json!(true)),
        beside("patternProperties", json!({ "_": {} })),
        beside("required", json!(["dry_run"])),
        beside("then", json!({ "properties": { "dry_run": {} } })),
        json!({ "anyOf": [options(), { "type": "object" }] }),
        json!({ "anyOf": [options(), { "properties": { "dry_run": {} } }] }),
        json!({ "anyOf": [options(), { "$ref": "https://example.com/other" }] }),
    ] {
        assert_eq!(slip(&schema, &json!({ "dry_run": true })), None, "{schema}");
    }
    let or_map = json!({ "anyOf": [{ "properties": { "inner": options() } }, { "type": "object" }] });
    assert_eq!(slip(&or_map, &json!({ "inner": { "dry_run": true } })), None);
}

#[test]
fn what_lies_beyond_the_allowance_of_work_is_left_to_the_server() {
    let after = |count| {
        let mut items = vec![json!({ "dryRun": true }); count];
        items.push(json!({ "dry_run": true }));
        slip(&json!({ "items": options() }), &items.into())
    };
    assert_eq!([after(1000), after(40_000)], [Some("o[1000].dry_run".into()), None]);
}
