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
const STOP_WORDS: &str = "a about an and any are as at be been by can could did do does for from had has have i if \
    in into is it its of on or please s should so some that the their them there these this those to want was we \
    were what when where which why will with would you your";

/// Words that people and tools use for one thing. Each line is a group.
const SYNONYMS: &str = "\
create add new make
delete remove erase
update edit change modify patch
get read fetch retrieve show view see
list show see
search find query lookup
send post
write save
run execute exec trigger
navigate go visit
comment reply
user person people
me my self
mail email
issue ticket bug
folder directory dir
repository repo
pr pullrequest
image picture photo
event meeting appointment";

/// Stems words, and remembers the stems, since a catalog repeats its words.
#[derive(Default)]
pub struct Terms(BTreeMap<String, Key>);

impl Terms {
    /// The term for a lower-case word.
    pub fn of(&mut self, word: &str) -> Key {
        if let Some(term) = self.0.get(word) {
            return *term;
        }
        let is_english = word.len() <= MAX_WORD_BYTES && word.is_ascii();
        let term = Key::of(&[&if is_english {
            Stemmer::create(Algorithm::English).stem(word)
        } else {
            word.into()
        }]);
        if self.0.len() < REMEMBERED_WORDS {
            self.0.insert(word.into(), term);
        }
        term
    }

    /// The terms that mean about the same as `term`.
    pub fn synonyms(&mut self, term: Key) -> Vec<Key> {
        let groups = SYNONYMS.lines().map(|group| Vec::from_iter(group.split(' ').map(|word| self.of(word))));
        groups.filter(|group| group.contains(&term)).flatten().filter(|other| *other != term).collect()
    }
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop_word| stop_word == word)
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

fn runs(text: &str) -> impl Iterator<Item = &str> {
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
