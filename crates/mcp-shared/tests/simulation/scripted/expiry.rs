//! When the host hears that an account has expired, and that it works again.

use super::*;
use crate::scheduler::{DAY, HOUR, MINUTE, Owner};
use crate::world::deployment::Login;
use crate::world::secrets::Purpose;
use crate::world::server::refusal;

fn is_expired(world: &World) -> bool {
    world.ledger.is_reconnect_requested.get()
}

async fn refuse_next_read(world: &Rc<World>, status: u16, challenge: &'static str) {
    world
        .servers
        .script("tools/call", move |sent| refusal(status, sent, 0, "no").with("www-authenticate", challenge));
    assert_fails(world.call(0, "gh_get").await, "Reconnect");
    assert!(is_expired(world));
}

#[test]
fn after_a_stray_401_any_call_that_works_restores_the_account() {
    for auth in [Login::OAuth, Login::Key("")] {
        bound_with(Setup { auth, ..Setup::default() }, async |world| {
            refuse_next_read(world, 401, "Bearer").await;
            world.crash(Owner::Account);
            world.approve(queue(world, "gh_put").await).await.unwrap();
            assert!(!is_expired(world));
            refuse_next_read(world, 401, "Bearer").await;
            read(world).await;
            assert!(!is_expired(world));
        });
    }
}

#[test]
fn an_account_stays_expired_while_one_tool_still_wants_a_sign_in_or_a_scope() {
    let scope = r#"Bearer error="insufficient_scope", scope="more""#;
    for (auth, status, challenge) in [(Login::Public, 401, "Bearer"), (Login::OAuth, 403, scope)] {
        bound_with(Setup { auth, ..Setup::default() }, async move |world| {
            refuse_next_read(world, status, challenge).await;
            world.call(0, "jira_get").await.unwrap();
            assert!(is_expired(world));
            read(world).await;
            assert!(!is_expired(world));
        });
    }
}

#[test]
fn a_token_with_no_stated_lifetime_is_still_refreshed_after_a_stray_401() {
    bound_with(Setup { states_lifetime: false, ..Setup::default() }, async |world| {
        world.servers.script("tools/call", |sent| refusal(401, sent, 0, "no"));
        refuse_next_read(world, 401, "Bearer").await;
        sleep(HOUR).await;
        read(world).await;
        assert!(!is_expired(world));
    });
}

#[test]
fn a_dead_refresh_token_is_posted_once() {
    for states_lifetime in [true, false] {
        bound_with(Setup { states_lifetime, ..Setup::default() }, async |world| {
            world.secrets.revoke(|it| it.purpose == Purpose::RefreshToken);
            for _ in 0..3 {
                sleep(DAY).await;
                world.crash(Owner::Account);
                assert_fails(world.call(0, "gh_get").await, "invalid_grant");
            }
            assert_eq!(count(world, "/token"), 2, "the sign-in and one refresh");
        });
    }
}

#[test]
fn a_refused_client_is_tried_again_after_five_minutes() {
    bound(async |world| {
        sleep(HOUR).await;
        world.servers.script("/token", |_| Reply::new(401, r#"{"error":"invalid_client"}"#.into()));
        for wait in [0, 5 * MINUTE - 1] {
            sleep(wait).await;
            assert_fails(world.call(0, "gh_get").await, "invalid_client");
        }
        assert_eq!((count(world, "/token"), is_expired(world)), (2, true));
        sleep(1).await;
        read(world).await;
        assert!(!is_expired(world));
    });
}
