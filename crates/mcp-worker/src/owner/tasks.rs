//! The futures that one owner has started.
//!
//! A waker only puts its task's key in a queue that belongs to these tasks alone. Nothing is polled until
//! the owner calls [`Tasks::run_woken`], so one object's code never runs on another object's behalf.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::LocalBoxFuture;

/// Each task gets the next number, so a waker that outlives its task wakes no other.
pub type TaskKey = u32;

pub struct Tasks<T> {
    /// A task is taken out while it is polled, so that it can start others.
    waiting: RefCell<BTreeMap<TaskKey, Task<T>>>,
    woken: Arc<WokenQueue>,
    last_key: Cell<TaskKey>,
}

pub enum Progress<T> {
    Finished(T),
    Waiting(TaskKey),
}

struct Task<T> {
    key: TaskKey,
    work: LocalBoxFuture<'static, T>,
    waker: Waker,
}

struct TaskWaker {
    key: TaskKey,
    woken: Arc<WokenQueue>,
}

/// There is only one thread. The lock is here because a `Waker` must be `Sync`.
#[derive(Default)]
struct WokenQueue(Mutex<VecDeque<TaskKey>>);

impl<T> Tasks<T> {
    pub fn new() -> Self {
        Self { waiting: RefCell::default(), woken: Arc::default(), last_key: Cell::new(0) }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.borrow().is_empty()
    }

    /// Runs `work` as far as it goes at once.
    pub fn start(&self, work: LocalBoxFuture<'static, T>) -> Progress<T> {
        self.poll(self.new_task(work))
    }

    /// Leaves `work` for [`Self::run_woken`] to start.
    pub fn spawn(&self, work: LocalBoxFuture<'static, T>) {
        let task = self.new_task(work);
        task.waker.wake_by_ref();
        self.waiting.borrow_mut().insert(task.key, task);
    }

    /// Polls woken tasks until there are none, and reports each one that finishes.
    pub fn run_woken(&self, mut on_finish: impl FnMut(TaskKey, T)) {
        while let Some(key) = self.woken.pop() {
            let Some(task) = self.waiting.borrow_mut().remove(&key) else { continue };
            if let Progress::Finished(output) = self.poll(task) {
                on_finish(key, output);
            }
        }
    }

    fn new_task(&self, work: LocalBoxFuture<'static, T>) -> Task<T> {
        let key = self.last_key.get().wrapping_add(1);
        self.last_key.set(key);
        Task { key, work, waker: Arc::new(TaskWaker { key, woken: self.woken.clone() }).into() }
    }

    fn poll(&self, mut task: Task<T>) -> Progress<T> {
        match task.work.as_mut().poll(&mut Context::from_waker(&task.waker)) {
            Poll::Ready(output) => Progress::Finished(output),
            Poll::Pending => {
                let key = task.key;
                self.waiting.borrow_mut().insert(key, task);
                Progress::Waiting(key)
            }
        }
    }
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.woken.push(self.key);
    }
}

impl WokenQueue {
    fn push(&self, key: TaskKey) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push_back(key);
    }

    fn pop(&self) -> Option<TaskKey> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front()
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, poll_fn};
    use std::rc::Rc;

    use super::*;

    /// Starts a task that finishes with `output` when it is next polled, and gives its key and its waker.
    fn start_waiting(tasks: &Tasks<u8>, output: u8) -> (TaskKey, Waker) {
        let waker = Rc::new(Cell::new(None));
        let (slot, mut is_first) = (waker.clone(), true);
        let progress = tasks.start(Box::pin(poll_fn(move |cx| {
            slot.set(Some(cx.waker().clone()));
            if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(output) }
        })));
        let Progress::Waiting(key) = progress else { panic!("the task did not wait") };
        (key, waker.take().unwrap())
    }

    fn run(tasks: &Tasks<u8>) -> Vec<(TaskKey, u8)> {
        let mut finished = Vec::new();
        tasks.run_woken(|key, output| finished.push((key, output)));
        finished
    }

    #[test]
    fn work_that_need_not_wait_finishes_at_once() {
        let tasks = Tasks::new();
        assert!(matches!(tasks.start(Box::pin(async { 7 })), Progress::Finished(7)));
        assert!(tasks.is_empty());
    }

    #[test]
    fn a_woken_task_is_run_only_by_its_own_owner() {
        let (ours, theirs) = (Tasks::new(), Tasks::new());
        let (key, waker) = start_waiting(&ours, 1);
        start_waiting(&theirs, 2);
        waker.wake();
        assert_eq!(run(&theirs), []);
        assert_eq!(run(&ours), [(key, 1)]);
    }

    #[test]
    fn the_waker_of_a_finished_task_wakes_no_later_one() {
        let tasks = Tasks::new();
        let (key, waker) = start_waiting(&tasks, 1);
        waker.wake_by_ref();
        assert_eq!(run(&tasks), [(key, 1)]);
        start_waiting(&tasks, 2);
        waker.wake();
        assert_eq!(run(&tasks), []);
    }

    #[test]
    fn a_spawned_task_starts_after_the_one_that_spawned_it() {
        let tasks = Rc::new(Tasks::new());
        let inner = tasks.clone();
        tasks.spawn(Box::pin(async move {
            inner.spawn(Box::pin(async { 2 }));
            1
        }));
        assert_eq!(run(&tasks), [(1, 1), (2, 2)]);
    }

    #[test]
    fn dropping_the_tasks_frees_what_they_hold() {
        let (tasks, payload) = (Tasks::new(), Rc::new(()));
        let held = payload.clone();
        tasks.start(Box::pin(async move {
            pending::<()>().await;
            drop(held);
        }));
        assert_eq!(Rc::strong_count(&payload), 2);
        drop(tasks);
        assert_eq!(Rc::strong_count(&payload), 1);
    }
}
