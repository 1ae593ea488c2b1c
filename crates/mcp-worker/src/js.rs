//! The seam to JavaScript. An import that can throw is declared `catch`, since a throw is a fault.

use futures_util::FutureExt;
use js_sys::{Promise, Uint8Array};
use mcp_shared::ports::Bytes;
use mcp_shared::{Error, Result, json, text};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::ports::{JsBytes, JsJson};
use crate::wait::Wait;

#[wasm_bindgen]
extern "C" {
    /// The `ctx` of a Durable Object or an entrypoint.
    #[derive(Clone)]
    pub type Ctx;
    #[wasm_bindgen(method, getter)]
    pub fn props(this: &Ctx) -> JsValue;

    /// Any object, written by key.
    pub type Members;
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_member(this: &Members, key: &JsValue, value: &JsValue);

    #[wasm_bindgen(catch, js_namespace = JSON, js_name = parse)]
    pub fn parse(text: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = parse)]
    pub fn parse_str(text: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = JSON)]
    pub fn stringify(value: &JsValue) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    #[wasm_bindgen(catch)]
    pub fn encode(text: &JsValue) -> Result<Uint8Array, JsValue>;
    pub fn decode(bytes: &Uint8Array) -> JsValue;
    #[wasm_bindgen(js_name = decodeUtf16)]
    pub fn decode_utf16(units: &[u16]) -> js_sys::JsString;
    /// `undefined` if there is no such member, or no object.
    #[wasm_bindgen(js_namespace = json, js_name = member)]
    pub fn member_by_key(value: &JsValue, key: &JsValue) -> JsValue;
    /// The same, but `None` also for `null`.
    #[wasm_bindgen(js_namespace = json, js_name = member)]
    pub fn given_member(value: &JsValue, key: &JsValue) -> Option<JsValue>;
    /// A position in `KINDS` of the shell, and out of range for `null`.
    #[wasm_bindgen(js_namespace = json)]
    pub fn kind(value: &JsValue) -> usize;
    /// JSON text, or the number of a flaw.
    #[wasm_bindgen(catch, js_name = plainJson)]
    pub fn plain_json(value: &JsValue, depth: usize, size: usize) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = runInScratch)]
    pub fn run_in_scratch(job: &str, inputs: Vec<Uint8Array>) -> Result<Option<Vec<Uint8Array>>, JsValue>;
}

/// Waits for a promise that a call gave. What is thrown becomes an error with the same message.
pub fn settled(call: Result<Promise, JsValue>) -> impl Future<Output = Result<JsValue>> {
    Wait::promise(call).map(|outcome| outcome.map_err(error))
}

pub fn error(thrown: JsValue) -> Error {
    const LONGEST: usize = 4000;
    let message = if thrown.is_object() { member(&thrown, "message") } else { thrown };
    Error::new(text::clip(
        &short_string(&message, LONGEST).unwrap_or_else(|| "An unknown error.".into()),
        LONGEST,
    ))
}

pub fn member(object: &JsValue, key: &str) -> JsValue {
    member_by_key(object, &key.into())
}

/// A string from a caller, who may have made it huge. What is over `most` characters is cut, but stays over.
pub fn short_string(value: &JsValue, most: usize) -> Option<String> {
    value.dyn_ref::<js_sys::JsString>()?.slice(0, 2 * most as u32 + 2).as_string()
}

/// `None` for `undefined`.
pub fn json_text(value: &JsValue) -> Option<String> {
    string(&stringify(value).ok()?)
}

/// `JsValue::as_string` copies a character at a time, which suits only short text.
pub fn string(value: &JsValue) -> Option<String> {
    const SHORT: u32 = 4096;
    match value.dyn_ref::<js_sys::JsString>()?.length() {
        ..SHORT => value.as_string(),
        _ => Some(JsBytes(encode(value).ok()?).to_text()),
    }
}

pub fn value_of(ours: &impl Serialize) -> Result<JsValue> {
    json::value_of(ours).map(|JsJson(value)| value)
}
