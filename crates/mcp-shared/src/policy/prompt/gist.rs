//! The gist of a call's arguments, by which a person tells one waiting action from another.

use heck::ToSnakeCase;

use super::markdown::{self, code};
use crate::base::json::{self, Object};
use crate::base::secrets::is_secret_name;
use crate::base::text;

/// The last word of a key whose value names the thing that a call is about.
const NAMING: [&str; 20] = [
    "id",
    "uid",
    "uuid",
    "gid",
    "key",
    "number",
    "name",
    "path",
    "file",
    "filename",
    "slug",
    "sha",
    "ref",
    "to",
    "email",
    "source",
    "destination",
    "target",
    "directory",
    "folder",
];
/// The first word of a key whose value names where that thing is. Many calls share those.
const PLACING: [&str; 16] = [
    "branch",
    "bucket",
    "channel",
    "cloud",
    "collection",
    "database",
    "org",
    "organization",
    "owner",
    "project",
    "repo",
    "repository",
    "space",
    "table",
    "team",
    "workspace",
];
const TITLED_VALUES: usize = 3;
const TITLED_CHARS: usize = 40;
/// An issue's key is short. A longer value under such a name may be a credential.
const LONGEST_KEY: usize = 16;
const SUMMARISED_ARGUMENTS: usize = 6;
const SUMMARY_CHARS: usize = 240;
const KEY_CHARS: usize = 40;
/// A string with more bytes is also shown as text.
const LONG_TEXT_BYTES: usize = 80;
const LONG_TEXTS: usize = 3;

/// What an argument's key says of its value. The most telling comes first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Naming,
    Other,
    Placing,
}

/// Ids and names, for a title. The host posts that as the approver's own message, so it gets no free text.
pub(super) fn telling_values(arguments: &Object) -> Option<String> {
    let members = by_role(arguments).into_iter().filter(|(role, ..)| *role != Role::Other);
    let values =
        Vec::from_iter(members.filter_map(|(_, key, value)| identifier(key, value)).take(TITLED_VALUES));
    (!values.is_empty()).then(|| values.join(", "))
}

/// The arguments on one line, each in a code span, with long values cut.
pub(super) fn summary(arguments: &Object) -> String {
    let members = by_role(arguments);
    let chars = SUMMARY_CHARS / members.len().clamp(2, SUMMARISED_ARGUMENTS);
    let span = |(_, key, value): &(Role, &str, &str)| {
        code(&format!("{}: {}", shown_key(key), text::clip(value, chars)))
    };
    let spans = Vec::from_iter(members.iter().take(SUMMARISED_ARGUMENTS).map(span)).join(", ");
    match members.len() {
        0 => "no arguments".into(),
        1..=SUMMARISED_ARGUMENTS => spans,
        count => format!("{spans}, and {} more", count - SUMMARISED_ARGUMENTS),
    }
}

/// Long strings as quotations, since a code block does not wrap and shows line breaks as escapes.
pub(super) fn long_texts(arguments: &Object) -> String {
    let is_long = |value: &str| value.len() > LONG_TEXT_BYTES || value.contains("\\n");
    let texts = arguments.members().filter(|(_, value)| is_long(value));
    let texts = texts
        .filter_map(|(key, value)| Some((key, json::text(value).filter(|text| !text.trim().is_empty())?)));
    let block = |(key, text): (&str, String)| {
        format!("The text of {} is:\n\n{}\n\n", code(&shown_key(key)), markdown::paragraphs(&text))
    };
    texts.take(LONG_TEXTS).map(block).collect()
}

fn by_role<'a>(arguments: &'a Object) -> Vec<(Role, &'a str, &'a str)> {
    let mut members = Vec::from_iter(arguments.members().map(|(key, value)| (role(key), key, value)));
    members.sort_by_cached_key(|(role, ..)| *role as usize);
    members
}

fn role(key: &str) -> Role {
    let key = text::prefix(key, KEY_CHARS).to_snake_case();
    let (first, last) =
        (key.split('_').next().unwrap_or_default(), key.rsplit('_').next().unwrap_or_default());
    let is_naming = NAMING.contains(&last);
    if PLACING.contains(&first) && (is_naming || first == last) {
        Role::Placing
    } else if is_naming {
        Role::Naming
    } else {
        Role::Other
    }
}

/// A number, or a string of one word. Of a long one, such as a path, the end tells the most.
fn identifier(key: &str, value: &str) -> Option<String> {
    const LONGEST: usize = 1024;
    let value = Some(value).filter(|value| value.len() <= LONGEST)?;
    let word = json::text(value).or_else(|| value.parse::<f64>().ok().map(|_| value.into()))?;
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_-./:@#+".contains(c);
    let may_be_secret = is_secret_name(key) && word.len() > LONGEST_KEY;
    if word.is_empty() || !word.chars().all(is_in_word) || word.contains("://") || may_be_secret {
        return None;
    }
    if word.len() <= TITLED_CHARS {
        return Some(word);
    }
    let end = word.get(word.len() - TITLED_CHARS..)?;
    Some(format!(
        "…{}",
        end.rfind('/').filter(|at| at + 1 < end.len()).and_then(|at| end.get(at..)).unwrap_or(end)
    ))
}

/// Any key but a plain word is quoted, so that it cannot pass for another argument.
fn shown_key(key: &str) -> String {
    let key = text::clip(key, KEY_CHARS);
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_word { key.into() } else { text::literal(&key) }
}
