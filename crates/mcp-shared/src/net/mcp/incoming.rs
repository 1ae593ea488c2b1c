//! The JSON-RPC messages in a reply: the answer to our request, notifications, and the server's own requests.
//!
//! A message stays a value of the platform, and only the members that decide what it is are read.

use std::ops::ControlFlow::{self, Break, Continue};

use super::channel::Rpc;
use super::message;
use super::{Channel, Failure};
use crate::base::memory::SMALL_BYTES;
use crate::base::ports::{Bytes, Field, Json, Kind, Runtime};
use crate::base::{json, limits};

/// The `result` of the answer.
pub(super) type Outcome<R> = Result<<R as Runtime>::Json, Failure>;
/// Breaks once the request has its outcome.
pub(super) type Search<R> = ControlFlow<Outcome<R>>;

pub(super) struct Incoming<'a, R: Runtime> {
    channel: &'a Channel<'a, R>,
    rpc: &'a Rpc<'a>,
    messages: usize,
    server_requests: usize,
    has_reported_progress: bool,
    /// Responses to the server's own requests, not yet sent.
    owed: Vec<message::Response>,
}

impl<'a, R: Runtime> Incoming<'a, R> {
    pub fn new(channel: &'a Channel<'a, R>, rpc: &'a Rpc<'a>) -> Self {
        Self { channel, rpc, messages: 0, server_requests: 0, has_reported_progress: false, owed: Vec::new() }
    }

    /// Takes a message, or a batch of them. `None` stands for one that was not JSON.
    pub fn take(&mut self, message: Option<&R::Json>) -> Search<R> {
        self.messages += message.and_then(Json::length).unwrap_or(1).max(1);
        if self.messages > limits::REPLY_MESSAGES {
            let flood = format!("it holds more than {} messages", limits::REPLY_MESSAGES);
            return Break(Err(Failure::unreadable(&flood)));
        }
        let Some(message) = message else { return Continue(()) };
        match message.items() {
            Some(batch) => batch.iter().try_for_each(|message| self.take_one(message)),
            None => self.take_one(message),
        }
    }

    /// Takes the only message in the reply to a POST, which needs no id to be its answer.
    pub fn take_only(&mut self, message: &R::Json) -> Outcome<R> {
        if let Break(outcome) = self.take(Some(message)) {
            return outcome;
        }
        match message.get(Field::Result) {
            Some(result) if result.kind() == Kind::Object && message.given(Field::Id).is_none() => Ok(result),
            _ => Err(Failure::unreadable("it does not answer the request")),
        }
    }

    pub async fn answer_server_requests(&mut self) {
        for response in std::mem::take(&mut self.owed) {
            // The answer may still come if the server misses this.
            let _ = self.channel.tell(&response, limits::STEP).await;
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
        if let Some(error) = error.map(|error| error_text::<R>(&error))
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
        if method == "notifications/progress" {
            self.take_progress(message);
        }
        // A modern client never posts a response.
        let id = id.filter(|_| !self.channel.protocol.revision.is_modern());
        if let Some(id) = id.as_ref().and_then(message::verbatim::<R>) {
            self.server_requests += 1;
            if self.server_requests > limits::SERVER_REQUESTS {
                let flood = format!("it holds more than {} requests of its own", limits::SERVER_REQUESTS);
                return Break(Err(Failure::unreadable(&flood)));
            }
            self.owed.push(message::Response::to(&method, id));
        }
        Continue(())
    }

    /// The stream is this request's own, so the report can be of no other.
    fn take_progress(&mut self, notification: &R::Json) {
        let Some(watch) = self.rpc.progress else { return };
        if !std::mem::replace(&mut self.has_reported_progress, true) {
            watch.restart(self.channel.redactor());
        }
        if let Some(params) = notification.get(Field::Params).as_ref().and_then(message::verbatim::<R>) {
            watch.report(params);
        }
    }
}

/// The JSON text of an error, or only its start if it is longer than any message could use.
fn error_text<R: Runtime>(error: &R::Json) -> String {
    R::encode(error).map(|text| json::lossy(&text.start(2 * SMALL_BYTES)).into_owned()).unwrap_or_default()
}
