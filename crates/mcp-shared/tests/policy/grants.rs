use mcp_shared::{ArgumentLimit, Choice, Grant, Props};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::support::{endpoint, grant, refusal, seeded};

#[test]
fn each_spelling_has_one_canonical_form() {
    for (typed, canonical) in [
        ("", ""),
        ("&&", ""),
        ("tool=b&tool=a&tool=b", "tool=b&tool=a&tool=b"),
        ("tool=%20a+b%20&tool=", "tool=a+b"),
        ("tool=x_a&server=+x+&server=y", "server=x&tool=x_a"),
        ("access=read", "tools=narrowed&access=read"),
        ("+Access=READ+&access=read", "tools=narrowed&access=read"),
        ("ask=all&tools=narrowed&tools=narrowed", "tools=narrowed&ask=all"),
        ("ask=all&tool=b&tool=a&tool=b", "tools=narrowed&tool=a&tool=b&ask=all"),
        ("arg.r=2&ARG.O=+a&arg.r=1&arg.r=2", "tools=narrowed&arg.O=+a&arg.r=1&arg.r=2"),
        ("arg.a.b=%26%3D%23", "tools=narrowed&arg.a.b=%26%3D%23"),
        (
            "arg.o=a&ask=all&access=read&tool=x_t&server=x",
            "server=x&tools=narrowed&tool=x_t&access=read&ask=all&arg.o=a",
        ),
    ] {
        assert_eq!(grant(typed).fragment(), canonical, "{typed}");
    }
}

#[test]
fn a_resource_url_has_a_fragment_only_if_the_grant_has_a_key() {
    let endpoint = endpoint("https://mcp.example.com/mcp?team=a");
    assert_eq!(grant("").resource_url(&endpoint), "https://mcp.example.com/mcp?team=a");
    assert_eq!(grant("tool=a").resource_url(&endpoint), "https://mcp.example.com/mcp?team=a#tool=a");
}

#[test]
fn what_is_not_known_is_refused_by_name() {
    for (fragment, cause) in [
        ("acces=read", r#"unknown key "acces""#),
        ("read", r#"unknown key "read""#),
        ("arg=x", r#"unknown key "arg""#),
        ("tool.a=x", r#"unknown key "tool.a""#),
        ("access.a=read", r#"unknown key "access.a""#),
        ("access=write", r#"unknown value "write" for access"#),
        ("access=read&access=all", r#"unknown value "all" for access"#),
        ("access", r#"unknown value "" for access"#),
        ("ask=never", r#"unknown value "never" for ask"#),
        ("arg.=x", "needs a name and a value"),
        ("arg.owner=", r#""owner" needs a name and a value"#),
        ("arg.owner=a&arg.owner=+", r#""owner" needs a name and a value"#),
        ("arg.repo=a&arg.Repo=b", r#"both "repo" and "Repo""#),
        ("arg.repo_id=a&arg.repoId=a", r#"both "repo_id" and "repoId""#),
    ] {
        let message = refusal(Grant::parse(fragment));
        assert!(message.contains(cause), "{fragment}: {message}");
    }
    let no_values = ArgumentLimit { argument: "owner".into(), values: Vec::new() };
    assert!(Grant::new(Choice { limits: vec![no_values], ..Choice::default() }).is_err());
    assert!(serde_json::from_value::<Grant>(json!("ask=never")).is_err());
    assert!(serde_json::from_value::<Choice>(json!({ "readonly": true })).is_err());
}

#[test]
fn a_grant_may_reach_each_limit_and_not_pass_it() {
    let pairs = |count, pair: fn(usize) -> String| Vec::from_iter((0..count).map(pair)).join("&");
    let cases: [(usize, &dyn Fn(usize) -> String); 5] = [
        (200, &|count| pairs(count, |n| format!("tool=t{n}"))),
        (8, &|count| pairs(count, |n| format!("arg.a{n}=x"))),
        (20, &|count| pairs(count, |n| format!("arg.a={n}&arg.a={n}"))),
        (256, &|count| format!("arg.a={}", "é".repeat(count))),
        (256, &|count| format!("arg.{}=x", "é".repeat(count))),
    ];
    for (most, fragment) in cases {
        assert!(Grant::parse(&fragment(most)).is_ok(), "{}", fragment(1));
        assert!(refusal(Grant::parse(&fragment(most + 1))).contains(&most.to_string()), "{}", fragment(1));
    }
}

#[test]
fn a_grant_covers_the_names_that_both_server_and_tool_let_through() {
    let names = ["a", "x_a", "x_b", "xy_a", "x_y_a", "x_", "portal_toggle"];
    for (fragment, covered) in [
        ("", &names[..]),
        ("tools=narrowed&access=read", &names),
        ("tool=a&tool=x_b&tool=X_A", &["a", "x_b"]),
        ("server=x", &["x_a", "x_b", "x_y_a"]),
        ("server=x&tool=x_a&tool=xy_a", &["x_a"]),
        ("server=x_y", &[]),
        ("server=", &[]),
        ("server=portal&tool=portal_toggle", &[]),
        ("tool=", &[]),
        ("tools=narrowed", &[]),
        ("tools=narrowed&tool=a", &[]),
        ("tools=a&tool=a", &[]),
        ("tools=a&access=read", &[]),
        ("tools=narrowed&tools=a&ask=all", &[]),
    ] {
        for grant in [grant(fragment), grant(&grant(fragment).fragment())] {
            assert_eq!(
                Vec::from_iter(names.into_iter().filter(|name| grant.covers(name))),
                covered,
                "{fragment}"
            );
        }
    }
}

#[test]
fn conditions_are_worded_whole_and_no_value_can_add_one() {
    assert!(grant("tool=a").conditions().is_empty());
    assert_eq!(
        grant("arg.repo_id=b&arg.repo_id=a&ask=all&access=read").conditions(),
        ["Read-only tools only.", "Asks before every call.", r#"Always sends repo_id = "a" or "b"."#]
    );
    assert_eq!(
        grant("arg.a.+Read-only=x%22.+Read-only+tools+only.%E2%80%AE").conditions(),
        [r#"Always sends "a. Read-only" = "x\". Read-only tools only.\u202e"."#]
    );
    let long = "v".repeat(256);
    assert!(grant(&format!("arg.a={long}")).conditions()[0].contains(&long));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_grant_survives_its_url_and_its_storage(choice in choices()) {
        let made = Grant::new(choice).unwrap();
        let url = Url::parse(&made.resource_url(&endpoint("https://mcp.example.com/mcp"))).unwrap();
        prop_assert_eq!(&grant(url.fragment().unwrap_or_default()), &made);
        prop_assert_eq!(&Grant::new(made.choice().clone()).unwrap(), &made);
        prop_assert_eq!(&serde_json::from_value::<Grant>(json!(made)).unwrap(), &made);
        prop_assert_eq!(&serde_json::from_value::<Props>(props(&made)).unwrap().grant().unwrap(), &made);
    }

    #[test]
    fn the_order_of_a_narrowed_grants_keys_does_not_matter((canonical, shuffled) in shuffled_fragments()) {
        prop_assert_eq!(grant(&shuffled.join("&")).fragment(), canonical);
    }

    /// The reference grants nothing for a URL with a `tools` key, or for props with an empty list of tools.
    #[test]
    fn a_narrowed_grant_and_no_other_is_void_in_the_reference(choice in choices()) {
        let has_new_key = choice.read_only || choice.ask_all || !choice.limits.is_empty();
        let made = Grant::new(choice).unwrap();
        let has_marker = form_urlencoded::parse(made.fragment().as_bytes()).any(|(key, _)| key == "tools");
        prop_assert_eq!(has_marker, has_new_key);
        let tools = if has_new_key { json!([]) } else { json!(made.choice().tools) };
        prop_assert_eq!(&props(&made)["scope"]["tools"], &tools);
    }

    #[test]
    fn any_fragment_is_refused_or_keeps_its_meaning(
        fragment in "((server|tools?|access|ask|arg\\.[aAb%+]?|x)=(read|all|narrowed|[a%2+=é]{0,3})&){0,4}"
    ) {
        if let Ok(parsed) = Grant::parse(&fragment) {
            prop_assert_eq!(grant(&parsed.fragment()), parsed);
        }
    }
}

fn choices() -> impl Strategy<Value = Choice> {
    let text = || prop_oneof!["[a-c]", "[ &=#%+.\"é\n]{0,3}[a-c][ &=%]?", "x\\PC{0,6}"];
    let limits = btree_map("[ .&=]?[a-f]é?", vec(text(), 1..4), 0..3).prop_map(|limits| {
        let numbered =
            |(number, (name, values))| ArgumentLimit { argument: format!("{name}{number}"), values };
        limits.into_iter().enumerate().map(numbered).collect()
    });
    (option::of(text()), option::of(vec(text(), 0..4)), any::<[bool; 2]>(), limits).prop_map(
        |(server, tools, [read_only, ask_all], limits)| Choice { server, tools, read_only, ask_all, limits },
    )
}

fn shuffled_fragments() -> impl Strategy<Value = (String, Vec<String>)> {
    choices().prop_flat_map(|choice| {
        let fragment = Grant::new(Choice { ask_all: true, ..choice }).unwrap().fragment();
        let twice = Vec::from_iter(fragment.split('&').chain(fragment.split('&')).map(String::from));
        (Just(fragment), Just(twice).prop_shuffle())
    })
}

fn props(grant: &Grant) -> Value {
    let server = json!({
        "endpoint": "https://mcp.example.com/mcp", "serverId": "example", "serverName": "Example",
        "provenance": "user", "auth": "none",
    });
    let server: mcp_shared::account::Server = serde_json::from_value(server).unwrap();
    json!(Props::new("account".into(), server.endpoint, server.server_id, server.server_name, grant, None))
}
