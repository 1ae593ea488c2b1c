//! Deciding an action, and what a crash or a failed write leaves of it.

use futures_util::future::join;
use mcp_shared::ServerTrust;
use mcp_shared::ports::{State, StoredArguments};
use serde_json::Value;

use super::*;
use crate::scheduler::{DAY, Owner, SECOND};
use crate::world::host::Submission;
use crate::world::server::{Hint, refusal};

const CALL: &str = "tools/call";

fn slow_answer(sent: &Sent) -> Reply {
    Reply::new(200, sent.answer(r#"{"content":[]}"#)).after(10 * SECOND)
}

fn logged(world: &World, event: &str) -> Vec<String> {
    let log = world.ledger.log.borrow();
    let events =
        log.iter().map(|it| serde_json::from_str::<Value>(it).unwrap()).filter(|it| it["event"] == event);
    events.map(|it| it["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn an_action_approved_days_later_runs_once_and_cannot_be_rejected() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        sleep(3 * DAY).await;
        world.objects().for_each(|owner| world.crash(owner));
        assert_eq!((status(world, action).await.as_str(), count(world, CALL)), ("pending", 0));
        world.approve(action).await.unwrap();
        world.approve(action).await.unwrap();
        assert_fails(world.reject(action).await, "has been applied");
        assert_eq!(world.result_of(action).await.unwrap()["structuredContent"]["n"], action.call);
        assert_eq!((count(world, CALL), logged(world, "action.applied")), (1, vec!["ok".into()]));
    });
}

#[test]
fn a_rejected_action_is_never_sent() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.reject(action).await.unwrap();
        world.reject(action).await.unwrap();
        assert_fails(world.approve(action).await, "was rejected");
        assert_eq!(status(world, action).await, "rejected");
        assert_eq!((count(world, CALL), logged(world, "action.rejected").len()), (0, 1));
    });
}

#[test]
fn an_action_that_is_being_applied_takes_no_other_decision() {
    bound(async |world| {
        let (action, other) = (queue(world, "gh_put").await, queue(world, "gh_put").await);
        world.servers.script(CALL, slow_answer);
        let first = meanwhile(world, async move |world| world.approve(action).await).await;
        let in_line = meanwhile(world, async move |world| world.approve(other).await).await;
        for approved in [action, other] {
            let (again, rejected) = join(world.approve(approved), world.reject(approved)).await;
            assert_fails(again, "already being applied");
            assert_fails(rejected, "can no longer be rejected");
            assert_eq!(status(world, approved).await, "pending");
        }
        assert_eq!(count(world, CALL), 1);
        assert_eq!((first.join().await, in_line.join().await), (Some(Ok(())), Some(Ok(()))));
        assert_eq!(count(world, CALL), 2);
    });
}

#[test]
fn an_action_applied_before_its_submission_returns_stays_applied_and_the_gadget_gets_its_id() {
    for submission in [Submission::ApplyFirst, Submission::ApplyThenRefuse] {
        bound(async move |world| {
            world.host.submission.set(submission);
            let action = queue(world, "gh_put").await;
            sleep(SECOND).await;
            assert_eq!(status(world, action).await, "ok");
        });
    }
}

#[test]
fn a_crash_after_sending_leaves_the_outcome_unknown_and_the_action_can_be_dismissed() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.servers.script(CALL, slow_answer);
        meanwhile(world, async move |world| world.approve(action).await).await;
        world.crash(Owner::Binding(0));
        assert_fails(world.approve(action).await, "may or may not");
        world.reject(action).await.unwrap();
        assert_eq!((status(world, action).await.as_str(), count(world, CALL)), ("failed", 1));
    });
}

#[test]
fn nothing_is_sent_on_a_claim_whose_write_failed() {
    for lands in [false, true] {
        bound(async move |world| {
            let action = queue(world, "gh_put").await;
            world.binding(0).object.disk.borrow_mut().fail_write(0, lands);
            assert_fails(world.approve(action).await, "Storage failed");
            assert_eq!(count(world, CALL), 0);
            world.approve(action).await.unwrap();
            assert_eq!(count(world, CALL), 1);
        });
    }
}

#[test]
fn an_outcome_that_cannot_be_stored_is_unknown_and_not_sent_again() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        sleep(SECOND).await;
        world.servers.script(CALL, slow_answer);
        let applying = meanwhile(world, async move |world| world.approve(action).await).await;
        world.binding(0).object.disk.borrow_mut().fail_write(0, false);
        assert_fails(applying.join().await.unwrap(), "Storage failed");
        assert_fails(world.approve(action).await, "may or may not");
    });
}

#[test]
fn an_action_that_provably_did_not_run_may_be_approved_again_until_it_is_rejected() {
    bound(async |world| {
        let (again, dismissed) = (queue(world, "gh_put").await, queue(world, "gh_put").await);
        for action in [again, dismissed] {
            world.servers.script(CALL, |sent| refusal(403, sent, 0, "not yours"));
            assert_fails(world.approve(action).await, "was not performed");
        }
        world.approve(again).await.unwrap();
        world.reject(dismissed).await.unwrap();
        assert_fails(world.approve(dismissed).await, "was not performed");
        assert_eq!(count(world, CALL), 3);
    });
}

#[test]
fn an_approval_checks_the_grant_and_the_claims_again() {
    for (hint, trust, why) in [
        (None, ServerTrust::Vetted, "Unknown tool"),
        (Some(Hint::Unannotated), ServerTrust::Vetted, "no longer is"),
        (Some(Hint::Repeatable), ServerTrust::Byo, "no longer is"),
    ] {
        bound_with(portal(), async move |world| {
            let action = queue(world, "gh_set").await;
            world.servers.set_tool("gh_set", hint);
            world.deployment.borrow_mut().trust = trust;
            world.crash(Owner::Binding(0));
            sleep(DAY).await;
            assert_fails(world.approve(action).await, why);
            assert_eq!(world.ledger.runs(), (0, 0));
        });
    }
}

#[test]
fn an_approval_never_sends_other_arguments_than_were_shown() {
    bound(async |world| {
        let binding = world.bind(Terms { limits_repo: true, ..Terms::default() }).await.unwrap();
        let Ok(Called::Queued(action)) = world.call(binding, "gh_put").await else { panic!("not queued") };
        let bound = world.binding(binding);
        bound.object.disk.borrow_mut().actions.get_mut(&action.id).unwrap().row.arguments =
            StoredArguments::InRow(r#"{"n":0}"#.into());
        assert_fails(world.approve(action).await, "would now change the arguments");
        assert!(matches!(bound.object.disk.borrow().actions[&action.id].row.state, State::Settled(_)));
    });
}
