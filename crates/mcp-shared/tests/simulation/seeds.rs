//! Running seeds. `SEEDS=7` replays one and prints its events, and a range makes a long run:
//!
//! ```sh
//! SEEDS=0..1000000 cargo test --profile simulation -p mcp-shared --test simulation seeds::hold -- --nocapture
//! ```

use std::ops::Range;
use std::panic::catch_unwind;

use crate::schedule::{self, Tally};
use crate::scheduler::TRACING;

const QUICK_SEEDS: Range<u64> = 0..600;
const REPORT_EVERY: u64 = 10_000;
const MOST_FAILURES: usize = 20;

#[test]
fn hold_every_invariant() {
    let seeds = chosen_seeds().unwrap_or(QUICK_SEEDS);
    TRACING.set(seeds.end - seeds.start == 1);
    let (mut total, mut failed) = (Tally::default(), Vec::new());
    for (seed, count) in seeds.clone().zip(1..) {
        match catch_unwind(|| schedule::run(seed)) {
            Ok(tally) => {
                total.steps += tally.steps;
                total.reads += tally.reads;
                total.writes += tally.writes;
                total.refreshes += tally.refreshes;
            }
            Err(_) => {
                eprintln!("Replay that with SEEDS={seed}");
                failed.push(seed);
            }
        }
        assert!(failed.len() < MOST_FAILURES, "these seeds fail: {failed:?}");
        if count % REPORT_EVERY == 0 || seed + 1 == seeds.end {
            eprintln!("{count} schedules, {} failed, {total:?}", failed.len());
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    if seeds == QUICK_SEEDS {
        let least = total.reads.min(total.writes).min(total.refreshes);
        assert!(least > seeds.end / 4, "too little got done for the checks to mean much: {total:?}");
    }
}

#[test]
fn replay_exactly() {
    let run = |seed| (schedule::run(seed), crate::scheduler::now(), crate::chance::next());
    let first = Vec::from_iter((0..10).map(run));
    assert_eq!(Vec::from_iter((0..10).rev().map(run)), Vec::from_iter(first.into_iter().rev()));
}

fn chosen_seeds() -> Option<Range<u64>> {
    let chosen = std::env::var("SEEDS").ok()?;
    let number =
        |text: &str| text.trim().parse::<u64>().expect("SEEDS is a number, or a range such as 0..1000");
    Some(match chosen.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&chosen)..number(&chosen) + 1,
    })
}
