//! Waiting for a promise or a timer. The shell answers by key, which costs far less than a closure each time.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use mcp_shared::ports::Millis;
use slab::Slab;
use wasm_bindgen::prelude::*;

use crate::task;

type Outcome = Result<JsValue, JsValue>;

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    #[wasm_bindgen(catch, js_name = watchPromise)]
    fn watch_promise(key: usize, promise: &Promise) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_name = startTimer)]
    fn start_timer(key: usize, delay: f64) -> Result<f64, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = clearTimeout)]
    fn clear_timeout(id: f64) -> Result<(), JsValue>;
}

thread_local! {
    static SLOTS: RefCell<Slab<Slot>> = const { RefCell::new(Slab::new()) };
}

/// A key is reused only once the shell can no longer answer to it.
enum Slot {
    Waiting(Option<Waker>),
    Settled(Outcome),
    Abandoned,
}

pub struct Wait {
    key: usize,
    timer: Option<f64>,
}

impl Wait {
    pub fn promise(call: Result<Promise, JsValue>) -> Self {
        Self::start(|key| watch_promise(key, &call?).map(|()| None))
    }

    /// Fails at once if the runtime has no timer to spare.
    pub fn timer(delay: Millis) -> Self {
        Self::start(|key| start_timer(key, delay as f64).map(Some))
    }

    fn start(begin: impl FnOnce(usize) -> Result<Option<f64>, JsValue>) -> Self {
        let key = SLOTS.with_borrow_mut(|slots| slots.insert(Slot::Waiting(None)));
        Self { key, timer: begin(key).map_err(|thrown| deliver(key, Err(thrown))).ok().flatten() }
    }
}

#[wasm_bindgen]
pub fn settle(key: usize, is_ok: bool, value: JsValue) {
    task::enter(|| deliver(key, if is_ok { Ok(value) } else { Err(value) }));
}

fn deliver(key: usize, outcome: Outcome) {
    match replace(key, Slot::Settled(outcome)) {
        Some(Slot::Waiting(waker)) => waker.into_iter().for_each(Waker::wake),
        _ => free(key),
    }
}

impl Future for Wait {
    type Output = Outcome;

    fn poll(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Outcome> {
        let Some(Slot::Settled(outcome)) = replace(self.key, Slot::Waiting(Some(cx.waker().clone()))) else {
            return Poll::Pending;
        };
        replace(self.key, Slot::Settled(Ok(JsValue::UNDEFINED)));
        Poll::Ready(outcome)
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        let is_settled = matches!(replace(self.key, Slot::Abandoned), Some(Slot::Settled(_)));
        if is_settled || self.timer.is_some_and(|id| clear_timeout(id).is_ok()) {
            free(self.key);
        }
    }
}

/// What was there is dropped by the caller, with the slots no longer borrowed.
fn replace(key: usize, slot: Slot) -> Option<Slot> {
    SLOTS.with_borrow_mut(|slots| Some(std::mem::replace(slots.get_mut(key)?, slot)))
}

fn free(key: usize) {
    SLOTS.with_borrow_mut(|slots| slots.try_remove(key));
}
