//! Finding tools by words, for `listTools({ search })` and for the picker.
//!
//! `words` turns text into terms, and `postings` makes an inverted index of a catalog's. A [`Query`] ranks the
//! tools in that index with BM25, after putting an exact name first. A binding keeps its index in `stored`. The
//! picker makes one for each preview.

mod postings;
mod stored;
mod words;

use serde::{Deserialize, Serialize};

pub(super) use postings::{Document, shards};
pub(super) use words::Terms;

use super::table::{Key, Table};
use crate::base::ports::Bytes;
use crate::base::{Result, fail, limits};
use postings::{Posting, exact_name, folded_name, name_prefix};
use words::{is_stop_word, pairs, words, words_and_wholes};

/// What a match counts for, if the word itself counts for 1.
const SYNONYM_WORTH: f32 = 0.7;
const PAIR_WORTH: f32 = 0.5;
const PREFIX_WORTH: f32 = 0.3;
/// A tool that scores less than this share of the best is no match.
const LEAST_SHARE: f32 = 0.2;
/// More than any sum of BM25 scores.
const NAME_SCORE: f32 = 10_000.0;

/// What was searched for. It has a word, and is of bounded length.
#[derive(Clone, Serialize, Deserialize)]
pub struct Query(String);

/// The terms that can stand for one word of a query, each with its worth. A tool scores for the best of them.
type Alternatives = Vec<(Key, f32)>;

impl Query {
    /// Fails if there is no word in it, or it is too long.
    pub fn new(query: &str) -> Result<Self> {
        let query = query.trim();
        if query.chars().count() > limits::SEARCH_CHARS || words(query).is_empty() {
            fail!("A search needs a word, and can have at most {} characters.", limits::SEARCH_CHARS);
        }
        Ok(Self(query.into()))
    }

    /// The query as typed, less the spaces around it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The positions of the matches among so many `tools`, best first. Equals keep their order.
    /// `shard_of` gives the one of [`shards`] that holds a term.
    pub(super) fn rank<B: Bytes>(
        &self,
        tools: usize,
        most: usize,
        shard_of: impl Fn(Key) -> Result<B>,
    ) -> Result<Vec<usize>> {
        let postings =
            |term| shard_of(term).map(|shard| Table(shard).get(term).into_iter().map(Posting::unpack));
        let mut scores = vec![0.0_f32; tools];
        for alternatives in self.alternatives() {
            let mut best = vec![0.0_f32; tools];
            for (term, worth) in alternatives {
                let postings = postings(term)?;
                let having = postings.len() as f32;
                let rarity = (1.0 + (tools as f32 - having + 0.5) / (having + 0.5)).ln();
                for Posting { position, weight } in postings {
                    if let Some(best) = best.get_mut(position) {
                        *best = best.max(worth * rarity * weight);
                    }
                }
            }
            scores.iter_mut().zip(best).for_each(|(score, best)| *score += best);
        }
        let least = LEAST_SHARE * scores.iter().copied().fold(0.0, f32::max);
        for Posting { position, .. } in postings(exact_name(&self.0))?.chain(postings(folded_name(&self.0))?)
        {
            if let Some(score) = scores.get_mut(position) {
                *score += NAME_SCORE;
            }
        }
        // Positive floats have the order of their bits.
        let matches = scores.into_iter().zip(0..).filter(|(score, _)| *score > least);
        let mut matches = Vec::from_iter(matches.map(|(score, position)| (!score.to_bits(), position)));
        if matches.len() > most {
            matches.select_nth_unstable(most);
            matches.truncate(most);
        }
        matches.sort_unstable();
        Ok(matches.into_iter().map(|(_, position)| position).collect())
    }

    fn alternatives(&self) -> Vec<Alternatives> {
        let mut terms = Terms::default();
        let words = Vec::from_iter(words_and_wholes(&self.0));
        let has_other_words = !words.iter().all(|word| is_stop_word(word));
        let mut all = Vec::<Alternatives>::new();
        for word in words.iter().filter(|word| !(has_other_words && is_stop_word(word))) {
            let term = terms.of(word);
            let mut alternatives = vec![(term, 1.0)];
            alternatives.extend(terms.synonyms(term).into_iter().map(|synonym| (synonym, SYNONYM_WORTH)));
            // The last word may still be being typed.
            if words.last() == Some(word) {
                alternatives.push((name_prefix(word), PREFIX_WORTH));
            }
            if !all.contains(&alternatives) {
                all.push(alternatives);
            }
        }
        for pair in pairs(&words::words(&self.0)) {
            let alternatives = vec![(terms.of(&pair), PAIR_WORTH)];
            if !all.contains(&alternatives) {
                all.push(alternatives);
            }
        }
        all
    }
}
