//! A grant survives its own URL, and its limits hold for whatever arguments they let through.

use mcp_schema::{Argument, Scalar};
use mcp_shared::{Arguments, Grant, Limited, json};
use url::Url;

use crate::support::{assert_readable, endpoint, texts};

pub fn check(input: &[u8]) {
    let [fragment, arguments] = texts(input);
    let grant = match Grant::parse(&fragment) {
        Ok(grant) => grant,
        Err(refusal) => return assert_readable(&refusal.to_string(), 400),
    };
    let url = Url::parse(&grant.resource_url(&endpoint())).unwrap();
    assert_eq!(Grant::parse(url.fragment().unwrap_or_default()).unwrap(), grant);
    assert_eq!(grant.fragment().split('&').any(|pair| pair == "tools=narrowed"), grant.is_narrowed());
    grant.conditions().iter().for_each(|condition| assert_readable(condition, 21 * 260));

    let limits = &grant.choice().limits;
    let names = limits.iter().map(|limit| limit.argument.as_str()).chain(["free"]);
    let declared =
        names.map(|name| Argument { name: name.into(), required: true, scalar: Some(Scalar::String) });
    let limited = Limited::new(&grant, "tool", declared.collect()).unwrap();
    if json::Object::parse(&arguments).is_none() {
        return;
    }
    let Ok(sent) = Arguments::stringified(arguments).and_then(|arguments| limited.apply(arguments)) else {
        return;
    };
    let sent = json::Object::parse(sent.as_str()).unwrap();
    for limit in limits {
        let given = Vec::from_iter(sent.members().filter(|(name, _)| *name == limit.argument));
        let is_allowed = |value| limit.values.contains(&serde_json::from_str(value).unwrap());
        assert!(!given.is_empty() && given.iter().all(|(_, value)| is_allowed(value)), "{given:?}");
    }
}
