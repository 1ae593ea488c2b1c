//! From a query to the terms that are looked up for it.

use super::intent::Intent;
use super::postings::name_prefix;
use super::vocabulary::meanings;
use super::words::{is_stop_word, pairs, runs, stem, words};
use crate::catalog::table::Key;

/// What a term counts for, if the word itself counts for 1.
const MEANING_WORTH: f32 = 0.8;
const PREFIX_WORTH: f32 = 0.3;
/// What a need counts for, if a noun counts for 1. Tools and people choose among many common verbs for one thing.
const VERB_WEIGHT: f32 = 0.6;
const PAIR_WEIGHT: f32 = 0.4;
/// A part of a camel-case word, since "OneNote" is not about one note.
const PART_WEIGHT: f32 = 0.4;
/// The longest phrase in the vocabulary.
const PHRASE_WORDS: usize = 3;

/// One word or phrase of a query, as the terms that can meet it.
pub struct Need {
    pub weight: f32,
    /// Each with its worth.
    pub terms: Vec<(Key, f32)>,
}

/// What a query asks for, each thing once.
pub fn needs(query: &str) -> Vec<Need> {
    let wholes = Vec::from_iter(runs(query).map(str::to_lowercase));
    let has_other_words = !wholes.iter().all(|word| is_stop_word(word));
    let mut needs = Vec::new();
    for word in &wholes {
        let mut need = Need::new(if Intent::of_word(word).is_some() { VERB_WEIGHT } else { 1.0 });
        if !(has_other_words && is_stop_word(word)) {
            need.add(stem(word), 1.0);
            // The last word may still be being typed.
            if wholes.last() == Some(word) {
                need.add(name_prefix(word), PREFIX_WORTH);
            }
        }
        need.with_meanings_of(word).add_to(&mut needs);
    }
    for length in 2..=PHRASE_WORDS {
        for phrase in wholes.windows(length) {
            Need::new(1.0).with_meanings_of(&phrase.join("-")).add_to(&mut needs);
        }
    }
    let parts = words(query);
    for part in parts.iter().filter(|part| !is_stop_word(part)) {
        Need { weight: PART_WEIGHT, terms: vec![(stem(part), 1.0)] }.add_to(&mut needs);
    }
    for pair in pairs(&parts) {
        Need { weight: PAIR_WEIGHT, terms: vec![(stem(&pair), 1.0)] }.add_to(&mut needs);
    }
    needs
}

impl Need {
    fn new(weight: f32) -> Self {
        Self { weight, terms: Vec::new() }
    }

    fn add(&mut self, term: Key, worth: f32) {
        if self.terms.iter().all(|(known, _)| *known != term) {
            self.terms.push((term, worth));
        }
    }

    fn with_meanings_of(mut self, phrase: &str) -> Self {
        meanings(stem(phrase)).for_each(|meaning| self.add(stem(meaning), MEANING_WORTH));
        self
    }

    /// It is left out if it has no terms, or the same word is there already.
    fn add_to(self, needs: &mut Vec<Self>) {
        if !self.terms.is_empty() && needs.iter().all(|known| known.terms.first() != self.terms.first()) {
            needs.push(self);
        }
    }
}
