//! Finding the answer to a request in a JSON body or an event stream.
//!
//! A server may answer a POST in either form (2025-11-25, "Sending Messages to the Server"). Real servers
//! mislabel both, so a body that is not what it says is tried as the other. This module turns bytes into
//! messages, and `incoming` decides what each one is.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use super::channel::{EVENT_STREAM, LastHeard, Rpc};
use super::events::{EventEnds, Events};
use super::incoming::{Incoming, Outcome, Search};
use super::{Cause, Channel, Failure};
use crate::base::json_values::has_more_values_than;
use crate::base::memory::{Memory, SMALL_BYTES, Spool};
use crate::base::ports::{Bytes, Json, LargeIntegers, Millis, Runtime};
use crate::base::secrets::ExactSecrets;
use crate::base::{Result, json, limits};
use crate::net::body::{BodyError, BodyReader};
use crate::net::credential::is_header_value;
use crate::net::http::{self, Http};

const DEFAULT_RETRY: Millis = 500;
const SHORTEST_RETRY: Millis = 20;
/// About how long a small piece of a stream takes, if it is full of events.
const EVENTS_COST: Millis = 1;
const ENDED_EARLY: &str = "The server's event stream ended before its answer.";

pub(super) struct ReplyReader<'a, R: Runtime> {
    channel: &'a Channel<'a, R>,
    rpc: &'a Rpc<'a>,
    last_heard: &'a LastHeard,
    memory: &'a Rc<Memory<R>>,
    body: BodyReader<'a, R>,
    incoming: Incoming<'a, R>,
    /// What to take out of the reply, if it is for a Gadget.
    credentials: Option<ExactSecrets>,
    last_event_id: Option<String>,
    retry: Millis,
}

impl<'a, R: Runtime> ReplyReader<'a, R> {
    pub fn new(channel: &'a Channel<'a, R>, rpc: &'a Rpc<'a>, last_heard: &'a LastHeard) -> Self {
        let memory = &channel.client.http.memory;
        Self {
            channel,
            rpc,
            last_heard,
            memory,
            body: BodyReader::new(memory, rpc.reply_limit + limits::ENVELOPE_BYTES)
                .paced(rpc.method.is_for_gadget()),
            incoming: Incoming::new(channel, rpc),
            credentials: rpc.method.is_for_gadget().then(|| channel.credentials_sent().exact()),
            last_event_id: None,
            retry: DEFAULT_RETRY,
        }
    }

    pub fn bytes_read(&self) -> usize {
        self.body.bytes_read()
    }

    pub async fn read(&mut self, mut response: R::Response) -> Outcome<R> {
        if http::has_type(&response, EVENT_STREAM) {
            return self.read_streams(response).await;
        }
        // A body this short cannot have too many values, so nothing has to look at its bytes.
        let at_once = self.body.read_at_once(&mut response, 2 * limits::REPLY_VALUES).await;
        match at_once.map_err(|error| self.body_failure(error))? {
            Some((text, _room)) => self.take_body(text).await,
            None => self.read_body(response, Spool::new(self.memory)).await,
        }
    }

    /// Reads the rest of a JSON body, whose start is in `spool`.
    async fn read_body(&mut self, mut response: R::Response, mut spool: Spool<R>) -> Outcome<R> {
        self.body.read_to_end(&mut response, &mut spool).await.map_err(|error| self.body_failure(error))?;
        let _room = self.memory.room_to_parse(spool.size()).await;
        let body = R::Bytes::join(spool.load().map_err(Failure::lost_reply)?);
        drop(spool);
        let text = self.decode(body).await?;
        self.take_body(text).await
    }

    async fn take_body(&mut self, text: R::Json) -> Outcome<R> {
        let text = self.without_credentials(text).await;
        if let Some(message) = self.parse(&text) {
            return self.incoming.take_only(&message);
        }
        // A body that is not JSON may be events under another media type, or a message on each line.
        let body = R::encode_text(text);
        for split in [Events::decode, Events::from_lines] {
            let events = split(self.channel.client.runtime(), std::slice::from_ref(&body));
            if let Break(outcome) = self.take_events(events).await {
                return outcome;
            }
        }
        Err(Failure::unreadable(match json::lossy(&body.start(1024)).trim() {
            "" => "it is empty",
            start if http::is_html(start) => "it is an HTML page",
            _ => "it is not JSON",
        }))
    }

    /// Resumes by GET, which only collects the answer. The request itself is never sent again.
    async fn read_streams(&mut self, first: R::Response) -> Outcome<R> {
        let mut response = Some(first);
        let mut idle_resumptions = 0;
        loop {
            let resumed_from = self.last_event_id.clone();
            if let Some(stream) = response.take()
                && let Break(outcome) = self.read_stream(stream).await
            {
                return outcome;
            }
            idle_resumptions = if self.last_event_id == resumed_from { idle_resumptions + 1 } else { 1 };
            if self.channel.protocol.revision.is_modern() {
                return Err(Failure::new(Cause::Interrupted, ENDED_EARLY));
            }
            if self.last_event_id.is_none() || idle_resumptions > limits::IDLE_RESUMPTIONS {
                return Err(Failure::new(Cause::Unreadable, ENDED_EARLY));
            }
            self.channel.client.runtime().sleep(self.retry).await;
            response = match self.channel.open_stream(self.last_event_id.as_deref()).await {
                Err(Failure { cause: Cause::Unavailable | Cause::RateLimited(_), .. }) => None,
                Err(failure) => {
                    let message = format!("{ENDED_EARLY} It could not be resumed. {failure}");
                    return Err(Failure { message, ..failure.after_dispatch() });
                }
                Ok(stream) => Some(stream),
            };
        }
    }

    async fn read_stream(&mut self, mut stream: R::Response) -> Search<R> {
        let mut event_ends = EventEnds::default();
        let mut unfinished = Spool::new(self.memory);
        let mut is_at_start = true;
        let mut paused_at = 0;
        loop {
            let bytes = match self.body.next(&mut stream, unfinished.size()).await {
                Ok(Some(bytes)) => bytes,
                Ok(None) => return self.take_last_event(unfinished).await,
                Err(BodyError::Broken) => return Continue(()),
                Err(error) => return Break(Err(self.body_failure(error))),
            };
            self.last_heard.set(self.channel.client.runtime().now());
            let (first_visible, event_end) = {
                let piece = bytes.to_vec();
                (piece.trim_ascii_start().first().copied(), event_ends.last_in(&piece))
            };
            if is_at_start && matches!(first_visible, Some(b'{' | b'[')) {
                // It is a JSON body that only calls itself an event stream.
                push(&mut unfinished, bytes)?;
                return Break(self.read_body(stream, unfinished).await);
            }
            is_at_start &= first_visible.is_none();

            let Some(end) = event_end else {
                push(&mut unfinished, bytes)?;
                continue;
            };
            let mut finished = std::mem::replace(&mut unfinished, Spool::new(self.memory));
            push(&mut finished, bytes.slice(0..end))?;
            if end < bytes.size() {
                push(&mut unfinished, bytes.slice(end..bytes.size()).compact())?;
            }
            drop(bytes);
            self.take_stream(finished).await?;
            self.incoming.answer_server_requests().await;
            if self.bytes_read() >= paused_at + SMALL_BYTES {
                paused_at = self.bytes_read();
                self.memory.keep_pace(EVENTS_COST).await;
            }
        }
    }

    /// The last event may only lack its blank line. But it may also have been cut short, and resuming from its id
    /// would then skip it.
    async fn take_last_event(&mut self, event: Spool<R>) -> Search<R> {
        let last_whole_event = self.last_event_id.clone();
        self.take_stream(event).await?;
        self.last_event_id = last_whole_event;
        Continue(())
    }

    /// Takes some whole events.
    async fn take_stream(&mut self, stream: Spool<R>) -> Search<R> {
        if stream.size() == 0 {
            return Continue(());
        }
        let _room = self.memory.room_to_parse(stream.size()).await;
        let events = stream.load().and_then(|bytes| Events::decode(self.channel.client.runtime(), &bytes));
        drop(stream);
        self.take_events(events).await
    }

    async fn take_events(&mut self, events: Result<Events<R::Bytes>>) -> Search<R> {
        let Events { fields, messages } = or_fail(events.map_err(Failure::lost_reply))?;
        if fields.has_endpoint && self.rpc.method.is_handshake() {
            return Break(Err(Failure::older_transport()));
        }
        if let Some(retry) = fields.retry {
            self.retry = retry.max(SHORTEST_RETRY);
        }
        if let Some(id) = fields.last_event_id.filter(|id| !id.is_empty() && is_header_value(id)) {
            self.last_event_id = Some(id);
        }
        for message in messages {
            let text = self.without_credentials(or_fail(self.decode(message).await)?).await;
            let message = self.parse(&text);
            self.incoming.take(message.as_ref())?;
        }
        Continue(())
    }

    async fn decode(&self, message: R::Bytes) -> Result<R::Json, Failure> {
        if has_more_values_than(limits::REPLY_VALUES, &message) {
            return Err(Failure::too_many_values());
        }
        Ok(R::decode(message).await)
    }

    /// A tool may echo the request's headers, and a Gadget must not get the user's token that way.
    async fn without_credentials(&self, text: R::Json) -> R::Json {
        match &self.credentials {
            Some(credentials) => credentials.scrub::<R>(text).await,
            None => text,
        }
    }

    /// A call's result goes to a Gadget as values. Any other is written as JSON again.
    fn parse(&self, text: &R::Json) -> Option<R::Json> {
        text.parse_exactly(if self.rpc.method.is_for_gadget() {
            LargeIntegers::AsStrings
        } else {
            LargeIntegers::Verbatim
        })
    }

    fn body_failure(&self, error: BodyError) -> Failure {
        match error {
            BodyError::TooLarge => Failure::too_large(self.rpc.reply_limit),
            BodyError::TooFragmented => {
                Failure::unreadable(&format!("it came in more than {} pieces", limits::BODY_PIECES))
            }
            BodyError::Broken => {
                Failure::new(Cause::Unavailable, "The connection was lost during the server's reply.")
            }
            BodyError::Storage(error) => Failure::lost_reply(error),
        }
    }
}

/// Whether a stream opens with the `endpoint` event of the HTTP+SSE transport.
pub(super) async fn opens_with_endpoint_event<R: Runtime>(http: &Http<R>, mut stream: R::Response) -> bool {
    if !http::has_type(&stream, EVENT_STREAM) {
        return false;
    }
    let mut body = BodyReader::new(&http.memory, limits::FIELD_BYTES);
    let mut start = Vec::new();
    while let Ok(Some(bytes)) = body.next(&mut stream, 0).await {
        start.extend(bytes.to_vec());
        let Some(end) = EventEnds::default().last_in(&start) else { continue };
        let events = Events::decode(&http.runtime, &[R::Bytes::copy_of(&start).slice(0..end)]);
        if let Some(events) = events.ok().filter(|events| events.fields.has_any_event) {
            return events.fields.has_endpoint;
        }
    }
    false
}

fn push<R: Runtime>(spool: &mut Spool<R>, bytes: R::Bytes) -> Search<R> {
    or_fail(spool.push(bytes).map_err(Failure::lost_reply))
}

/// Ends the search with the failure, if there is one.
fn or_fail<T, J>(outcome: Result<T, Failure>) -> ControlFlow<Result<J, Failure>, T> {
    match outcome {
        Ok(value) => Continue(value),
        Err(failure) => Break(Err(failure)),
    }
}
