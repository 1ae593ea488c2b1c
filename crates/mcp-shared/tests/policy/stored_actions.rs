//! What a stored row of an action may lead to.

use mcp_shared::ports::{Phase, State};

#[test]
fn only_a_failure_that_is_marked_as_not_run_may_be_sent_again() {
    let phase = |state, retryable| State::from_stored(state, retryable, String::new()).phase();
    assert_eq!([None, Some(1)].map(|mark| phase("failed", mark)), [Phase::Retryable; 2]);
    assert_eq!([Some(0), Some(2)].map(|mark| phase("failed", mark)), [Phase::Settled; 2]);
    for unknown in ["", "Pending", "sending"] {
        assert_eq!([None, Some(0), Some(1)].map(|mark| phase(unknown, mark)), [Phase::Settled; 3]);
    }
}
