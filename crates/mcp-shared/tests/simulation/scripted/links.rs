//! Connect links, unfinished accounts and staged reconnects.

use mcp_shared::account::Page;

use super::*;
use crate::scheduler::{HOUR, MINUTE, Owner};
use crate::world::secrets::Purpose;

async fn sign_in_url(world: &Rc<World>, link: &str) -> String {
    match world.open(link).await.unwrap() {
        Page::Redirect(url) => url,
        page => panic!("{page:?}"),
    }
}

fn is_empty(world: &World) -> bool {
    world.account.disk.borrow().values.is_empty()
}

#[test]
fn a_link_lasts_ten_minutes() {
    for (wait, lasts) in [(10 * MINUTE - 1, true), (10 * MINUTE, false)] {
        unconnected(Setup::default(), async move |world| {
            let link = world.first_link().await.unwrap();
            sleep(wait).await;
            assert_eq!(matches!(world.open(&link).await.unwrap(), Page::Redirect(_)), lasts);
            assert_eq!(count(world, "/register"), usize::from(lasts));
        });
    }
}

#[test]
fn a_link_that_was_opened_lasts_an_hour() {
    for (wait, lasts) in [(HOUR - MINUTE, true), (HOUR, false)] {
        unconnected(Setup::default(), async move |world| {
            let link = world.first_link().await.unwrap();
            sign_in_url(world, &link).await;
            sleep(wait).await;
            assert_eq!(matches!(world.open(&link).await.unwrap(), Page::Redirect(_)), lasts);
        });
    }
}

#[test]
fn signing_in_has_ten_minutes_of_its_own() {
    for (wait, lasts) in [(10 * MINUTE - 1, true), (10 * MINUTE, false)] {
        unconnected(Setup::default(), async move |world| {
            let link = world.first_link().await.unwrap();
            sleep(9 * MINUTE).await;
            let url = sign_in_url(world, &link).await;
            sleep(wait).await;
            assert_eq!(matches!(world.consent(&url).await.unwrap(), Page::Done(_)), lasts);
            assert_eq!(count(world, "/token"), usize::from(lasts));
        });
    }
}

#[test]
fn an_unfinished_account_is_erased_after_an_hour() {
    unconnected(Setup::default(), async |world| {
        sign_in_url(world, &world.first_link().await.unwrap()).await;
        world.crash(Owner::Account);
        sleep(HOUR - 1).await;
        assert!(!is_empty(world));
        sleep(2).await;
        assert!(is_empty(world));
    });
}

#[test]
fn a_connected_account_outlives_the_hour_and_an_unfinished_reconnect() {
    bound(async |world| {
        sign_in_url(world, &world.user().account().reconnect().await.unwrap()).await;
        sleep(3 * HOUR).await;
        read(world).await;
    });
}

#[test]
fn a_staged_reconnect_can_be_committed_for_ten_minutes() {
    for (wait, lasts) in [(10 * MINUTE - 1, true), (10 * MINUTE, false)] {
        bound(async move |world| {
            world.host.stages.set(true);
            world.secrets.revoke(|it| it.purpose == Purpose::AccessToken);
            world.reconnect().await.unwrap();
            sleep(wait).await;
            assert!(world.call(0, "gh_get").await.is_err(), "a stage is not used before its commit");
            assert_eq!(world.commit().await.is_ok(), lasts);
            assert_eq!(world.call(0, "gh_get").await.is_ok(), lasts);
        });
    }
}

#[test]
fn the_tokens_of_a_stage_that_expires_or_is_replaced_are_revoked() {
    for is_replaced in [false, true] {
        bound(async move |world| {
            world.host.stages.set(true);
            world.secrets.revoke(|it| it.purpose == Purpose::AccessToken);
            assert_fails(world.call(0, "gh_get").await, "Reconnect");
            world.reconnect().await.unwrap();
            assert_eq!(count(world, "/revoke"), 0);
            if is_replaced {
                world.reconnect().await.unwrap();
                world.commit().await.unwrap();
            }
            world.crash(Owner::Account);
            sleep(10 * MINUTE + 1).await;
            assert_eq!(count(world, "/revoke"), 2, "the access token and the refresh token");
            assert!(!world.account.disk.borrow().values.contains_key("stagedConnection"));
            assert_eq!(world.call(0, "gh_get").await.is_ok(), is_replaced);
        });
    }
}

/// Every sign-in here is of one client, and an issuer may revoke all that was granted to it.
#[test]
fn an_abandoned_stage_does_not_put_a_working_sign_in_of_the_same_client_at_risk() {
    bound(async |world| {
        world.host.stages.set(true);
        world.reconnect().await.unwrap();
        sleep(10 * MINUTE + 1).await;
        assert!(!world.account.disk.borrow().values.contains_key("stagedConnection"));
        assert_eq!(count(world, "/revoke"), 0);
    });
}
