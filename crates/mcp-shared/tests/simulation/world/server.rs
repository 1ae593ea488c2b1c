//! The MCP servers, and the ways in which they misbehave.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::World;
use super::deployment::Login;
use super::issuer::ISSUER_PREFIX;
use super::network::{Ending, Reply, Sent};
use super::secrets::{NO_FAMILY, Purpose};
use crate::chance;
use crate::scheduler::now;

pub const HOSTS: [&str; 2] = ["one.example.com", "two.example.com"];
/// Marks a server's own words.
pub const SAID: &str = "SERVER-SAYS";
/// A second address of each server, on the same origin.
pub const MOVED: &str = "/mcp/moved";
const ELSEWHERE: &str = "https://elsewhere.example.com/mcp";
const SCHEMA: &str =
    r#"{"type":"object","properties":{"n":{},"repo":{"type":"string"}},"required":["repo"]}"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    ReadOnly,
    /// Idempotent and not destructive.
    Repeatable,
    Unannotated,
}

type Script = Box<dyn FnOnce(&Sent) -> Reply>;

pub struct Servers {
    pub tools: RefCell<BTreeMap<String, Hint>>,
    /// The subject of each request that arrived.
    arrivals: RefCell<Vec<String>>,
    scripts: RefCell<Vec<(&'static str, Script)>>,
}

impl Servers {
    /// Answers the next request on this subject, in place of the server.
    pub fn script(&self, subject: &'static str, reply: impl FnOnce(&Sent) -> Reply + 'static) {
        self.scripts.borrow_mut().push((subject, Box::new(reply)));
    }

    pub fn arrivals(&self, subject: &str) -> usize {
        self.arrivals.borrow().iter().filter(|it| *it == subject).count()
    }

    pub fn set_tool(&self, name: &str, hint: Option<Hint>) {
        trace!("the tool {name} becomes {hint:?}");
        match hint {
            Some(hint) => self.tools.borrow_mut().insert(name.into(), hint),
            None => self.tools.borrow_mut().remove(name),
        };
    }
}

impl World {
    pub(super) fn serve(&self, sent: &Sent) -> Reply {
        self.servers.arrivals.borrow_mut().push(sent.subject.clone());
        let scripted = self.servers.scripts.borrow_mut().extract_if(.., |it| it.0 == sent.subject).next();
        if let Some((_, script)) = scripted {
            let reply = script(sent);
            if reply.status == 200 {
                self.ledger.tool_runs(sent);
            }
            return reply;
        }
        let Some(host) = HOSTS.into_iter().find(|host| sent.host.ends_with(host)) else {
            return refusal(chance::pick(&[200, 401, 404]), sent, -32000, "not here");
        };
        if !chance::percent(self.faults.get().server) {
            return self.answer(host, sent);
        }
        match chance::below(10) {
            0 => refusal(chance::pick(&[400, 401, 403, 429, 503]), sent, -32000, "not now"),
            1 => Reply::redirect(chance::pick(&[302, 307, 308]), ELSEWHERE),
            2 if sent.path == "/mcp" => Reply::redirect(307, MOVED),
            3 if self.setup.is_modern => refusal(400, sent, chance::pick(&[-32020, -32022]), "mismatch"),
            // The rest come from a proxy, after the server has done the work.
            other => match (self.answer(host, sent), other) {
                (_, 4) => Reply::redirect(303, ELSEWHERE),
                (_, 5) => refusal(404, sent, -32001, "no such session"),
                (_, 6) => refusal(chance::pick(&[200, 400]), sent, -32603, "it broke"),
                (_, 7) => refusal(502, sent, -32603, "bad gateway"),
                (reply, _) => reply,
            },
        }
    }

    fn answer(&self, host: &'static str, sent: &Sent) -> Reply {
        if sent.host.starts_with(ISSUER_PREFIX) || sent.path.starts_with("/.well-known") {
            return self.serve_oauth(host, sent);
        }
        let is_valid = sent.credential().is_some_and(|it| {
            let has_expired = now() >= it.issued_at + self.setup.token_lifetime;
            !(it.is_revoked || it.purpose == Purpose::AccessToken && has_expired)
        });
        if self.setup.auth != Login::Public && !is_valid {
            return refusal(401, sent, -32000, "unauthorized").with("www-authenticate", "Bearer");
        }
        let ok = |result: &str| Reply::new(200, sent.answer(result));
        let has_session = sent.secret(Purpose::Session).is_some_and(|session| !session.is_revoked);
        match (sent.subject.as_str(), self.setup.is_modern) {
            ("server/discover", true) => ok(r#"{"supportedVersions":["2026-07-28"]}"#),
            ("initialize", false) => {
                let family = sent.credential().map_or(NO_FAMILY, |it| it.family);
                let session = self.secrets.issue(Purpose::Session, host, family);
                ok(r#"{"protocolVersion":"2025-11-25"}"#).with("mcp-session-id", &session)
            }
            ("server/discover" | "initialize", _) => refusal(400, sent, -32601, "unknown method"),
            (_, false) if !has_session => refusal(404, sent, -32001, "no such session"),
            ("ping", false) => ok("{}"),
            ("tools/list", _) => ok(&self.listing()),
            ("tools/call", _) => self.run_tool(sent),
            ("/mcp" | MOVED, _) => Reply::new(405, String::new()),
            _ => Reply::new(202, String::new()),
        }
    }

    fn listing(&self) -> String {
        let tools = self.servers.tools.borrow();
        let portals = self.setup.is_portal.then_some(("portal_list_servers", Hint::ReadOnly));
        let listed =
            tools.iter().map(|(name, hint)| (name.as_str(), *hint)).chain(portals).map(|(name, hint)| {
                let annotations = match hint {
                    Hint::ReadOnly => r#","annotations":{"readOnlyHint":true}"#,
                    Hint::Repeatable => r#","annotations":{"destructiveHint":false,"idempotentHint":true}"#,
                    Hint::Unannotated => "",
                };
                format!(r#"{{"name":"{name}","inputSchema":{SCHEMA}{annotations}}}"#)
            });
        format!(r#"{{"tools":[{}]}}"#, Vec::from_iter(listed).join(","))
    }

    fn run_tool(&self, sent: &Sent) -> Reply {
        self.ledger.tool_runs(sent);
        let arguments = &sent.call.as_ref().unwrap().arguments;
        let result =
            format!(r#"{{"content":[{{"type":"text","text":"{SAID}"}}],"structuredContent":{arguments}}}"#);
        let faults = self.faults.get();
        if self.setup.is_modern && chance::percent(faults.server) {
            return Reply::new(200, sent.answer(r#"{"resultType":"input_required","requestState":"more"}"#));
        }
        if !chance::percent(faults.latency.min(30)) {
            return Reply::new(200, sent.answer(&result));
        }
        let changed = r#"data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
        let opening = chance::pick(&["id: 1\ndata:", changed, r#"data: {"id":"p","method":"ping"}"#]);
        let answer = (chance::below(faults.latency * 10), format!("data: {}", sent.answer(&result)));
        Reply::stream([(0, opening.into()), answer], Ending::Complete)
    }
}

/// It quotes the request's credentials.
pub fn refusal(status: u16, sent: &Sent, code: i32, why: &str) -> Reply {
    let message = mcp_shared::json::write(&format!("{SAID} {why}: {}", sent.echo));
    Reply::new(status, format!(r#"{{"id":{},"error":{{"code":{code},"message":{message}}}}}"#, sent.id))
}

impl Default for Servers {
    fn default() -> Self {
        let tools = [
            ("gh_get", Hint::ReadOnly),
            ("gh_put", Hint::Unannotated),
            ("gh_set", Hint::Repeatable),
            ("jira_get", Hint::ReadOnly),
        ];
        let tools = RefCell::new(tools.into_iter().map(|(name, hint)| (name.into(), hint)).collect());
        Self { tools, arrivals: RefCell::default(), scripts: RefCell::default() }
    }
}
