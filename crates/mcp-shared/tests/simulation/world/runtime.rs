//! The platform, as one activation of an object or entrypoint sees it.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use mcp_shared::memory::{Budget, Memory};
use mcp_shared::ports::{Millis, Request, Runtime};
use mcp_shared::{Context, Settings};

use super::World;
use super::deployment::NoVariables;
use super::network::Reply;
use super::secrets::assert_clean;
use super::storage::Storage;
use super::values::{Bytes, Json};
use crate::chance;
use crate::scheduler::{self, Owner};

#[derive(Clone)]
pub struct Simulated {
    world: Rc<World>,
    owner: Owner,
}

impl World {
    /// The budget, as an object of another account would draw on it.
    pub fn memory_of(self: &Rc<Self>, account: &str) -> Rc<Memory<Simulated>> {
        let storage = Storage { world: self.clone(), owner: Owner::Account };
        Memory::of_object(self.context(Owner::Outside).runtime, account, Rc::new(storage))
    }

    pub fn context(self: &Rc<Self>, owner: Owner) -> Context<Simulated> {
        let runtime = Simulated { world: self.clone(), owner };
        Context::new(runtime, Settings::new(Rc::new(NoVariables)), Rc::new(self.deployment.borrow().clone()))
    }
}

impl Runtime for Simulated {
    type Json = Json;
    type Bytes = Bytes;
    type Response = Reply;

    fn now(&self) -> Millis {
        scheduler::now()
    }

    fn random(&self) -> [u8; 32] {
        [(); 4].map(|()| chance::next().to_le_bytes()).as_flattened().try_into().unwrap()
    }

    fn sleep(&self, duration: Millis) -> impl Future<Output = ()> {
        scheduler::sleep(duration)
    }

    fn spawn(&self, work: LocalBoxFuture<'static, ()>) {
        scheduler::spawn(self.owner, scheduler::current().began, work);
    }

    fn log(&self, event: &str) {
        trace!("log {event}");
        assert_clean("the log", event);
        self.world.ledger.log.borrow_mut().push(event.into());
    }

    fn budget(&self) -> Rc<Budget> {
        self.world.budget.clone()
    }

    fn fetch(&self, request: Request) -> impl Future<Output = Result<Reply, String>> {
        self.world.fetch(request)
    }

    fn isolate(&self, job: &str, inputs: &[Bytes]) -> Option<Vec<Bytes>> {
        mcp_shared::run_job(job, inputs)
    }
}
