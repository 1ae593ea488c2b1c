//! The clock, randomness, the log and the Worker's variables.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use js_sys::Uint8Array;
use mcp_shared::memory::Budget;
use mcp_shared::ports::{Millis, Request, Runtime, Variables};
use wasm_bindgen::prelude::*;

use super::fetch::{Fetched, fetch};
use super::{JsBytes, JsJson};
use crate::{js, owner};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = String)]
    fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

thread_local! {
    /// All objects of an isolate share one wasm instance, and so this.
    static BUDGET: Rc<Budget> = Rc::default();
}

#[derive(Clone)]
pub struct Workerd;

pub struct Env(pub JsValue);

impl Runtime for Workerd {
    type Json = JsJson;
    type Bytes = JsBytes;
    type Response = Fetched;

    fn now(&self) -> Millis {
        js_sys::Date::now() as Millis
    }

    fn random(&self) -> [u8; 32] {
        let mut bytes = [0; 32];
        let crypto = global_scope().crypto();
        // There is no safe way to go on without randomness, so a failure here is a fault.
        crypto.and_then(|crypto| crypto.get_random_values_with_u8_array(&mut bytes)).unwrap_throw();
        bytes
    }

    async fn sleep(&self, duration: Millis) {
        let _ = owner::timer(duration).await;
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        owner::spawn(work);
    }

    fn log(&self, event: &str) {
        worker::console_log!("{event}");
    }

    fn budget(&self) -> Rc<Budget> {
        BUDGET.with(Rc::clone)
    }

    fn fetch(&self, request: Request) -> impl Future<Output = Result<Fetched, String>> {
        fetch(self, request)
    }

    fn isolate(&self, job: &str, inputs: &[JsBytes]) -> Option<Vec<JsBytes>> {
        let outputs = js::run_in_scratch(job, inputs.iter().map(|input| input.0.clone()).collect());
        Some(outputs.ok()??.into_iter().map(JsBytes).collect())
    }

    fn encode(value: &JsJson) -> Option<JsBytes> {
        js_sys::JSON::stringify(&value.0).and_then(|text| js::encode(&text)).ok().map(JsBytes)
    }

    fn encode_text(text: JsJson) -> JsBytes {
        JsBytes(js::encode(&text.0).unwrap_or_default())
    }

    async fn decode(text: JsBytes) -> JsJson {
        JsJson(js::decode(text.0).await.unwrap_or_default())
    }
}

pub fn global_scope() -> web_sys::WorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// What the shell runs in a scratch instance.
#[wasm_bindgen(js_name = runJob)]
pub fn run_job(job: &str, inputs: Vec<Uint8Array>) -> Option<Vec<Uint8Array>> {
    crate::faults::trigger("fault@scratch:", job);
    let outputs = mcp_shared::run_job(job, &Vec::from_iter(inputs.into_iter().map(JsBytes)))?;
    Some(outputs.into_iter().map(|output| output.0).collect())
}

impl Variables for Env {
    /// A variable may also be a TOML boolean, number or list, which `worker::Env::var` would refuse.
    /// A list or a table is given as JSON.
    fn get(&self, name: &str) -> Option<String> {
        let value = js::member(&self.0, name);
        if value.is_object() {
            return js::json_text(&value);
        }
        if value.is_null_or_undefined() { None } else { to_text(&value).ok() }
    }
}
