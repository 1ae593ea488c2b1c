//! Reading a body into JavaScript's memory, and never past a limit.
//!
//! The runtime reads a body whose length is known and within the limit. Any other is read into a [`Buffer`],
//! which grows as the object's ration allows, and is counted as it comes.

use js_sys::{Promise, Uint8Array};
use mcp_shared::limits::{LISTING_PAGE_VALUES, RESPONSE_BYTES};
use mcp_shared::ports::BodyError;
use wasm_bindgen::prelude::*;
use web_sys::{Headers, ReadableStreamReadResult, Response};

use super::buffer::Buffer;
use super::ration::UNRATIONED_BYTES;
use super::{Workerd, scan};
use crate::js;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = ReadableStreamBYOBReader)]
    type StreamReader;
    #[wasm_bindgen(constructor, catch, js_class = ReadableStreamBYOBReader)]
    fn new(stream: &JsValue) -> Result<StreamReader, JsValue>;
    /// Gives fewer than `least` bytes only at the end of the stream.
    #[wasm_bindgen(method, catch, js_name = readAtLeast)]
    fn read_at_least(this: &StreamReader, least: usize, into: &Uint8Array) -> Result<Promise, JsValue>;
}

pub struct Body {
    state: State,
    buffer: Buffer,
    /// The JSON values read so far. Counted only for a listing page.
    values: usize,
    /// The reader of a stream may still hold all that it was given.
    handed_on: usize,
}

enum State {
    Unread(Response),
    Idle(StreamReader),
    /// A read is under way, has failed, or was dropped.
    Busy,
    Ended,
}

impl Body {
    pub fn of(response: Response, runtime: &Workerd) -> Self {
        let buffer = Buffer::new(runtime.ration.clone());
        Self { state: State::Unread(response), buffer, values: 0, handed_on: 0 }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Unread(_) | State::Idle(_))
    }

    /// The whole body as a string. `headers` are those that came with it.
    pub async fn text(&mut self, headers: &Headers, limit: usize) -> Result<JsValue, BodyError> {
        let length = framed_length(headers);
        let whole = match (length, std::mem::replace(&mut self.state, State::Busy)) {
            (Some(length), _) if length > limit => return Err(BodyError::TooLarge),
            (Some(length), State::Unread(response)) if length <= RESPONSE_BYTES => {
                self.buffer.make_way(length).await;
                response
            }
            (_, state) => return self.gather(state, limit).await,
        };
        let text = js::settled(whole.text()).await.map_err(|_| BodyError::Broken)?;
        self.state = State::Ended;
        Ok(text)
    }

    /// A long line waits here, so that many slow streams do not each hold one in wasm memory.
    pub async fn lines(&mut self, limit: usize) -> Result<Option<Vec<u8>>, BodyError> {
        if self.handed_on > UNRATIONED_BYTES && !self.buffer.has_share() {
            self.buffer.make_way(RESPONSE_BYTES + 1).await;
        }
        while !self.has_ended() && !scan::has_line_end(&self.read(false, limit).await?) {}
        self.handed_on += self.buffer.filled();
        Ok(Some(self.buffer.take().to_vec()).filter(|rest| !rest.is_empty()))
    }

    /// Lets go of all memory, and keeps only the stream.
    pub fn forget_contents(&mut self) {
        self.buffer.release();
    }

    /// Reads on only if little is left.
    pub async fn skip_to_end(&mut self) {
        const LITTLE: usize = 256;
        let _ = self.read(true, LITTLE).await;
    }

    async fn gather(&mut self, state: State, limit: usize) -> Result<JsValue, BodyError> {
        self.state = state;
        while !self.has_ended() {
            self.read(true, limit).await?;
        }
        js::decode(self.buffer.take()).await.map_err(|_| BodyError::Broken)
    }

    /// Reads into the rest of the buffer, until that is full or else as soon as anything comes.
    async fn read(&mut self, until_full: bool, limit: usize) -> Result<Uint8Array, BodyError> {
        let Some(reader) = self.reader()? else { return Ok(Uint8Array::new_with_length(0)) };
        let room = self.buffer.room(limit).await;
        let least = if until_full { room.length() } else { 1 };
        let read = js::settled(reader.read_at_least(least as usize, &room)).await;
        let read: ReadableStreamReadResult = read.map_err(|_| BodyError::Broken)?.unchecked_into();
        let latest: Uint8Array = read.get_value().dyn_into().map_err(|_| BodyError::Broken)?;
        self.buffer.add(&latest);
        if limit > RESPONSE_BYTES {
            self.values += scan::count_values(&latest);
        }
        if self.buffer.filled() > limit || self.values > LISTING_PAGE_VALUES {
            return Err(BodyError::TooLarge);
        }
        self.state = if latest.length() < least { State::Ended } else { State::Idle(reader) };
        Ok(latest)
    }

    /// `None` if there is no body.
    fn reader(&mut self) -> Result<Option<StreamReader>, BodyError> {
        let stream = match std::mem::replace(&mut self.state, State::Busy) {
            State::Idle(reader) => return Ok(Some(reader)),
            State::Busy => return Err(BodyError::Broken),
            State::Unread(response) => response.body(),
            State::Ended => None,
        };
        if stream.is_none() {
            self.state = State::Ended;
        }
        stream.map(|stream| StreamReader::new(&stream).map_err(|_| BodyError::Broken)).transpose()
    }
}

/// The length of a body, if HTTP's framing holds the body to it.
fn framed_length(headers: &Headers) -> Option<usize> {
    if headers.has("content-encoding").ok()? || headers.has("transfer-encoding").ok()? {
        return None;
    }
    headers.get("content-length").ok()??.parse().ok()
}
