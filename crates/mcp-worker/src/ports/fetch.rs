use js_sys::Promise;
use mcp_shared::json;
use mcp_shared::ports::{BodyError, Millis, Request, Response, Runtime};
use serde::{Serialize, Serializer};
use wasm_bindgen::prelude::*;

use super::message::{Headers, Message};
use super::{Body, JsJson, Workerd};
use crate::js;

/// How long the end of a body is awaited once its answer has been read.
const LINGER: Millis = 50;

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    /// `fetch`, with the headers as JSON text. It follows no redirect.
    #[wasm_bindgen(catch)]
    fn send(
        method: &str,
        url: &str,
        headers: &str,
        body: Option<&str>,
        controller: &AbortController,
    ) -> Result<Promise, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    type AbortController;
    #[wasm_bindgen(constructor)]
    fn new() -> AbortController;
    #[wasm_bindgen(method, catch)]
    fn abort(this: &AbortController) -> Result<(), JsValue>;
}

pub struct Fetched {
    runtime: Workerd,
    status: u16,
    headers: Headers,
    /// Taken only on drop.
    open: Option<(Body, Connection)>,
}

/// Closes the connection when dropped, unless it has been released.
struct Connection(Option<AbortController>);

pub async fn fetch(runtime: &Workerd, request: &Request<'_>) -> Result<Fetched, String> {
    let Request { method, url, headers, body } = *request;
    let controller = AbortController::new();
    let sent = send(method, url, &json::write(&AsObject(headers)), body, &controller);
    let connection = Connection(Some(controller));

    let response = js::settled(sent).await.map_err(|error| error.to_string())?;
    let response: Message = response.unchecked_into();
    let (status, headers) = (response.status(), response.headers());
    Ok(Fetched {
        runtime: runtime.clone(),
        status,
        headers,
        open: Some((Body::of(response, runtime), connection)),
    })
}

/// The runtime reads headers from an object four times as fast as from a list of pairs.
struct AsObject<'a>(&'a [(&'a str, &'a str)]);

impl Serialize for AsObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl Response for Fetched {
    type Json = JsJson;

    fn status(&self) -> u16 {
        self.status
    }

    fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).ok()?
    }

    async fn text(&mut self, limit: usize) -> Result<JsJson, BodyError> {
        let length = self.headers.framed_length();
        self.body()?.text(length, limit).await.map(JsJson)
    }

    async fn lines(&mut self, limit: usize) -> Result<Option<Vec<u8>>, BodyError> {
        self.body()?.lines(limit).await
    }
}

impl Fetched {
    fn body(&mut self) -> Result<&mut Body, BodyError> {
        self.open.as_mut().map(|(body, _)| body).ok_or(BodyError::Broken)
    }
}

/// An event stream usually ends just after its answer. Seeing that end keeps the connection for the next call.
impl Drop for Fetched {
    fn drop(&mut self) {
        let Some((mut body, mut connection)) = self.open.take() else { return };
        if body.has_ended() {
            connection.0 = None;
        } else if body.is_idle() {
            body.forget_contents();
            let runtime = self.runtime.clone();
            self.runtime.spawn(Box::pin(async move {
                mcp_shared::within(&runtime, LINGER, body.skip_to_end()).await;
                connection.0.take_if(|_| body.has_ended());
            }));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(AbortController::abort);
    }
}
