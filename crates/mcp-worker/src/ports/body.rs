//! Reading a body into JavaScript's memory, and never past a limit.

use std::rc::Rc;

use js_sys::{Promise, Uint8Array};
use mcp_shared::aside;
use mcp_shared::limits::RESPONSE_BYTES;
use mcp_shared::ports::BodyError;
use wasm_bindgen::prelude::*;

use super::Workerd;
use super::ration::{Ration, Share, UNRATIONED_BYTES};
use crate::js;

/// The sizes that a buffer grows through on its way to the limit. They are few, because a body that waits
/// for the next one still holds the last.
const BUFFER_SIZES: [usize; 3] = [8192, UNRATIONED_BYTES, 5 << 19];
/// Parsed, a listing page of tiny values would take twenty times its size. A real one of 2 MB has 83,000.
const PAGE_VALUES: usize = 600_000;

#[wasm_bindgen]
extern "C" {
    /// A `Request` or a `Response`.
    #[wasm_bindgen(js_name = Response)]
    type Message;
    #[wasm_bindgen(constructor, catch, js_class = Response)]
    fn new(body: &Uint8Array) -> Result<Message, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Message) -> Option<JsValue>;
    #[wasm_bindgen(method, catch)]
    fn text(this: &Message) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = ReadableStreamBYOBReader)]
    type Reader;
    #[wasm_bindgen(constructor, catch, js_class = ReadableStreamBYOBReader)]
    fn new(stream: &JsValue) -> Result<Reader, JsValue>;
    /// Gives fewer than `least` bytes only at the end of the stream.
    #[wasm_bindgen(method, catch, js_name = readAtLeast)]
    fn read_at_least(this: &Reader, least: usize, into: &Uint8Array) -> Result<Promise, JsValue>;

    type Read;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Read) -> Option<Uint8Array>;
}

pub struct Body {
    state: State,
    /// What has been read and not yet handed on is at its start.
    buffer: Option<Uint8Array>,
    filled: usize,
    /// An estimate from above of the JSON values read so far. Kept only for a listing page.
    values: usize,
    /// The reader of a stream may still hold all that it was given.
    handed_on: usize,
    ration: Ration,
    share: Option<Rc<Share>>,
}

enum State {
    Unread(Message),
    Idle(Reader),
    /// A read is under way, has failed, or was dropped.
    Busy,
    Ended,
}

impl Body {
    /// The body of a `Request` or a `Response`.
    pub fn of(message: JsValue, runtime: &Workerd) -> Self {
        let state = State::Unread(message.unchecked_into());
        Self {
            state,
            buffer: None,
            filled: 0,
            values: 0,
            handed_on: 0,
            ration: runtime.ration.clone(),
            share: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Unread(_) | State::Idle(_))
    }

    /// Give a `length` only if HTTP's framing holds the body to it.
    pub async fn text(&mut self, length: Option<usize>, limit: usize) -> Result<JsValue, BodyError> {
        let whole = match (length, std::mem::replace(&mut self.state, State::Busy)) {
            (Some(length), _) if length > limit => return Err(BodyError::TooLarge),
            (Some(length), State::Unread(message)) if length <= RESPONSE_BYTES => {
                self.make_way(length).await;
                message
            }
            (_, state) => return aside(self.gather(state, limit)).await,
        };
        let text = js::settled(whole.text()).await.map_err(|_| BodyError::Broken)?;
        self.state = State::Ended;
        Ok(text)
    }

    /// A long line waits here, so that many slow streams do not each hold one in wasm memory.
    pub async fn lines(&mut self, limit: usize) -> Result<Option<Vec<u8>>, BodyError> {
        if self.handed_on > UNRATIONED_BYTES && self.share.is_none() {
            self.make_way(RESPONSE_BYTES + 1).await;
        }
        while !self.has_ended() {
            let latest = self.read(false, limit).await?;
            // From the end, which is where a line end usually is.
            if pieces(&latest).rev().any(|piece| memchr::memrchr2(b'\n', b'\r', &piece).is_some()) {
                break;
            }
        }
        Ok(Some(self.take().to_vec()).filter(|rest| !rest.is_empty()))
    }

    /// Lets go of all memory, and keeps only the stream.
    pub fn forget_contents(&mut self) {
        (self.buffer, self.filled, self.share) = (None, 0, None);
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
        Ok(decode(self.take()).await)
    }

    /// Reads into the rest of the buffer, until that is full or else as soon as anything comes.
    async fn read(&mut self, until_full: bool, limit: usize) -> Result<Uint8Array, BodyError> {
        let Some(reader) = self.reader()? else { return Ok(Uint8Array::new_with_length(0)) };
        let room = self.room(limit).await;
        let least = if until_full { room.length() as usize } else { 1 };
        let read = js::settled(reader.read_at_least(least, &room)).await;
        let latest =
            read.ok().and_then(|read| read.unchecked_into::<Read>().value()).ok_or(BodyError::Broken)?;
        let count = latest.length() as usize;
        self.filled += count;
        self.values += if limit > RESPONSE_BYTES { count_values(&latest) } else { 0 };
        if self.filled > limit || self.values > PAGE_VALUES {
            return Err(BodyError::TooLarge);
        }
        // The read has moved the memory into the view that it gave back.
        self.buffer = Some(Uint8Array::new(&latest.buffer()));
        self.state = if count < least { State::Ended } else { State::Idle(reader) };
        Ok(latest)
    }

    /// `None` if there is no body.
    fn reader(&mut self) -> Result<Option<Reader>, BodyError> {
        let stream = match std::mem::replace(&mut self.state, State::Busy) {
            State::Idle(reader) => return Ok(Some(reader)),
            State::Busy => return Err(BodyError::Broken),
            State::Unread(message) => message.body(),
            State::Ended => None,
        };
        if stream.is_none() {
            self.state = State::Ended;
        }
        stream.map(|stream| Reader::new(&stream).map_err(|_| BodyError::Broken)).transpose()
    }

    /// The free end of the buffer, which grows when it is full.
    async fn room(&mut self, limit: usize) -> Uint8Array {
        let filled = self.filled as u32;
        let buffer = match self.buffer.take() {
            Some(buffer) if filled < buffer.length() => buffer,
            full => {
                let next = BUFFER_SIZES.into_iter().find(|size| *size > self.filled);
                let size = next.unwrap_or(usize::MAX).min(limit + 1);
                self.make_way(size).await;
                let larger = Uint8Array::new_with_length(size as u32);
                full.iter().for_each(|full| larger.set(full, 0));
                larger
            }
        };
        buffer.subarray(filled, buffer.length())
    }

    /// The old share goes first, or bodies that each hold one could wait for one another.
    async fn make_way(&mut self, bytes: usize) {
        if bytes > UNRATIONED_BYTES {
            self.share = None;
            self.share = Some(aside(self.ration.take(bytes)).await);
        }
    }

    fn take(&mut self) -> Uint8Array {
        self.handed_on += self.filled;
        let filled = std::mem::take(&mut self.filled) as u32;
        self.buffer
            .as_ref()
            .map_or_else(|| Uint8Array::new_with_length(0), |buffer| buffer.subarray(0, filled))
    }
}

/// A `Response` takes longer to start than a `TextDecoder`, and is then several times as fast.
pub async fn decode(utf8: Uint8Array) -> JsValue {
    const SHORT_BYTES: u32 = 16 * 1024;
    if utf8.length() <= SHORT_BYTES {
        return js::decode(&utf8);
    }
    let text = js::settled(Message::new(&utf8).and_then(|message| message.text()));
    drop(utf8);
    text.await.unwrap_or_default()
}

fn count_values(bytes: &Uint8Array) -> usize {
    pieces(bytes).map(|piece| memchr::memchr3_iter(b',', b'{', b'[', &piece).count()).sum()
}

/// Copies a little at a time, so that looking through a body does not grow wasm memory.
fn pieces(bytes: &Uint8Array) -> impl DoubleEndedIterator<Item = Vec<u8>> {
    const PIECE: u32 = 16 * 1024;
    (0..bytes.length()).step_by(PIECE as usize).map(|start| bytes.subarray(start, start + PIECE).to_vec())
}
