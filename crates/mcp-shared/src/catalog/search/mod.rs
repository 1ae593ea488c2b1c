//! Finding tools by words, for `listTools({ search })` and for the picker.
//!
//! `words` turns text into terms, and `postings` makes an inverted index of a catalog's. `needs` turns a query
//! into terms, with the help of `vocabulary`, and `intent` tells what kind of tool it asks for. A [`Query`] ranks
//! the tools by their `scores`, after putting an exact name first. A binding keeps its index in `stored`. The picker
//! makes one for each preview.

mod intent;
mod needs;
mod postings;
mod scores;
mod stored;
mod vocabulary;
mod words;

use serde::{Deserialize, Serialize};

pub(super) use postings::{Document, shards};
pub(super) use words::Terms;

use super::table::{Key, Table};
use crate::base::ports::Bytes;
use crate::base::{Result, fail, limits};
use intent::Intent;
use needs::needs;
use postings::{Posting, exact_name, folded_name};
use scores::scores;
use words::words;

/// More than any sum of BM25 scores.
const NAME_SCORE: f32 = 10_000.0;

/// What was searched for. It has a word, and is of bounded length.
#[derive(Clone, Serialize, Deserialize)]
pub struct Query(String);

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
        let asked = Intent::of_query(&words(&self.0));
        let mut scores = scores(&needs(&self.0), asked, tools, postings)?;
        for Posting { position, .. } in postings(exact_name(&self.0))?.chain(postings(folded_name(&self.0))?)
        {
            if let Some(score) = scores.get_mut(position) {
                *score += NAME_SCORE;
            }
        }
        // Positive floats have the order of their bits.
        let matches = scores.into_iter().zip(0..).filter(|(score, _)| *score > 0.0);
        let packed = |(score, position): (f32, u32)| u64::from(!score.to_bits()) << 32 | u64::from(position);
        let mut matches = Vec::from_iter(matches.map(packed));
        matches.sort_unstable();
        Ok(matches.into_iter().take(most).map(|packed| packed as u32 as usize).collect())
    }
}
