//! Must not compile. `cargo xtask test` builds it to show that hints stay inside `trust`.

use crate::policy::trust::{Annotations, Claims, Classification};

pub fn read_annotations(annotations: &Annotations) -> Claims {
    annotations.claims
}

pub fn read_hints(claims: Claims) -> u8 {
    claims.bits
}

pub fn forge_verdict(verdict: &mut Classification) {
    verdict.auto_approvable = true;
}
