//! Every choice of a run comes from its seed.

use std::cell::Cell;

thread_local!(static STATE: Cell<u64> = const { Cell::new(0) });

pub fn seed(seed: u64) {
    STATE.set(seed);
    STATE.set(next());
}

/// SplitMix64. It is spelled out so that a seed means the same run whatever a library changes.
pub fn next() -> u64 {
    let state = STATE.get().wrapping_add(0x9e37_79b9_7f4a_7c15);
    STATE.set(state);
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

pub fn below(bound: u64) -> u64 {
    next() % bound
}

pub fn percent(odds: u64) -> bool {
    odds > 0 && below(100) < odds
}

pub fn pick<T: Copy>(choices: &[T]) -> T {
    choices[below(choices.len() as u64) as usize]
}
