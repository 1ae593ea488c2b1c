//! Finding out which revision a server speaks, and opening a session where it has them.

use super::channel::Rpc;
use super::reply::opens_with_endpoint_event;
use super::{Cause, Channel, Failure, Protocol, Revision};
use crate::context::Context;
use crate::credential::{Credential, is_header_value};
use crate::endpoint::Endpoint;
use crate::json::Object;
use crate::limits;
use crate::ports::{Json, Millis, Runtime};
use crate::tasks::before;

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
    match handshake.discover().await? {
        Some(greeting) => Ok(greeting),
        None => handshake.legacy().await,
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
    /// `None` means a legacy server. The probe is never a `tools/call`, which such a server might run.
    async fn discover(&self) -> Result<Option<Greeting>, Failure> {
        let protocol = Protocol::sessionless(Revision::NEWEST);
        let ours = |listed: &[String]| listed.iter().any(|name| name == Revision::NEWEST.name());
        let mut retried = false;
        loop {
            let failure = match self.ask(&protocol, "server/discover", "").await {
                Ok((result, _)) => {
                    let result = Object::parse(&result).unwrap_or_default();
                    let meta = result.object("_meta").unwrap_or_default();
                    let info = meta.object("io.modelcontextprotocol/serverInfo");
                    let name = self.name_in(&protocol, info.or_else(|| result.object("serverInfo")));
                    let is_modern = ours(&result.texts("supportedVersions").unwrap_or_default());
                    return Ok(is_modern.then_some(Greeting { protocol, name }));
                }
                Err(failure) => failure,
            };
            let only_newer = || failure.supported.iter().all(|name| name.as_str() > Revision::NEWEST.name());
            match failure.cause {
                Cause::RevisionRefused if ours(&failure.supported) && !retried => retried = true,
                Cause::RevisionRefused if !failure.supported.is_empty() && only_newer() => {
                    return Err(no_shared_revision(&failure.supported));
                }
                _ if may_be_another_era(&failure) => return Ok(None),
                _ => return Err(failure),
            }
        }
    }

    async fn legacy(&self) -> Result<Greeting, Failure> {
        let offered = Revision::NEWEST_LEGACY;
        let failure = match self.initialize(offered).await {
            Err(failure) if may_be_another_era(&failure) => failure,
            outcome => return outcome,
        };
        let others: Vec<String> =
            failure.supported.iter().filter(|name| *name != offered.name()).cloned().collect();
        let shared =
            others.iter().filter_map(|name| Revision::named(name)).filter(|it| !it.is_modern()).max();
        match (shared, failure.status) {
            (Some(revision), _) => self.initialize(revision).await,
            _ if !others.is_empty() && failure.message.to_ascii_lowercase().contains("version") => {
                Err(no_shared_revision(&others))
            }
            (_, Some(400 | 404 | 405)) if self.speaks_http_sse().await => Err(Failure::new(
                Cause::Refused,
                "This address uses the older HTTP+SSE transport, which is not supported. \
                 Use the server's Streamable HTTP address, which often ends in /mcp.",
            )),
            _ if failure.cause == Cause::Unreadable || matches!(failure.status, Some(404 | 405)) => {
                Err(failure.with_advice(
                    "This does not look like an MCP endpoint. Check the address: it often ends in /mcp.",
                ))
            }
            _ => Err(failure),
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
        let deadline = self.cx.runtime.now() + TRANSPORT_PROBE;
        let probe = async {
            Some(opens_with_endpoint_event(self.channel(&protocol).open_stream(None).await.ok()?).await)
        };
        before(&self.cx.runtime, || deadline, probe).await == Some(Some(true))
    }

    async fn ask(
        &self,
        protocol: &Protocol,
        method: &'static str,
        params: &str,
    ) -> Result<(String, Option<String>), Failure> {
        let reply =
            self.channel(protocol).step(self.began, Rpc::new((self.next_id)(), method, params)).await?;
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
        Cause::Refused | Cause::Unreadable | Cause::SessionLost | Cause::RevisionRefused => true,
        Cause::Forbidden(challenge) => !challenge.wants_more_scope(),
        Cause::Unavailable => matches!(failure.status, Some(500 | 501)),
        _ => false,
    }
}

fn no_shared_revision(theirs: &[String]) -> Failure {
    let (theirs, ours) = (theirs.join(", "), Revision::ALL.map(Revision::name).join(", "));
    let message =
        format!("There is no protocol version in common. The server speaks {theirs}; we speak {ours}.");
    Failure::new(Cause::Refused, message)
}
