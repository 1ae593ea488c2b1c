//! Untrusted text in GitHub-flavoured Markdown, where it must stay text.
//!
//! Nothing is escaped with backslashes, since renderers differ on those. Whatever could be markup goes into
//! a code span whose fence is longer than any run of backticks inside it.

use crate::base::text;

const QUOTED_CHARS: usize = 600;

/// A code span, in which nothing is markup. It must not start a line.
pub fn code(untrusted: &str) -> String {
    let shown = text::visible(untrusted);
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let ticks = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || shown.is_empty() || shown.trim() != shown { " " } else { "" };
    format!("{ticks}{padding}{shown}{padding}{ticks}")
}

/// A one-line quotation. Escapes do not stop renderers from linking addresses, so any word that could
/// be markup or an address goes into a code span.
pub fn quotation(untrusted: &str) -> String {
    // Where the Markdown is not rendered, only the marks show where the quotation ends.
    let line = text::line(untrusted, QUOTED_CHARS).replace(['“', '”'], "'");
    let words: Vec<String> =
        line.split(' ').map(|word| if is_plain(word) { word.into() } else { code(word) }).collect();
    format!("> “{}”", words.join(" "))
}

/// JSON text with invisible characters as escapes, or `None` if it would take more than `most` bytes.
/// It is never parsed, so numbers, key order and strings stay as they are sent.
pub fn json(source: &str, indented: bool, most: usize) -> Option<String> {
    let mut shown = String::with_capacity(source.len().min(most));
    let mut depth = 0usize;
    let mut in_string = false;
    let mut is_escaped = false;
    let mut previous = ' ';
    let break_line = |shown: &mut String, depth: usize| {
        if indented {
            shown.push('\n');
            shown.extend(std::iter::repeat_n("  ", depth));
        }
    };
    for character in source.chars() {
        if in_string {
            text::push_visible(&mut shown, character);
            in_string = is_escaped || character != '"';
            is_escaped = !is_escaped && character == '\\';
        } else if !character.is_ascii_whitespace() {
            let after_opening = matches!(previous, '{' | '[');
            let is_closing = matches!(character, '}' | ']');
            depth = (depth + usize::from(after_opening)).saturating_sub(usize::from(is_closing));
            if after_opening != is_closing || previous == ',' {
                break_line(&mut shown, depth);
            }
            shown.push(character);
            if indented && character == ':' {
                shown.push(' ');
            }
            in_string = character == '"';
            previous = character;
        }
        if shown.len() > most {
            return None;
        }
    }
    Some(shown)
}

fn is_plain(word: &str) -> bool {
    let is_address = text::mentions(word, "://") || text::mentions(word, "www.");
    !is_address && word.chars().all(|c| !c.is_ascii_punctuation() || ".,;:'\"()?!/-%+=".contains(c))
}
