//! One account, its bindings, and all that surrounds them.

pub mod deployment;
pub mod gadget;
pub mod host;
pub mod issuer;
pub mod ledger;
pub mod network;
mod objects;
mod runtime;
pub mod secrets;
pub mod server;
pub mod sign_in;
mod storage;
pub mod terms;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mcp_shared::memory::Budget;
use mcp_shared::ports::{CallErrorKind, Millis};
use mcp_shared::{Account, Binding, Props};

use crate::chance;
use crate::scheduler::{self, HOUR, Owner};
use deployment::{Deployment, Login};
use runtime::Simulated;
use storage::Disk;

/// More polls than any run needs, so that one which spins fails.
const MOST_TICKS: u64 = 1_000_000;

pub struct World {
    pub setup: Setup,
    pub faults: Cell<Faults>,
    pub deployment: RefCell<Deployment>,
    pub servers: server::Servers,
    pub host: host::Host,
    pub secrets: secrets::Secrets,
    pub ledger: ledger::Ledger,
    pub budget: Rc<Budget>,
    pub account: Object<Account<Simulated>>,
    /// The next questions to the account fail in these ways, the last first.
    pub link_failures: RefCell<Vec<CallErrorKind>>,
    bindings: RefCell<Vec<Rc<Bound>>>,
}

/// What stays the same for a whole run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub is_portal: bool,
    pub auth: Login,
    /// Whether servers speak the revision without sessions.
    pub is_modern: bool,
    pub token_lifetime: Millis,
    pub states_lifetime: bool,
    /// Whether a refresh ends both of the tokens that it replaces.
    pub rotates: bool,
}

/// The odds of each kind of fault, in percent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// After each poll of an object's task.
    pub crash: u64,
    pub write: u64,
    /// Of a message between the host and the objects.
    pub rpc: u64,
    pub network: u64,
    pub server: u64,
    pub delay: u64,
    /// The most milliseconds that an ordinary message takes.
    pub latency: Millis,
}

/// A Durable Object. Its memory lasts until it crashes.
pub struct Object<T> {
    pub disk: RefCell<Disk>,
    memory: RefCell<Option<Rc<T>>>,
}

pub struct Bound {
    pub object: Object<Binding<Simulated>>,
    pub terms: terms::Terms,
    pub props: Props,
}

/// Runs a world, and clears it away at the end.
pub struct Simulation(pub Rc<World>);

impl Simulation {
    pub fn new(setup: Setup) -> Self {
        scheduler::reset();
        let secrets = secrets::Secrets::default();
        Self(Rc::new(World {
            deployment: Deployment::new(setup, server::HOSTS[0], &secrets).into(),
            setup,
            secrets,
            faults: Cell::default(),
            servers: server::Servers::default(),
            host: host::Host::default(),
            ledger: ledger::Ledger::default(),
            budget: Rc::default(),
            account: Object::default(),
            link_failures: RefCell::default(),
            bindings: RefCell::default(),
        }))
    }

    pub fn run<T: 'static>(&self, script: impl AsyncFnOnce(&Rc<World>) -> T + 'static) -> T {
        let world = self.0.clone();
        let script = scheduler::start(async move { script(&world).await });
        while !script.is_finished() {
            assert!(self.step(), "stuck: {:?} wait for nothing", scheduler::unfinished());
        }
        script.take().unwrap()
    }

    /// Lets all that was started come to its end.
    pub fn drain(&self) {
        while self.step() {}
        assert_eq!(scheduler::unfinished(), [], "stuck: these tasks wait for nothing");
        assert_eq!(self.0.budget.held(), 0, "memory is charged with nothing in flight");
    }

    fn step(&self) -> bool {
        assert!(scheduler::tick() < MOST_TICKS, "stuck: the run does not end");
        let Some(owner) = scheduler::step() else { return false };
        if owner != Owner::Outside && chance::percent(self.0.faults.get().crash) {
            self.0.crash(owner);
        }
        true
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        scheduler::end_tasks(|_| true);
        self.0.objects().for_each(|owner| self.0.crash(owner));
        // Objects share the memory of one wasm instance, so one that outlives its crash is a leak.
        assert!(std::thread::panicking() || Rc::strong_count(&self.0) == 1, "an object was never freed");
    }
}

impl World {
    pub fn binding(&self, index: usize) -> Rc<Bound> {
        self.bindings.borrow()[index].clone()
    }

    pub fn binding_count(&self) -> usize {
        self.bindings.borrow().len()
    }

    pub fn objects(&self) -> impl Iterator<Item = Owner> + use<> {
        (0..self.binding_count()).map(Owner::Binding).chain([Owner::Account])
    }

    pub fn crash(&self, owner: Owner) {
        trace!("{owner:?} crashes");
        self.ledger.crashes.update(|crashes| crashes + 1);
        scheduler::end_tasks(|it| it == owner);
        match owner {
            Owner::Account => drop(self.account.memory.take()),
            Owner::Binding(index) => drop(self.binding(index).object.memory.take()),
            Owner::Outside => unreachable!("only objects crash"),
        }
    }
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            is_portal: false,
            auth: Login::OAuth,
            is_modern: false,
            token_lifetime: HOUR,
            states_lifetime: true,
            rotates: true,
        }
    }
}

impl<T> Default for Object<T> {
    fn default() -> Self {
        Self { disk: RefCell::default(), memory: RefCell::default() }
    }
}
