//! A Durable Object's synchronous key-value storage, `ctx.storage.kv`, which the `worker` crate does not bind.

use mcp_shared::Result;
use mcp_shared::ports::{Bytes, Store};
use wasm_bindgen::prelude::*;
use worker::worker_sys::DurableObjectStorage;

use super::JsBytes;
use crate::js::{self, Ctx};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(method, getter)]
    pub fn storage(this: &Ctx) -> Storage;

    #[wasm_bindgen(extends = DurableObjectStorage)]
    pub type Storage;
    #[wasm_bindgen(method, getter)]
    pub fn kv(this: &Storage) -> Kv;

    pub type Kv;
    #[wasm_bindgen(method, catch, js_name = get)]
    pub fn get_value(this: &Kv, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = put)]
    pub fn put_value(this: &Kv, key: &str, value: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = delete)]
    fn delete_value(this: &Kv, key: &str) -> Result<(), JsValue>;
}

/// Records are stored as objects and not as text, because the reference stores and reads them so.
impl Store<JsBytes> for Kv {
    fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(js::json_text(&self.get_value(key).map_err(js::error)?))
    }

    fn put(&self, key: &str, json: &str) -> Result<()> {
        js_sys::JSON::parse(json).and_then(|value| self.put_value(key, &value)).map_err(js::error)
    }

    fn get_bytes(&self, key: &str) -> Result<Option<JsBytes>> {
        Ok(self.get_value(key).map_err(js::error)?.dyn_into().ok().map(JsBytes))
    }

    fn put_bytes(&self, key: &str, bytes: &JsBytes) -> Result<()> {
        // The runtime stores the whole buffer behind a slice.
        let is_slice = bytes.0.buffer().byte_length() > bytes.0.length();
        let bytes = if is_slice { &bytes.compact() } else { bytes };
        self.put_value(key, &bytes.0).map_err(js::error)
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.delete_value(key).map_err(js::error)
    }
}
