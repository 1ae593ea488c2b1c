//! Finding the answer to a request in a JSON body or an event stream.
//!
//! A server may answer a POST in either form (2025-11-25, "Sending Messages to the Server"). Before its
//! answer, a stream may carry notifications and the server's own requests. Real servers mislabel both
//! forms, so a body that is not what it says is tried as the other.

use std::num::NonZeroUsize;
use std::ops::ControlFlow::{self, Break, Continue};

use sse_core::{SseDecoder, SseEvent};

use super::channel::{EVENT_STREAM, LastHeard, Rpc};
use super::message;
use super::{Cause, Channel, Failure};
use crate::base::ports::{BodyError, Bytes, Field, Json, Kind, Millis, Response, Runtime};
use crate::base::{json, limits};
use crate::net::credential::is_header_value;
use crate::net::http;

const DEFAULT_RETRY: Millis = 500;
const SHORTEST_RETRY: Millis = 20;
const ENDED_EARLY: &str = "The server's event stream ended before its answer.";

type Outcome<R> = Result<<R as Runtime>::Json, Failure>;
/// Breaks once the request has its outcome.
type Search<R> = ControlFlow<Outcome<R>>;

pub(super) struct ReplyReader<'a, R: Runtime> {
    channel: &'a Channel<'a, R>,
    rpc: &'a Rpc<'a>,
    last_heard: &'a LastHeard,
    bytes_left: usize,
    retry: Millis,
    /// Responses to the server's own requests, not yet sent.
    owed: Vec<message::Response>,
    server_requests: usize,
}

impl<'a, R: Runtime> ReplyReader<'a, R> {
    pub fn new(channel: &'a Channel<'a, R>, rpc: &'a Rpc<'a>, last_heard: &'a LastHeard) -> Self {
        let bytes_left = rpc.reply_limit;
        Self {
            channel,
            rpc,
            last_heard,
            bytes_left,
            retry: DEFAULT_RETRY,
            owed: Vec::new(),
            server_requests: 0,
        }
    }

    pub async fn read(mut self, mut response: R::Response) -> Outcome<R> {
        if is_event_stream(&response) {
            return self.read_streams(response).await;
        }
        let body = response.text(self.bytes_left).await.map_err(|error| self.body_failure(error))?;
        self.read_whole(&body).await
    }

    async fn read_whole(&mut self, body: &R::Json) -> Outcome<R> {
        let Some(message) = body.parse() else {
            return self.read_mislabelled(&body.as_string().unwrap_or_default()).await;
        };
        // The only message in the reply to a POST needs no id to be its answer.
        let unaddressed = || {
            let result = message.get(Field::Result).filter(|result| result.kind() == Kind::Object);
            result.filter(|_| message.given(Field::Id).is_none())
        };
        let outcome = self.take(&message).break_value();
        outcome.unwrap_or_else(|| {
            unaddressed().ok_or_else(|| Failure::unreadable("it does not answer the request"))
        })
    }

    /// A body that is not JSON may be events under another media type, or a message on each line.
    async fn read_mislabelled(&mut self, body: &str) -> Outcome<R> {
        let mut decoder = self.decoder();
        if let Break(outcome) = self.feed(&mut decoder, format!("{body}\n\n").as_bytes()).await {
            return outcome;
        }
        for line in body.lines().filter(|line| line.contains("jsonrpc")) {
            if let Break(outcome) = self.take_text(line).await {
                return outcome;
            }
        }
        Err(Failure::unreadable(match body.trim() {
            "" => "it is empty",
            body if http::is_html(body) => "it is an HTML page",
            _ => "it is not JSON",
        }))
    }

    /// Resumes by GET, which only collects the answer. The request itself is never sent again.
    async fn read_streams(&mut self, first: R::Response) -> Outcome<R> {
        let mut response = Some(first);
        let mut resume_from = None;
        let mut idle_resumptions = 0;
        loop {
            let mut last_event_id = None;
            if let Some(stream) = response.take()
                && let Break(outcome) = self.read_stream(stream, &mut last_event_id).await
            {
                return outcome;
            }
            if last_event_id.is_some() && last_event_id != resume_from {
                resume_from = last_event_id;
                idle_resumptions = 0;
            }
            idle_resumptions += 1;
            if self.channel.protocol.revision.is_modern() {
                return Err(Failure::new(Cause::Interrupted, ENDED_EARLY));
            }
            if resume_from.is_none() || idle_resumptions > limits::IDLE_RESUMPTIONS {
                return Err(Failure::new(Cause::Unreadable, ENDED_EARLY));
            }
            self.channel.client.runtime().sleep(self.retry).await;
            response = match self.channel.open_stream(resume_from.as_deref()).await {
                Err(failure) if failure.cause == Cause::Unavailable => None,
                Err(failure) => {
                    let message = format!("{ENDED_EARLY} It could not be resumed. {failure}");
                    return Err(Failure { message, ..failure });
                }
                Ok(stream) => Some(stream),
            };
        }
    }

    async fn read_stream(
        &mut self,
        mut stream: R::Response,
        last_event_id: &mut Option<String>,
    ) -> Search<R> {
        let mut decoder = self.decoder();
        // Holds a JSON body that only calls itself an event stream.
        let mut plain: Option<Vec<u8>> = None;
        let mut is_first = true;
        let broken = loop {
            let lines = match stream.lines(self.bytes_left).await {
                Ok(Some(lines)) => lines,
                Ok(None) => break false,
                Err(BodyError::Broken) => break true,
                Err(error) => return Break(Err(self.body_failure(error))),
            };
            self.bytes_left = self.bytes_left.saturating_sub(lines.len());
            self.last_heard.set(self.channel.client.runtime().now());
            if let Some(plain) = &mut plain {
                plain.extend(lines);
            } else if is_first && matches!(lines.trim_ascii_start().first(), Some(b'{' | b'[')) {
                plain = Some(lines);
            } else {
                is_first &= lines.trim_ascii_start().is_empty();
                self.feed(&mut decoder, &lines).await?;
            }
            for response in std::mem::take(&mut self.owed) {
                // The answer may still come if the server misses this.
                let _ = self.channel.tell(&response, limits::STEP).await;
            }
        };
        let usable = |id: &&str| !id.is_empty() && is_header_value(id);
        *last_event_id = decoder.last_event_id().map(|id| &**id).filter(usable).map(String::from);
        match plain {
            _ if broken => Continue(()),
            Some(plain) => Break(self.read_whole(&R::Json::string(&json::lossy(&plain))).await),
            // The last event may lack its blank line.
            None => self.feed(&mut decoder, b"\n\n").await,
        }
    }

    async fn feed(&mut self, decoder: &mut SseDecoder, mut bytes: &[u8]) -> Search<R> {
        while let Some(event) = decoder.next(&mut bytes) {
            match event {
                Ok(SseEvent::Message(event))
                    if event.event == "endpoint" && self.rpc.method.is_handshake() =>
                {
                    return Break(Err(Failure::older_transport()));
                }
                Ok(SseEvent::Message(event)) => self.take_text(&event.data).await?,
                Ok(SseEvent::Retry(wait)) => self.retry = Millis::from(wait).max(SHORTEST_RETRY),
                Err(_) => return Break(Err(self.body_failure(BodyError::TooLarge))),
            }
        }
        Continue(())
    }

    /// Empty events and heartbeats are skipped.
    async fn take_text(&mut self, text: &str) -> Search<R> {
        if !text.trim_start().starts_with(['{', '[']) {
            return Continue(());
        }
        match json::value::<R>(R::Bytes::copy_of(text.as_bytes())).await {
            Ok(message) => self.take(&message),
            Err(_) => Continue(()),
        }
    }

    fn take(&mut self, message: &R::Json) -> Search<R> {
        match message.items() {
            Some(batch) => batch.iter().try_for_each(|message| self.take_one(message)),
            None => self.take_one(message),
        }
    }

    fn take_one(&mut self, message: &R::Json) -> Search<R> {
        let id = message.given(Field::Id);
        let is_ours = id.as_ref().is_some_and(|id| {
            id.as_number().or_else(|| id.as_string()?.parse().ok()) == Some(f64::from(self.rpc.id))
        });
        let error = message.given(Field::Error).filter(|_| is_ours || id.is_none());
        // Some encoders write the unused member too, with an empty value.
        let is_real =
            |error: &String| !matches!(&**error, "false" | "\"\"" | "{}" | r#"{"code":0,"message":""}"#);
        if let Some(error) = error.map(|error| error.stringify().unwrap_or_default())
            && (is_real(&error) || message.given(Field::Result).is_none())
        {
            return Break(Err(Failure::from_rpc(&error, self.channel.protocol, &self.channel.redactor())));
        }
        match message.get(Field::Result) {
            Some(result) if is_ours && result.kind() == Kind::Object => Break(Ok(result)),
            Some(_) if is_ours => Break(Err(Failure::unreadable("its result is not an object"))),
            _ => self.take_from_server(message, id),
        }
    }

    fn take_from_server(&mut self, message: &R::Json, id: Option<R::Json>) -> Search<R> {
        let Some(method) = message.get(Field::Method).and_then(|method| method.as_string()) else {
            return Continue(());
        };
        if method == "notifications/tools/list_changed" && !self.rpc.method.is_handshake() {
            self.channel.client.tools_changed.set(true);
        }
        // A modern client never posts a response.
        let id = id.filter(|_| !self.channel.protocol.revision.is_modern());
        if let Some(id) = id.as_ref().and_then(message::verbatim) {
            self.server_requests += 1;
            if self.server_requests > limits::SERVER_REQUESTS {
                let flood = format!("it holds more than {} requests of its own", limits::SERVER_REQUESTS);
                return Break(Err(Failure::unreadable(&flood)));
            }
            self.owed.push(message::Response::to(&method, id));
        }
        Continue(())
    }

    fn decoder(&self) -> SseDecoder {
        SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(self.rpc.reply_limit))
    }

    fn body_failure(&self, error: BodyError) -> Failure {
        match error {
            BodyError::TooLarge => Failure::too_large(self.rpc.reply_limit),
            BodyError::Broken => {
                Failure::new(Cause::Unavailable, "The connection was lost during the server's reply.")
            }
        }
    }
}

/// Whether a stream opens with the `endpoint` event of the HTTP+SSE transport.
pub(super) async fn opens_with_endpoint_event(mut stream: impl Response) -> bool {
    let mut decoder = SseDecoder::new();
    let mut bytes_left = limits::FIELD_BYTES;
    while let (true, Ok(Some(lines))) = (is_event_stream(&stream), stream.lines(bytes_left).await) {
        bytes_left = bytes_left.saturating_sub(lines.len());
        let mut lines = lines.as_slice();
        while let Some(Ok(event)) = decoder.next(&mut lines) {
            if let SseEvent::Message(first) = event {
                return first.event == "endpoint";
            }
        }
    }
    false
}

fn is_event_stream(response: &impl Response) -> bool {
    http::has_type(response, EVENT_STREAM)
}
