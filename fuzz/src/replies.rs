//! A call has the same outcome however its reply is split. It is sent once, and its error shows no secret.

use std::cell::Cell;

use futures_util::FutureExt;
use mcp_shared::mcp::{Lease, Leases, Protocol, Purpose, Revision, ToolCall, Trouble, call_tool};
use mcp_shared::{Arguments, Context, Credential, Error, Result, Secret};
use serde_json::Value;

use crate::support::runtime::{Reply, Replying, context};
use crate::support::{SECRET, assert_readable, endpoint};

const EVENTS: &str = "text/event-stream";
const JSON: &str = "application/json";
const HEADS: [(u16, &str, Revision); 5] = [
    (200, EVENTS, Revision::NEWEST_LEGACY),
    (200, EVENTS, Revision::NEWEST),
    (200, JSON, Revision::NEWEST_LEGACY),
    (400, JSON, Revision::NEWEST),
    (500, JSON, Revision::NEWEST_LEGACY),
];

/// Gives one lease, so that a call which asks to be continued ends there.
struct Account(Cell<Option<Revision>>);

pub fn check(input: &[u8]) {
    for (status, media_type, revision) in HEADS {
        let arriving =
            |packet| outcome(&context(Reply { status, media_type, body: input.into(), packet }), revision);
        let whole = arriving(input.len() + 1);
        for packet in [1, 2, 7].into_iter().filter(|_| media_type == EVENTS) {
            assert_eq!(arriving(packet), whole, "in packets of {packet}");
        }
        if let Err(message) = whole {
            assert_readable(&message, 600);
            assert!(!message.contains(SECRET), "{message}");
        }
    }
}

fn outcome(cx: &Context<Replying>, revision: Revision) -> Result<Value, String> {
    let account = Account(Some(revision).into());
    let lease = account.lease().now_or_never().unwrap().unwrap();
    let arguments = Arguments::new("{}".into()).unwrap();
    let call =
        ToolCall { name: "tool", arguments: &arguments, header_parameters: &[], purpose: Purpose::Write };
    let ended = call_tool(cx, &endpoint(), &account, lease, &call).now_or_never().unwrap();
    ended.map(|result| result.for_gadget().0).map_err(|failure| failure.message)
}

impl Leases for Account {
    async fn lease(&self) -> Result<Lease> {
        let protocol = Protocol::sessionless(self.0.take().ok_or_else(|| Error::new("Disconnected."))?);
        Ok(Lease {
            generation: 1,
            credential: Credential::bearer(&Secret::new(SECRET)),
            protocol,
            request_id: 1,
        })
    }

    async fn recover(&self, _: Trouble) -> Result<()> {
        Err(Error::new("Disconnected."))
    }
}

#[test]
fn a_page_of_tools_that_grows_past_its_limit_when_decoded_is_refused() {
    let undecodable = vec![0xff; mcp_shared::limits::LISTING_PAGE_BYTES / 2];
    let body = [br#"{"id":1,"result":{"tools":[""#, &undecodable[..], br#""]}}"#].concat();
    let cx = context(Reply { status: 200, media_type: JSON, body, packet: 1 });
    let account = Account(Some(Revision::NEWEST).into());
    let listed = mcp_shared::mcp::list_tools(&cx, &endpoint(), &account).now_or_never().unwrap();
    assert!(listed.is_err_and(|failure| failure.is_too_large()));
}

#[test]
fn a_stream_is_not_resumed_sooner_than_the_server_asks() {
    let cx = context(Reply {
        status: 200,
        media_type: EVENTS,
        body: b"id: 1\nretry: 45000\n\n".into(),
        packet: 1,
    });
    outcome(&cx, Revision::NEWEST_LEGACY).unwrap_err();
    assert_eq!(
        mcp_shared::ports::Runtime::now(&cx.runtime),
        45_000 * mcp_shared::limits::IDLE_RESUMPTIONS as u64
    );
}
