//! Fuzz targets for the parsers of untrusted input. Each panics if its input breaks a property.
//!
//! `fuzz/run TARGET SECONDS` searches for such an input, and saves it under `target/fuzz/`.
//! `cargo run -p fuzz TARGET FILE` replays it.

#![cfg_attr(fuzzing, no_main)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod challenges;
mod endpoints;
#[path = "../../crates/mcp-shared/tests/policy/gist.rs"]
mod gist;
mod grants;
mod listings;
mod portals;
mod prompts;
mod replies;
mod support;
mod types;
mod validation;

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 9] = [
    ("challenges", challenges::check),
    ("endpoints", endpoints::check),
    ("grants", grants::check),
    ("listings", listings::check),
    ("portals", portals::check),
    ("prompts", prompts::check),
    ("replies", replies::check),
    ("types", types::check),
    ("validation", validation::check),
];

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    static CHOSEN: std::sync::OnceLock<Target> = std::sync::OnceLock::new();
    CHOSEN.get_or_init(|| target(&std::env::var("FUZZ_TARGET").unwrap_or_default()))(input);
});

#[cfg(not(fuzzing))]
fn main() {
    let [_, name, file] = &Vec::from_iter(std::env::args())[..] else { panic!("Give a target and a file.") };
    target(name)(&std::fs::read(file).unwrap());
}

fn target(name: &str) -> Target {
    let found = TARGETS.iter().find(|(known, _)| *known == name);
    found.unwrap_or_else(|| panic!("The targets are {:?}.", TARGETS.map(|(name, _)| name))).1
}

#[test]
fn every_property_holds_for_every_seed() {
    for seed in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds")).unwrap() {
        let input = std::fs::read(seed.unwrap().path()).unwrap();
        TARGETS.iter().for_each(|(_, check)| check(&input));
    }
}
