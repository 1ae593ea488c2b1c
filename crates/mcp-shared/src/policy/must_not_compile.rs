//! Must not compile. `cargo xtask test` builds it to show that hints stay inside `trust`.

use crate::policy::trust::{Annotations, Classification, Hints};

pub fn read_annotations(annotations: &Annotations) -> Hints {
    annotations.hints
}

pub fn read_hints(hints: Hints) -> u8 {
    hints.bits
}

pub fn forge_verdict(verdict: &mut Classification) {
    verdict.auto_approvable = true;
}
