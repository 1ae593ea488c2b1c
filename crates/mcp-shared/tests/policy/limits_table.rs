//! `docs/limits.md` has one row for each constant of `limits.rs`, with its value.

use std::collections::BTreeMap;

const DOCUMENT: &str = include_str!("../../../../docs/limits.md");
const SOURCE: &str = include_str!("../../src/base/limits.rs");
const UNITS: [(&str, usize); 6] = [
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("mb", 1_000_000),
    ("second", 1000),
    ("minute", 60_000),
    ("hour", 3_600_000),
];

#[test]
fn the_documented_limits_are_those_of_the_code() {
    let mut coded = BTreeMap::from_iter(SOURCE.lines().filter_map(constant));
    coded.insert("DESCRIBED_TOOLS", mcp_shared::limits::DESCRIBED_TOOLS);
    coded.insert("TYPES_BYTES", mcp_shared::limits::TYPES_BYTES);
    coded.insert("INSTRUCTION_BYTES", mcp_shared::limits::INSTRUCTION_BYTES);
    coded.insert("HEADER_PARAMETERS", mcp_shared::limits::HEADER_PARAMETERS);
    let documented = BTreeMap::from_iter(DOCUMENT.lines().filter_map(row));
    for name in coded.keys().chain(documented.keys()) {
        assert_eq!(documented.get(name), coded.get(name), "{name} in docs/limits.md and in limits.rs");
    }
}

/// `pub const NAME: usize = 64 * KIB;`
fn constant(line: &str) -> Option<(&str, usize)> {
    let (name, rest) = line.strip_prefix("pub const ")?.split_once(':')?;
    Some((name, amount(rest.split_once('=')?.1)))
}

/// ``| What | 64 KiB | Past it | `NAME` |``
fn row(line: &str) -> Option<(&str, usize)> {
    let [_, _, limit, _, name, _] = Vec::from_iter(line.split('|').map(str::trim))[..] else { return None };
    Some((name.strip_prefix('`')?.strip_suffix('`')?, amount(limit)))
}

/// The product of the numbers and units in `text`.
fn amount(text: &str) -> usize {
    let factor = |word: &str| {
        let unit = UNITS.iter().find(|(unit, _)| word.starts_with(unit)).map(|(_, size)| *size);
        word.parse().ok().or(unit)
    };
    text.to_lowercase().replace([',', '_', ';'], "").split_whitespace().filter_map(factor).product()
}
