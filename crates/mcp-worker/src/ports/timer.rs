use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use mcp_shared::ports::Millis;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = setTimeout)]
    fn set_timeout(callback: &Closure<dyn FnMut()>, delay: f64) -> Result<f64, JsValue>;
    #[wasm_bindgen(catch, js_name = clearTimeout)]
    fn clear_timeout(id: f64) -> Result<(), JsValue>;
}

/// Dropping it clears the timer. If the runtime has no timer to spare, the time is up at once.
pub async fn sleep(duration: Millis) {
    let alarm = Rc::new(Alarm::default());
    let rung = alarm.clone();
    let callback = Closure::new(move || {
        rung.has_rung.set(true);
        rung.waker.take().into_iter().for_each(Waker::wake);
    });
    let Ok(id) = set_timeout(&callback, duration as f64) else { return };
    let _timer = Timer(id);
    poll_fn(|cx| {
        alarm.waker.set(Some(cx.waker().clone()));
        if alarm.has_rung.get() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[derive(Default)]
struct Alarm {
    has_rung: Cell<bool>,
    waker: Cell<Option<Waker>>,
}

struct Timer(f64);

impl Drop for Timer {
    fn drop(&mut self) {
        let _ = clear_timeout(self.0);
    }
}
