//! A response's body, read into JavaScript's memory. Limits and the memory budget are `mcp_shared::body`'s job.

use js_sys::{Promise, Uint8Array};
use mcp_shared::ports::BrokenBody;
use wasm_bindgen::prelude::*;
use web_sys::{ReadableStreamReadResult, Response};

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
    /// A buffer that the last read did not fill, for the next read of the same size.
    spare_buffer: Option<Uint8Array>,
}

enum State {
    Unread(Response),
    Idle(StreamReader),
    /// A read is under way, has failed, or was dropped.
    Busy,
    Ended,
}

impl Body {
    pub fn of(response: Response) -> Self {
        Self { state: State::Unread(response), spare_buffer: None }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Unread(_) | State::Idle(_))
    }

    pub async fn text(&mut self) -> Result<JsValue, BrokenBody> {
        let State::Unread(response) = std::mem::replace(&mut self.state, State::Busy) else {
            return Err(BrokenBody);
        };
        let text = js::settled(response.text()).await.map_err(|_| BrokenBody)?;
        self.state = State::Ended;
        Ok(text)
    }

    /// What it gives owns no more memory than its length, so that holding it costs what the budget thinks.
    pub async fn read(&mut self, least: usize, most: usize) -> Result<Option<Uint8Array>, BrokenBody> {
        let Some(reader) = self.reader()? else { return Ok(None) };
        let buffer = self.spare_buffer.take().filter(|buffer| buffer.length() as usize == most);
        let buffer = buffer.unwrap_or_else(|| Uint8Array::new_with_length(most as u32));
        let read = js::settled(reader.read_at_least(least, &buffer)).await;
        let read: ReadableStreamReadResult = read.map_err(|_| BrokenBody)?.unchecked_into();
        let bytes: Uint8Array = read.get_value().dyn_into().map_err(|_| BrokenBody)?;
        let length = bytes.length() as usize;
        self.state = if length < least { State::Ended } else { State::Idle(reader) };
        if length == most {
            return Ok(Some(bytes));
        }
        // A read moves the memory of its buffer into what it returns.
        self.spare_buffer = Some(Uint8Array::new(&bytes.buffer()));
        Ok((length > 0).then(|| bytes.slice(0, length as u32)))
    }

    /// Lets go of all memory, and keeps only the stream.
    pub fn forget_contents(&mut self) {
        self.spare_buffer = None;
    }

    /// Reads on only if little is left.
    pub async fn skip_to_end(&mut self) {
        const LITTLE: usize = 256;
        let _ = self.read(LITTLE, LITTLE).await;
    }

    /// `None` if there is no body.
    fn reader(&mut self) -> Result<Option<StreamReader>, BrokenBody> {
        let stream = match std::mem::replace(&mut self.state, State::Busy) {
            State::Idle(reader) => return Ok(Some(reader)),
            State::Busy => return Err(BrokenBody),
            State::Unread(response) => response.body(),
            State::Ended => None,
        };
        if stream.is_none() {
            self.state = State::Ended;
        }
        stream.map(|stream| StreamReader::new(&stream).map_err(|_| BrokenBody)).transpose()
    }
}
