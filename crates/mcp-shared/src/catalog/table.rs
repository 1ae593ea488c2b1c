//! A table from texts to numbers that is searched in the platform's memory, without being loaded.
//!
//! It is a sorted run of 8-byte records: the hash of a key, and a value. A key may have many values. A binary
//! search copies only the records that it looks at, so a large table costs the wasm instance nothing.

use std::hash::Hasher;

use fnv::FnvHasher;

use crate::base::ports::Bytes;

const RECORD_BYTES: usize = 8;

/// The hash of a text. Two texts may share one, so a caller that must be sure checks what it finds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u32);

pub(super) struct Table<B>(pub B);

impl Key {
    /// Tables are stored, so this is a hash that no release of Rust can change.
    pub fn of(pieces: &[&str]) -> Self {
        let mut hasher = FnvHasher::default();
        pieces.iter().for_each(|piece| hasher.write(piece.as_bytes()));
        let hash = hasher.finish();
        Self((hash >> 32) as u32 ^ hash as u32)
    }

    /// Which of `count` tables holds this key.
    pub fn shard(self, count: usize) -> usize {
        self.0 as usize % count.max(1)
    }
}

/// The bytes of a table.
pub(super) fn write(records: impl IntoIterator<Item = (Key, u32)>) -> Vec<u8> {
    let packed = records.into_iter().map(|(Key(key), value)| u64::from(key) << 32 | u64::from(value));
    let mut packed = Vec::from_iter(packed);
    packed.sort_unstable();
    packed.into_iter().flat_map(u64::to_be_bytes).collect()
}

impl<B: Bytes> Table<B> {
    /// The values of `key`, smallest first.
    pub fn get(&self, Key(key): Key) -> Vec<u32> {
        let start = self.count_below(u64::from(key));
        let end = self.count_below(u64::from(key) + 1);
        self.records(start, end).into_iter().map(|record| record as u32).collect()
    }

    fn count_below(&self, key: u64) -> usize {
        let (mut low, mut high) = (0, self.0.size() / RECORD_BYTES);
        while low < high {
            let middle = low.midpoint(high);
            if self.records(middle, middle + 1).iter().all(|record| record >> 32 < key) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    fn records(&self, start: usize, end: usize) -> Vec<u64> {
        let bytes = self.0.slice(start * RECORD_BYTES..end.max(start) * RECORD_BYTES).to_vec();
        bytes.as_chunks().0.iter().map(|record| u64::from_be_bytes(*record)).collect()
    }
}
