//! Taking off what copying picks up around a value: spaces, invisible characters and quotation marks.

use crate::base::text::is_invisible;

/// Without spaces and invisible characters around it.
pub fn trimmed(pasted: &str) -> &str {
    pasted.trim_matches(is_blank)
}

/// Also without a pair of quotation marks, and a comma after them. A lone mark may be part of the value.
pub fn unquoted(pasted: &str) -> &str {
    let whole = trimmed(pasted);
    let inside =
        whole.trim_end_matches(',').strip_prefix(is_quote).and_then(|rest| rest.strip_suffix(is_quote));
    inside.map_or(whole, trimmed)
}

/// Whether a character is no part of a name that it stands beside.
pub fn is_wrapping(character: char) -> bool {
    is_blank(character) || is_quote(character)
}

/// A typographic quotation mark as it was typed. Any other character stays.
pub fn straightened(character: char) -> char {
    match character {
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        other => other,
    }
}

fn is_quote(character: char) -> bool {
    matches!(straightened(character), '"' | '\'' | '`')
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || is_invisible(character)
}
