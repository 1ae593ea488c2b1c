//! The inverted index: for each term, the tools that have it and how much it weighs in each.
//!
//! The weight is that of BM25F. A term's counts in a tool's fields are scaled by each field's worth and length,
//! summed, and then saturated. Only the term's rarity is left for the time of the query.

use std::collections::BTreeMap;

use mcp_schema::Synopsis;

use super::words::{Terms, pairs, words, words_and_wholes};
use crate::base::limits;
use crate::base::ports::Bytes;
use crate::catalog::Tool;
use crate::catalog::table::{self, Key};

/// BM25's `k1`: how soon more of one term stops counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much less a term counts in a long field.
const LENGTH_PENALTY: f32 = 0.6;
/// The worth of each [`Field`].
const WORTH: [f32; 4] = [4.0, 1.5, 1.0, 0.4];
/// About 128 KiB.
const POSTINGS_PER_SHARD: usize = 16 * 1024;
const MAX_PREFIX_CHARS: usize = 12;

#[derive(Clone, Copy)]
enum Field {
    Name,
    Title,
    Description,
    /// The names of the arguments, and their listed values.
    Arguments,
}

/// One tool's terms, with their counts in each field.
pub struct Document {
    counts: Vec<(Key, [u8; 4])>,
    lengths: [usize; 4],
}

/// One tool that has a term.
pub struct Posting {
    /// Among the documents.
    pub position: usize,
    /// From 0 to 1.
    pub weight: f32,
}

/// The term that only a tool of exactly this name has.
pub fn exact_name(name: &str) -> Key {
    Key::of(&["=", name])
}

/// The term of tools that have this name, but for case and separators.
pub fn folded_name(name: &str) -> Key {
    Key::of(&["~", &mcp_schema::fold(name)])
}

/// The term of tools that have a word in their name that starts so.
pub fn name_prefix(start: &str) -> Key {
    Key::of(&["^", start])
}

impl Document {
    /// Keeps the first [`limits::SEARCH_TERMS`] terms, so the fields are read in the order of their use.
    pub fn of(tool: &Tool, synopsis: &Synopsis, terms: &mut Terms) -> Self {
        let mut counts = BTreeMap::<Key, [u8; 4]>::new();
        let mut count = |field: Field, term: Key| {
            if (counts.len() < limits::SEARCH_TERMS || counts.contains_key(&term))
                && let Some(count) = counts.entry(term).or_default().get_mut(field as usize)
            {
                *count = count.saturating_add(1);
            }
        };
        count(Field::Name, exact_name(&tool.name));
        count(Field::Name, folded_name(&tool.name));
        let name = words(&tool.name);
        for word in name.iter().cloned().chain(pairs(&name)) {
            count(Field::Name, terms.of(&word));
        }
        for word in &name {
            let starts =
                word.char_indices().skip(1).take(MAX_PREFIX_CHARS).filter_map(|(end, _)| word.get(..end));
            starts.for_each(|start| count(Field::Name, name_prefix(start)));
        }
        let mut read = |field, texts: &mut dyn Iterator<Item = &str>| {
            let mut length = 0;
            for word in texts.flat_map(words_and_wholes).take(limits::SEARCH_TERMS) {
                count(field, terms.of(&word));
                length += 1;
            }
            length
        };
        let lengths = [
            name.len(),
            read(Field::Title, &mut tool.title.as_deref().into_iter()),
            read(Field::Description, &mut tool.description.as_deref().into_iter()),
            read(Field::Arguments, &mut synopsis.names().chain(synopsis.values())),
        ];
        Self { counts: counts.into_iter().collect(), lengths }
    }
}

impl Posting {
    pub fn unpack(value: u32) -> Self {
        Self { position: (value >> 16) as usize, weight: f32::from(value as u16) / f32::from(u16::MAX) }
    }

    fn pack(&self) -> u32 {
        const { assert!(limits::LISTING_TOOLS <= 1 << 16) };
        (self.position as u32) << 16 | (self.weight * f32::from(u16::MAX)) as u32
    }
}

/// The index as tables, among which [`Key::shard`] chooses.
pub fn shards<B: Bytes>(documents: &[&Document]) -> Vec<B> {
    let averages: [f32; 4] = std::array::from_fn(|field| {
        let lengths =
            documents.iter().filter_map(|document| document.lengths.get(field)).filter(|length| **length > 0);
        lengths.clone().sum::<usize>().max(1) as f32 / lengths.count().max(1) as f32
    });
    let count =
        1 + documents.iter().map(|document| document.counts.len()).sum::<usize>() / POSTINGS_PER_SHARD;
    let mut shards = vec![Vec::new(); count];
    for (position, document) in documents.iter().enumerate() {
        let mut scales = WORTH;
        for ((scale, length), average) in scales.iter_mut().zip(document.lengths).zip(averages) {
            *scale /= 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length as f32 / average;
        }
        for (term, counts) in &document.counts {
            let frequency: f32 =
                counts.iter().zip(scales).map(|(count, scale)| f32::from(*count) * scale).sum();
            let posting = Posting { position, weight: frequency / (SATURATION + frequency) };
            if let Some(shard) = shards.get_mut(term.shard(count)) {
                shard.push((*term, posting.pack()));
            }
        }
    }
    shards.into_iter().map(|records| B::copy_of(&table::write(records))).collect()
}
