//! Large results, and the isolate's memory budget.

use futures_util::future::join_all;
use mcp_shared::limits::{MEMORY_BUDGET_BYTES, REPLY_BYTES};
use mcp_shared::memory::{Charge, Memory, Use};
use serde_json::{Value, json};

use super::*;
use crate::scheduler::{Owner, SECOND};

const CALL: &str = "tools/call";

fn text_result(bytes: usize) -> String {
    json!({ "isError": true, "content": [{ "type": "text", "text": "a".repeat(bytes) }] }).to_string()
}

async fn apply_with_result(world: &Rc<World>, result: String) -> Action {
    let action = queue(world, "gh_put").await;
    world.servers.script(CALL, move |sent| Reply::new(200, sent.answer(&result)));
    world.approve(action).await.unwrap();
    action
}

fn stored_keys(world: &World, prefix: &str) -> usize {
    world.binding(0).object.disk.borrow().values.keys().filter(|key| key.starts_with(prefix)).count()
}

/// Takes all that the budget has to spare.
fn hog(world: &Rc<World>) -> Charge {
    let memory = Memory::of_entrypoint(world.context(Owner::Outside).runtime);
    memory.spare(Use::Parsing, MEMORY_BUDGET_BYTES / 2 - world.budget.held()).unwrap()
}

#[test]
fn a_result_that_is_too_large_for_its_row_is_kept_whole_and_deleted_with_its_action() {
    bound(async |world| {
        let action = apply_with_result(world, text_result(1_500_000)).await;
        world.crash(Owner::Binding(0));
        let result = world.result_of(action).await.unwrap();
        assert_eq!(
            (result["text"].as_str().unwrap().len(), &result["isError"]),
            (1_500_000, &Value::Bool(true))
        );
        assert_eq!((result.get("truncated"), stored_keys(world, "action:")), (None, 2));
        for _ in 0..100 {
            world.reject(queue(world, "gh_put").await).await.unwrap();
        }
        assert_eq!(stored_keys(world, "action:"), 0);
    });
}

#[test]
fn a_reply_that_finds_no_room_waits_in_storage_and_leaves_nothing_there() {
    bound(async |world| {
        read(world).await;
        let _hog = hog(world);
        let action = queue(world, "gh_put").await;
        world.servers.script(CALL, |sent| {
            let start = format!(":{}\ndata: {}\n:", "a".repeat(200_000), sent.answer(&text_result(9)));
            Reply::chunked([(0, start), (SECOND, "\n\n".into())]).with("content-type", "text/event-stream")
        });
        let applying = meanwhile(world, async move |world| world.approve(action).await).await;
        assert!(stored_keys(world, "spill:") >= 5);
        assert_eq!(applying.join().await, Some(Ok(())));
        assert_eq!(world.result_of(action).await.unwrap()["text"], "aaaaaaaaa");
        assert_eq!(stored_keys(world, "spill"), 0);
    });
}

#[test]
fn what_a_crash_left_in_storage_is_deleted_at_the_next_start() {
    bound(async |world| {
        read(world).await;
        let _hog = hog(world);
        world.servers.script(CALL, |_| Reply::chunked([(0, " ".repeat(200_000)), (SECOND, String::new())]));
        meanwhile(world, async |world| world.call(0, "gh_get").await).await;
        // A real crash runs no destructor.
        let at_crash = world.binding(0).object.disk.borrow().values.clone();
        world.crash(Owner::Binding(0));
        world.binding(0).object.disk.borrow_mut().values = at_crash;
        assert!(stored_keys(world, "spill:") > 0);
        read(world).await;
        assert_eq!(stored_keys(world, "spill"), 0);
    });
}

#[test]
fn greedy_accounts_are_refused_before_one_that_is_not() {
    bound(async |world| {
        let of_account = |id: usize| world.memory_of(&id.to_string());
        let _hog = hog(world);
        let mut held = Vec::new();
        for bytes in [1 << 20, 0] {
            for greedy in (0..20).map(of_account) {
                held.extend(std::iter::from_fn(|| greedy.admit_call(bytes).ok()));
            }
        }
        assert!(world.budget.held() <= MEMORY_BUDGET_BYTES);
        assert!(of_account(0).admit_call(0).is_err());
        read(world).await;
    });
}

#[test]
fn the_oldest_stalled_reads_of_a_far_greedier_account_give_way_and_no_more_than_needed() {
    bound(async |world| {
        let stall = async |account: &'static str| {
            let memory = world.memory_of(account);
            let charge = memory.admit_call(1 << 20).unwrap();
            let waiting = async move |_: &Rc<World>| {
                memory.unless_crowded_out(&charge, std::pin::pin!(sleep(10 * SECOND))).await.is_ok()
            };
            meanwhile(world, waiting).await
        };
        let mut reads = Vec::new();
        // Each account takes all that it can have without crowding out the other.
        for account in [["greediest"; 19].as_slice(), &["greedy"; 6]].concat() {
            reads.push(stall(account).await);
        }
        let _charge = world.memory_of("idle").admit_call(4 << 20).unwrap();
        let answered = join_all(reads.into_iter().map(Handle::join)).await;
        assert_eq!(answered, [vec![Some(false); 2], vec![Some(true); 23]].concat());
    });
}

#[test]
fn a_write_waits_for_room_before_its_claim() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        let own = world.memory_of("account");
        let held = Vec::from_iter(std::iter::from_fn(|| own.admit_call(0).ok()));
        meanwhile(world, async move |world| world.approve(action).await).await;
        world.crash(Owner::Binding(0));
        let applying = meanwhile(world, async move |world| world.approve(action).await).await;
        assert_eq!(count(world, CALL), 0);
        drop(held);
        assert_eq!(applying.join().await, Some(Ok(())));
    });
}

#[test]
fn an_account_with_one_text_to_parse_goes_ahead_of_the_later_ones_of_another() {
    bound(async |world| {
        let parse = async |account: &str, delay| {
            sleep(delay).await;
            let _room = world.memory_of(account).room_to_parse(REPLY_BYTES).await;
            sleep(100).await;
            now()
        };
        let mut queued = Vec::from_iter((0..10).map(|_| parse("greedy", 0)));
        queued.push(parse("modest", 1));
        let ended = join_all(queued).await;
        assert_eq!(ended.iter().filter(|other| **other < ended[10]).count(), 1);
    });
}
