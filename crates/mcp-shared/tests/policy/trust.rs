use std::collections::HashSet;

use mcp_shared::ServerTrust::{Byo, Vetted};
use mcp_shared::{ClassifiedBy, Hints, Mode, Permission, Reason, Tool, catalog_revision, classify_tool};
use serde_json::{Value, json};

use crate::support::{grant, hints_in};

/// `readOnlyHint`, `destructiveHint` and `idempotentHint`.
type Listed = [Option<bool>; 3];

const READ: Listed = [Some(true), None, None];
const REPEATABLE: Listed = [None, Some(false), Some(true)];
const MANUAL: Listed = [None; 3];

#[test]
fn every_set_of_hints_gets_the_documented_verdict_in_both_tiers() {
    for hints in all_hints() {
        for trust in [Byo, Vetted] {
            let verdict = classify_tool(said(hints), trust);
            let expected = match is_read(hints) {
                true => (Mode::Read, ClassifiedBy::ServerAnnotation, Reason::HintedReadOnly),
                false => (Mode::Action, ClassifiedBy::Default, Reason::NotHintedReadOnly),
            };
            assert_eq!((verdict.mode(), verdict.classified_by(), verdict.reason()), expected, "{hints:?}");
            let is_auto_approvable = trust == Vetted && !is_read(hints) && is_repeatable(hints);
            assert_eq!(verdict.is_auto_approvable(), is_auto_approvable, "{hints:?} {trust:?}");
            assert_eq!(verdict.is_called_destructive(), hints[1] == Some(true), "{hints:?}");
        }
    }
}

#[test]
fn only_exact_booleans_are_hints() {
    for odd in [json!("true"), json!("false"), json!(1), json!(0), json!(null), json!([true]), json!({})] {
        for key in ["readOnlyHint", "destructiveHint", "idempotentHint"] {
            assert_eq!(hints_in(json!({ key: odd })), Hints::default(), "{key}: {odd}");
        }
        assert_eq!(hints_in(odd), Hints::default());
    }
    assert_eq!(hints_in(json!({ "readonlyhint": true, "read_only_hint": true })), Hints::default());
    assert_eq!(Tool::parse(r#"{"name":"t","readOnlyHint":true}"#).unwrap().hints, Hints::default());
}

#[test]
fn an_annotated_title_is_shown_and_decides_nothing() {
    let tool = Tool::parse(r#"{"name":"t","annotations":{"title":"Read only"}}"#).unwrap();
    assert_eq!((tool.title.as_deref(), tool.hints), (Some("Read only"), Hints::default()));
}

#[test]
fn a_verdict_is_never_looser_than_one_from_any_earlier_listing() {
    let pairs = all_hints().flat_map(|first| all_hints().map(move |second| [first, second]));
    for history in pairs.flat_map(|[first, second]| all_hints().map(move |third| [first, second, third])) {
        let hints = history.map(said).into_iter().reduce(|earlier, now| now.no_looser_than(earlier)).unwrap();
        let mut since_first_action = history.into_iter().skip_while(|hints| is_read(*hints)).peekable();
        let is_action = since_first_action.peek().is_some();
        let is_auto_approvable = is_action && since_first_action.all(is_repeatable);

        let verdict = classify_tool(hints, Vetted);
        assert_eq!(verdict.mode() == Mode::Action, is_action, "{history:?}");
        assert_eq!(verdict.is_auto_approvable(), is_auto_approvable, "{history:?}");
        assert_eq!(
            classify_tool(said(history[2]).no_looser_than(hints), Vetted),
            verdict,
            "{history:?} once more"
        );
        assert!(!classify_tool(hints, Byo).is_auto_approvable());
    }
}

#[test]
fn tightening_twice_is_tightening_once() {
    let tightened = said(READ).no_looser_than(said(MANUAL));
    assert_eq!(tightened.no_looser_than(said(MANUAL)), tightened);
}

#[test]
fn an_earlier_hint_is_blamed_only_if_a_new_binding_would_decide_otherwise() {
    let ground = |earlier, now, trust| classify_tool(said(now).no_looser_than(said(earlier)), trust).reason();
    assert_eq!(ground(MANUAL, READ, Byo), Reason::StricterBefore);
    assert_eq!(ground(REPEATABLE, READ, Vetted), Reason::StricterBefore);
    assert_eq!(ground(MANUAL, REPEATABLE, Vetted), Reason::StricterBefore);
    assert_eq!(ground(MANUAL, REPEATABLE, Byo), Reason::NotHintedReadOnly);
    assert_eq!(ground(MANUAL, MANUAL, Vetted), Reason::NotHintedReadOnly);
    assert_eq!(ground(REPEATABLE, REPEATABLE, Vetted), Reason::NotHintedReadOnly);
    assert_eq!(ground(READ, MANUAL, Vetted), Reason::NotHintedReadOnly);
}

#[test]
fn of_a_name_listed_twice_with_other_hints_only_a_warning_is_believed() {
    for one in all_hints() {
        for other in all_hints() {
            let warning = (one[1] == Some(true) || other[1] == Some(true)).then_some(true);
            let expected = if one == other { one } else { [None, warning, None] };
            assert_eq!(said(one).merge_duplicate(said(other)), said(expected), "{one:?} {other:?}");
        }
    }
}

#[test]
fn under_ask_all_the_servers_word_counts_only_as_a_warning() {
    for hints in all_hints() {
        let verdict = grant("ask=all").classify(said(hints), Vetted);
        assert_eq!((verdict.mode(), verdict.reason()), (Mode::Action, Reason::AlwaysAsk));
        assert_eq!((verdict.classified_by(), verdict.is_auto_approvable()), (ClassifiedBy::Default, false));
        assert_eq!(verdict.is_called_destructive(), hints[1] == Some(true));
        assert_eq!(grant("access=read").classify(said(hints), Vetted), classify_tool(said(hints), Vetted));
    }
}

#[test]
fn a_permission_loosens_only_an_action_and_yields_to_ask_all() {
    for hints in all_hints() {
        let [rule, read] = [Permission::Rule, Permission::Read].map(|given| said(hints).permitted(given));
        let [by_rule, as_read] = [rule, read].map(|permitted| classify_tool(permitted, Byo));
        assert_eq!(by_rule.mode() == Mode::Read, is_read(hints), "{hints:?}");
        assert_eq!(by_rule.is_auto_approvable(), !is_read(hints), "{hints:?}");
        let by = if is_read(hints) { ClassifiedBy::ServerAnnotation } else { ClassifiedBy::User };
        assert_eq!((as_read.mode(), as_read.classified_by()), (Mode::Read, by), "{hints:?}");
        assert!(!classify_tool(read, Vetted).is_auto_approvable(), "{hints:?}");
        assert!(grant("access=read").allows_hints(read), "{hints:?}");
        assert_eq!(grant("access=read").allows_hints(rule), is_read(hints), "{hints:?}");
        for permitted in [rule, read] {
            let verdict = grant("ask=all").classify(permitted, Vetted);
            assert_eq!((verdict.mode(), verdict.is_auto_approvable()), (Mode::Action, false), "{hints:?}");
        }
    }
}

#[test]
fn hints_are_stricter_if_any_one_of_them_is() {
    let risk = |hint: Option<bool>, safe: bool| hint.map_or(1, |said| if said == safe { 0 } else { 2 });
    for earlier in all_hints() {
        for now in all_hints() {
            let mut safe = [true, false, true].into_iter().enumerate();
            let expected = safe.any(|(at, safe)| risk(now[at], safe) > risk(earlier[at], safe));
            assert_eq!(said(now).is_stricter_than(said(earlier)), expected, "{earlier:?} to {now:?}");
        }
    }
}

#[test]
fn stored_hints_keep_their_meaning() {
    let stored = [
        (1, said(READ)),
        (2, said([Some(false), None, None])),
        (4, said([None, Some(true), None])),
        (24, said(REPEATABLE)),
        (32, said([None, None, Some(false)])),
        (65, said(READ).no_looser_than(said(REPEATABLE))),
        (193, said(READ).no_looser_than(said(MANUAL))),
    ];
    for (number, hints) in stored {
        assert_eq!(json!(hints), json!(number));
        assert_eq!(serde_json::from_value::<Hints>(json!(number)).unwrap(), hints);
    }
}

#[test]
fn the_revision_changes_with_each_name_and_hint() {
    let of_hints = all_hints().map(|hints| catalog_revision([("a", said(hints))]));
    let of_names = [&[][..], &["b"], &["a", "b"], &["a\0b"], &["ab", "c"], &["a", "bc"]]
        .map(|names| catalog_revision(names.iter().map(|name| (*name, Hints::default()))));
    assert_eq!(of_hints.chain(of_names).collect::<HashSet<_>>().len(), 27 + 6);
    assert_eq!(catalog_revision([]), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
}

#[test]
fn the_revision_ignores_order_history_and_everything_else_in_a_listing() {
    let revision = catalog_revision([("a", said(READ)), ("b", said(MANUAL))]);
    let with_more = hints_in(json!({ "readOnlyHint": true, "title": "A", "openWorldHint": true }));
    assert_eq!(catalog_revision([("b", said(MANUAL)), ("a", with_more)]), revision);
    assert_eq!(
        catalog_revision([("a", said(READ).no_looser_than(said(MANUAL))), ("b", said(MANUAL))]),
        revision
    );
}

fn all_hints() -> impl Iterator<Item = Listed> {
    (0..27).map(|number| [1, 3, 9].map(|place| [None, Some(false), Some(true)][number / place % 3]))
}

fn said(hints: Listed) -> Hints {
    thread_local!(static PARSED: Vec<(Listed, Hints)> = all_hints().map(|it| (it, hints_in(listed(it)))).collect());
    PARSED.with(|parsed| parsed.iter().find(|(known, _)| *known == hints).unwrap().1)
}

fn listed(hints: Listed) -> Value {
    let keys = ["readOnlyHint", "destructiveHint", "idempotentHint"];
    keys.into_iter().zip(hints).filter_map(|(key, hint)| Some((key, hint?))).collect()
}

fn is_read(hints: Listed) -> bool {
    hints[0] == Some(true)
}

fn is_repeatable(hints: Listed) -> bool {
    hints[1..] == [Some(false), Some(true)]
}
