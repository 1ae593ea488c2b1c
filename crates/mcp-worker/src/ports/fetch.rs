//! One outgoing request. Dropping its future or its response aborts it, which is how deadlines cancel a request.

use mcp_shared::ports::{BrokenBody, Millis, Request, Response, Runtime};
use serde::{Serialize, Serializer};
use wasm_bindgen::prelude::*;
use web_sys::{Headers, RequestInit, RequestRedirect};
use worker::AbortController;

use super::body::Body;
use super::runtime::global_scope;
use super::{JsBytes, JsJson, Workerd};
use crate::{js, owner};

/// How long the end of a body is awaited once its answer has been read.
const LINGER: Millis = 50;

#[wasm_bindgen]
extern "C" {
    /// `Headers`, for the one method that `web_sys` lacks.
    type CookieHeaders;
    #[wasm_bindgen(method, js_name = getSetCookie)]
    fn get_set_cookie(this: &CookieHeaders) -> Vec<String>;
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

pub async fn fetch(runtime: &Workerd, request: Request<'_>) -> Result<Fetched, String> {
    let controller = AbortController::default();
    let init = RequestInit::new();
    init.set_method(request.method);
    init.set_headers(&js::value_of(&AsObject(request.headers)).map_err(|error| error.to_string())?);
    init.set_body_opt_str(request.body.as_deref());
    init.set_redirect(RequestRedirect::Manual);
    init.set_signal(Some(&controller.signal()));
    let sent = global_scope().fetch_with_str_and_init(request.url, &init);
    // Each holds a copy of the body, which need not stay in memory until the server answers.
    drop((init, request));
    let connection = Connection(Some(controller));

    let response = js::settled(Ok(sent)).await.map_err(|error| error.to_string())?;
    let response: web_sys::Response = response.unchecked_into();
    let (status, headers) = (response.status(), response.headers());
    Ok(Fetched { runtime: runtime.clone(), status, headers, open: Some((Body::of(response), connection)) })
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
    type Bytes = JsBytes;

    fn status(&self) -> u16 {
        self.status
    }

    fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).ok()?
    }

    fn set_cookie_headers(&self) -> Vec<String> {
        self.headers.unchecked_ref::<CookieHeaders>().get_set_cookie()
    }

    fn length(&self) -> Option<usize> {
        if self.headers.has("content-encoding").ok()? || self.headers.has("transfer-encoding").ok()? {
            return None;
        }
        self.header("content-length")?.parse().ok()
    }

    async fn text(&mut self) -> Result<JsJson, BrokenBody> {
        self.body()?.text().await.map(JsJson)
    }

    async fn read(&mut self, least: usize, most: usize) -> Result<Option<JsBytes>, BrokenBody> {
        Ok(self.body()?.read(least, most).await?.map(JsBytes))
    }
}

impl Fetched {
    /// A request that came to the Worker, so that its body can be read as a response's is.
    pub fn of_request(runtime: &Workerd, request: &web_sys::Request) -> Option<Self> {
        let carrier = web_sys::Response::new_with_opt_readable_stream(request.body().as_ref()).ok()?;
        let open = Some((Body::of(carrier), Connection(None)));
        Some(Self { runtime: runtime.clone(), status: 200, headers: request.headers(), open })
    }

    fn body(&mut self) -> Result<&mut Body, BrokenBody> {
        self.open.as_mut().map(|(body, _)| body).ok_or(BrokenBody)
    }
}

/// An event stream usually ends just after its answer. Seeing that end keeps the connection for the next call.
impl Drop for Fetched {
    fn drop(&mut self) {
        let Some((mut body, mut connection)) = self.open.take() else { return };
        if body.has_ended() {
            connection.release();
        } else if body.is_idle() {
            body.forget_contents();
            let runtime = self.runtime.clone();
            self.runtime.spawn(Box::pin(async move {
                mcp_shared::within(&runtime, LINGER, body.skip_to_end()).await;
                if body.has_ended() {
                    connection.release();
                }
            }));
        }
    }
}

impl Connection {
    /// Leaves it open for the next request.
    fn release(&mut self) {
        self.0 = None;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The runtime has closed the connections of an object that it stopped.
        if owner::is_running()
            && let Some(controller) = self.0.take()
        {
            controller.abort();
        }
    }
}
