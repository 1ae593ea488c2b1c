//! Finding tools by words.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::base::{Result, fail, limits};

#[derive(Clone, Serialize, Deserialize)]
pub struct Query(String);

/// Lower is better: whether the name is the query, the worst place that a term was found in, the sum of
/// those places, and the length of the name.
pub type Rank = (u8, usize, usize, usize);

pub struct Ranker<'a> {
    query: &'a str,
    words: String,
    terms: Vec<Finder<'static>>,
    /// The texts of the tool at hand, in lower case, with a line feed between them.
    texts: String,
}

impl Query {
    pub fn new(query: &str) -> Result<Self> {
        let query = query.trim();
        if words(query).is_empty() || query.chars().count() > limits::SEARCH_CHARS {
            fail!("A search needs a word, and can have at most {} characters.", limits::SEARCH_CHARS);
        }
        Ok(Self(query.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn ranker(&self) -> Ranker<'_> {
        let words = words(&self.0);
        let terms = words.split(' ').map(|term| Finder::new(term).into_owned()).collect();
        Ranker { query: &self.0, words, terms, texts: String::new() }
    }
}

impl Ranker<'_> {
    /// `None` unless every term occurs in the name, the title or the description.
    pub fn rank(&mut self, name: &str, title: Option<&str>, description: Option<&str>) -> Option<Rank> {
        // These are not split into words, so that "github" finds "GitHub".
        self.texts.clear();
        let ends = [Some(name), title, description].map(|text| {
            self.texts.extend([&text.unwrap_or_default().to_lowercase(), "\n"]);
            self.texts.len()
        });
        let found = |term: &Finder| term.find(self.texts.as_bytes());
        if !self.terms.iter().all(|term| found(term).is_some()) {
            return None;
        }
        let name_words = words(name);
        let (mut worst, mut sum) = (0, 0);
        for term in &self.terms {
            let is_word_of_name = name_words.split(' ').any(|word| word.as_bytes() == term.needle());
            let at = found(term)?;
            let place = if is_word_of_name { 0 } else { 1 + ends.partition_point(|end| *end <= at) };
            (worst, sum) = (worst.max(place), sum + place);
        }
        let exactness = u8::from(name.trim() != self.query) + u8::from(name_words != self.words);
        Some((exactness, worst, sum, if worst <= 1 { name_words.len() } else { 0 }))
    }
}

/// Lower-case words with one space between them, however the text joins or separates them.
fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        let is_separator = |c: char| c.is_whitespace() || "_-./:,".contains(c);
        if !is_separator(character) {
            let is_hump = character.is_ascii_uppercase()
                && (previous.is_ascii_lowercase() || previous.is_ascii_digit());
            if !words.is_empty() && (is_hump || is_separator(previous)) {
                words.push(' ');
            }
            words.push(character);
        }
        previous = character;
    }
    words.to_lowercase()
}
