//! Waking the objects, and the RPC between them and the host.

use std::cell::Cell;
use std::future::ready;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use mcp_shared::account::AccountClient;
use mcp_shared::ports::{AccountHost, AccountLink, CallError, CallErrorKind, Callback, Millis};
use mcp_shared::{Account, Binding, Error, Result, User};

use super::World;
use super::runtime::Simulated;
use super::secrets::assert_clean;
use super::storage::Storage;
use super::values::Bytes;
use crate::chance;
use crate::scheduler::{self, MINUTE, Owner, SECOND, current, now, sleep};

const ACCOUNT_ID: &str = "account";
const LOST: &str = "Network connection lost.";

impl World {
    pub fn user(self: &Rc<Self>) -> User<Simulated> {
        User::new(self.context(Owner::Outside), ACCOUNT_ID.into(), self.account_client())
    }

    pub fn in_account<T: 'static, F: AsyncFnOnce(Rc<Account<Simulated>>) -> Result<T> + 'static>(
        self: &Rc<Self>,
        work: F,
    ) -> LocalBoxFuture<'static, Result<T>> {
        self.rpc(Owner::Account, async move |world| {
            let storage = || Storage { world: world.clone(), owner: Owner::Account };
            let wake = || {
                Account::new(
                    world.context(Owner::Account),
                    ACCOUNT_ID.into(),
                    Rc::new(storage()),
                    Box::new(storage()),
                )
            };
            let account = world.account.memory.borrow_mut().get_or_insert_with(wake).clone();
            work(account).await
        })
    }

    pub fn in_binding<T: 'static, F: AsyncFnOnce(Rc<Binding<Simulated>>) -> Result<T> + 'static>(
        self: &Rc<Self>,
        index: usize,
        work: F,
    ) -> LocalBoxFuture<'static, Result<T>> {
        let owner = Owner::Binding(index);
        self.rpc(owner, async move |world| {
            let bound = world.binding(index);
            let storage = || Storage { world: world.clone(), owner };
            let wake = || {
                world.ledger.binding_wakes(index, &world.deployment.borrow());
                Binding::new(
                    world.context(owner),
                    &bound.props,
                    &world.account_client(),
                    Rc::new(storage()),
                    Box::new(storage()),
                )
            };
            let binding = bound.object.memory.borrow_mut().get_or_insert_with(|| wake().unwrap()).clone();
            work(binding).await
        })
    }

    /// Runs `work` at `owner`. The question or the answer may be lost, and either takes time.
    pub(super) fn rpc<T: 'static, F: AsyncFnOnce(Rc<Self>) -> Result<T> + 'static>(
        self: &Rc<Self>,
        owner: Owner,
        work: F,
    ) -> LocalBoxFuture<'static, Result<T>> {
        let lost = || Error::new(LOST);
        let world = self.clone();
        let answer = self.send(owner, async move {
            if chance::percent(world.faults.get().rpc) {
                return Err(lost());
            }
            let answer = work(world.clone()).await;
            answer.as_ref().err().inspect(|error| assert_clean("an error", &error.to_string()));
            if chance::percent(world.faults.get().rpc) { Err(lost()) } else { answer }
        });
        answer.map(move |answer| answer.unwrap_or_else(|| Err(lost()))).boxed_local()
    }

    /// A message leaves once its sender's writes are durable, so a crash may keep those and lose it.
    pub(super) fn send<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        to: Owner,
        work: F,
    ) -> impl Future<Output = Option<T>> + use<T, F> {
        let (there, back) = (self.transit(), self.transit());
        let sender = Rc::new(Cell::new(()));
        let is_sender_there = Rc::downgrade(&sender);
        let work = Box::pin(work);
        let answer = scheduler::spawn(to, current().began, async move {
            sleep(there).await;
            if is_sender_there.strong_count() == 0 && chance::percent(50) { None } else { Some(work.await) }
        });
        async move {
            let answer = answer.join().await.flatten();
            drop(sender);
            if back > 0 {
                sleep(back).await;
            }
            answer
        }
    }

    fn transit(&self) -> Millis {
        let faults = self.faults.get();
        let longest = match chance::percent(faults.delay) {
            true => chance::pick(&[200, 2 * SECOND, 40 * SECOND, 6 * MINUTE]),
            false => faults.latency,
        };
        chance::below(longest + 1)
    }

    fn next_link_failure(&self) -> Option<CallError> {
        let kind = self.link_failures.borrow_mut().pop()?;
        Some(CallError { kind, error: Error::new("The object was reset.") })
    }

    fn account_client(self: &Rc<Self>) -> AccountClient<Bytes> {
        AccountClient::new(Rc::new(Link(self.clone())))
    }
}

struct Link(Rc<World>);

impl AccountLink<Bytes> for Link {
    fn ask(&self, question: &str) -> LocalBoxFuture<'static, Result<String, CallError>> {
        trace!("ask the account {question}");
        if let Some(failure) = self.0.next_link_failure() {
            return ready(Err(failure)).boxed_local();
        }
        let (world, asked, asked_at) = (self.0.clone(), question.to_owned(), scheduler::tick());
        let question = question.to_owned();
        let answer = self.0.in_account(async move |account| account.answer(&question).await);
        let answer = answer.inspect(move |answer| world.ledger.account_answered(&asked, asked_at, answer));
        answer.map(|answer| answer.map_err(thrown)).boxed_local()
    }

    fn list(&self, question: &str) -> LocalBoxFuture<'static, Result<(String, Vec<Bytes>), CallError>> {
        let (world, question) = (self.0.clone(), question.to_owned());
        let answer = self.0.in_account(async move |account| account.list(&question).await);
        let note = move |answer: &Result<(String, Vec<Bytes>)>| {
            if let (Ok((_, pages)), Owner::Binding(index)) = (answer, current().owner) {
                world.ledger.binding_sees(index, pages.iter().map(Bytes::as_str));
            }
        };
        answer.inspect(note).map(|answer| answer.map_err(thrown)).boxed_local()
    }
}

/// Marks an error as the runtime does. It calls some lost messages retryable, and not others.
fn thrown(error: Error) -> CallError {
    let kind = match error.to_string().as_str() {
        LOST => chance::pick(&[CallErrorKind::Retryable, CallErrorKind::Other]),
        message if message.contains("does not implement") => CallErrorKind::MissingMethod,
        _ => CallErrorKind::Other,
    };
    CallError { kind, error }
}

impl AccountHost for Storage {
    fn set_alarm(&self, at: Option<Millis>) -> LocalBoxFuture<'static, Result<()>> {
        if let Some(at) = at {
            scheduler::start(ring(self.world.clone(), at));
        }
        ready(self.write("the alarm", |disk| disk.alarm = at)).boxed_local()
    }

    fn erase(&self) -> LocalBoxFuture<'static, Result<()>> {
        ready(self.write("the erasure", |disk| {
            disk.values.clear();
            self.world.ledger.account_erased();
        }))
        .boxed_local()
    }

    fn call_back(&self, call: Callback) -> LocalBoxFuture<'static, Result<Option<String>, CallError>> {
        let answer = self.world.rpc(Owner::Outside, async move |world| world.answer_callback(call).await);
        answer.map(|answer| answer.map_err(thrown)).boxed_local()
    }
}

/// The runtime repeats an alarm that fails.
async fn ring(world: Rc<World>, at: Millis) {
    sleep(at.saturating_sub(now())).await;
    let is_set = || world.account.disk.borrow().alarm == Some(at);
    while is_set() && world.in_account(async |account| account.alarm().await).await.is_err() {
        sleep(2 * SECOND).await;
    }
}
