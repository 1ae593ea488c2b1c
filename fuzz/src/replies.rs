//! A call has the same outcome however its reply is split. It is sent once, and its error shows no secret.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;
use mcp_shared::clearance::{self, Clearance};
use mcp_shared::mcp::{
    AuthFailure, CallState, Client, Lease, LeaseSource, Protocol, Revision, Session, ToolCall,
};
use mcp_shared::memory::Memory;
use mcp_shared::ports::Bytes as _;
use mcp_shared::records::Records;
use mcp_shared::{AddressPolicy, Credential, Endpoint, Error, Http, Result, Secret};
use serde_json::Value;

use crate::support::runtime::{Reply, Replying};
use crate::support::storage::Storage;
use crate::support::values::Bytes;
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

/// Gives a lease for the check and one for the call, so that a call which asks to be continued ends there.
#[derive(Clone)]
struct Account {
    endpoint: Endpoint,
    leases: Cell<usize>,
}

pub fn check(input: &[u8]) {
    for (status, media_type, revision) in HEADS {
        let arriving = |packet| {
            outcome(&Replying::with(Reply { status, media_type, body: input.into(), packet }), revision)
        };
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

fn outcome(runtime: &Replying, revision: Revision) -> Result<Value, String> {
    let account = Account::new();
    let lease = account.lease().now_or_never().unwrap().unwrap();
    let arguments = Bytes::copy_of(b"{}");
    let state = &CallState::default();
    let call =
        ToolCall { name: "tool", arguments: &arguments, header_parameters: &[], requires_task: false, state };
    let claimed = Clearance::Write(clearance::claim(&Storage::default(), 1, 0).unwrap());
    let ended = client(runtime, revision).call_tool(&account, lease, &call, claimed).now_or_never().unwrap();
    ended.map(|answered| answered.result.for_gadget().0).map_err(|failure| failure.message)
}

/// A client that has shaken hands.
fn client(runtime: &Replying, revision: Revision) -> Rc<Client<Replying>> {
    let http = Http {
        pinned_urls: [].into(),
        runtime: runtime.clone(),
        memory: Memory::of_entrypoint(runtime.clone()),
        address_policy: AddressPolicy::PublicHttps,
    };
    let client = Client::new(http, "Fuzzer".into(), Records::new(Rc::new(Storage::default())));
    client.keep(Session::open(String::new(), Protocol::sessionless(revision))).unwrap();
    client
}

impl Account {
    fn new() -> Self {
        Self { endpoint: endpoint(), leases: Cell::new(0) }
    }
}

impl LeaseSource for Account {
    fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    async fn lease(&self) -> Result<Lease> {
        self.leases.update(|leases| leases + 1);
        if self.leases.get() > 2 {
            return Err(Error::new("Disconnected."));
        }
        let credential = Credential::bearer(&Secret::new(SECRET));
        Ok(Lease { generation: 1, principal: String::new(), credential, is_expired: false })
    }

    async fn recover(&self, _: AuthFailure) -> Result<()> {
        Err(Error::new("Disconnected."))
    }
}

#[test]
fn a_page_of_tools_that_grows_past_its_limit_when_decoded_is_refused() {
    let undecodable = vec![0xff; mcp_shared::limits::LISTING_PAGE_BYTES / 2];
    let body = [br#"{"id":1,"result":{"tools":[""#, &undecodable[..], br#""]}}"#].concat();
    let runtime = Replying::with(Reply { status: 200, media_type: JSON, body, packet: 1 });
    let listed = client(&runtime, Revision::NEWEST).list_tools(&Account::new()).now_or_never().unwrap();
    assert!(listed.is_err_and(|failure| failure.cause == mcp_shared::mcp::Cause::TooLarge));
}

#[test]
fn a_stream_is_not_resumed_sooner_than_the_server_asks() {
    let runtime = Replying::with(Reply {
        status: 200,
        media_type: EVENTS,
        body: b"id: 1\nretry: 45000\n\n".into(),
        packet: 1,
    });
    outcome(&runtime, Revision::NEWEST_LEGACY).unwrap_err();
    assert_eq!(
        mcp_shared::ports::Runtime::now(&runtime),
        45_000 * mcp_shared::limits::IDLE_RESUMPTIONS as u64
    );
}
