//! Servers that are slow, or never answer.

use std::cell::RefCell;

use super::*;
use crate::scheduler::{MINUTE, SECOND};

const PROGRESS: &str = r#"data: {"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1}}"#;
const CANCELLED: &str = "notifications/cancelled";

/// Reports progress every four minutes, and answers with the last report.
fn answer_after(reports: usize) -> impl Fn(&Sent) -> Reply {
    move |sent| {
        let answer = (0, format!("data: {}", sent.answer(r#"{"content":[]}"#)));
        Reply::stream([vec![(4 * MINUTE, PROGRESS.into()); reports], vec![answer]].concat(), Ending::Complete)
    }
}

#[test]
fn each_step_of_connecting_has_thirty_seconds() {
    for step in
        ["server/discover", "/.well-known/oauth-protected-resource/mcp", "/register", "/token", "initialize"]
    {
        unconnected(Setup::default(), async move |world| {
            world.servers.script(step, silence);
            let (connected, took) = timed(world.connect()).await;
            assert_fails(connected, "30 s");
            assert_eq!(took, 30 * SECOND, "{step}");
        });
    }
}

#[test]
fn the_pages_of_a_listing_share_thirty_seconds() {
    bound(async |world| {
        for page in 0..2 {
            world.servers.script("tools/list", move |sent| {
                let answer = sent.answer(&format!(r#"{{"tools":[],"nextCursor":"{page}"}}"#));
                Reply::stream([(20 * SECOND, format!("data: {answer}"))], Ending::Complete)
            });
        }
        let (listed, took) = timed(world.list_tools(0)).await;
        assert_fails(listed, "30 s");
        assert_eq!(took, 30 * SECOND);
        read(world).await;
    });
}

#[test]
fn five_minutes_of_silence_end_a_call_and_cancel_it() {
    bound(async |world| {
        let ids = Rc::new(RefCell::new(Vec::new()));
        let (called, cancelled) = (ids.clone(), ids.clone());
        world.servers.script("tools/call", move |sent| {
            called.borrow_mut().push(sent.id.clone());
            silence(sent)
        });
        world.servers.script(CANCELLED, move |sent| {
            let message: serde_json::Value = serde_json::from_str(&sent.body).unwrap();
            cancelled.borrow_mut().push(message["params"]["requestId"].to_string());
            Reply::new(202, String::new())
        });
        let (called, took) = timed(world.call(0, "gh_get")).await;
        assert_fails(called, "Timed out");
        assert_eq!(took, 5 * MINUTE);
        assert!(matches!(ids.borrow().as_slice(), [called, cancelled] if called == cancelled), "{ids:?}");
    });
}

#[test]
fn a_modern_call_is_cancelled_by_hanging_up_alone() {
    bound_with(Setup { is_modern: true, ..Setup::default() }, async |world| {
        world.servers.script("tools/call", silence);
        assert_fails(world.call(0, "gh_get").await, "Timed out");
        assert_eq!(count(world, CANCELLED), 0);
    });
}

#[test]
fn progress_keeps_a_call_alive() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.servers.script("tools/call", answer_after(3));
        assert_eq!(timed(world.approve(action)).await, (Ok(()), 12 * MINUTE));
        assert_eq!(count(world, CANCELLED), 0);
    });
}

#[test]
fn no_progress_keeps_a_call_past_fifteen_minutes_and_a_write_is_not_sent_again() {
    bound(async |world| {
        let action = queue(world, "gh_put").await;
        world.servers.script("tools/call", answer_after(4));
        let (applied, took) = timed(world.approve(action)).await;
        assert_fails(applied, "may or may not");
        assert_eq!(took, 15 * MINUTE);
        assert_fails(world.approve(action).await, "may or may not");
        assert_eq!((count(world, "tools/call"), count(world, CANCELLED)), (1, 1));
    });
}
