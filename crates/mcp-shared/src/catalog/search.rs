//! Finding tools by words.

use serde::{Deserialize, Serialize};

use super::Tool;
use crate::{Result, fail, limits};

#[derive(Clone, Serialize, Deserialize)]
pub struct Query(String);

/// Lower is better: whether the name is the query, the worst place that a term was found in, the sum of
/// those places, and the length of the name.
pub type Rank = (u8, usize, usize, usize);

pub struct Ranker<'a> {
    query: &'a str,
    words: String,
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
        Ranker { query: &self.0, words: words(&self.0) }
    }
}

impl Ranker<'_> {
    /// `None` unless every term occurs in the name, the title or the description.
    pub fn rank(&self, tool: &Tool) -> Option<Rank> {
        let name = words(&tool.name);
        // These are not split into words, so that "github" finds "GitHub".
        let texts = [Some(&tool.name), tool.title.as_ref(), tool.description.as_ref()]
            .map(|text| text.map(|text| text.to_lowercase()).unwrap_or_default());
        let (mut worst, mut sum) = (0, 0);
        for term in self.words.split(' ') {
            let is_word_of_name = name.split(' ').any(|word| word == term);
            let place = texts.iter().position(|text| text.contains(term))?;
            let place = if is_word_of_name { 0 } else { place + 1 };
            (worst, sum) = (worst.max(place), sum + place);
        }
        let exactness = u8::from(tool.name.trim() != self.query) + u8::from(name != self.words);
        Some((exactness, worst, sum, if worst <= 1 { name.len() } else { 0 }))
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
