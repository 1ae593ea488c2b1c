//! `WWW-Authenticate`, read as servers write it: spaces around `=`, single quotes, bare URLs, repeats.
//! Parsers that keep to the RFC's grammar refuse all of those.

use serde::{Deserialize, Serialize};

use crate::base::{limits, text};

const MOST_URLS: usize = 3;

/// The parameters of the Bearer challenges in a header (RFC 6750, section 3; RFC 9728, section 5.1).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Challenge {
    pub resource_metadata: Vec<String>,
    pub scopes: Vec<String>,
    pub error: Option<String>,
    /// The server's words, which may echo a token, so they go no further than a redacted message.
    #[serde(skip)]
    pub description: Option<String>,
}

impl Challenge {
    pub fn parse(header: &str) -> Self {
        let mut challenge = Self::default();
        let mut rest = if header.len() > limits::FIELD_BYTES { "" } else { header };
        let mut is_bearer = true;
        loop {
            rest = rest.trim_start_matches(|c: char| is_separator(c) || c == '=');
            let (word, after) = split_where(rest, |c| is_separator(c) || c == '=');
            if word.is_empty() {
                return challenge;
            }
            let Some(assigned) = after.trim_start().strip_prefix('=') else {
                // Only a comma starts another challenge, so a stray word does not end this one.
                let starts_challenge = header.strip_suffix(rest).map(str::trim_end);
                if starts_challenge.is_some_and(|before| before.is_empty() || before.ends_with(',')) {
                    is_bearer = word.eq_ignore_ascii_case("bearer");
                }
                rest = after;
                continue;
            };
            let (value, after_value) = split_value(assigned.trim_start());
            rest = after_value;
            if is_bearer && !value.trim().is_empty() {
                challenge.set(&word.to_ascii_lowercase(), value.trim());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn wants_more_scope(&self) -> bool {
        self.error.as_deref() == Some("insufficient_scope")
    }

    /// Adds what a later challenge asked for.
    pub fn merge(&mut self, later: &Self) {
        if !later.resource_metadata.is_empty() {
            self.resource_metadata.clone_from(&later.resource_metadata);
        }
        add_scopes(&mut self.scopes, later.scopes.iter().map(String::as_str));
    }

    fn set(&mut self, name: &str, value: &str) {
        match name {
            "resource_metadata" if self.resource_metadata.len() < MOST_URLS => {
                self.resource_metadata.push(value.into());
            }
            "scope" => add_scopes(&mut self.scopes, [value]),
            "error" => self.error = Some(text::line(&value.to_ascii_lowercase(), 60)),
            "error_description" => self.description = Some(value.into()),
            _ => {}
        }
    }
}

/// Adds each scope of these space-separated lists once.
pub(super) fn add_scopes<'a>(scopes: &mut Vec<String>, lists: impl IntoIterator<Item = &'a str>) {
    const MOST_SCOPES: usize = 200;
    const LONGEST_SCOPE: usize = 500;
    for scope in lists.into_iter().flat_map(str::split_whitespace) {
        if scopes.len() < MOST_SCOPES
            && scope.len() <= LONGEST_SCOPE
            && !scopes.iter().any(|had| had == scope)
        {
            scopes.push(scope.into());
        }
    }
}

fn split_value(text: &str) -> (String, &str) {
    let mut characters = text.chars();
    let Some(quote @ ('"' | '\'')) = characters.next() else {
        let (bare, rest) = split_where(text, |c| c == ',' || c.is_whitespace());
        return (bare.trim_end_matches(';').into(), rest);
    };
    let mut value = String::new();
    while let Some(character) = characters.next().filter(|character| *character != quote) {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (value, characters.as_str())
}

fn split_where(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    text.find(ends).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ',' || character == ';'
}
