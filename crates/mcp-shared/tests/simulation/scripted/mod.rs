//! Cases that would take real time, or an exact crash. No fault happens here unless a test asks for it.

mod account_faults;
mod actions;
mod bursts;
mod catalog;
mod deadlines;
mod expiry;
mod links;
mod memory;
mod permits;
mod retention;
mod sessions;
mod tokens;

use std::fmt::Debug;
use std::rc::Rc;

use mcp_shared::Result;
use mcp_shared::ports::Millis;

use crate::chance;
use crate::scheduler::{self, Handle, now, sleep};
use crate::world::gadget::Called;
use crate::world::host::Action;
use crate::world::network::{Ending, Reply, Sent};
use crate::world::terms::Terms;
use crate::world::{Setup, Simulation, World};

fn unconnected(setup: Setup, script: impl AsyncFnOnce(&Rc<World>) + 'static) {
    chance::seed(0);
    let simulation = Simulation::new(setup);
    simulation.run(script);
    simulation.drain();
}

/// Starts with a connected account and binding 0, which is for all tools and has no catalog yet.
fn bound_with(setup: Setup, script: impl AsyncFnOnce(&Rc<World>) + 'static) {
    unconnected(setup, async move |world| {
        world.connect().await.unwrap();
        world.bind(Terms::default()).await.unwrap();
        script(world).await;
    });
}

fn bound(script: impl AsyncFnOnce(&Rc<World>) + 'static) {
    bound_with(Setup::default(), script);
}

fn portal() -> Setup {
    Setup { is_portal: true, ..Setup::default() }
}

async fn queue(world: &Rc<World>, tool: &str) -> Action {
    match world.call(0, tool).await.unwrap() {
        Called::Queued(action) => action,
        Called::Read => panic!("{tool} ran as a read"),
    }
}

async fn read(world: &Rc<World>) {
    assert_eq!(world.call(0, "gh_get").await, Ok(Called::Read));
}

async fn status(world: &Rc<World>, action: Action) -> String {
    world.result_of(action).await.unwrap()["status"].as_str().unwrap().into()
}

/// Starts `work`, and lets it run as far as it can without time passing.
async fn meanwhile<T: 'static>(
    world: &Rc<World>,
    work: impl AsyncFnOnce(&Rc<World>) -> T + 'static,
) -> Handle<T> {
    let world = world.clone();
    let handle = scheduler::start(async move { work(&world).await });
    sleep(1).await;
    handle
}

async fn timed<T>(work: impl Future<Output = T>) -> (T, Millis) {
    let began = now();
    (work.await, now() - began)
}

fn silence(_: &Sent) -> Reply {
    Reply::stream([], Ending::Never)
}

fn count(world: &World, subject: &str) -> usize {
    world.servers.arrivals(subject)
}

#[track_caller]
fn assert_fails(outcome: Result<impl Debug>, words: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}
