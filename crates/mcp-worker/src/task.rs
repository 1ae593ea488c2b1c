//! One call's future, which the shell polls by itself. With no task queue in common, a fault in one call
//! cannot stall another.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::LocalBoxFuture;
use js_sys::Function;
use mcp_shared::Result;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Task {
    future: LocalBoxFuture<'static, Result<JsValue>>,
    waker: Option<Waker>,
}

impl Task {
    pub fn new(future: impl Future<Output = Result<JsValue>> + 'static) -> Self {
        Self { future: Box::pin(future), waker: None }
    }

    /// For a call that gives nothing.
    pub fn unit(future: impl Future<Output = Result<()>> + 'static) -> Self {
        Self::new(async { future.await.map(|()| JsValue::UNDEFINED) })
    }
}

#[wasm_bindgen]
impl Task {
    /// Gives the value, an `Error`, or `wake` itself while the task is waiting. It throws only on a fault.
    pub fn poll(&mut self, wake: Function) -> JsValue {
        let waker = self.waker.get_or_insert_with(|| Arc::new(JsWaker(wake.clone())).into());
        match self.future.as_mut().poll(&mut Context::from_waker(waker)) {
            Poll::Pending => wake.into(),
            Poll::Ready(Ok(value)) => value,
            Poll::Ready(Err(error)) => js_sys::Error::new(&error.to_string()).into(),
        }
    }
}

struct JsWaker(Function);

impl Wake for JsWaker {
    fn wake(self: Arc<Self>) {
        let _ = self.0.call0(&JsValue::UNDEFINED);
    }
}

/// Replaces the `worker` crate's panic hook, which would end every object of the isolate. Only the place
/// is logged, since a panic's message may quote the data at hand.
#[wasm_bindgen]
pub fn setup() {
    std::panic::set_hook(Box::new(|panic| {
        worker::console_error!("panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}
