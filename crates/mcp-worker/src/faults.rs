//! Crashes on demand, so that tests can show that a fault stays local. A deployed build has none.

/// Crashes if `text` holds `marker` and then `panic`, `stack`, `recursion` or `memory`.
#[cfg(feature = "faults")]
#[expect(clippy::panic, reason = "that is the fault")]
pub fn trigger(marker: &str, text: &str) {
    use std::hint::black_box;

    /// With large frames it overflows the stack in linear memory, and with none the engine's own.
    fn recurse<const FRAME: usize>(depth: usize) -> usize {
        let frame = [depth as u8; FRAME];
        if FRAME > 0 {
            black_box(&frame);
        }
        if depth == 0 {
            0
        } else {
            (recurse::<FRAME>(depth - 1) ^ depth).rotate_left(recurse::<FRAME>(depth / 2) as u32)
        }
    }

    let Some((_, kind)) = text.split_once(marker) else { return };
    match kind.split(|c: char| !c.is_ascii_lowercase()).next() {
        Some("panic") => panic!("a fault on demand"),
        Some("stack") => _ = black_box(recurse::<4096>(black_box(usize::MAX))),
        Some("recursion") => _ = black_box(recurse::<0>(black_box(usize::MAX))),
        Some("memory") => loop {
            std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 30)));
        },
        _ => {}
    }
}

#[cfg(not(feature = "faults"))]
pub fn trigger(_marker: &str, _text: &str) {}
