//! `$NAME`, `${NAME}` and `${env:NAME}` in an entry stand for that variable or secret.

use crate::base::trimming::unquoted;
use crate::base::{Result, fail};
use crate::config::settings::Settings;

/// Whether all of the text is one variable.
pub fn is_variable(typed: &str) -> bool {
    unquoted(typed).strip_prefix('$').and_then(name_and_rest).is_some_and(|(_, rest)| rest.is_empty())
}

/// Fills in every variable. What a variable holds is not searched for more.
pub fn filled_in(typed: &str, settings: &Settings) -> Result<String> {
    let mut pieces = unquoted(typed).split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some((name, rest)) = name_and_rest(piece) else {
            if piece.starts_with('{') {
                fail!("A variable must be written as $NAME or ${{NAME}}.");
            }
            filled.extend(["$", piece]);
            continue;
        };
        let is_lower = |c: char| c.is_ascii_lowercase();
        match settings.text(name) {
            Some(value) => filled.extend([unquoted(&value), rest]),
            // It may be part of a key that happens to have a dollar sign.
            None if name.contains(is_lower) || filled.ends_with(|c: char| c.is_ascii_alphanumeric()) => {
                fail!(
                    "A value has a $ in it, but no variable or secret of that name is set. If the $ is part of the \
                 value, put the value in a secret."
                )
            }
            None => fail!("The variable or secret {name} is not set."),
        }
    }
    Ok(filled)
}

/// Reads what follows a dollar sign.
fn name_and_rest(text: &str) -> Option<(&str, &str)> {
    let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.trim_start_matches("env:").split_once('}')?,
        None => text.split_at_checked(text.find(is_foreign).unwrap_or(text.len()))?,
    };
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && !name.contains(is_foreign);
    is_name.then_some((name, rest))
}
