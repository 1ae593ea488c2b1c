//! HTTP between the gatekeeper and the servers. It loses, delays and cuts what it carries.

use std::collections::VecDeque;
use std::future::pending;
use std::rc::Rc;

use mcp_shared::json::Object;
use mcp_shared::ports::{BrokenBody, Bytes as _, Json as _, Millis, Request, Response};

use super::World;
use super::secrets::{Purpose, Secret};
use super::values::{Bytes, Json};
use crate::chance;
use crate::scheduler::{Owner, current, sleep};

/// A request as a server reads it.
pub struct Sent {
    pub host: String,
    pub path: String,
    /// The JSON-RPC method, or else the path.
    pub subject: String,
    /// The JSON-RPC id, as JSON text.
    pub id: String,
    pub body: String,
    pub secrets: Vec<Secret>,
    /// Its secret headers and its form, as a careless server would quote them.
    pub echo: String,
    pub call: Option<ToolCall>,
}

pub struct ToolCall {
    pub tool: String,
    pub arguments: String,
    pub is_continuation: bool,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(&'static str, String)>,
    /// Each comes after a pause.
    chunks: VecDeque<(Millis, String)>,
    ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    Broken,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mishap {
    LostRequest,
    LostReply,
    Silence,
    Cut(Ending),
}

impl World {
    pub(super) async fn fetch(self: &Rc<Self>, request: Request<'_>) -> Result<Reply, String> {
        use Mishap::*;
        let mishaps =
            [LostRequest, LostReply, Silence, Cut(Ending::Broken), Cut(Ending::Complete), Cut(Ending::Never)];
        let mishap = chance::percent(self.faults.get().network).then(|| chance::pick(&mishaps));
        trace!(
            "{} {} {:?} {:?}, mishap {mishap:?}",
            request.method, request.url, request.headers, request.body
        );
        let sent = Rc::new(self.read(&request));
        let _in_flight = self.check_request(&sent);
        let is_ping = matches!(&*sent.subject, "ping" | "server/discover");
        let is_sign_of_life = self.ledger.checking.borrow_mut().remove(&current().id) && !is_ping;
        self.ledger.checking.borrow_mut().extend(is_ping.then(|| current().id));

        let (world, arriving) = (self.clone(), sent.clone());
        let served = async move { (mishap != Some(LostRequest)).then(|| world.serve(&arriving)) };
        let reply = self.send(Owner::Outside, served).await.flatten().filter(|_| mishap != Some(LostReply));
        let reply = match (reply.ok_or("Network connection lost.")?, mishap) {
            (_, Some(Silence)) => pending().await,
            (reply, Some(Cut(ending))) => reply.cut(ending),
            (reply, _) => reply,
        };
        trace!("{reply:?}");
        self.ledger.reply_arrived(&sent, &reply);
        if is_ping && reply.is_whole_result() {
            self.ledger.checking.borrow_mut().remove(&current().id);
        } else if is_sign_of_life {
            self.ledger.checking.borrow_mut().extend((reply.status / 100 == 3).then(|| current().id));
        } else if let (Owner::Binding(binding), Some(tools)) = (current().owner, reply.whole_listing()) {
            self.ledger.binding_sees(binding, [tools].into_iter());
        }
        Ok(reply)
    }

    fn read(&self, request: &Request) -> Sent {
        let address = request.url.strip_prefix("https://").expect("only HTTPS is used");
        let (host, path) = address.split_at(address.find('/').unwrap());
        let body = request.body.as_deref().unwrap_or_default();
        let (mut secrets, mut echo) = (Vec::new(), String::new());
        for text in request.headers.iter().map(|(_, value)| *value).chain([path, body]) {
            let known = secrets.len();
            secrets.extend(self.secrets.found_in(text));
            echo.extend((secrets.len() > known).then_some([text, " "]).into_iter().flatten());
        }
        let message = body.starts_with('{').then(|| Object::parse(body)).flatten().unwrap_or_default();
        let subject = message.text("method").unwrap_or_else(|| path.into());
        let call = (subject == "tools/call").then(|| {
            let params = message.object("params").unwrap();
            ToolCall {
                tool: params.text("name").unwrap(),
                arguments: params.raw("arguments").unwrap().into(),
                is_continuation: params.raw("requestState").is_some(),
            }
        });
        let id = message.raw("id").unwrap_or("null").into();
        Sent { host: host.into(), path: path.into(), subject, id, body: body.into(), secrets, echo, call }
    }
}

impl Sent {
    pub fn secret(&self, purpose: Purpose) -> Option<Secret> {
        self.secrets.iter().copied().find(|secret| secret.purpose == purpose)
    }

    /// What authenticates it to an MCP server.
    pub fn credential(&self) -> Option<Secret> {
        [Purpose::AccessToken, Purpose::ApiKey, Purpose::PortalToken]
            .into_iter()
            .find_map(|it| self.secret(it))
    }

    pub fn answer(&self, result: &str) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.id)
    }
}

impl Reply {
    pub fn new(status: u16, body: String) -> Self {
        Self { status, headers: Vec::new(), chunks: [(0, body)].into(), ending: Ending::Complete }
    }

    fn is_whole_result(&self) -> bool {
        let has_result =
            |(_, text): &(Millis, String)| text.contains(r#""result":"#) && text.trim_end().ends_with('}');
        self.ending == Ending::Complete && self.chunks.iter().any(has_result)
    }

    /// A body of no stated length. Each chunk comes after a pause.
    pub fn chunked(chunks: impl IntoIterator<Item = (Millis, String)>) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            chunks: chunks.into_iter().collect(),
            ending: Ending::Complete,
        }
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::new(status, String::new()).with("location", location)
    }

    pub fn stream(events: impl IntoIterator<Item = (Millis, String)>, ending: Ending) -> Self {
        let chunks = events.into_iter().map(|(pause, event)| (pause, format!("{event}\n\n"))).collect();
        Self { status: 200, headers: Vec::new(), chunks, ending }.with("content-type", "text/event-stream")
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.into()));
        self
    }

    /// Holds the body back.
    pub fn after(mut self, pause: Millis) -> Self {
        self.chunks[0].0 = pause;
        self
    }

    pub fn says(&self, words: &str) -> bool {
        self.chunks.iter().any(|(_, chunk)| chunk.contains(words))
    }

    /// The tools in a reply to `tools/list` that can be read at once and to its end.
    fn whole_listing(&self) -> Option<&str> {
        let (pause, body) = self.chunks.front()?;
        let is_whole = self.status == 200 && *pause == 0 && self.ending == Ending::Complete;
        Object::parse(body).filter(|_| is_whole)?.object("result")?.raw("tools")
    }

    fn cut(mut self, ending: Ending) -> Self {
        // Cut inside its last word, an unframed body could end in half of a secret that nobody can recognise.
        if let Some((_, last)) = self.chunks.back_mut() {
            last.truncate(chance::below(last.len() as u64 + 1) as usize);
            last.truncate(last.trim_end_matches(char::is_alphanumeric).len());
        }
        Self { ending, ..self }
    }
}

impl Response for Reply {
    type Json = Json;
    type Bytes = Bytes;

    fn status(&self) -> u16 {
        self.status
    }

    fn header(&self, name: &str) -> Option<String> {
        self.headers.iter().find(|(it, _)| *it == name).map(|(_, value)| value.clone())
    }

    fn length(&self) -> Option<usize> {
        let is_framed = self.chunks.len() == 1 && self.ending == Ending::Complete;
        self.chunks.front().filter(|_| is_framed).map(|(_, body)| body.len())
    }

    async fn text(&mut self) -> Result<Json, BrokenBody> {
        let body = self.read(usize::MAX, usize::MAX).await?;
        Ok(Json::string(body.as_ref().map(Bytes::as_str).unwrap_or_default()))
    }

    async fn read(&mut self, least: usize, most: usize) -> Result<Option<Bytes>, BrokenBody> {
        let mut bytes = Vec::new();
        while bytes.len() < least {
            let Some((pause, mut chunk)) = self.chunks.pop_front() else {
                match self.ending {
                    Ending::Complete => break,
                    Ending::Broken => return Err(BrokenBody),
                    Ending::Never => pending().await,
                }
            };
            if pause > 0 {
                sleep(pause).await;
            }
            if chunk.len() > most - bytes.len() {
                self.chunks.push_front((0, chunk.split_off(most - bytes.len())));
            }
            bytes.extend(chunk.bytes());
        }
        Ok((!bytes.is_empty()).then(|| Bytes::copy_of(&bytes)))
    }
}
