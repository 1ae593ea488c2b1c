//! An account that gives no answer: which questions are asked again, and what a caller is told.

use mcp_shared::ports::CallErrorKind::{self, MissingMethod, Other, Overloaded, Retryable};

use super::*;

fn fail_next(world: &World, kinds: &[CallErrorKind]) {
    world.link_failures.replace(kinds.into());
}

#[test]
fn a_retryable_fault_of_the_account_gets_one_more_try() {
    bound(async |world| {
        read(world).await;
        fail_next(world, &[Retryable]);
        read(world).await;
        fail_next(world, &[Retryable; 3]);
        assert_fails(world.call(0, "gh_get").await, "not sent; try again");
        assert_eq!(world.link_failures.take().len(), 1);
    });
}

#[test]
fn any_other_fault_is_not_tried_again_and_leaves_a_write_to_be_approved_again() {
    for kind in [Overloaded, MissingMethod, Other] {
        bound(async move |world| {
            let action = queue(world, "gh_put").await;
            fail_next(world, &[kind]);
            assert_fails(world.approve(action).await, "not sent; try again");
            assert_eq!(count(world, "tools/call"), 0);
            world.approve(action).await.unwrap();
        });
    }
}

#[test]
fn a_question_that_changes_the_account_is_never_repeated() {
    bound(async |world| {
        fail_next(world, &[Retryable]);
        assert_fails(world.user().account().reconnect().await, "Try again");
    });
}

#[test]
fn a_question_of_another_release_is_refused_as_not_sent() {
    bound(async |world| {
        for question in ["lease 1 https://one.example.com/mcp", r#""Revoke""#, r#"{"V3":{"Revoke":{}}}"#] {
            let answer = world.in_account(async move |account| account.answer(question).await).await;
            assert_fails(answer, "not sent; try again");
        }
        read(world).await;
    });
}
