//! Finding out which revision a server speaks, and opening a session where it has them.

use super::channel::Rpc;
use super::reply::opens_with_endpoint_event;
use super::{Cause, Channel, Failure, Protocol, Revision};
use crate::base::deadline::within;
use crate::base::json::Object;
use crate::base::limits;
use crate::base::ports::{Json, Millis, Runtime};
use crate::config::context::Context;
use crate::net::credential::{Credential, is_header_value};
use crate::policy::endpoint::Endpoint;

const TRANSPORT_PROBE: Millis = 3000;

pub struct Greeting {
    pub protocol: Protocol,
    /// What the server calls itself, with secrets removed.
    pub name: Option<String>,
}

/// Goes straight to `initialize` with a `remembered` legacy revision, and detects anew if that fails.
pub async fn negotiate<R: Runtime>(
    cx: &Context<R>,
    endpoint: &Endpoint,
    credential: &Credential,
    remembered: Option<Revision>,
    next_id: &dyn Fn() -> u32,
) -> Result<Greeting, Failure> {
    let handshake = Handshake { cx, endpoint, credential, next_id, began: cx.runtime.now() };
    if let Some(revision) = remembered.filter(|revision| !revision.is_modern()) {
        match handshake.initialize(revision).await {
            Err(failure) if may_be_another_era(&failure) => {}
            outcome => return outcome,
        }
    }
    match handshake.discover().await {
        Err(probe) if is_only_newer(&probe) => Err(no_shared_revision(&probe.supported)),
        Err(probe) if may_be_another_era(&probe) => handshake.legacy(probe).await,
        outcome => outcome,
    }
}

struct Handshake<'a, R> {
    cx: &'a Context<R>,
    endpoint: &'a Endpoint,
    credential: &'a Credential,
    next_id: &'a dyn Fn() -> u32,
    began: Millis,
}

impl<R: Runtime> Handshake<'_, R> {
    /// The probe is never a `tools/call`, which a legacy server might run.
    async fn discover(&self) -> Result<Greeting, Failure> {
        let protocol = Protocol::sessionless(Revision::NEWEST);
        let probe = || self.ask(&protocol, "server/discover", "");
        let (result, _) = match probe().await {
            Err(failure) if failure.cause == Cause::RevisionRefused && has_newest(&failure.supported) => {
                probe().await?
            }
            outcome => outcome?,
        };
        let result = Object::parse(&result).unwrap_or_default();
        if !has_newest(&result.texts("supportedVersions").unwrap_or_default()) {
            return Err(Failure::unreadable("it names no modern revision that we speak"));
        }
        let info = result.object("_meta").and_then(|meta| meta.object("io.modelcontextprotocol/serverInfo"));
        Ok(Greeting { name: self.name_in(&protocol, info.or_else(|| result.object("serverInfo"))), protocol })
    }

    /// Offers older and older revisions, for as long as the server refuses the one offered.
    async fn legacy(&self, probe: Failure) -> Result<Greeting, Failure> {
        let mut offer = Revision::NEWEST_LEGACY;
        loop {
            let failure = match self.initialize(offer).await {
                Err(failure) if may_be_another_era(&failure) => failure,
                outcome => return outcome,
            };
            let theirs = Vec::from_iter(failure.supported.iter().filter(|it| *it != offer.name()).cloned());
            let blames_version = failure.message.to_ascii_lowercase().contains("version");
            let may_work = |older: &Revision| {
                theirs.iter().any(|name| name == older.name()) || theirs.is_empty() && blames_version
            };
            match Revision::ALL.into_iter().filter(|it| *it < offer).rfind(may_work) {
                Some(older) => offer = older,
                // A modern server that only lacks `server/discover`.
                None if has_newest(&theirs) && probe.cause == Cause::Refused => {
                    return Ok(Greeting { protocol: Protocol::sessionless(Revision::NEWEST), name: None });
                }
                None if has_newest(&theirs) => return Err(probe),
                None if blames_version && !theirs.is_empty() => return Err(no_shared_revision(&theirs)),
                None => return Err(self.diagnose(failure).await),
            }
        }
    }

    async fn diagnose(&self, failure: Failure) -> Failure {
        match failure.status {
            Some(400 | 404 | 405) if self.speaks_http_sse().await => Failure::older_transport(),
            status if failure.cause == Cause::Unreadable || matches!(status, Some(404 | 405)) => failure
                .with_advice(
                    "This does not look like an MCP endpoint. Check the address: it often ends in /mcp.",
                ),
            _ => failure,
        }
    }

    async fn initialize(&self, offer: Revision) -> Result<Greeting, Failure> {
        let offered = Protocol::sessionless(offer);
        let client = self.channel(&offered).client_info();
        let params =
            format!(r#""protocolVersion":"{}","capabilities":{{}},"clientInfo":{client}"#, offer.name());
        let (result, session) = self.ask(&offered, "initialize", &params).await?;
        let result = Object::parse(&result).unwrap_or_default();
        let revision = match result.text("protocolVersion") {
            None => offer,
            Some(name) => Revision::named(&name)
                .ok_or_else(|| no_shared_revision(&[self.channel(&offered).redactor().quote(&name)]))?,
        };
        if session.as_ref().is_some_and(|id| !is_header_value(id)) {
            return Err(Failure::unreadable("its session id is too long or not plain ASCII"));
        }
        let protocol = Protocol { revision, session: session.filter(|id| !id.is_empty()) };
        // Servers acknowledge this in many ways. One that needed it will refuse the next request.
        let _ = self.channel(&protocol).tell(r#""method":"notifications/initialized""#, limits::STEP).await;
        Ok(Greeting { name: self.name_in(&protocol, result.object("serverInfo")), protocol })
    }

    async fn speaks_http_sse(&self) -> bool {
        let protocol = Protocol::sessionless(Revision::November2024);
        let probe = async {
            Some(opens_with_endpoint_event(self.channel(&protocol).open_stream(None).await.ok()?).await)
        };
        within(&self.cx.runtime, TRANSPORT_PROBE, probe).await == Some(Some(true))
    }

    async fn ask(
        &self,
        protocol: &Protocol,
        method: &'static str,
        params: &str,
    ) -> Result<(String, Option<String>), Failure> {
        let reply =
            self.channel(protocol).step(self.began, Rpc::new((self.next_id)(), method, &[params])).await?;
        Ok((reply.result.stringify().unwrap_or_default(), reply.session))
    }

    fn name_in(&self, protocol: &Protocol, info: Option<Object>) -> Option<String> {
        let name = info.and_then(|info| info.text("title").or_else(|| info.text("name")))?;
        Some(self.channel(protocol).redactor().redact(&name))
    }

    fn channel<'a>(&'a self, protocol: &'a Protocol) -> Channel<'a, R> {
        Channel { cx: self.cx, endpoint: self.endpoint, credential: self.credential, protocol }
    }
}

/// A passing fault says nothing of the era. A plain 500 or 403 is how some servers meet an unknown method.
fn may_be_another_era(failure: &Failure) -> bool {
    match &failure.cause {
        Cause::Refused | Cause::Unreadable | Cause::Interrupted => true,
        Cause::SessionLost | Cause::RevisionRefused => true,
        Cause::Forbidden(challenge) => !challenge.wants_more_scope(),
        Cause::Unavailable => matches!(failure.status, Some(500 | 501)),
        _ => false,
    }
}

fn has_newest(names: &[String]) -> bool {
    names.iter().any(|name| name == Revision::NEWEST.name())
}

fn is_only_newer(Failure { cause, supported, .. }: &Failure) -> bool {
    let is_newer = |name: &String| name.as_str() > Revision::NEWEST.name();
    *cause == Cause::RevisionRefused && !supported.is_empty() && supported.iter().all(is_newer)
}

/// No other offer or era can mend this, so the handshake ends here.
fn no_shared_revision(theirs: &[String]) -> Failure {
    let (theirs, ours) = (theirs.join(", "), Revision::ALL.map(Revision::name).join(", "));
    let message =
        format!("There is no protocol version in common. The server speaks {theirs}; we speak {ours}.");
    Failure::new(Cause::NotSent, message)
}
