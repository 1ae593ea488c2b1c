//! What a Gadget or the host gives to a binding's methods, turned into Rust values within limits.

use js_sys::{Array, Object};
use mcp_shared::binding::Call;
use mcp_shared::ports::Bytes;
use mcp_shared::{Arguments, Error, Result, fail, limits};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use crate::js::{self, Flaw};
use crate::ports::JsBytes;

const BATCH_USAGE: &str = "$batch takes an array of calls, each { name, args }.";

/// It takes the value, so that only its text stays in memory.
pub fn arguments_json(arguments: JsValue) -> Result<JsBytes> {
    if arguments.is_null_or_undefined() { Ok(JsBytes::copy_of(b"{}")) } else { plain_json(&arguments) }
}

/// Each call is read only when it is asked for.
pub fn batch_calls(given: JsValue) -> Result<impl ExactSizeIterator<Item = Result<Call<JsBytes>>>> {
    let given: Array = given.dyn_into().map_err(|_| Error::new(BATCH_USAGE))?;
    Ok(given.into_iter().map(|call| batch_call(&call)))
}

/// Another key, such as `arguments`, would otherwise send the call without them.
fn batch_call(call: &JsValue) -> Result<Call<JsBytes>> {
    let is_known = |key: JsValue| key == "name" || key == "args";
    if !call.dyn_ref::<Object>().is_some_and(|call| Object::keys(call).iter().all(is_known)) {
        return Err(Error::new(BATCH_USAGE));
    }
    Ok(Call {
        tool: tool_name(&js::member(call, "name")),
        arguments: arguments_json(js::member(call, "args"))?,
    })
}

/// Anything but a string gives an empty name, which the binding refuses.
pub fn tool_name(name: &JsValue) -> String {
    js::short_string(name, limits::TOOL_NAME_CHARS).unwrap_or_default()
}

pub fn action_id(id: &JsValue) -> Result<u64> {
    let id = id.as_f64().filter(|id| id.fract() == 0.0).map(|id| id as u64);
    id.ok_or_else(|| Error::new("An action's id must be an integer: the actionId of a pending result."))
}

/// A Gadget's value as JSON text, unless that would change or drop part of it.
fn plain_json(value: &JsValue) -> Result<JsBytes> {
    let written = js::plain_json(value, limits::ARGUMENT_BYTES).map_err(js::error)?;
    if written.is_string() {
        return js::encode(&written).map(JsBytes).map_err(js::error);
    }
    match Flaw::try_from_js_value(written) {
        Ok(Flaw::TooLarge) => Err(Arguments::too_large()),
        Ok(Flaw::TooManyValues) => fail!(
            "The arguments are too large: the limit is {} values, of which {} at the top level.",
            limits::ARGUMENT_VALUES,
            limits::TOP_LEVEL_ARGUMENTS
        ),
        Ok(Flaw::TooDeep) => fail!(
            "The arguments are not JSON: they are cyclic, or nested more than {} deep.",
            limits::ARGUMENT_DEPTH
        ),
        Ok(Flaw::NotJson) | Err(_) => fail!(
            "The arguments are not JSON. Use only plain objects, arrays, strings, finite numbers, bigints, booleans \
             and null: no NaN, Infinity, functions, stubs, Maps, Sets or binary data."
        ),
    }
}

/// The options of a method, as JSON text.
pub fn options_json(options: &JsValue) -> Result<Option<String>> {
    if options.is_null_or_undefined() {
        return Ok(None);
    }
    match plain_json(options)? {
        text if text.size() <= limits::FIELD_BYTES => Ok(Some(text.to_text())),
        _ => fail!("The options are too large: the limit is {} of JSON.", limits::size(limits::FIELD_BYTES)),
    }
}
