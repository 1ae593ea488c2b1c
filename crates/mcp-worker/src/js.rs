//! Values, text and errors on their way between JavaScript and Rust.
//!
//! An exception that passes through wasm is a fault, so every import that can throw is declared `catch`.

use futures_util::FutureExt;
use js_sys::{JsString, Promise, Reflect, Uint8Array};
use mcp_shared::ports::Bytes;
use mcp_shared::{Error, Result, json, limits, text};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::owner;
use crate::ports::{JsBytes, JsJson};

#[wasm_bindgen]
extern "C" {
    /// The `ctx` of a Durable Object or an entrypoint.
    #[derive(Clone)]
    pub type Ctx;
    #[wasm_bindgen(method, getter)]
    pub fn props(this: &Ctx) -> JsValue;

    /// `js_sys::JSON::parse` takes only a `&str`, which would copy the text through wasm memory.
    #[wasm_bindgen(catch, js_namespace = JSON)]
    pub fn parse(text: &JsValue) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    /// A string as UTF-8, in JavaScript's memory.
    #[wasm_bindgen(catch)]
    pub fn encode(text: &JsValue) -> Result<Uint8Array, JsValue>;
    /// Gives `undefined` if there is no such member, or no object. Only for parsed JSON, which has no getters.
    #[wasm_bindgen(js_name = memberOf)]
    pub fn member_of_json(value: &JsValue, key: &JsValue) -> JsValue;
    /// Gives JSON text, or a [`Flaw`].
    #[wasm_bindgen(catch, js_name = plainJson)]
    fn write_plain_json(
        value: &JsValue,
        size: usize,
        depth: usize,
        values: usize,
        keys: usize,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = parseExactly)]
    pub fn parse_exactly(text: &JsValue, is_verbatim: bool) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = runInScratch)]
    pub fn run_in_scratch(job: &str, inputs: Vec<Uint8Array>) -> Result<Option<Vec<Uint8Array>>, JsValue>;
}

/// Why a caller's value cannot be written as JSON.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Flaw {
    TooLarge,
    TooManyValues,
    TooDeep,
    NotJson,
}

/// A caller's value as a string of JSON text of at most `size` characters, or a [`Flaw`].
pub fn plain_json(value: &JsValue, size: usize) -> Result<JsValue, JsValue> {
    write_plain_json(
        value,
        size,
        limits::ARGUMENT_DEPTH,
        limits::ARGUMENT_VALUES,
        limits::TOP_LEVEL_ARGUMENTS,
    )
}

/// Waits for a promise that a call gave. What is thrown becomes an error with the same message.
pub fn settled(call: Result<Promise, JsValue>) -> impl Future<Output = Result<JsValue>> {
    owner::promise(call).map(|outcome| outcome.map_err(error))
}

pub fn error(thrown: JsValue) -> Error {
    const LONGEST: usize = 4000;
    let message = if thrown.is_object() { member(&thrown, "message") } else { thrown };
    Error::new(text::clip(
        &short_string(&message, LONGEST).unwrap_or_else(|| "An unknown error.".into()),
        LONGEST,
    ))
}

/// Gives `undefined` if there is no such member, or no object.
pub fn member(object: &JsValue, key: &str) -> JsValue {
    // `Reflect` would throw for anything else, and throwing is slow.
    if object.is_object() {
        Reflect::get(object, &key.into()).unwrap_or_default()
    } else {
        JsValue::UNDEFINED
    }
}

/// A string from a caller, who may have made it huge. What is over `most` characters is cut, but stays over.
pub fn short_string(value: &JsValue, most: usize) -> Option<String> {
    value.dyn_ref::<JsString>()?.slice(0, 2 * most as u32 + 2).as_string()
}

/// `None` for `undefined`.
pub fn json_text(value: &JsValue) -> Option<String> {
    string(&js_sys::JSON::stringify(value).ok()?.into())
}

/// Copies text that may be long, such as a call's arguments. `JsValue::as_string` suits names, but goes a
/// character at a time. `None` unless the value is a string.
pub fn string(value: &JsValue) -> Option<String> {
    let utf8 = encode(value.dyn_ref::<JsString>()?).ok()?;
    Some(JsBytes(utf8).to_text())
}

/// UTF-8 as a string. Unless it is all ASCII, a `Response` decodes it three times as fast as a `TextDecoder`.
pub fn decode(utf8: Uint8Array) -> impl Future<Output = Result<JsValue>> {
    settled(web_sys::Response::new_with_opt_buffer_source(Some(&utf8)).and_then(|response| response.text()))
}

pub fn value_of(ours: &impl Serialize) -> Result<JsValue> {
    json::value_of(ours).map(|JsJson(value)| value)
}
