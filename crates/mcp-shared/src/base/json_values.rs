//! Counting the values and levels in JSON text without parsing it.
//!
//! Parsed, a text of tiny values takes twenty times its size, so a limit on bytes alone would not bound memory.

use super::json;
use super::ports::Bytes;

pub fn has_more_values_than(most: usize, json: &impl Bytes) -> bool {
    // Each value but the first takes at least two bytes, and follows a comma or a bracket.
    json.size() >= 2 * most && count_bytes(b",[{", json) >= most && count_values(json) > most
}

pub fn nests_deeper_than(most: usize, json: &impl Bytes) -> bool {
    count_bytes(b"[{", json) > most && json::depth_of_bytes(json.pieces().flatten()) > most
}

/// Counting commas and brackets, even inside strings, is many times as fast as reading, and gives an upper bound.
fn count_bytes(wanted: &[u8], json: &impl Bytes) -> usize {
    let count =
        |piece: Vec<u8>| wanted.iter().map(|byte| memchr::memchr_iter(*byte, &piece).count()).sum::<usize>();
    json.pieces().map(count).sum()
}

pub fn count_values(json: &impl Bytes) -> usize {
    let mut counter = Counter { values: 1, ..Counter::default() };
    json.pieces().for_each(|piece| counter.read(&piece));
    counter.values
}

#[derive(Default)]
struct Counter {
    values: usize,
    in_string: bool,
    is_escaped: bool,
    has_just_opened: bool,
}

impl Counter {
    /// A value starts after each comma, and after each bracket that is not closed at once.
    fn read(&mut self, piece: &[u8]) {
        for &byte in piece {
            if self.in_string {
                self.in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
            } else if !byte.is_ascii_whitespace() {
                let is_first_item = self.has_just_opened && !matches!(byte, b']' | b'}');
                self.values += usize::from(is_first_item || byte == b',');
                self.has_just_opened = matches!(byte, b'[' | b'{');
                self.in_string = byte == b'"';
            }
        }
    }
}
