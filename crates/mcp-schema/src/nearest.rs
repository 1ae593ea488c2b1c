//! Suggestions for a mistyped name.
//!
//! Names are compared without case or separators, first by edit distance and then by prefix and suffix.

/// The cells of edit-distance tables that one search may fill. Past it, only the cheap comparisons go on.
const MAX_CELLS: usize = 2_000_000;
const MAX_EDITS: usize = 3;
const MIN_PART_BYTES: usize = 4;

/// The candidate that `name` most likely means, if any is close.
///
/// Case and separators are ignored, so `listIssues` finds `list_issues`. Next best is a candidate a few edits
/// away, and then one that differs by a prefix or suffix, such as `github_list_issues`.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = fold(name);
    let mut cells_left = MAX_CELLS;
    candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(&wanted, &fold(candidate), &mut cells_left)?, candidate)))
        .min_by_key(|&(distance, candidate)| (distance, candidate != name))
        .map(|(_, candidate)| candidate)
}

/// A name without its case and separators.
pub fn fold(name: &str) -> String {
    folded(name).collect()
}

/// Whether the most forgiving decoders take two keys for one.
pub fn is_alike(one: &str, other: &str) -> bool {
    folded(one).eq(folded(other))
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}

fn distance(wanted: &str, candidate: &str, cells_left: &mut usize) -> Option<usize> {
    if wanted == candidate {
        return Some(0);
    }
    let (short, long) =
        if wanted.len() < candidate.len() { (wanted, candidate) } else { (candidate, wanted) };
    let gap = long.len() - short.len();
    let allowed_edits = (long.len() / 3).min(MAX_EDITS);
    if gap <= allowed_edits
        && let Some(left) = cells_left.checked_sub(short.len().saturating_mul(long.len()))
    {
        *cells_left = left;
        let edits = strsim::osa_distance(short, long);
        if edits <= allowed_edits {
            return Some(edits);
        }
    }
    let is_part = short.len() >= MIN_PART_BYTES && (long.starts_with(short) || long.ends_with(short));
    is_part.then_some(MAX_EDITS + gap)
}
