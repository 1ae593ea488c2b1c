//! Looking through bytes in JavaScript's memory, a little at a time so that wasm memory does not grow.

use js_sys::Uint8Array;

/// Searches from the end, which is where a line end usually is.
pub fn has_line_end(bytes: &Uint8Array) -> bool {
    pieces(bytes).rev().any(|piece| memchr::memrchr2(b'\n', b'\r', &piece).is_some())
}

/// An estimate from above of the JSON values in these bytes.
pub fn count_values(bytes: &Uint8Array) -> usize {
    pieces(bytes).map(|piece| memchr::memchr3_iter(b',', b'{', b'[', &piece).count()).sum()
}

fn pieces(bytes: &Uint8Array) -> impl DoubleEndedIterator<Item = Vec<u8>> {
    const PIECE: u32 = 16 * 1024;
    (0..bytes.length()).step_by(PIECE as usize).map(|start| bytes.subarray(start, start + PIECE).to_vec())
}
