//! When tools are listed again, and what a binding remembers of them.

use super::*;
use crate::scheduler::{DAY, MINUTE, Owner, SECOND};
use crate::world::server::{Hint, refusal};

const LIST: &str = "tools/list";
const NAMED: Terms =
    Terms { names_tools: true, read_only: false, asks_always: false, limits_repo: false, permission: None };

async fn relist_with(world: &Rc<World>, tool: &str, hint: Option<Hint>) {
    world.servers.set_tool(tool, hint);
    sleep(5 * MINUTE).await;
    read(world).await;
}

#[test]
fn a_catalog_lasts_five_minutes_even_across_a_restart_and_its_reads_write_nothing() {
    bound(async |world| {
        let writes = || world.binding(0).object.disk.borrow().writes + world.account.disk.borrow().writes;
        read(world).await;
        let written = writes();
        sleep(5 * MINUTE - 1).await;
        world.objects().for_each(|owner| world.crash(owner));
        read(world).await;
        assert_eq!((count(world, LIST), writes()), (1, written));
        sleep(1).await;
        read(world).await;
        assert_eq!(count(world, LIST), 2);
    });
}

#[test]
fn after_a_failed_listing_the_last_catalog_serves_for_thirty_seconds() {
    bound(async |world| {
        read(world).await;
        sleep(5 * MINUTE).await;
        world.servers.script(LIST, |sent| refusal(503, sent, 0, "busy"));
        read(world).await;
        sleep(30 * SECOND - 1).await;
        read(world).await;
        assert_eq!(count(world, LIST), 2);
        sleep(1).await;
        read(world).await;
        assert_eq!(count(world, LIST), 3);
    });
}

#[test]
fn a_new_binding_shares_a_listing_that_is_under_a_minute_old() {
    for (wait, listings) in [(MINUTE - 1, 1), (MINUTE, 2)] {
        bound(async move |world| {
            let binding = world.bind(NAMED).await.unwrap();
            sleep(wait).await;
            assert_eq!(world.list_tools(binding).await.unwrap().as_array().unwrap().len(), 2);
            assert_eq!(count(world, LIST), listings);
        });
    }
}

#[test]
fn the_server_is_listed_once_and_before_a_new_binding_asks() {
    bound(async |world| {
        sleep(SECOND).await;
        assert_eq!(count(world, LIST), 1);
        read(world).await;
        assert_eq!(count(world, LIST), 1);
    });
}

#[test]
fn a_binding_lists_by_itself_if_the_listing_ahead_of_it_failed() {
    unconnected(Setup::default(), async |world| {
        world.connect().await.unwrap();
        world.servers.script(LIST, |sent| refusal(503, sent, 0, "busy"));
        world.bind(Terms::default()).await.unwrap();
        sleep(SECOND).await;
        read(world).await;
        assert_eq!(count(world, LIST), 2);
    });
}

#[test]
fn a_listing_is_not_shared_across_a_reconnect() {
    bound(async |world| {
        let binding = world.bind(NAMED).await.unwrap();
        world.reconnect().await.unwrap();
        world.list_tools(binding).await.unwrap();
        assert_eq!(count(world, LIST), 2);
    });
}

#[test]
fn a_tool_that_once_needed_approval_never_becomes_a_read() {
    bound(async |world| {
        read(world).await;
        relist_with(world, "gh_put", None).await;
        sleep(30 * DAY).await;
        world.crash(Owner::Binding(0));
        relist_with(world, "gh_put", Some(Hint::ReadOnly)).await;
        queue(world, "gh_put").await;
        let newer = world.bind(Terms::default()).await.unwrap();
        assert_eq!(world.call(newer, "gh_put").await, Ok(Called::Read));
    });
}

#[test]
fn past_ten_thousand_names_a_new_one_is_an_action_and_none_is_forgotten() {
    bound(async |world| {
        read(world).await;
        let usual = world.servers.tools.borrow().clone();
        let mut names = usual.len()..9_999;
        while !names.is_empty() {
            let batch = names.by_ref().take(4_000).map(|it| (format!("t{it}"), Hint::Unannotated));
            world.servers.tools.replace(batch.chain(usual.clone()).collect());
            relist_with(world, "gh_put", None).await;
        }
        world.servers.tools.replace(usual);
        for (tool, is_read) in [("last", true), ("one_more", false), ("t100", false), ("gh_put", false)] {
            relist_with(world, tool, Some(Hint::ReadOnly)).await;
            assert_eq!(world.call(0, tool).await.unwrap() == Called::Read, is_read, "{tool}");
        }
    });
}

const CHANGED: &str = r#"data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
const ONE_TOOL: &str = r#"{"tools":[{"name":"gh_get","annotations":{"readOnlyHint":true}}]}"#;

#[test]
fn a_change_that_a_call_announces_during_a_listing_is_listed_too() {
    bound(async |world| {
        read(world).await;
        sleep(5 * MINUTE - SECOND).await;
        // This call fails, three seconds into the next listing.
        world
            .servers
            .script("tools/call", |_| Reply::stream([(5 * SECOND, CHANGED.into())], Ending::Complete));
        meanwhile(world, async |world| world.call(0, "gh_get").await).await;
        sleep(2 * SECOND).await;
        world.servers.script(LIST, |sent| Reply::new(200, sent.answer(ONE_TOOL)).after(10 * SECOND));
        assert_eq!(world.list_tools(0).await.unwrap().as_array().unwrap().len(), 1);
        world.crash(Owner::Binding(0));
        assert_eq!(world.list_tools(0).await.unwrap().as_array().unwrap().len(), 4);
    });
}

#[test]
fn a_change_that_a_listing_itself_announces_is_listed_too() {
    bound(async |world| {
        let announce = |sent: &Sent| {
            Reply::stream(
                [(0, CHANGED.into()), (0, format!("data: {}", sent.answer(ONE_TOOL)))],
                Ending::Complete,
            )
        };
        // The first listing is the account's, and the second the binding's own.
        for _ in 0..2 {
            sleep(5 * MINUTE).await;
            world.servers.script(LIST, announce);
            assert_eq!(world.list_tools(0).await.unwrap().as_array().unwrap().len(), 1);
            assert_eq!(world.list_tools(0).await.unwrap().as_array().unwrap().len(), 4);
        }
    });
}
