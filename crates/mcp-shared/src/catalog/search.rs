//! Finding tools by words, for `listTools({ search })` and for the picker.
//!
//! A [`Search`] is shown every tool in turn, and then gives the order of those that match. A tool matches if
//! each word of the query occurs in its name, title or description.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::base::{Result, fail, limits};

/// What was searched for. It has a word, and is of bounded length.
#[derive(Clone, Serialize, Deserialize)]
pub struct Query(String);

/// One query on its way through a catalog.
pub(super) struct Search<'a> {
    query: &'a str,
    words: String,
    terms: Vec<Finder<'static>>,
    /// The texts of the tool at hand, in lower case, with a line feed between them.
    texts: String,
    tools_seen: usize,
    /// Each match, with its position among the tools seen.
    matches: Vec<(Rank, usize)>,
}

/// Lower is better, and an earlier field counts for more. A term's place is 0 for a word of the name, 1 for
/// a part of the name, 2 for the title and 3 for the description.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// 0 if the name is the query, 1 if it has the same words, and otherwise 2.
    inexactness: u8,
    worst_place: usize,
    sum_of_places: usize,
    /// Counts only if every term is in the name.
    name_length: usize,
}

impl Query {
    /// Fails if there is no word in it, or it is too long.
    pub fn new(query: &str) -> Result<Self> {
        let query = query.trim();
        if words(query).is_empty() || query.chars().count() > limits::SEARCH_CHARS {
            fail!("A search needs a word, and can have at most {} characters.", limits::SEARCH_CHARS);
        }
        Ok(Self(query.into()))
    }

    /// The query as typed, less the spaces around it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn start(&self) -> Search<'_> {
        let words = words(&self.0);
        let terms = words.split(' ').map(|term| Finder::new(term).into_owned()).collect();
        Search { query: &self.0, words, terms, texts: String::new(), tools_seen: 0, matches: Vec::new() }
    }
}

impl Search<'_> {
    /// Considers the next tool.
    pub fn add(&mut self, name: &str, title: Option<&str>, description: Option<&str>) {
        if let Some(rank) = self.rank(name, title, description) {
            self.matches.push((rank, self.tools_seen));
        }
        self.tools_seen += 1;
    }

    /// The positions of the matching tools among all that were added. Equals keep their order.
    pub fn best_first(mut self) -> Vec<usize> {
        self.matches.sort_unstable();
        self.matches.into_iter().map(|(_, position)| position).collect()
    }

    /// `None` unless every term occurs in the name, the title or the description.
    fn rank(&mut self, name: &str, title: Option<&str>, description: Option<&str>) -> Option<Rank> {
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
        let mut worst_place = 0;
        let mut sum_of_places = 0;
        for term in &self.terms {
            let is_word_of_name = name_words.split(' ').any(|word| word.as_bytes() == term.needle());
            let at = found(term)?;
            let place = if is_word_of_name { 0 } else { 1 + ends.partition_point(|end| *end <= at) };
            worst_place = worst_place.max(place);
            sum_of_places += place;
        }
        let inexactness = u8::from(name.trim() != self.query) + u8::from(name_words != self.words);
        let name_length = if worst_place <= 1 { name_words.len() } else { 0 };
        Some(Rank { inexactness, worst_place, sum_of_places, name_length })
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
