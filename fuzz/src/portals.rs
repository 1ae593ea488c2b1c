//! A portal's directory has each server once, under a readable name, and survives being written as JSON.

use mcp_shared::{Directory, json};

use crate::support::{assert_readable, texts};

pub fn check(input: &[u8]) {
    let [text, structured] = texts(input);
    let directory = Directory::read(Some(&structured), &text);
    assert!(directory.servers.len() <= 1000);
    for server in &directory.servers {
        assert!(!server.id.is_empty() && !server.name.is_empty());
        assert!(std::ptr::eq(directory.get(&server.id).unwrap(), server), "{} is repeated", server.id);
        assert_readable(&server.name, 61);
    }
    let again = Directory::read(Some(&json::write(&directory.servers)), "");
    let states = |it: Directory| Vec::from_iter(it.servers.into_iter().map(|it| (it.id, it.enabled)));
    assert!(again.complete);
    assert_eq!(states(again), states(directory));
}
