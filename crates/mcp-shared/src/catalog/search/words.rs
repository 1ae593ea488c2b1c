//! From text to the terms that a search compares.
//!
//! Text is split at anything but letters and digits, and between camel-case words. An English word is reduced to
//! its stem, so that "issues" finds "issue". Scripts without spaces are split into characters.

use std::collections::BTreeMap;

use rust_stemmers::{Algorithm, Stemmer};

use crate::catalog::table::Key;

const MAX_WORD_BYTES: usize = 40;
const REMEMBERED_WORDS: usize = 20_000;
/// Chinese and Japanese.
const UNSPACED: std::ops::RangeInclusive<char> = '\u{2e80}'..='\u{9fff}';

/// Words that a sentence needs and a search does not.
const STOP_WORDS: &str = "a about am an and another any are as at be been but by can could did do does for from had \
    has have how i if in into is it its just let m my need not of on or our please s should so some something t than that the \
    their them then there these this those to us want was we were what when where which who why will with would \
    you your";

/// Stems words, and remembers the stems, since a catalog repeats its words.
#[derive(Default)]
pub struct Terms(BTreeMap<Key, Key>);

impl Terms {
    /// The term for a lower-case word.
    pub fn of(&mut self, word: &str) -> Key {
        let spelling = Key::of(&[word]);
        if let Some(term) = self.0.get(&spelling) {
            return *term;
        }
        let term = stem(word);
        if self.0.len() < REMEMBERED_WORDS {
            self.0.insert(spelling, term);
        }
        term
    }
}

/// The term for a lower-case word.
pub fn stem(word: &str) -> Key {
    let is_english = word.len() <= MAX_WORD_BYTES && word.is_ascii();
    Key::of(&[&if is_english { Stemmer::create(Algorithm::English).stem(word) } else { word.into() }])
}

pub fn is_stop_word(word: &str) -> bool {
    is_among(word, STOP_WORDS)
}

/// Whether `word` is in a `list` with spaces between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}

/// The lower-case words of `text`. "GitHub" gives "git" and "hub".
pub fn words(text: &str) -> Vec<String> {
    runs(text).flat_map(split_run).collect()
}

/// The same, and each camel-case word whole as well, since people type "github".
pub fn words_and_wholes(text: &str) -> impl Iterator<Item = String> {
    runs(text).flat_map(|run| {
        let mut words = split_run(run);
        if words.len() > 1 {
            words.push(run.to_lowercase());
        }
        words
    })
}

/// Each two neighbours as one word. This rewards a phrase, and lets "heap snapshot" find "heapsnapshot".
pub fn pairs(words: &[String]) -> impl Iterator<Item = String> {
    words.windows(2).map(<[String]>::concat)
}

/// The stretches of letters and digits.
pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|run| !run.is_empty())
}

fn split_run(run: &str) -> Vec<String> {
    let (mut words, mut start, mut previous) = (Vec::new(), 0, 'A');
    for (at, character) in run.char_indices() {
        let is_hump = character.is_uppercase() && !previous.is_uppercase();
        if at > 0 && (is_hump || UNSPACED.contains(&character) || UNSPACED.contains(&previous)) {
            words.extend(run.get(start..at).map(str::to_lowercase));
            start = at;
        }
        previous = character;
    }
    words.extend(run.get(start..).map(str::to_lowercase));
    words
}
