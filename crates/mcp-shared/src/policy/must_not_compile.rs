//! Must not compile. `cargo xtask test` builds it to show that hints stay inside `trust`, and that
//! only `clearance` can make the proofs that a call needs.

use crate::base::clearance::{Claimed, Observed};
use crate::policy::trust::{Annotations, Classification, Hints};

pub fn read_annotations(annotations: &Annotations) -> Hints {
    annotations.hints
}

pub fn read_hints(hints: Hints) -> u16 {
    hints.bits
}

pub fn forge_verdict(verdict: &mut Classification) {
    verdict.auto_approvable = true;
}

pub fn reach_into_observed(proof: &Observed) {
    proof.0
}

pub fn reach_into_claimed(proof: &Claimed) {
    proof.0
}
