//! Untrusted text in GitHub-flavoured Markdown, where it must stay text.
//!
//! Nothing is escaped with backslashes, since renderers differ on those. Whatever could be markup goes into
//! a code span whose fence is longer than any run of backticks inside it.

use super::abridge::Abridged;
use crate::base::text;

const QUOTED_CHARS: usize = 600;
const READABLE_CHARS: usize = 2000;
const READABLE_LINES: usize = 40;

/// Where JSON text gets line breaks.
#[derive(Clone, Copy)]
pub enum Breaks {
    EveryValue,
    /// Only between the items of the outermost array.
    EveryItem,
    None,
}

/// A code span, in which nothing is markup. It must not start a line.
pub fn code(untrusted: &str) -> String {
    let shown = text::visible(untrusted);
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let ticks = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || shown.is_empty() || shown.trim() != shown { " " } else { "" };
    format!("{ticks}{padding}{shown}{padding}{ticks}")
}

/// A one-line quotation.
pub fn quotation(untrusted: &str) -> String {
    quoted_line(untrusted, QUOTED_CHARS)
}

/// A quotation that keeps the lines of a longer text, up to a limit.
pub fn paragraphs(untrusted: &str) -> String {
    let text = text::clip(untrusted, READABLE_CHARS);
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut lines =
        Vec::from_iter(lines.take(READABLE_LINES + 1).map(|line| quoted_line(line, READABLE_CHARS + 1)));
    if lines.len() > READABLE_LINES {
        lines.splice(READABLE_LINES.., ["> …".into()]);
    }
    lines.join("\n>\n")
}

/// Escapes do not stop renderers from linking addresses, so any word that could be markup or an address goes
/// into a code span.
fn quoted_line(untrusted: &str, most_chars: usize) -> String {
    // Where the Markdown is not rendered, only the marks show where the quotation ends.
    let line = text::line(untrusted, most_chars).replace(['“', '”'], "'");
    let words: Vec<String> =
        line.split(' ').map(|word| if is_plain(word) { word.into() } else { code(word) }).collect();
    format!("> “{}”", words.join(" "))
}

/// No line of JSON starts with a backtick, so nothing in it can close the fence.
pub fn fence(json: &str) -> String {
    ["```json\n", json, "\n```"].concat()
}

/// JSON text with invisible characters as escapes, or `None` if it would take more than `most` bytes.
/// It is never parsed, so numbers, key order and strings stay as they are sent, but for the `abridged` ones.
pub fn json(source: &str, abridged: &[Abridged], breaks: Breaks, most: usize) -> Option<String> {
    let mut layout = Layout { shown: String::new(), breaks, depth: 0, previous: ' ' };
    let mut in_string = false;
    let mut is_escaped = false;
    let mut at = 0;
    while let Some(character) = source.get(at..)?.chars().next() {
        if in_string {
            text::push_visible(&mut layout.shown, character);
            in_string = is_escaped || character != '"';
            is_escaped = !is_escaped && character == '\\';
        } else if let Some(string) = abridged.iter().find(|string| string.literal.start == at) {
            layout.start_token(character);
            layout.shown.push_str(&string.shown);
            at = string.literal.end - character.len_utf8();
        } else if !character.is_ascii_whitespace() {
            layout.start_token(character);
            layout.shown.push(character);
            in_string = character == '"';
        }
        at += character.len_utf8();
        if layout.shown.len() > most {
            return None;
        }
    }
    Some(layout.shown)
}

/// The spaces and line breaks between the tokens of JSON text.
struct Layout {
    shown: String,
    breaks: Breaks,
    depth: usize,
    previous: char,
}

impl Layout {
    fn start_token(&mut self, next: char) {
        let previous = std::mem::replace(&mut self.previous, next);
        let has_opened = matches!(previous, '{' | '[');
        let is_closing = matches!(next, '}' | ']');
        self.depth = (self.depth + usize::from(has_opened)).saturating_sub(usize::from(is_closing));
        let is_indented = match self.breaks {
            Breaks::EveryValue => true,
            Breaks::EveryItem => self.depth + usize::from(is_closing) <= 1,
            Breaks::None => false,
        };
        if is_indented && (has_opened != is_closing || previous == ',') {
            self.shown.push('\n');
            self.shown.extend(std::iter::repeat_n("  ", self.depth));
        } else if is_indented && previous == ':' {
            self.shown.push(' ');
        }
    }
}

fn is_plain(word: &str) -> bool {
    let is_address = text::mentions(word, "://") || text::mentions(word, "www.");
    !is_address && word.chars().all(|c| !c.is_ascii_punctuation() || ".,;:'\"()?!/-%+=".contains(c))
}
