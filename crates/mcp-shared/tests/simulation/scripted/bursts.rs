//! Reads that arrive together.

use futures_util::future::join_all;

use super::*;
use crate::scheduler::Owner;
use crate::world::Faults;

#[test]
fn reads_that_arrive_together_share_a_trip_to_the_account() {
    bound(async |world| {
        read(world).await;
        let before = world.ledger.leases.get();
        world.faults.set(Faults { latency: 20, ..Faults::default() });
        join_all((0..100).map(|_| read(world))).await;
        let trips = world.ledger.leases.get() - before;
        assert!(trips < 50, "{trips} trips");
        assert_eq!(count(world, "tools/call"), 101);
    });
}

/// Each read starts at another moment, so some start while the answer to an earlier trip is on its way.
#[test]
fn a_read_never_uses_the_answer_to_a_trip_that_began_before_it() {
    for head_start in (0..100).step_by(4) {
        bound(async move |world| {
            read(world).await;
            world.faults.set(Faults { latency: 40, ..Faults::default() });
            for _ in 0..10 {
                meanwhile(world, async |world| world.call(0, "gh_get").await).await;
            }
            sleep(head_start).await;
            world.faults.set(Faults::default());
            world.disconnect().await.unwrap();
            assert_fails(world.call(0, "gh_get").await, "disconnected");
        });
    }
}

/// An idle object's state may be rebuilt, and would then give the same ids again.
#[test]
fn a_binding_is_not_idle_while_its_request_ids_are_ahead_of_the_clock() {
    bound(async |world| {
        let is_busy = || scheduler::unfinished().iter().any(|(_, owner)| *owner == Owner::Binding(0));
        read(world).await;
        join_all((0..160).map(|_| read(world))).await;
        sleep(19).await;
        assert!(is_busy());
        sleep(5).await;
        assert!(!is_busy());
    });
}
