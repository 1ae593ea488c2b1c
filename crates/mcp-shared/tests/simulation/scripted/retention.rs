//! How many actions may wait, and which are kept.

use super::*;
use crate::scheduler::{DAY, MINUTE, Owner, SECOND};
use crate::world::host::Submission;
use crate::world::server::refusal;

const FULL: &str = "50 actions are already awaiting a decision";

async fn queue_many(world: &Rc<World>, count: usize) -> Vec<Action> {
    let mut actions = Vec::new();
    for _ in 0..count {
        actions.push(queue(world, "gh_put").await);
    }
    actions
}

async fn settle_many(world: &Rc<World>, count: usize) {
    for _ in 0..count {
        world.reject(queue(world, "gh_put").await).await.unwrap();
    }
}

/// The binding stores them, and crashes before the host hears of them.
async fn abandon(world: &Rc<World>, count: usize) {
    world.host.submission.set(Submission::Stall);
    for _ in 0..count {
        meanwhile(world, async |world| world.call(0, "gh_put").await).await;
    }
    world.crash(Owner::Binding(0));
    world.host.submission.take();
}

fn stored_ids(world: &World) -> Vec<u64> {
    world.binding(0).object.disk.borrow().actions.keys().copied().collect()
}

#[test]
fn fifty_actions_may_wait_for_any_time_and_a_decision_frees_a_slot() {
    bound(async |world| {
        let actions = queue_many(world, 50).await;
        for restarts in [false, true] {
            sleep(DAY).await;
            if restarts {
                world.crash(Owner::Binding(0));
            }
            assert_fails(world.call(0, "gh_put").await, FULL);
        }
        world.reject(actions[0]).await.unwrap();
        world.approve(actions[1]).await.unwrap();
        queue_many(world, 2).await;
        assert_fails(world.call(0, "gh_put").await, FULL);
    });
}

#[test]
fn an_action_that_is_being_applied_holds_one_slot() {
    bound(async |world| {
        let first = queue_many(world, 49).await[0];
        world.servers.script("tools/call", silence);
        meanwhile(world, async move |world| world.approve(first).await).await;
        queue(world, "gh_put").await;
        assert_fails(world.call(0, "gh_put").await, FULL);
    });
}

#[test]
fn an_action_that_the_host_refuses_holds_no_slot_and_its_id_is_not_used_again() {
    bound(async |world| {
        world.host.submission.set(Submission::Refuse);
        assert_fails(world.call(0, "gh_put").await, "may not act");
        world.host.submission.take();
        assert_eq!(queue_many(world, 50).await[0].id, 2);
    });
}

#[test]
fn an_action_that_the_host_never_heard_of_gives_up_its_slot_after_ten_minutes() {
    bound(async |world| {
        queue_many(world, 49).await;
        sleep(SECOND).await;
        abandon(world, 1).await;
        sleep(10 * MINUTE - 2).await;
        assert_fails(world.call(0, "gh_put").await, FULL);
        sleep(1).await;
        queue(world, "gh_put").await;
        assert_fails(world.call(0, "gh_put").await, FULL);
    });
}

#[test]
fn an_action_that_the_host_was_slow_to_accept_keeps_its_slot() {
    bound(async |world| {
        queue_many(world, 49).await;
        world.host.submission.set(Submission::QueueSlowly(11 * MINUTE));
        queue(world, "gh_put").await;
        assert_fails(world.call(0, "gh_put").await, FULL);
    });
}

#[test]
fn an_action_accepted_just_before_a_crash_can_still_be_approved() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.crash(Owner::Binding(0));
        sleep(DAY).await;
        settle_many(world, 101).await;
        assert!(!world.binding(0).object.disk.borrow().actions[&action.id].confirmed);
        world.approve(action).await.unwrap();
    });
}

#[test]
fn confirming_costs_one_write_for_each_action_that_still_waits() {
    bound(async |world| {
        let writes = || world.binding(0).object.disk.borrow().writes;
        for (queued, rejected) in [(1, 0), (3, 1)] {
            for action in queue_many(world, queued).await.into_iter().take(rejected) {
                world.reject(action).await.unwrap();
            }
            let before = writes();
            sleep(SECOND).await;
            assert_eq!(writes() - before, queued - rejected);
        }
    });
}

#[test]
fn only_the_last_thousand_abandoned_actions_are_kept() {
    bound(async |world| {
        for count in [[50; 20].as_slice(), &[2]].concat() {
            abandon(world, count).await;
            sleep(10 * MINUTE).await;
        }
        queue(world, "gh_put").await;
        assert_eq!(stored_ids(world), Vec::from_iter(3..=1003));
    });
}

#[test]
fn those_settled_longest_ago_are_dropped_first() {
    bound(async |world| {
        let &[_waiting, late, early] = queue_many(world, 3).await.as_slice() else { unreachable!() };
        world.approve(early).await.unwrap();
        world.crash(Owner::Binding(0));
        world.approve(late).await.unwrap();
        settle_many(world, 98).await;
        assert_eq!(stored_ids(world), Vec::from_iter(1..=101));
        settle_many(world, 1).await;
        assert_eq!(stored_ids(world)[..3], [1, late.id, 4]);
        assert_fails(world.result_of(early).await, "Only the last 100");
        assert_fails(world.approve(early).await, "unknown here");
    });
}

#[test]
fn an_action_that_is_being_applied_again_is_not_dropped() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.servers.script("tools/call", |sent| refusal(403, sent, 0, "not yet"));
        assert_fails(world.approve(action).await, "was not performed");
        world.servers.script("tools/call", silence);
        meanwhile(world, async move |world| world.approve(action).await).await;
        settle_many(world, 101).await;
        assert_eq!((status(world, action).await.as_str(), stored_ids(world).len()), ("pending", 101));
    });
}

#[test]
fn an_interrupted_action_is_kept_as_long_as_any_other() {
    bound(async |world| {
        settle_many(world, 100).await;
        let action = queue(world, "gh_put").await;
        world.servers.script("tools/call", silence);
        meanwhile(world, async move |world| world.approve(action).await).await;
        world.crash(Owner::Binding(0));
        settle_many(world, 99).await;
        assert_fails(world.approve(action).await, "may or may not");
        assert_eq!(stored_ids(world).len(), 100);
    });
}

#[test]
fn an_action_that_may_be_approved_again_is_kept_and_counts_as_waiting() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.servers.script("tools/call", |sent| refusal(403, sent, 0, "not yet"));
        assert_fails(world.approve(action).await, "was not performed");
        settle_many(world, 101).await;
        queue_many(world, 49).await;
        world.crash(Owner::Binding(0));
        assert_fails(world.call(0, "gh_put").await, FULL);
        world.approve(action).await.unwrap();
    });
}
