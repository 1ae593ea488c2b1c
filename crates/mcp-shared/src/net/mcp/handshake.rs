//! Finding out which revision a server speaks, and opening a session where it has them.
//!
//! The modern `server/discover` goes first, as a probe. If the server does not know it, `initialize` offers
//! the legacy revisions, newest first (2025-11-25, "Version Negotiation"). `docs/protocol.md` has the table.

use super::message::{ClientInfo, Empty, Method, Notification};
use super::reply::opens_with_endpoint_event;
use super::{Cause, Channel, Client, Failure, Protocol, Revision};
use crate::base::deadline::within;
use crate::base::json::Object;
use crate::base::ports::{Bytes, Millis, Runtime};
use crate::base::{limits, text};
use crate::net::credential::{Credential, is_header_value};
use crate::policy::endpoint::Endpoint;

const TRANSPORT_PROBE: Millis = 3000;

pub struct Greeting {
    pub protocol: Protocol,
    /// What the server calls itself, with secrets removed.
    pub name: Option<String>,
    /// What it says about using it, with secrets removed.
    pub instructions: Option<String>,
}

pub(super) struct Handshake<'a, R: Runtime> {
    client: &'a Client<R>,
    endpoint: &'a Endpoint,
    credential: &'a Credential,
    began: Millis,
}

impl<'a, R: Runtime> Handshake<'a, R> {
    pub fn new(client: &'a Client<R>, endpoint: &'a Endpoint, credential: &'a Credential) -> Self {
        Self { client, endpoint, credential, began: client.runtime().now() }
    }

    /// Goes straight to `initialize` with a `remembered` legacy revision, and detects anew if that fails.
    pub async fn negotiate(&self, remembered: Option<Revision>) -> Result<Greeting, Failure> {
        if let Some(revision) = remembered.filter(|revision| !revision.is_modern()) {
            match self.initialize(revision).await {
                Err(failure) if failure.may_mean_unknown_method() => {}
                outcome => return outcome,
            }
        }
        match self.discover().await {
            Err(probe) if is_only_newer(&probe) => Err(no_shared_revision(&probe.supported)),
            Err(probe) if probe.may_mean_unknown_method() => self.legacy(probe).await,
            outcome => outcome,
        }
    }

    /// The probe is never a `tools/call`, which a legacy server might run.
    async fn discover(&self) -> Result<Greeting, Failure> {
        let protocol = Protocol::sessionless(Revision::NEWEST);
        let probe = || self.ask(&protocol, Method::Discover {});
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
        let instructions = self.instructions_in(&protocol, &result);
        Ok(Greeting {
            instructions,
            name: self.name_in(&protocol, info.or_else(|| result.object("serverInfo"))),
            protocol,
        })
    }

    /// Offers older and older revisions, for as long as the server refuses the one offered.
    async fn legacy(&self, probe: Failure) -> Result<Greeting, Failure> {
        let mut offer = Revision::NEWEST_LEGACY;
        loop {
            let failure = match self.initialize(offer).await {
                Err(failure) if failure.may_mean_unknown_method() => failure,
                outcome => return outcome,
            };
            let theirs =
                Vec::from_iter(failure.supported.iter().filter(|name| *name != offer.name()).cloned());
            let blames_version = failure.blames_version;
            let may_work = |older: &Revision| {
                theirs.iter().any(|name| name == older.name()) || theirs.is_empty() && blames_version
            };
            match Revision::ALL.into_iter().filter(|revision| *revision < offer).rfind(may_work) {
                Some(older) => offer = older,
                // A modern server that only lacks `server/discover`.
                None if has_newest(&theirs) && probe.cause == Cause::Refused => {
                    return Ok(Greeting {
                        protocol: Protocol::sessionless(Revision::NEWEST),
                        name: None,
                        instructions: None,
                    });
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
            status
                if matches!(failure.cause, Cause::Unreadable | Cause::TooLarge)
                    || matches!(status, Some(404 | 405)) =>
            {
                failure.with_advice(
                    "This does not look like an MCP endpoint. Check the address: it often ends in /mcp.",
                )
            }
            _ => failure,
        }
    }

    async fn initialize(&self, offer: Revision) -> Result<Greeting, Failure> {
        let offered = Protocol::sessionless(offer);
        let client_info = ClientInfo::new(&self.client.name);
        let method = Method::Initialize { protocol_version: offer, capabilities: Empty {}, client_info };
        let (result, session) = self.ask(&offered, method).await?;
        let result = Object::parse(&result).unwrap_or_default();
        let revision = match result.text("protocolVersion") {
            None => offer,
            Some(name) => Revision::named(&name)
                .ok_or_else(|| no_shared_revision(&[self.channel(&offered).redactor().quote(&name)]))?,
        };
        // A session id may hold only visible ASCII (2025-11-25, "Session Management").
        if session.as_ref().is_some_and(|id| !is_header_value(id)) {
            return Err(Failure::unreadable("its session id is too long or not plain ASCII"));
        }
        let protocol = Protocol { revision, session: session.filter(|id| !id.is_empty()), ..offered };
        // Servers acknowledge this in many ways. One that needed it will refuse the next request.
        let _ = self.channel(&protocol).tell(&Notification::Initialized, limits::STEP).await;
        let instructions = self.instructions_in(&protocol, &result);
        Ok(Greeting { instructions, name: self.name_in(&protocol, result.object("serverInfo")), protocol })
    }

    /// That transport opens with an `endpoint` event (2025-11-25, "Backwards Compatibility").
    async fn speaks_http_sse(&self) -> bool {
        let protocol = Protocol::sessionless(Revision::November2024);
        let probe = async {
            Some(
                opens_with_endpoint_event(
                    &self.client.http,
                    self.channel(&protocol).open_stream(None).await.ok()?,
                )
                .await,
            )
        };
        within(self.client.runtime(), TRANSPORT_PROBE, probe).await == Some(Some(true))
    }

    /// Gives the result as JSON text, and the session id.
    async fn ask(
        &self,
        protocol: &Protocol,
        method: Method<'_>,
    ) -> Result<(String, Option<String>), Failure> {
        let channel = self.channel(protocol);
        let reply = channel.step(self.began, channel.rpc(method)).await?;
        Ok((R::encode(&reply.result).map(|result| result.to_text()).unwrap_or_default(), reply.session))
    }

    fn name_in(&self, protocol: &Protocol, info: Option<Object>) -> Option<String> {
        let name = info.and_then(|info| info.text("title").or_else(|| info.text("name")))?;
        Some(self.channel(protocol).redactor().redact(&name))
    }

    fn instructions_in(&self, protocol: &Protocol, result: &Object) -> Option<String> {
        let said = result.text("instructions")?;
        Some(text::prefix(&self.channel(protocol).redactor().redact(&said), limits::INSTRUCTION_BYTES).into())
    }

    fn channel<'b>(&'b self, protocol: &'b Protocol) -> Channel<'b, R> {
        self.client.channel(self.endpoint, self.credential, protocol)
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
