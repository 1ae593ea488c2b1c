//! A challenge is bounded, survives being written by the RFC's grammar, and takes nothing from a quoted value.

use mcp_shared::oauth::Challenge;

use crate::support::{assert_readable, texts};

pub fn check(input: &[u8]) {
    let [header] = texts(&input[..input.len().min(2048)]);
    let challenge = Challenge::parse(&header);
    assert!(challenge.resource_metadata.len() <= 3 && challenge.scopes.len() <= 200);
    assert_readable(challenge.error.as_deref().unwrap_or_default(), 61);

    let urls = challenge.resource_metadata.iter().map(|url| format!(", resource_metadata={}", quoted(url)));
    let written = format!("Bearer scope={}{}", quoted(&challenge.scopes.join(" ")), String::from_iter(urls));
    assert_eq!(Challenge::parse(&written), Challenge { error: None, description: None, ..challenge });

    let enclosed = format!("Basic realm={0}, scope=other, Bearer realm={0}, scope=ours", quoted(&header));
    assert_eq!(
        Challenge::parse(&enclosed),
        Challenge { scopes: vec!["ours".into()], ..Challenge::default() }
    );
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
}
