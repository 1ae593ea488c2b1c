//! A `Request` or a `Response` of the runtime.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::js;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Response)]
    pub type Message;
    #[wasm_bindgen(constructor, catch, js_class = Response)]
    fn new(body: &Uint8Array) -> Result<Message, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub fn status(this: &Message) -> u16;
    #[wasm_bindgen(method, getter)]
    pub fn headers(this: &Message) -> Headers;
    #[wasm_bindgen(method, getter)]
    pub fn body(this: &Message) -> Option<JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn text(this: &Message) -> Result<Promise, JsValue>;

    pub type Headers;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &Headers, name: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(method)]
    fn has(this: &Headers, name: &JsValue) -> bool;
}

thread_local! {
    static TRANSFORMING_HEADERS: [JsValue; 2] = ["content-encoding", "transfer-encoding"].map(JsValue::from);
}

impl Headers {
    /// The length of the body, if HTTP's framing holds the body to it.
    pub fn framed_length(&self) -> Option<usize> {
        let is_transformed = TRANSFORMING_HEADERS.with(|names| names.iter().any(|name| self.has(name)));
        if is_transformed { None } else { self.get("content-length").ok()??.parse().ok() }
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
