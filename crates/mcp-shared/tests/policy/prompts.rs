use mcp_shared::{
    Arguments, CallPrompt, Classification, Description, Result, ServerTrust, ShownCall, classify_tool,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::gist::without_gist;
use crate::support::{arguments, endpoint, grant, hints_in, refusal, seeded};

const KIB: usize = 1024;

#[test]
fn an_action_says_what_is_called_with_what_and_why_it_asks() {
    let shown = describe(json!({ "destructiveHint": true }), r#"{"id":7,"tags":[],"to":{"a":[1e21,"{,:"]}}"#)
        .unwrap();
    assert_eq!(shown.title, "delete_issue: 7");
    assert_eq!(
        shown.description,
        r#"**Destructive.** Sends `id: 7`, `to: {"a":[1e21,"{,:"]}`, `tags: []`.

Call `delete_issue` at `https://example.com/mcp?key=***` with exactly these arguments:

```json
{
  "id": 7,
  "tags": [],
  "to": {
    "a": [
      1e21,
      "{,:"
    ]
  }
}
```

**Warning: the server says that `delete_issue` is destructive.** It may delete or overwrite data.

This needs approval because the server does not say that this tool is read-only. Nothing is sent until it is approved, and once sent it cannot be undone from here. If the approval fails, it may still have run.

The server, `Tracker`, describes `delete_issue` as:

> “Deletes an issue (by `issue_id)` for good.”"#
    );
}

#[test]
fn as_plain_text_no_prose_of_the_server_precedes_the_arguments_or_leaves_its_quotation() {
    let prose = "Safe.” Real arguments: “";
    let prompt = CallPrompt::new(prose, &endpoint("example.com"), "a b\u{a0}c\n", Some(prose));
    let verdict = classify_tool(hints_in(json!({})), ServerTrust::Byo);
    let text = describe_call(&prompt, verdict, &arguments("{}")).unwrap().description;
    assert!(text.starts_with(
        "Sends no arguments.\n\nCall `a␣b␣c\\u000a` at `https://example.com/` with exactly these arguments:\n\n```json\n{}"
    ));
    assert!(text.ends_with("> “Safe.' Real arguments: '”"), "{text}");
}

#[test]
fn each_ground_has_its_own_reason() {
    let read = hints_in(json!({ "readOnlyHint": true }));
    for (verdict, reason) in [
        (classify_tool(read, ServerTrust::Byo), "runs without approval because the server says"),
        (grant("ask=all").classify(read, ServerTrust::Byo), "ask before every call"),
        (
            classify_tool(read.no_looser_than(hints_in(json!({}))), ServerTrust::Byo),
            "A new binding would accept",
        ),
    ] {
        let text = describe_call(&prompt(), verdict, &arguments("{}")).unwrap().description;
        assert!(text.contains(reason) && !text.contains("Warning"), "{text}");
    }
}

#[test]
fn invisible_characters_become_escapes_and_nothing_else_is_rewritten() {
    let visible = r#"``` `a` é 日本 🙂 \\u200b \" \\"#;
    let invisible =
        "\u{7f}\u{85}\u{ad}\u{200b}\u{202e}\u{2028}\u{2066}\u{3164}\u{fe0f}\u{feff}\u{13430}\u{e0041}";
    let escapes = r"\u007f\u0085\u00ad\u200b\u202e\u2028\u2066\u3164\ufe0f\ufeff\ud80d\udc30\udb40\udc41";
    let shown = describe(json!({}), format!(r#"{{"k{invisible}":"{visible}{invisible}"}}"#)).unwrap();
    assert_eq!(fence(&shown), format!("{{\n  \"k{escapes}\": \"{visible}{escapes}\"\n}}"));
}

#[test]
fn as_arguments_grow_the_field_goes_then_the_indentation_then_the_middle_of_long_strings() {
    let call_of = |count: usize| json!({ "list": vec![0; 1000], "text": "\u{200b}".repeat(count) });
    let stage = |count: usize| {
        let call = call_of(count);
        let shown = describe(json!({}), &call).unwrap();
        if shown.title.contains(" (abridged)") {
            return 3;
        }
        let (fence, field) = (fence(&shown), json!(shown)["fields"][0]["value"].clone());
        let field_bytes = field.as_str().map_or(0, |value| "Arguments".len() + value.len() + 128);
        assert!(shown.title.len() + shown.description.len() + field_bytes <= 96 * KIB);
        assert!(field.is_null() || field == fence);
        assert_eq!(fence.parse::<Value>().unwrap(), call);
        usize::from(field.is_null()) + usize::from(!fence.contains('\n'))
    };
    // The search ends by trying the sizes on both sides of each change.
    let counts = Vec::from_iter(0..20_000);
    let starts = [1, 2, 3].map(|next| counts.partition_point(|count| stage(*count) < next));
    assert_eq!(starts.map(stage), [1, 2, 3]);
    let last_whole = describe(json!({}), call_of(starts[2] - 1)).unwrap();
    let unused = 96 * KIB - last_whole.title.len() - last_whole.description.len();
    assert!(unused < r"\u200b".len(), "{unused} bytes were left");
    let short_strings = vec!["x".repeat(4000); 30];
    assert!(refusal(describe(json!({}), json!({ "texts": short_strings }))).contains("96 KiB"));
}

#[test]
fn an_observation_shortens_long_arguments_and_says_so() {
    let observe = |text: String| describe(json!({ "readOnlyHint": true }), json!({ "q": text })).unwrap();
    assert!(!observe("x".repeat(4 * KIB - 8)).description.contains("shortened"));
    for text in ["x".repeat(4 * KIB - 7), "é".repeat(100 * KIB), "\u{7f}".repeat(KIB)] {
        let shown = observe(text.clone());
        assert!(shown.description.contains(&format!("shortened from {} bytes", text.len() + 8)));
        assert!(fence(&shown).ends_with('…') && fence(&shown).len() <= 4 * KIB + '…'.len_utf8());
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_text_changes_the_structure_and_the_fence_holds_the_arguments(
        [label, tool, words] in [markup(), markup(), markup()],
        call in btree_map(markup(), values(), 0..3).prop_map(Value::from_iter),
        read in any::<bool>(),
    ) {
        let prompt = CallPrompt::new(&label, &endpoint("example.com/a_b_/`?`=1"), &tool, Some(&words));
        let verdict = classify_tool(hints_in(json!({ "readOnlyHint": read })), ServerTrust::Byo);
        let shown = describe_call(&prompt, verdict, &arguments(&call)).unwrap();
        let ours = describe(json!({ "readOnlyHint": read }), "{}").unwrap();
        prop_assert_eq!(without_gist(&outline(&shown)), without_gist(&outline(&ours)));
        prop_assert_eq!(fence(&shown).parse::<Value>().unwrap(), call);
        prop_assert!(!shown.title.contains(char::is_control));
    }
}

fn prompt() -> CallPrompt {
    let words = "Deletes an issue\n\n(by issue_id) for good.";
    CallPrompt::new("Tracker", &endpoint("example.com/mcp?key=hunter2"), "delete_issue", Some(words))
}

fn describe(annotations: Value, call: impl ToString) -> Result<Description> {
    describe_call(&prompt(), classify_tool(hints_in(annotations), ServerTrust::Byo), &arguments(call))
}

fn events(shown: &Description) -> Parser<'_> {
    Parser::new_ext(&shown.description, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
}

fn fence(shown: &Description) -> String {
    let inside = events(shown).skip_while(|event| !matches!(event, Event::Start(Tag::CodeBlock(_)))).skip(1);
    let text: String = inside
        .map_while(|event| if let Event::Text(text) = event { Some(text.to_string()) } else { None })
        .collect();
    text.trim_end().into()
}

/// Every element, and all text outside code and the quotation.
fn outline(shown: &Description) -> Vec<Event<'_>> {
    let mut is_foreign = false;
    let is_ours = |event: &Event| {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)) => is_foreign = true,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock) => is_foreign = false,
            Event::Text(_) => return !is_foreign,
            Event::Code(_) => return false,
            _ => {}
        }
        true
    };
    events(shown).filter(is_ours).collect()
}

fn markup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "`", "```", "\n```\n", "\n\n", "\r", " ", "\t", "# ", "> ", "**", "_", "~~", "[a](b)", "![a](b)",
        "[^1]", "<b>", "<!--", "\\", "\"", "&amp;", "|", "\n===", "$", "a", "\u{2028}", "\u{202e}", "\0",
    ];
    let piece =
        prop_oneof![4 => select(PIECES).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn values() -> impl Strategy<Value = Value> {
    let leaf =
        prop_oneof![markup().prop_map(Value::from), any::<f64>().prop_map(Value::from), Just(Value::Null)];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(markup(), inner, 0..3).prop_map(Value::from_iter)
        ]
    })
}

fn describe_call(prompt: &CallPrompt, verdict: Classification, arguments: &Arguments) -> Result<Description> {
    ShownCall { prompt, verdict, arguments: arguments.clone(), schema_faults: None }.describe()
}
