//! Refreshing, and replies that arrive after the connection has changed.

use futures_util::future::join_all;

use super::*;
use crate::scheduler::{HOUR, MINUTE, Owner, SECOND};
use crate::world::Faults;
use crate::world::secrets::Purpose;
use crate::world::server::{HOSTS, refusal};

/// The first request for a token is the sign-in.
fn refreshes(world: &World) -> usize {
    count(world, "/token") - 1
}

/// The next refresh succeeds, ten seconds late.
fn slow_refresh(world: &Rc<World>) {
    let issuer = world.clone();
    world.servers.script("/token", move |sent| issuer.serve_oauth(HOSTS[0], sent).after(10 * SECOND));
}

#[test]
fn a_token_is_refreshed_a_minute_before_it_expires_or_at_half_a_short_life() {
    for (token_lifetime, due) in [(HOUR, 59 * MINUTE), (20 * SECOND, 10 * SECOND)] {
        bound_with(Setup { token_lifetime, ..Setup::default() }, async move |world| {
            sleep(due - 1).await;
            read(world).await;
            assert_eq!(refreshes(world), 0);
            sleep(1).await;
            read(world).await;
            read(world).await;
            assert_eq!(refreshes(world), 1);
        });
    }
}

#[test]
fn a_token_that_still_works_outlives_a_failed_refresh_which_is_not_repeated_at_once() {
    bound(async |world| {
        sleep(59 * MINUTE).await;
        world.servers.script("/token", |sent| refusal(503, sent, 0, "busy"));
        read(world).await;
        read(world).await;
        assert_eq!(refreshes(world), 1);
        sleep(30 * SECOND).await;
        read(world).await;
        assert_eq!((refreshes(world), world.ledger.is_reconnect_requested.get()), (2, false));
    });
}

#[test]
fn calls_that_meet_an_expired_token_together_share_one_refresh() {
    for states_lifetime in [true, false] {
        bound_with(Setup { states_lifetime, ..Setup::default() }, async |world| {
            sleep(HOUR - 2 * MINUTE).await;
            read(world).await;
            sleep(2 * MINUTE).await;
            slow_refresh(world);
            join_all((0..10).map(|_| read(world))).await;
            assert_eq!(refreshes(world), 1);
        });
    }
}

#[test]
fn a_refresh_token_lost_in_a_crash_ends_in_a_request_to_reconnect() {
    bound(async |world| {
        sleep(HOUR).await;
        slow_refresh(world);
        meanwhile(world, async |world| world.call(0, "gh_get").await).await;
        world.crash(Owner::Account);
        assert_fails(world.call(0, "gh_get").await, "Reconnect");
        assert!(world.ledger.is_reconnect_requested.get());
        world.reconnect().await.unwrap();
        read(world).await;
    });
}

#[test]
fn a_late_refresh_does_not_write_into_a_newer_connection() {
    bound(async |world| {
        sleep(HOUR).await;
        slow_refresh(world);
        let call = meanwhile(world, async |world| world.call(0, "gh_get").await).await;
        world.reconnect().await.unwrap();
        assert_fails(call.join().await.unwrap(), "reconnected");
        read(world).await;
    });
}

#[test]
fn a_commit_or_disconnect_that_fails_at_any_write_starts_no_second_refresh() {
    for (disconnects, writes) in [(true, 1), (false, 20)] {
        for (after, lands) in (0..writes).flat_map(|after| [(after, false), (after, true)]) {
            bound(async move |world| {
                sleep(HOUR).await;
                world.host.stages.set(true);
                world.reconnect().await.unwrap();
                slow_refresh(world);
                let first = meanwhile(world, async |world| world.call(0, "gh_get").await).await;
                world.account.disk.borrow_mut().fail_write(after, lands);
                let changed = if disconnects { world.disconnect().await } else { world.commit().await };
                assert_fails(changed, "Storage failed");
                let _ = world.bind(Terms { names_tools: true, ..Terms::default() }).await;
                first.join().await;
                assert_eq!(refreshes(world), 2, "one is the second sign-in");
            });
        }
    }
}

#[test]
fn a_write_that_met_an_old_token_is_not_sent_again_on_a_newer_connection() {
    // The reconnect lands at each point between the refusal and the second try.
    for seed in 0..60 {
        bound_with(Setup { states_lifetime: false, ..Setup::default() }, async move |world| {
            let action = queue(world, "gh_put").await;
            world.secrets.revoke(|it| it.purpose == Purpose::AccessToken);
            world.host.stages.set(true);
            world.reconnect().await.unwrap();
            chance::seed(seed);
            world.faults.set(Faults { latency: 10, ..Faults::default() });
            let first = meanwhile(world, async move |world| world.approve(action).await).await;
            sleep(10 + seed / 2).await;
            world.commit().await.unwrap();
            if let Err(error) = first.join().await.unwrap() {
                assert!(error.to_string().contains("reconnected"), "{error}");
                world.approve(action).await.unwrap();
            }
            assert_eq!(world.ledger.runs(), (0, 1));
        });
    }
}

#[test]
fn a_disconnect_stops_a_call_that_is_still_in_its_handshake() {
    bound(async |world| {
        read(world).await;
        world.secrets.revoke(|it| it.purpose == Purpose::Session);
        world.servers.script("initialize", |sent| Reply::new(200, sent.answer("{}")).after(10 * SECOND));
        let call = meanwhile(world, async |world| world.call(0, "gh_get").await).await;
        let sent = count(world, "tools/call");
        world.disconnect().await.unwrap();
        assert_fails(call.join().await.unwrap(), "disconnected");
        assert_eq!(count(world, "tools/call"), sent);
    });
}

#[test]
fn a_redirect_to_another_origin_gets_no_credential_and_no_write() {
    for (status, followed) in [(302, 1), (307, 0)] {
        bound(async move |world| {
            let action = queue(world, "gh_put").await;
            world
                .servers
                .script("tools/call", move |_| Reply::redirect(status, "https://other.example.com/x"));
            assert_fails(world.approve(action).await, "may or may not");
            assert_eq!((count(world, "/x"), count(world, "tools/call")), (followed, 1));
        });
    }
}
