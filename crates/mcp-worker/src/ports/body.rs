//! Reading a body into one buffer that stays in JavaScript's memory, and never past a limit.

use js_sys::{Promise, Uint8Array};
use mcp_shared::ports::BodyError;
use wasm_bindgen::prelude::*;

use crate::js;

const FIRST_BUFFER: usize = 4096;
const GROWTH: usize = 16;

#[wasm_bindgen]
extern "C" {
    type Message;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Message) -> Option<JsValue>;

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
    /// `None` once the body has ended.
    reader: Option<Reader>,
    /// `None` while a read holds it, and for good if that read failed or was dropped.
    buffer: Option<Uint8Array>,
    filled: usize,
}

impl Body {
    /// The body of a `Request` or a `Response`.
    pub fn of(message: &JsValue) -> Self {
        let reader = message.unchecked_ref::<Message>().body().and_then(|stream| Reader::new(&stream).ok());
        Self { reader, buffer: Some(Uint8Array::new_with_length(0)), filled: 0 }
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_none()
    }

    pub fn is_idle(&self) -> bool {
        self.buffer.is_some()
    }

    /// `expected` only sizes the buffer: a header can lie, and says nothing of a compressed body.
    pub async fn text(&mut self, expected: Option<usize>, limit: usize) -> Result<JsValue, BodyError> {
        let mut capacity = expected.map_or(FIRST_BUFFER, |expected| expected.saturating_add(1));
        while !self.has_ended() {
            capacity = capacity.min(limit + 1);
            self.read(capacity - self.filled, capacity, limit).await?;
            capacity = FIRST_BUFFER.max(capacity * GROWTH);
        }
        Ok(js::decode(&self.take()?))
    }

    /// A long line waits here, so that many slow streams do not each hold one in wasm memory.
    pub async fn lines(&mut self, limit: usize) -> Result<Option<Vec<u8>>, BodyError> {
        while !self.has_ended() {
            let (held, capacity) = (self.filled, self.buffer()?.length() as usize);
            let capacity =
                if held < capacity { capacity } else { FIRST_BUFFER.max(capacity * GROWTH).min(limit + 1) };
            self.read(1, capacity, limit).await?;
            let latest = self.buffer()?.subarray(held as u32, self.filled as u32).to_vec();
            if memchr::memchr2(b'\n', b'\r', &latest).is_some() {
                let all = self.take()?;
                return Ok(Some(if held == 0 { latest } else { all.to_vec() }));
            }
        }
        Ok(Some(self.take()?.to_vec()).filter(|rest| !rest.is_empty()))
    }

    /// Reads on only if little is left.
    pub async fn skip_to_end(&mut self) {
        const LITTLE: usize = 256;
        (self.buffer, self.filled) = (Some(Uint8Array::new_with_length(0)), 0);
        let _ = self.read(LITTLE, LITTLE, LITTLE).await;
    }

    async fn read(&mut self, least: usize, capacity: usize, limit: usize) -> Result<(), BodyError> {
        let (Some(reader), Some(mut buffer)) = (&self.reader, self.buffer.take()) else {
            return Err(BodyError::Broken);
        };
        if (buffer.length() as usize) < capacity {
            let larger = Uint8Array::new_with_length(capacity as u32);
            if self.filled > 0 {
                larger.set(&buffer, 0);
            }
            buffer = larger;
        }
        let read =
            js::settled(reader.read_at_least(least, &buffer.subarray(self.filled as u32, capacity as u32)))
                .await;
        // The read has moved the memory into the view that it gives back.
        let view =
            read.ok().and_then(|read| read.unchecked_into::<Read>().value()).ok_or(BodyError::Broken)?;
        let count = view.length() as usize;
        self.filled += count;
        if self.filled > limit {
            return Err(BodyError::TooLarge);
        }
        self.buffer = Some(Uint8Array::new(&view.buffer()));
        self.reader.take_if(|_| count < least);
        Ok(())
    }

    fn buffer(&self) -> Result<&Uint8Array, BodyError> {
        self.buffer.as_ref().ok_or(BodyError::Broken)
    }

    fn take(&mut self) -> Result<Uint8Array, BodyError> {
        let filled = std::mem::take(&mut self.filled);
        Ok(self.buffer()?.subarray(0, filled as u32))
    }
}
