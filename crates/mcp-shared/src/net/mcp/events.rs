//! Server-sent events: finding where they end, and taking their messages out.
//!
//! One event can hold megabytes, and the decoder keeps it whole. So bytes wait in a spool until a blank line
//! completes an event, and are then decoded as a job in the scratch instance.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};
use sse_core::{SseDecoder, SseEvent};

use crate::base::ports::{Bytes, Millis, Runtime};
use crate::base::{Result, json, limits, text};

/// The jobs of this module, as [`Runtime::isolate`] is given them.
const EVENTS_JOB: &str = "events";
const LINES_JOB: &str = "lines";

/// What some whole events held.
pub(super) struct Events<B> {
    pub fields: Fields,
    /// The data of each event that may be a JSON-RPC message. Empty ones and heartbeats are left out.
    pub messages: Vec<B>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Fields {
    pub last_event_id: Option<String>,
    pub retry: Option<Millis>,
    /// Whether there was an `endpoint` event, which only the older HTTP+SSE transport sends.
    pub has_endpoint: bool,
    pub has_any_event: bool,
}

/// Finds the blank lines in a stream that arrives in pieces.
#[derive(Default)]
pub(super) struct EventEnds {
    last_byte: u8,
}

impl<B: Bytes> Events<B> {
    /// The last event need not have its blank line.
    pub fn decode<R: Runtime<Bytes = B>>(runtime: &R, stream: &[B]) -> Result<Self> {
        Self::from_job(runtime, EVENTS_JOB, stream)
    }

    /// For a body that has a message on each line.
    pub fn from_lines<R: Runtime<Bytes = B>>(runtime: &R, body: &[B]) -> Result<Self> {
        Self::from_job(runtime, LINES_JOB, body)
    }

    fn from_job<R: Runtime<Bytes = B>>(runtime: &R, job: &str, inputs: &[B]) -> Result<Self> {
        let mut messages = runtime.isolate(job, inputs).ok_or_else(json::unreadable)?;
        let fields = json::read(&messages.pop().ok_or_else(json::unreadable)?.to_text())?;
        Ok(Self { fields, messages })
    }
}

impl EventEnds {
    /// Where the last event that ends in `piece` ends.
    pub fn last_in(&mut self, piece: &[u8]) -> Option<usize> {
        let before_piece = std::mem::replace(&mut self.last_byte, *piece.last()?);
        let line_end = memchr::memrchr2_iter(b'\n', b'\r', piece).find(|&at| {
            let previous = at.checked_sub(1).and_then(|before| piece.get(before)).unwrap_or(&before_piece);
            // A line feed after a carriage return is part of the same line end.
            *previous == b'\n' || *previous == b'\r' && piece.get(at) == Some(&b'\r')
        });
        line_end.map(|at| at + 1)
    }
}

/// Gives the messages and then the [`Fields`], or `None` if the job is not of this module.
pub fn run_job<B: Bytes>(job: &str, inputs: &[B]) -> Option<Vec<B>> {
    let Events { fields, mut messages } = match job {
        EVENTS_JOB => decode_events(inputs),
        LINES_JOB => split_lines(inputs),
        _ => return None,
    };
    messages.push(B::copy_of(json::write(&fields).as_bytes()));
    Some(messages)
}

fn decode_events<B: Bytes>(stream: &[B]) -> Events<B> {
    let mut events = Events { fields: Fields::default(), messages: Vec::new() };
    // The reader of the stream has already held it to a limit.
    let mut decoder = SseDecoder::with_limit(NonZeroUsize::MAX);
    for piece in stream.iter().flat_map(B::pieces).chain([b"\n\n".to_vec()]) {
        let mut piece = piece.as_slice();
        while let Some(Ok(event)) = decoder.next(&mut piece) {
            match event {
                SseEvent::Retry(wait) => events.fields.retry = Some(wait.into()),
                SseEvent::Message(message) => {
                    events.fields.has_any_event = true;
                    events.fields.has_endpoint |= message.event == "endpoint";
                    events.add(&message.data);
                }
            }
        }
    }
    events.fields.last_event_id =
        decoder.last_event_id().map(|id| text::prefix(id, limits::FIELD_BYTES + 4).into());
    events
}

fn split_lines<B: Bytes>(body: &[B]) -> Events<B> {
    let mut events = Events { fields: Fields::default(), messages: Vec::new() };
    let body = Vec::from_iter(body.iter().flat_map(B::to_vec));
    for line in json::lossy(&body).lines().filter(|line| line.contains("jsonrpc")) {
        events.add(line);
    }
    events
}

impl<B: Bytes> Events<B> {
    /// It keeps one more than the limit, so that the reader sees that the limit was passed.
    fn add(&mut self, data: &str) {
        if data.trim_start().starts_with(['{', '[']) && self.messages.len() <= limits::REPLY_MESSAGES {
            self.messages.push(B::copy_of(data.as_bytes()));
        }
    }
}
