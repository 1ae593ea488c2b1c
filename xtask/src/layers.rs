//! Keeps the layers of mcp-shared apart: each folder imports only those above it.

use anyhow::{Result, ensure};

use crate::files;
use crate::run::announce;

const SOURCE: &str = "crates/mcp-shared/src";
/// From the top. Folders in one row do not see each other.
const LAYERS: [&[&str]; 7] =
    [&["base"], &["policy"], &["net"], &["config"], &["catalog"], &["account"], &["binding", "user"]];
/// The rules are pure functions.
const NOT_IN_POLICY: [&str; 2] = ["async", "Runtime"];
/// Only mcp-worker knows of the platform.
const NOWHERE: [&str; 4] = ["wasm_bindgen", "js_sys", "web_sys", "target_family"];

pub fn check() -> Result<()> {
    announce("Checking the layers of mcp-shared");
    let mut problems = Vec::new();
    for file in files::under(&[SOURCE])? {
        let parts = Vec::from_iter(file.strip_prefix(SOURCE)?.iter().map(|part| part.to_string_lossy()));
        let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        for (line, number) in files::read(&file)?.lines().zip(1..) {
            if let Some(problem) = problem_in(&parts, line) {
                problems.push(format!("{}:{number}: {problem}", file.display()));
            }
        }
    }
    ensure!(problems.is_empty(), "see docs/architecture.md for the layers.\n{}", problems.join("\n"));
    Ok(())
}

/// `path` is that of the line's file, within the crate's source.
fn problem_in(path: &[&str], line: &str) -> Option<String> {
    let (&layer, within) = path.split_first()?;
    if layer == "lib.rs" || line.trim_start().starts_with("//") {
        return None;
    }
    let Some(own_rank) = rank(layer) else { return Some(format!("{layer} is not a layer")) };
    for word in line.split(is_boundary) {
        if NOWHERE.contains(&word) || layer == "policy" && NOT_IN_POLICY.contains(&word) {
            return Some(format!("{layer} must not use {word}"));
        }
    }
    let depth = within.len() + usize::from(within.last() != Some(&"mod.rs"));
    if line.contains(&"super::".repeat(depth)) {
        return Some("name another layer as crate::LAYER, not through super".into());
    }
    // `$crate::` belongs to an exported macro, and `crate::fail` is that macro.
    let line = line.replace("$crate::", "").replace("crate::fail", "");
    let imported =
        line.split("crate::").skip(1).map(|rest| rest.split(is_boundary).next().unwrap_or_default());
    for imported in imported.filter(|imported| *imported != layer) {
        match rank(imported) {
            Some(imported_rank) if imported_rank < own_rank => {}
            Some(_) => return Some(format!("{layer} must not import {imported}")),
            None => return Some("import from crate::LAYER, not from the crate's root".into()),
        }
    }
    None
}

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&layer))
}

fn is_boundary(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

#[test]
fn only_an_import_from_above_is_allowed() {
    let is_allowed = |path: &str, line| problem_in(&Vec::from_iter(path.split('/')), line).is_none();
    assert!(is_allowed("net/http.rs", "use crate::policy::endpoint::masked;"));
    assert!(is_allowed("net/mcp/call.rs", "use super::super::http;"));
    assert!(is_allowed("base/mod.rs", "/// See [`crate::account::Account`]."));
    for (path, line) in [
        ("net/http.rs", "use crate::config::context::Context;"),
        ("net/http.rs", "    crate::base::run(crate::account::Server)"),
        ("binding/read.rs", "use crate::user::User;"),
        ("net/http.rs", "use crate::{Account, base};"),
        ("net/http.rs", "use crate::Account;"),
        ("net/http.rs", "use super::super::account;"),
        ("net/mod.rs", "use super::account;"),
        ("policy/trust.rs", "pub async fn classify() {}"),
        ("loose.rs", "fn helper() {}"),
    ] {
        assert!(!is_allowed(path, line), "{path}: {line}");
    }
}
