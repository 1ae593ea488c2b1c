//! The inverted index: for each term, the tools that have it and how much it weighs in each.
//!
//! The weight is that of BM25F. A term's counts in a tool's fields are scaled by each field's worth and length,
//! summed, and then saturated. Only the term's rarity is left for the time of the query.

use std::collections::BTreeMap;

use mcp_schema::Synopsis;

use super::intent::Intent;
use super::words::{Terms, is_stop_word, pairs, words, words_and_wholes};
use crate::base::limits;
use crate::base::ports::Bytes;
use crate::catalog::Tool;
use crate::catalog::table::{self, Key};

/// BM25's `k1`: how soon more of one term stops counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much less a term counts in a long field.
const LENGTH_PENALTY: f32 = 0.6;
/// The worth of each [`Field`].
const WORTH: [f32; FIELDS] = [4.0, 1.8, 1.5, 0.5, 0.4, 0.35];
const FIELDS: usize = 6;
/// About 128 KiB.
const POSTINGS_PER_SHARD: usize = 16 * 1024;
const MAX_PREFIX_CHARS: usize = 12;
const MAX_NAME_WORDS: u32 = 0xf;
const MAX_WEIGHT: u32 = 0xfff;

#[derive(Clone, Copy)]
enum Field {
    Name,
    Title,
    /// The description's first sentence, which says what the tool does.
    Summary,
    /// The rest of the description, which often speaks of other tools.
    Remarks,
    /// The names of the arguments, and their listed values.
    Arguments,
    /// The starts of the descriptions of the arguments.
    Notes,
}

/// One tool's terms, with their counts in each field.
pub struct Document {
    counts: Vec<(Key, [u8; FIELDS])>,
    lengths: [usize; FIELDS],
    /// The terms of the words in its name, less the stop words.
    name: Vec<Key>,
    intent: Intent,
}

/// One tool that has a term.
pub struct Posting {
    /// Among the documents.
    pub position: usize,
    /// From 0 to 1.
    pub weight: f32,
    /// How much of the tool's name this term is, from 0 to 1.
    pub name_share: f32,
    pub intent: Intent,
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
        let mut counts = BTreeMap::<Key, [u8; FIELDS]>::new();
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
        let mut read = |field, words: &mut dyn Iterator<Item = String>| {
            words.take(limits::SEARCH_TERMS).map(|word| count(field, terms.of(&word))).count()
        };
        // A title that only repeats the name says nothing more.
        let title = tool.title.as_deref().filter(|title| *title != tool.name);
        let (summary, remarks) = split_description(tool.description.as_deref().unwrap_or_default());
        let arguments = synopsis.names().chain(synopsis.values());
        let lengths = [
            name.len(),
            read(Field::Title, &mut words_and_wholes(title.unwrap_or_default())),
            read(Field::Summary, &mut words_and_wholes(summary)),
            read(Field::Remarks, &mut words_and_wholes(remarks)),
            read(Field::Arguments, &mut arguments.flat_map(words_and_wholes)),
            read(Field::Notes, &mut synopsis.descriptions().flat_map(words_and_wholes)),
        ];
        let intent = Intent::of_tool(tool, &name);
        let name = name.iter().filter(|word| !is_stop_word(word)).map(|word| terms.of(word)).collect();
        Self { counts: counts.into_iter().collect(), lengths, name, intent }
    }
}

/// The first sentence or line, and the rest.
fn split_description(description: &str) -> (&str, &str) {
    let description = description.trim_start();
    let line = description.lines().next().unwrap_or_default();
    description.split_at_checked(line.find(". ").unwrap_or(line.len())).unwrap_or_default()
}

/// From the top, the bits are 14 of position, 2 of intent, 4 for the name's share and 12 of weight. The share is
/// kept as the number of words in the name, or as 0 for a term that is not among them.
impl Posting {
    pub fn unpack(value: u32) -> Self {
        let name_words = value >> 12 & MAX_NAME_WORDS;
        Self {
            position: (value >> 18) as usize,
            intent: match value >> 16 & 3 {
                0 => Intent::Read,
                1 => Intent::Create,
                2 => Intent::Change,
                _ => Intent::Remove,
            },
            name_share: if name_words == 0 { 0.0 } else { 1.0 / name_words as f32 },
            weight: (value & MAX_WEIGHT) as f32 / MAX_WEIGHT as f32,
        }
    }

    fn pack(position: usize, intent: Intent, name_words: usize, weight: f32) -> u32 {
        const { assert!(limits::LISTING_TOOLS <= 1 << 14) };
        let (name_words, weight) =
            (MAX_NAME_WORDS.min(name_words as u32), (weight * MAX_WEIGHT as f32) as u32);
        (position as u32) << 18 | (intent as u32) << 16 | name_words << 12 | weight
    }
}

/// The index as tables, among which [`Key::shard`] chooses.
pub fn shards<B: Bytes>(documents: &[&Document]) -> Vec<B> {
    let averages: [f32; FIELDS] = std::array::from_fn(|field| {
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
            let weight = frequency / (SATURATION + frequency);
            let name_words = if document.name.contains(term) { document.name.len() } else { 0 };
            if let Some(shard) = shards.get_mut(term.shard(count)) {
                shard.push((*term, Posting::pack(position, document.intent, name_words, weight)));
            }
        }
    }
    shards.into_iter().map(|records| B::copy_of(&table::write(records))).collect()
}
