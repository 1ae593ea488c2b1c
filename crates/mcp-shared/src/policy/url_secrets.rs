//! Which parts of a URL are credentials.
//!
//! Nothing marks them, so this goes by looks: a query value with a secret's name, and any value or path
//! segment that is long and does not read as words. It works on text, so that an address which does not
//! parse can still be shown without its secrets.

use percent_encoding::percent_decode_str;

use crate::base::secrets::is_secret_name;

/// What stands in for a secret.
pub const MASK: &str = "***";

/// A path and its query, with each secret replaced by [`MASK`].
pub struct Concealed<'a> {
    pub text: String,
    /// As they are spelt in the URL.
    pub secrets: Vec<&'a str>,
}

pub fn conceal(path_and_query: &str) -> Concealed<'_> {
    let mut concealed = Concealed { text: String::new(), secrets: Vec::new() };
    let (path, query) = match path_and_query.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (path_and_query, None),
    };
    for (index, segment) in path.split('/').enumerate() {
        concealed.text.extend((index > 0).then_some('/'));
        concealed.push_parameter(segment);
    }
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        concealed.text.push(if index == 0 { '?' } else { '&' });
        concealed.push_parameter(pair);
    }
    concealed
}

/// Whether text looks like a generated key rather than like a name or a list.
pub fn is_opaque(text: &str) -> bool {
    const LONG: usize = 16;
    const MANY_DIGITS: usize = 10;
    const MANY_BREAKS: usize = 4;
    if text.len() < LONG || text.contains([',', ' ']) {
        return false;
    }
    let has_digit = |part: &str| part.contains(|c: char| c.is_ascii_digit());
    let has_capital = |part: &str| part.contains(|c: char| c.is_ascii_uppercase());
    let is_one_case = |run: &str| !has_capital(run) || run == run.to_ascii_uppercase();
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    let has_long_word = runs.clone().any(|run| run.len() >= LONG && (has_digit(run) || is_one_case(run)));
    // Random text keeps changing between letters and digits, and between the cases.
    let is_break = |pair: &&[u8]| {
        matches!(pair, [left, right] if left.is_ascii_digit() != right.is_ascii_digit()
            || left.is_ascii_lowercase() && right.is_ascii_uppercase())
    };
    let breaks = runs.flat_map(|run| run.as_bytes().windows(2)).filter(is_break).count();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    has_long_word || breaks >= MANY_BREAKS || digits >= MANY_DIGITS || digits > 0 && has_capital(text)
}

impl<'a> Concealed<'a> {
    /// Takes `name=value`, or a bare value, which may end in Base64's padding.
    fn push_parameter(&mut self, parameter: &'a str) {
        let value_at = parameter.trim_end_matches('=').find('=').map_or(0, |equals| equals + 1);
        let (name, value) = parameter.split_at(value_at);
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        self.text.push_str(name);
        if is_secret_name(&decoded(name)) || is_opaque(&decoded(value)) {
            self.secrets.push(value);
            self.text.push_str(MASK);
        } else {
            self.text.push_str(value);
        }
    }
}
