//! A session for each binding. The ledger checks in every run that no two share one.

use super::*;
use crate::world::secrets::Purpose;

const INITIALIZE: &str = "initialize";

#[test]
fn the_first_binding_takes_over_the_session_of_the_connect_and_each_later_one_opens_its_own() {
    bound(async |world| {
        read(world).await;
        assert_eq!((count(world, INITIALIZE), count(world, "tools/list")), (1, 1));
        let second = world.bind(Terms::default()).await.unwrap();
        for _ in 0..2 {
            world.call(second, "gh_get").await.unwrap();
            read(world).await;
            world.objects().for_each(|owner| world.crash(owner));
        }
        assert_eq!(count(world, INITIALIZE), 2);
    });
}

#[test]
fn a_server_without_sessions_is_greeted_once_for_all_bindings() {
    bound_with(Setup { is_modern: true, ..Setup::default() }, async |world| {
        let greetings = count(world, "server/discover");
        read(world).await;
        world.call(world.bind(Terms::default()).await.unwrap(), "gh_get").await.unwrap();
        assert_eq!(count(world, "server/discover"), greetings);
    });
}

#[test]
fn calls_that_find_their_session_lost_share_one_handshake() {
    bound(async |world| {
        read(world).await;
        world.secrets.revoke(|it| it.purpose == Purpose::Session);
        futures_util::future::join_all((0..10).map(|_| read(world))).await;
        assert_eq!(count(world, INITIALIZE), 2);
    });
}
