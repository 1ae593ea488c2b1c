//! The identifiers that tools and bindings get in JavaScript and TypeScript.
//!
//! A name is split at every character outside `A-Za-z0-9` and joined in camel case. Where two tools would get one
//! method, neither does, so that a method never calls a tool that its caller did not mean.

use ahash::AHashMap;

/// Names that JavaScript, the RPC layer or the session itself already answers to.
const RESERVED_METHODS: [&str; 13] = [
    "then",
    "catch",
    "finally",
    "dup",
    "onRpcBroken",
    "constructor",
    "toString",
    "valueOf",
    "hasOwnProperty",
    "map",
    "callTool",
    "getActionResult",
    "listTools",
];

/// Names that never reach a session, because a Gadget holds a service stub and the runtime keeps them for that.
const STUB_METHODS: [&str; 6] =
    ["fetch", "connect", "alarm", "webSocketMessage", "webSocketClose", "webSocketError"];

/// `list_issues` as `ListIssues`, with a `T` in front unless that starts with a letter.
pub fn pascal_case(name: &str) -> String {
    let mut joined = join_capitalized(name);
    if !starts_with_letter(&joined) {
        joined.insert(0, 'T');
    }
    joined
}

/// The method that a tool gets, if it gets one. A name of the stub's ends in `_`, as no other method can.
pub fn method_name(tool: &str) -> String {
    let mut method = join_capitalized(tool);
    if let Some(first) = method.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    if STUB_METHODS.contains(&method.as_str()) {
        method.push('_');
    }
    method
}

/// Each tool's method, in order: `list_issues` gets `listIssues`.
///
/// A tool gets none if the name would be empty, start with a digit, be reserved, or be another tool's too.
pub fn method_names(tools: &[&str]) -> Vec<Option<String>> {
    let candidates: Vec<String> = tools.iter().map(|name| method_name(name)).collect();
    let mut uses = AHashMap::<&str, usize>::with_capacity(tools.len());
    for name in &candidates {
        *uses.entry(name).or_default() += 1;
    }
    let usable = |name: &str| {
        starts_with_letter(name) && uses.get(name) == Some(&1) && !RESERVED_METHODS.contains(&name)
    };
    candidates.iter().map(|name| usable(name).then(|| name.clone())).collect()
}

/// Whether `name` can follow a dot without quotes.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
}

fn join_capitalized(name: &str) -> String {
    let mut joined = String::with_capacity(name.len());
    for piece in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        let mut letters = piece.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.push_str(letters.as_str());
    }
    joined
}

fn starts_with_letter(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
}
