//! `access`, `ask` and each new `arg.NAME` can only narrow a grant.

use std::cell::Cell;

use mcp_shared::{Grant, Hints, Mode, ServerTrust};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{arguments, hints_in, limited, seeded};

const NAMES: [&str; 4] = ["a", "A", "b", "c"];
const NEW_KEYS: [&str; 6] = ["access", "ask", "arg.a", "arg.A", "arg.b", "arg.c"];

#[test]
fn adding_a_new_key_name_never_widens_what_can_be_sent() {
    let keys = subsequence(NEW_KEYS.to_vec(), 1..4)
        .prop_shuffle()
        .prop_flat_map(|keys| Vec::from_iter(keys.into_iter().map(pairs)));
    let inputs = (select(&["", "tool=t", "tool=u"][..]), keys, schemas(), hints(), vec(calls(), 8));
    let compared = Cell::new(0);
    let outcome = TestRunner::new(seeded(1500)).run(&inputs, |(tools, keys, schema, hints, calls)| {
        let parse = |keys: &[String]| Grant::parse(&format!("{tools}&{}", keys.join("&")));
        let Ok(narrower) = parse(&keys) else { return Ok(()) };
        let wider = parse(&keys[1..]).unwrap();
        for (sent, ease) in calls.iter().filter_map(|call| send(&narrower, &schema, hints, call)) {
            let before = send(&wider, &schema, hints, &sent);
            prop_assert!(before.is_some_and(|before| before.0 == sent && before.1 >= ease), "{}", sent);
            compared.set(compared.get() + usize::from(!wider.choice().limits.is_empty()));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(compared.get() > 200, "only {} calls passed two limits", compared.get());
}

/// What a call of the tool `t` sends, and how easily: 0 after a prompt, 1 by a rule, 2 at once.
fn send(grant: &Grant, schema: &Value, hints: Hints, call: &Value) -> Option<(Value, u8)> {
    let is_read = |grant: &Grant| grant.classify(hints, ServerTrust::Vetted).mode() == Mode::Read;
    if !grant.covers("t") || grant.choice().read_only && !is_read(&Grant::default()) {
        return None;
    }
    let mut sent = arguments(call);
    if !grant.choice().limits.is_empty() {
        sent = limited(grant, schema).ok()?.apply(sent).ok()?;
    }
    let by_rule = grant.classify(hints, ServerTrust::Vetted).is_auto_approvable();
    Some((sent.as_str().parse().unwrap(), if is_read(grant) { 2 } else { by_rule.into() }))
}

fn pairs(key: &'static str) -> impl Strategy<Value = String> {
    let values: &[&str] = match key {
        "access" => &["read"],
        "ask" => &["all"],
        _ => &["1", "2"],
    };
    vec(select(values), 1..3)
        .prop_map(move |values| Vec::from_iter(values.iter().map(|value| format!("{key}={value}"))).join("&"))
}

fn schemas() -> impl Strategy<Value = Value> {
    let kinds = vec(select(&["string", "string", "string", "integer", "number", "array"][..]), 4);
    (kinds, subsequence(NAMES.to_vec(), 3..=4)).prop_map(|(kinds, required)| {
        let properties: Value =
            NAMES.into_iter().zip(kinds.iter().map(|kind| json!({ "type": kind }))).collect();
        json!({ "properties": properties, "required": required })
    })
}

fn hints() -> impl Strategy<Value = Hints> {
    let repeatable = json!({ "destructiveHint": false, "idempotentHint": true });
    select([json!({}), json!({ "readOnlyHint": true }), repeatable].map(hints_in).to_vec())
}

fn calls() -> impl Strategy<Value = Value> {
    let values = select(vec![json!("1"), json!("2"), json!(1), json!(2), json!(null)]);
    btree_map(select(&["a", "A", "b", "B", "c", "d"][..]), values, 0..3).prop_map(Value::from_iter)
}
