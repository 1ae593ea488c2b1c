//! What a query's words mean beyond their spelling: the words that tools use for them.

use std::sync::LazyLock;

use super::words::stem;
use crate::catalog::table::Key;

/// Each everyday term, with the words after its colon. It is stemmed once, since that costs more than a search.
static ENTRIES: LazyLock<Vec<(Key, &str)>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for line in include_str!("vocabulary.txt").lines() {
        if let Some((everyday, meanings)) = line.split_once(':') {
            entries.extend(everyday.split(' ').map(|word| (stem(word), meanings)));
        }
    }
    entries
});

/// The words that tools use for a term. A phrase has hyphens between its words.
pub fn meanings(term: Key) -> impl Iterator<Item = &'static str> {
    let entries = ENTRIES.iter().filter(move |(everyday, _)| *everyday == term);
    entries.flat_map(|(_, meanings)| meanings.split(' ').filter(|word| !word.is_empty()))
}
