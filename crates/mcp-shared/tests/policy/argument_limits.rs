use mcp_shared::{Arguments, Limited, Result};
use serde_json::{Value, json};

use crate::support::{arguments, grant, limited, refusal};

#[test]
fn a_tool_must_require_each_limited_argument_as_one_scalar_type() {
    let status = |fragment: &str, repo: Value, required: &[&str]| {
        let schema =
            json!({ "properties": { "owner": { "type": "string" }, "repo": repo }, "required": required });
        limited(&grant(&format!("arg.repo=1&arg.owner=a&{fragment}")), &schema).map(drop)
    };
    let (string, both) = (|| json!({ "type": "string" }), ["owner", "repo"]);
    assert_eq!(status("", string(), &both), Ok(()));
    assert_eq!(status("", json!({ "type": ["string", "null"] }), &both), Ok(()));
    assert_eq!(status("", string(), &["repo"]), Err(0));
    assert_eq!(status("", string(), &["owner"]), Err(1));
    assert_eq!(status("tool=other", string(), &["owner"]), Err(1));
    assert_eq!(status("tool=t", string(), &[]), Ok(()));
    assert_eq!(status("tool=t&arg.zone=z", string(), &["owner", "repo", "zone"]), Err(2));
    for loose in
        [json!({}), json!(true), json!({ "type": ["string", "integer"] }), json!({ "type": "array" })]
    {
        assert_eq!(status("tool=t", loose.clone(), &both), Err(1), "{loose}");
    }
}

#[test]
fn a_value_is_read_as_the_declared_type_or_keeps_the_tool_out() {
    for (kind, text, value) in [
        ("string", "007", Some(json!("007"))),
        ("boolean", "false", Some(json!(false))),
        ("boolean", "True", None),
        ("integer", "-7", Some(json!(-7))),
        ("integer", "9007199254740991", Some(json!(9_007_199_254_740_991_i64))),
        ("integer", "9007199254740992", None),
        ("integer", "-9007199254740992", None),
        ("integer", "007", None),
        ("integer", "%2B7", None),
        ("integer", "1.5", None),
        ("number", "7", Some(json!(7))),
        ("number", "1.50", Some(json!(1.5))),
        ("number", "0.30000000000000004", Some(json!(0.1 + 0.2))),
        ("number", "9007199254740993", None),
        ("number", "-1e300", None),
        ("number", "+1.5", None),
        ("number", "NaN", None),
    ] {
        let values = one_argument(kind, &format!("arg.v={text}")).ok().map(|it| it.values().to_vec());
        assert_eq!(values, value.map(|value| vec![("v".into(), vec![value])]), "{kind} {text}");
    }
}

#[test]
fn values_are_compared_exactly_and_as_their_type() {
    for (kind, text, allowed, refused) in [
        ("string", "7", &[r#""7""#, r#""\u0037""#][..], &["7", r#""7 ""#, r#""""#, r#"["7"]"#, "null"][..]),
        ("string", "é", &[r#""é""#], &[r#""É""#, r#""e\u0301""#, r#""é\u200b""#, r#""é\ud800""#]),
        ("integer", "7", &["7"], &[r#""7""#, "7.5", "-7", "[7]", "null"]),
        ("number", "0.3", &["0.3"], &["0.30000000000000004", r#""0.3""#]),
        ("number", "1.0", &["1"], &["10"]),
        ("number", "1e-6", &["0.000001"], &["0"]),
        ("boolean", "true", &["true"], &["false", "1", r#""true""#, "null"]),
    ] {
        let limits = one_argument(kind, &format!("arg.v={text}")).unwrap();
        let call = |value| format!(r#"{{"v":{value}}}"#);
        for value in allowed {
            assert_eq!(sent(&limits, &call(value)), Ok(call(value)));
        }
        for value in refused {
            assert!(refusal(sent(&limits, &call(value))).contains(r#"the argument "v" to "#), "{value}");
        }
    }
}

#[test]
fn lone_values_are_filled_in_and_no_other_byte_changes() {
    let limits = repository("arg.owner=acme&arg.repo=si%22te");
    for (given, expected) in [
        ("{}", r#"{"owner":"acme","repo":"si\"te"}"#),
        (r#"{"owner":"acme"}"#, r#"{"repo":"si\"te","owner":"acme"}"#),
        (r#"{"body":{"repo":1e21}}"#, r#"{"owner":"acme","repo":"si\"te","body":{"repo":1e21}}"#),
    ] {
        assert_eq!(sent(&limits, given).unwrap(), expected);
        assert_eq!(sent(&limits, expected).unwrap(), expected);
    }
}

#[test]
fn one_of_several_values_must_be_given() {
    let limits = repository("arg.repo=site&arg.repo=docs");
    assert!(sent(&limits, r#"{"repo":"site"}"#).is_ok() && sent(&limits, r#"{"repo":"docs"}"#).is_ok());
    for given in
        ["{}", r#"{"repo":null}"#, r#"{"repo":"x","repo":"site"}"#, r#"{"repo":"site","r\u0065po":"x"}"#]
    {
        assert_eq!(
            refusal(sent(&limits, given)),
            r#"The grant limits the argument "repo" to "docs" or "site"."#
        );
    }
}

#[test]
fn other_spellings_and_undeclared_arguments_are_refused() {
    let limits = repository("arg.repo=site&arg.task=1");
    for key in ["Repo", "REPO", "repo ", "re_po", "re\u{200b}po", "ta\u{17f}\u{212a}"] {
        let message = refusal(sent(&limits, &json!({ key: "other" }).to_string()));
        assert!(message.contains("refuses the spelling"), "{key}: {message}");
    }
    for key in ["repository", "__proto__", "", "Body"] {
        let message = refusal(sent(&limits, &json!({ key: "other" }).to_string()));
        assert!(message.contains(&format!(r#"undeclared argument "{key}""#)), "{message}");
    }
    assert!(sent(&limits, r#"{"body":1,"owner":2,"related_repo":3}"#).is_ok());
}

#[test]
fn arguments_are_one_json_object_of_at_most_four_mebibytes() {
    for text in ["", "[]", "null", " {}"] {
        assert!(refusal(Arguments::stringified(text.into())).contains("JSON object"), "{text}");
    }
    let of_size = |bytes: usize| Arguments::stringified(format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8)));
    assert!(of_size(4 << 20).is_ok());
    assert!(refusal(of_size((4 << 20) + 1)).contains("4 MiB"));
}

fn one_argument(kind: &str, fragment: &str) -> Result<Limited, usize> {
    limited(&grant(fragment), &json!({ "properties": { "v": { "type": kind } }, "required": ["v"] }))
}

fn repository(fragment: &str) -> Limited {
    let names = ["task", "repo", "Repo", "related_repo", "owner", "body"];
    let properties: Value = names.into_iter().map(|name| (name, json!({ "type": "string" }))).collect();
    limited(&grant(fragment), &json!({ "properties": properties, "required": ["owner", "repo", "task"] }))
        .unwrap()
}

fn sent(limits: &Limited, given: &str) -> Result<String> {
    limits.apply(arguments(given)).map(|sent| sent.as_str().to_owned())
}
