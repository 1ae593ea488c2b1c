//! Running futures, with an [`Owner`] for each Durable Object and for each call to an entrypoint.
//!
//! The shell (`shell/owner.ts`) calls [`Owner::enter`], then an export or [`Owner::settle`], and then
//! [`Owner::leave`], which polls the tasks that were woken. Every task and wait made in between belongs to
//! that owner. Owners share no queue, so a fault in one cannot stall another.
//!
//! The runtime gives no notice when it stops an object. It does drop the object's timers and I/O, and with
//! them the last references to its owner. The garbage collector then frees the owner, tasks and all.

mod tasks;
mod waits;

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use js_sys::Promise;
use mcp_shared::Result;
use mcp_shared::ports::Millis;
use wasm_bindgen::prelude::*;

use tasks::{Progress, TaskKey, Tasks};
use waits::{Wait, WaitKey, Waits};

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    /// What an export gives: a value, an `Error`, or a promise. It throws only on a fault.
    #[wasm_bindgen(typescript_type = "unknown")]
    pub type Answer;

    /// Gives the promise that `finish` settles.
    fn suspend(key: TaskKey) -> Answer;
    fn finish(key: TaskKey, answer: &Answer);

    #[wasm_bindgen(catch, js_name = watchPromise)]
    fn watch_promise(key: WaitKey, promise: &Promise) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_name = startTimer)]
    fn start_timer(key: WaitKey, delay: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(js_name = stopTimer)]
    fn stop_timer(key: WaitKey);
}

/// A promise's value, or what was thrown.
type Outcome = Result<JsValue, JsValue>;

thread_local! {
    static CURRENT: RefCell<Option<Owner>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Owner {
    tasks: Rc<Tasks<Result<JsValue>>>,
    waits: Rc<Waits<Outcome>>,
}

#[wasm_bindgen]
impl Owner {
    pub fn create() -> Self {
        Self { tasks: Rc::new(Tasks::new()), waits: Waits::new() }
    }

    pub fn enter(&self) {
        // After a trap the last owner is still here. It is dropped first, while no owner is current.
        drop(CURRENT.take());
        CURRENT.set(Some(self.clone()));
    }

    pub fn settle(&self, key: WaitKey, is_ok: bool, value: JsValue) {
        self.waits.settle(key, if is_ok { Ok(value) } else { Err(value) });
    }

    /// Returns true if any task is unfinished.
    pub fn leave(&self) -> bool {
        self.tasks.run_woken(|key, outcome| finish(key, &Answer::ready(outcome)));
        CURRENT.set(None);
        !self.tasks.is_empty()
    }
}

impl Answer {
    /// Runs `work` as far as it goes at once. Work that needs no waiting costs no promise.
    pub fn of(work: impl Future<Output = Result<JsValue>> + 'static) -> Self {
        start(Box::pin(work))
    }

    /// For a call that gives nothing.
    pub fn unit(work: impl Future<Output = Result<()>> + 'static) -> Self {
        Self::of(async { work.await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn ready(outcome: Result<JsValue>) -> Self {
        outcome.unwrap_or_else(|error| js_sys::Error::new(&error.to_string()).into()).unchecked_into()
    }
}

/// False while the garbage collector drops a stopped object's tasks, when any I/O would throw.
pub fn is_running() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

/// Starts work that no caller waits for, once the running task has yielded. A stopped object starts none.
pub fn spawn(work: LocalBoxFuture<'static, ()>) {
    if is_running() {
        current().tasks.spawn(Box::pin(async {
            work.await;
            Ok(JsValue::UNDEFINED)
        }));
    }
}

/// Waits for the promise that a call gave, or gives what the call threw.
pub fn promise(call: Result<Promise, JsValue>) -> impl Future<Output = Outcome> {
    new_wait(|key| watch_promise(key, &call?))
}

/// Ends at once, with an error, if the runtime has no timer to spare.
pub async fn timer(delay: Millis) -> Outcome {
    let wait = new_wait(|key| start_timer(key, delay as f64));
    let _timer = StopOnDrop(wait.key());
    wait.await
}

/// A timer that was left running would keep its object in memory.
struct StopOnDrop(WaitKey);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        if is_running() {
            stop_timer(self.0);
        }
    }
}

fn start(work: LocalBoxFuture<'static, Result<JsValue>>) -> Answer {
    match current().tasks.start(work) {
        Progress::Finished(outcome) => Answer::ready(outcome),
        Progress::Waiting(key) => suspend(key),
    }
}

fn new_wait(ask_shell: impl FnOnce(WaitKey) -> Result<(), JsValue>) -> Wait<Outcome> {
    let waits = current().waits;
    let wait = waits.add();
    if let Err(thrown) = ask_shell(wait.key()) {
        waits.settle(wait.key(), Err(thrown));
    }
    wait
}

fn current() -> Owner {
    CURRENT.with_borrow(Clone::clone).expect_throw("the shell enters an owner before it calls an export")
}
