use futures_util::future::LocalBoxFuture;
use js_sys::Uint8Array;
use mcp_shared::ports::{Millis, Request, Runtime, Variables};
use wasm_bindgen::prelude::*;

use super::fetch::{Fetched, fetch};
use super::message::decode;
use super::ration::Ration;
use super::{JsBytes, JsJson};
use crate::wait::Wait;
use crate::{js, task};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_randomly(bytes: &mut [u8]);
    #[wasm_bindgen(js_namespace = console)]
    fn log(event: &str);
    #[wasm_bindgen(catch, js_name = String)]
    fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

#[derive(Clone, Default)]
pub struct Workerd {
    pub ration: Ration,
}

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
        fill_randomly(&mut bytes);
        bytes
    }

    async fn sleep(&self, duration: Millis) {
        let _ = Wait::timer(duration).await;
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        task::spawn(work);
    }

    fn log(&self, event: &str) {
        log(event);
    }

    fn fetch(&self, request: &Request) -> impl Future<Output = Result<Fetched, String>> {
        fetch(self, request)
    }

    fn isolate(&self, job: &str, inputs: &[JsBytes]) -> Option<Vec<JsBytes>> {
        let outputs = js::run_in_scratch(job, inputs.iter().map(|input| input.0.clone()).collect());
        Some(outputs.ok()??.into_iter().map(JsBytes).collect())
    }

    fn encode(value: &JsJson) -> Option<JsBytes> {
        js::stringify(&value.0).and_then(|text| js::encode(&text)).ok().map(JsBytes)
    }

    async fn decode(text: JsBytes) -> JsJson {
        JsJson(decode(text.0).await)
    }
}

/// What the shell runs in a scratch instance.
#[wasm_bindgen(js_name = runJob)]
pub fn run_job(job: &str, inputs: Vec<Uint8Array>) -> Option<Vec<Uint8Array>> {
    crate::faults::trigger("fault@scratch:", job);
    let outputs = mcp_shared::run_job(job, &Vec::from_iter(inputs.into_iter().map(JsBytes)))?;
    Some(outputs.into_iter().map(|output| output.0).collect())
}

impl Variables for Env {
    /// A variable may also be a TOML boolean, number or list.
    fn get(&self, name: &str) -> Option<String> {
        let value = js::member(&self.0, name);
        if value.is_null_or_undefined() { None } else { to_text(&value).ok() }
    }
}
