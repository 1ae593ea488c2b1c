//! One thread's tasks and clock. Ready tasks run in a random order, and time passes only when none is ready.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::LocalBoxFuture;
use mcp_shared::ports::Millis;

use crate::chance;

/// Counts polls, and so orders events that share a millisecond.
pub type Tick = u64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;
const START: Millis = 1_800_000_000_000;

/// Prints an event while a seed is being replayed.
macro_rules! trace {
    ($($event:tt)*) => {
        if $crate::scheduler::TRACING.get() {
            eprintln!("{} {}", $crate::scheduler::position(), format_args!($($event)*));
        }
    };
}

/// Whose crash ends a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    /// The host, the network, the servers and the stateless entrypoints.
    #[default]
    Outside,
    Account,
    Binding(usize),
}

#[derive(Clone, Copy, Default)]
pub struct TaskInfo {
    pub id: usize,
    pub owner: Owner,
    /// When the call that the task serves began, in whichever object that was.
    pub began: Tick,
}

/// A task's result. Dropping it does not stop the task.
pub struct Handle<T>(Rc<Slot<T>>);

thread_local! {
    pub static TRACING: Cell<bool> = const { Cell::new(false) };
    static NOW: Cell<Millis> = const { Cell::new(START) };
    static TICK: Cell<Tick> = const { Cell::new(0) };
    static SERIAL: Cell<usize> = const { Cell::new(0) };
    static CURRENT: Cell<TaskInfo> = Cell::default();
    static READY: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static TASKS: RefCell<BTreeMap<usize, Task>> = const { RefCell::new(BTreeMap::new()) };
    static TIMERS: RefCell<BTreeMap<(Millis, usize), Waker>> = const { RefCell::new(BTreeMap::new()) };
}

pub fn reset() {
    end_tasks(|_| true);
    READY.take();
    TIMERS.take();
    CURRENT.take();
    NOW.set(START);
    TICK.set(0);
    SERIAL.set(0);
}

pub fn now() -> Millis {
    NOW.get()
}

pub fn tick() -> Tick {
    TICK.get()
}

pub fn current() -> TaskInfo {
    CURRENT.get()
}

pub fn position() -> String {
    format!("{:>10} ms, task {:>3} of {:?}:", now() - START, current().id, current().owner)
}

pub fn unfinished() -> Vec<(usize, Owner)> {
    TASKS.with_borrow(|tasks| tasks.values().map(|task| (task.info.id, task.info.owner)).collect())
}

/// When the oldest call that the running task's object is serving began.
pub fn oldest_call_of_object() -> Tick {
    let TaskInfo { owner, began, .. } = current();
    let of_object = |task: &&Task| task.info.owner == owner;
    TASKS.with_borrow(|tasks| {
        tasks.values().filter(of_object).map(|task| task.info.began).fold(began, Tick::min)
    })
}

/// Starts a call of its own.
pub fn start<T: 'static>(work: impl Future<Output = T> + 'static) -> Handle<T> {
    spawn(Owner::Outside, tick(), work)
}

pub fn spawn<T: 'static>(owner: Owner, began: Tick, work: impl Future<Output = T> + 'static) -> Handle<T> {
    let slot = Rc::new(Slot { value: Cell::new(None), is_closed: Cell::new(false), waker: Cell::new(None) });
    let sender = Sender(slot.clone());
    let id = serial();
    let future = Box::pin(async move { sender.send(work.await) });
    let task = Task { info: TaskInfo { id, owner, began }, future, waker: Arc::new(Wakeup(id)).into() };
    task.waker.wake_by_ref();
    TASKS.with_borrow_mut(|tasks| tasks.insert(id, task));
    Handle(slot)
}

pub fn end_tasks(ends: impl Fn(Owner) -> bool) {
    let ended =
        TASKS.with_borrow_mut(|tasks| Vec::from_iter(tasks.extract_if(.., |_, task| ends(task.info.owner))));
    // Destructors wake other tasks, so they run outside the borrow.
    drop(ended);
}

/// Polls one task up to its next await, and gives its owner. `None` when nothing can happen any more.
pub fn step() -> Option<Owner> {
    let mut task = loop {
        let Some(id) = next_ready() else {
            let ((at, _), waker) = TIMERS.with_borrow_mut(BTreeMap::pop_first)?;
            NOW.set(at);
            waker.wake();
            continue;
        };
        if let Some(task) = TASKS.with_borrow_mut(|tasks| tasks.remove(&id)) {
            break task;
        }
    };
    TICK.set(tick() + 1);
    CURRENT.set(task.info);
    if task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending() {
        TASKS.with_borrow_mut(|tasks| tasks.insert(task.info.id, task));
    }
    Some(current().owner)
}

/// Always yields, as `setTimeout` does.
pub async fn sleep(duration: Millis) {
    let timer = Timer((now() + duration, serial()));
    let mut is_set = false;
    poll_fn(|cx| {
        TIMERS.with_borrow_mut(|timers| {
            if std::mem::replace(&mut is_set, true) && !timers.contains_key(&timer.0) {
                return Poll::Ready(());
            }
            timers.insert(timer.0, cx.waker().clone());
            Poll::Pending
        })
    })
    .await;
}

impl<T> Handle<T> {
    pub fn is_finished(&self) -> bool {
        self.0.is_closed.get()
    }

    /// `None` if the task's owner crashed.
    pub async fn join(self) -> Option<T> {
        poll_fn(|cx| {
            self.0.waker.set(Some(cx.waker().clone()));
            if self.is_finished() { Poll::Ready(self.take()) } else { Poll::Pending }
        })
        .await
    }

    pub fn take(&self) -> Option<T> {
        self.0.value.take()
    }
}

struct Task {
    info: TaskInfo,
    future: LocalBoxFuture<'static, ()>,
    waker: Waker,
}

struct Wakeup(usize);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        READY.with_borrow_mut(|ready| ready.push(self.0));
    }
}

struct Timer((Millis, usize));

impl Drop for Timer {
    fn drop(&mut self) {
        TIMERS.with_borrow_mut(|timers| timers.remove(&self.0));
    }
}

struct Slot<T> {
    value: Cell<Option<T>>,
    is_closed: Cell<bool>,
    waker: Cell<Option<Waker>>,
}

struct Sender<T>(Rc<Slot<T>>);

impl<T> Sender<T> {
    fn send(self, value: T) {
        self.0.value.set(Some(value));
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        self.0.is_closed.set(true);
        self.0.waker.take().into_iter().for_each(Waker::wake);
    }
}

fn serial() -> usize {
    SERIAL.replace(SERIAL.get() + 1) + 1
}

fn next_ready() -> Option<usize> {
    READY.with_borrow_mut(|ready| {
        (!ready.is_empty()).then(|| ready.swap_remove(chance::below(ready.len() as u64) as usize))
    })
}
