//! Sorting what the runtime throws when a call to another object fails.

use futures_util::FutureExt;
use js_sys::Promise;
use mcp_shared::ports::{CallError, CallErrorKind};
use wasm_bindgen::JsValue;

use crate::{js, owner};

/// The runtime marks a missing method only by these words, both in production and locally.
const MISSING_METHOD: &str = "The RPC receiver does not implement ";

/// Waits for the answer to an RPC call.
pub fn called(call: Result<Promise, JsValue>) -> impl Future<Output = Result<JsValue, CallError>> {
    owner::promise(call).map(|outcome| outcome.map_err(call_error))
}

fn call_error(thrown: JsValue) -> CallError {
    let is_marked = |mark| js::member(&thrown, mark).as_bool() == Some(true);
    let error = js::error(thrown.clone());
    let kind = if is_marked("overloaded") {
        CallErrorKind::Overloaded
    } else if is_marked("retryable") {
        CallErrorKind::Retryable
    } else if error.to_string().starts_with(MISSING_METHOD) {
        CallErrorKind::MissingMethod
    } else {
        CallErrorKind::Other
    };
    CallError { kind, error }
}
