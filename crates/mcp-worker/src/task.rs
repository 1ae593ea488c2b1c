//! Running a call's future. Tasks are polled only within the entry from the shell that woke them, and a waker
//! never crosses objects. So a fault in one object's call cannot stall another's.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use futures_util::future::LocalBoxFuture;
use mcp_shared::Result;
use slab::Slab;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "shell:imports")]
extern "C" {
    /// What an export gives: a value, an `Error`, or a promise. It throws only on a fault.
    #[wasm_bindgen(typescript_type = "unknown")]
    pub type Answer;

    /// Gives the promise that `finish` settles.
    fn suspend(key: usize) -> Answer;
    fn finish(key: usize, answer: &Answer);
}

type Work = LocalBoxFuture<'static, Result<JsValue>>;

thread_local! {
    /// A task is taken out while it is polled, so one that has trapped is never polled again.
    static TASKS: RefCell<Slab<Option<Task>>> = const { RefCell::new(Slab::new()) };
    static WOKEN: RefCell<VecDeque<Arc<Key>>> = const { RefCell::new(VecDeque::new()) };
}

struct Task {
    work: Work,
    key: Arc<Key>,
}

/// A waker may outlive its task, so a key is known by its address and not by its number.
struct Key(usize);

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

/// Starts work that no caller waits for, once the running task has yielded.
pub fn spawn(work: LocalBoxFuture<'static, ()>) {
    let task = Task::new(Box::pin(async {
        work.await;
        Ok(JsValue::UNDEFINED)
    }));
    suspend(task.key.0);
    task.key.wake_by_ref();
    task.shelve();
}

/// Runs `entry`, and then the tasks that it woke.
pub fn enter<T>(entry: impl FnOnce() -> T) -> T {
    // Any that are left belong to an object that trapped.
    WOKEN.with_borrow_mut(VecDeque::clear);
    let value = entry();
    poll_woken();
    value
}

fn start(work: Work) -> Answer {
    enter(|| {
        let task = Task::new(work);
        let key = task.key.0;
        task.poll().unwrap_or_else(|| suspend(key))
    })
}

fn poll_woken() {
    while let Some(key) = WOKEN.with_borrow_mut(VecDeque::pop_front) {
        let task =
            TASKS.with_borrow_mut(|tasks| tasks.get_mut(key.0)?.take_if(|it| Arc::ptr_eq(&it.key, &key)));
        if let Some(answer) = task.and_then(Task::poll) {
            finish(key.0, &answer);
        }
    }
}

impl Task {
    fn new(work: Work) -> Self {
        Self { work, key: Arc::new(Key(TASKS.with_borrow_mut(|tasks| tasks.insert(None)))) }
    }

    fn poll(mut self) -> Option<Answer> {
        let waker = self.key.clone().into();
        let Poll::Ready(outcome) = self.work.as_mut().poll(&mut Context::from_waker(&waker)) else {
            self.shelve();
            return None;
        };
        // Dropping may spawn, which must not take this key before the shell has let go of it.
        drop(self.work);
        TASKS.with_borrow_mut(|tasks| tasks.try_remove(self.key.0));
        Some(Answer::ready(outcome))
    }

    fn shelve(self) {
        TASKS.with_borrow_mut(|tasks| tasks.get_mut(self.key.0)?.replace(self));
    }
}

impl Wake for Key {
    fn wake(self: Arc<Self>) {
        WOKEN.with_borrow_mut(|woken| woken.push_back(self));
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
