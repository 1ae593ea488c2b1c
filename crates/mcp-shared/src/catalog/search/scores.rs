//! How well each tool meets the needs of a query.
//!
//! A match scores as in BM25: its term's rarity times its weight in the tool. A tool's sum then grows with the
//! share of its name that was matched, so that `create_page` comes before `create_site_section_page`.

use super::intent::Intent;
use super::needs::Need;
use super::postings::Posting;
use crate::base::Result;
use crate::catalog::table::Key;

/// What the other matches of a need count for, beside its best. They mostly say the same again.
const OTHER_MATCH_WORTH: f32 = 0.3;
/// What a score grows by, as a share of itself, if the query has every word of the tool's name.
const COVERAGE_BONUS: f32 = 1.5;
/// A tool whose words score less than this share of the best is no match.
const LEAST_SHARE: f32 = 0.2;

/// What one tool has gathered so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f32,
    /// The share of its name that was matched.
    coverage: f32,
    /// The last need that it met, and its best score for that one.
    need: usize,
    best: f32,
}

/// A score for each of so many `tools`, which is 0 for one that is no match.
pub fn scores<P: ExactSizeIterator<Item = Posting>>(
    needs: &[Need],
    asked: Option<Intent>,
    tools: usize,
    postings: impl Fn(Key) -> Result<P>,
) -> Result<Vec<f32>> {
    let mut tallies = vec![Tally::default(); tools];
    let mut seen = Vec::new();
    for (number, need) in needs.iter().enumerate() {
        for &(term, worth) in &need.terms {
            let postings = postings(term)?;
            let scale = need.weight * worth * rarity(postings.len(), tools);
            // Two words of a query may mean one word of a name, which is then covered once.
            let cover = if seen.contains(&term) { 0.0 } else { worth };
            seen.push(term);
            for posting in postings {
                if let Some(tally) = tallies.get_mut(posting.position) {
                    tally.add(number, scale * posting.weight * posting.intent.worth(asked));
                    tally.coverage += cover * posting.name_share;
                }
            }
        }
    }
    let least = LEAST_SHARE * tallies.iter().map(|tally| tally.sum).fold(0.0, f32::max);
    Ok(tallies.iter().map(|tally| if tally.sum > least { tally.score() } else { 0.0 }).collect())
}

/// The root of BM25's inverse document frequency. A sentence's rarest words are often beside the point, as in
/// "mail the budget to Ann", so rarity must not outweigh all else.
fn rarity(having: usize, tools: usize) -> f32 {
    let (having, tools) = (having as f32, tools as f32);
    (1.0 + (tools - having + 0.5) / (having + 0.5)).ln().sqrt()
}

impl Tally {
    fn add(&mut self, need: usize, score: f32) {
        let before = if self.need == need { self.best } else { 0.0 };
        let (best, other) = if score > before { (score, before) } else { (before, score) };
        self.sum += best - before + OTHER_MATCH_WORTH * other;
        (self.need, self.best) = (need, best);
    }

    fn score(&self) -> f32 {
        self.sum * (1.0 + COVERAGE_BONUS * self.coverage.min(1.0))
    }
}
