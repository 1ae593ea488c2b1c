//! Untrusted text in TypeScript. Nothing that passes through here can end a comment or a string, or close
//! the code fence that the host puts around the file.

use crate::characters::{is_invisible, push_escaped};
use crate::json::Json;
use crate::names::is_identifier;

pub const CUT_MARK: &str = "...";
/// Runs of whitespace count as one character, but reading them must end somewhere.
const MAX_READ_PER_KEPT: usize = 3;

/// `text` as one line that is safe inside a block comment, cut after `max_chars`.
pub fn comment_line(text: &str, max_chars: usize) -> String {
    if text.len() <= max_chars && is_plain(text) {
        return text.trim().to_owned();
    }
    let mut line = String::with_capacity(text.len().min(max_chars));
    let mut chars = text.chars();
    let mut kept = 0;
    for c in chars.by_ref().take(max_chars.saturating_mul(MAX_READ_PER_KEPT)) {
        let length = line.len();
        match c {
            '/' if line.ends_with('*') => line.push_str("\\/"),
            '`' if line.ends_with("``") => {}
            '~' if line.ends_with("~~") => {}
            // The compiler obeys `@ts-expect-error` and its kin at the start of a comment.
            '@' if line.bytes().all(|byte| b"/* ".contains(&byte)) => line.push_str("\\@"),
            _ if c.is_whitespace() || is_invisible(c) => {
                if !line.is_empty() && !line.ends_with(' ') {
                    line.push(' ');
                }
            }
            _ => line.push(c),
        }
        kept += usize::from(line.len() > length);
        if kept == max_chars {
            break;
        }
    }
    line.truncate(line.trim_end().len());
    if chars.next().is_some() {
        line.push_str(CUT_MARK);
    }
    line
}

/// A string literal for exactly `text`, which is also safe inside a block comment.
pub fn quoted(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            '/' if literal.ends_with('*') => literal.push_str("\\/"),
            _ if c == '`' || is_invisible(c) => push_escaped(&mut literal, c),
            _ => literal.push(c),
        }
    }
    literal.push('"');
    literal
}

/// The literal for a string, a boolean or a number. An integer that a JavaScript number cannot hold is a `bigint`.
pub fn literal_text(value: &Json) -> Option<String> {
    const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;
    match value {
        Json::String(text) => Some(quoted(text)),
        Json::Bool(flag) => Some(flag.to_string()),
        Json::Number(number) => Some(match number.as_i128() {
            Some(integer) if integer.unsigned_abs() > MAX_SAFE_INTEGER => format!("{integer}n"),
            _ => number.to_string(),
        }),
        _ => None,
    }
}

pub fn push_key(out: &mut String, name: &str) {
    if is_identifier(name) { out.push_str(name) } else { out.push_str(&quoted(name)) }
}

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'}') && !matches!(byte, b'*' | b'`' | b'@'))
}
