//! One seed's run: connect, let everything happen at once under faults, then see that nothing is stuck.

use std::rc::Rc;

use mcp_shared::ports::State;
use mcp_shared::{Permission, Result, ServerTrust};

use crate::chance::{self, below, percent, pick};
use crate::scheduler::{self, DAY, HOUR, MINUTE, Owner, SECOND, sleep};
use crate::world::deployment::{Deployment, Login};
use crate::world::gadget::Called;
use crate::world::host::{Action, Submission};
use crate::world::secrets::Purpose;
use crate::world::server::{HOSTS, Hint};
use crate::world::terms::{GRANTED_REPO, Terms};
use crate::world::{Faults, Setup, Simulation, World};

/// What a run did. Two runs of one seed have the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub steps: u64,
    pub reads: u64,
    pub writes: u64,
    pub refreshes: u64,
}

pub fn run(seed: u64) -> Tally {
    chance::seed(seed);
    let (setup, faults) = (any_setup(), any_faults());
    let simulation = Simulation::new(setup);
    trace!("{setup:?} {faults:?}");
    let is_connected = simulation.run(async move |world| storm(world, faults).await.is_ok());
    trace!("the faults end");
    simulation.0.faults.take();
    simulation.drain();
    if is_connected {
        simulation.run(async |world| {
            settle_everything(world).await;
            get_back_to_work(world).await;
        });
    }
    let (reads, writes) = simulation.0.ledger.runs();
    let refreshes =
        simulation.0.ledger.log.borrow().iter().filter(|it| it.contains("account.refresh")).count();
    Tally {
        steps: scheduler::tick(),
        reads: reads as u64,
        writes: writes as u64,
        refreshes: refreshes as u64,
    }
}

fn any_setup() -> Setup {
    Setup {
        is_portal: percent(40),
        auth: pick(&[
            Login::Public,
            Login::Key(""),
            Login::Key("X-Key"),
            Login::OAuth,
            Login::OAuth,
            Login::OAuth,
        ]),
        is_modern: percent(50),
        token_lifetime: pick(&[20 * SECOND, 5 * MINUTE, HOUR]),
        states_lifetime: percent(70),
        rotates: percent(75),
    }
}

/// Each kind is off in many runs, since one fault often hides the effect of another.
fn any_faults() -> Faults {
    Faults {
        crash: pick(&[0, 0, 2, 8]),
        write: pick(&[0, 0, 0, 3, 10]),
        rpc: pick(&[0, 0, 0, 4]),
        network: pick(&[0, 0, 5, 20]),
        server: pick(&[0, 0, 10, 30]),
        delay: pick(&[0, 3, 15]),
        latency: pick(&[1, 10, 50]),
    }
}

async fn storm(world: &Rc<World>, faults: Faults) -> Result<()> {
    world.host.stages.set(percent(50));
    world.host.auto_approves.set(percent(50));
    world.faults.set(if percent(10) { faults } else { Faults::default() });
    world.connect().await?;
    world.bind(any_terms()).await?;
    world.faults.set(faults);
    for _ in 0..4 + below(12) {
        let world = world.clone();
        scheduler::start(async move { act(&world).await });
        let longest = pick(&[1, 1, 20, 20, 20, 200, 200, 30 * SECOND, 10 * MINUTE, 3 * DAY]);
        sleep(below(longest)).await;
    }
    sleep(SECOND).await;
    Ok(())
}

fn any_terms() -> Terms {
    let access = below(8);
    Terms {
        names_tools: percent(20),
        read_only: access == 0,
        asks_always: access == 1,
        limits_repo: percent(20),
        permission: pick(&[None, None, Some(Permission::Rule), Some(Permission::Read)]),
    }
}

/// Anything here may fail. The ledger judges how.
async fn act(world: &Rc<World>) -> Result<()> {
    let binding = below(world.binding_count() as u64) as usize;
    let pending = Some(world.host.pending.borrow().clone()).filter(|it| !it.is_empty()).map(|it| pick(&it));
    match (below(100), pending) {
        (0..14, Some(action)) => world.approve(action).await?,
        (14..22, Some(action)) => race(world, action).await?,
        (22..26, Some(action)) => world.reject(action).await?,
        (26..29, Some(action)) => drop(world.result_of(action).await?),
        (29..39, _) => batch(world, binding).await?,
        (0..66, _) => call(world, binding).await?,
        (66..68, _) => drop(world.list_tools(binding).await?),
        (68..76, _) => {
            let hints = [None, Some(Hint::ReadOnly), Some(Hint::Repeatable), Some(Hint::Unannotated)];
            world.servers.set_tool(pick(&["gh_put", "gh_set"]), pick(&hints));
        }
        (76..84, _) => {
            world.host.stages.update(|stages| stages || percent(20));
            world.reconnect().await?;
            if percent(15) {
                sleep(11 * MINUTE).await;
            }
            put_in_flight(world, binding, pending).await;
            world.commit().await?;
        }
        (84..86, _) => {
            put_in_flight(world, binding, pending).await;
            world.disconnect().await?;
        }
        (86..89, _) => drop(world.bind(any_terms()).await?),
        (89..92, _) if world.setup.is_portal => redeploy(world),
        (89..94, _) => world.crash(pick(&[Owner::Account, Owner::Binding(binding)])),
        _ => {
            use Purpose::*;
            let ended =
                pick(&[&[Session][..], &[Session], &[AccessToken], &[AccessToken, RefreshToken, ApiKey]]);
            trace!("the servers revoke every {ended:?}");
            world.secrets.revoke(|secret| ended.contains(&secret.purpose));
        }
    }
    Ok(())
}

fn any_submission() -> Submission {
    use Submission::*;
    if percent(60) { Queue } else { pick(&[ApplyFirst, ApplyThenRefuse, Refuse]) }
}

async fn batch(world: &Rc<World>, binding: usize) -> Result<()> {
    world.host.submission.set(any_submission());
    let among = pick(&[
        &["gh_set"][..],
        &["gh_get", "gh_put", "gh_set"],
        &["gh_get", "gh_put", "gh_put", "jira_get"],
    ]);
    let tools = Vec::from_iter((0..1 + below(4)).map(|_| pick(among)));
    let action = world.batch(binding, &tools, percent(60)).await?;
    if percent(50) {
        // It may pause, and then the outcome must be true all the same.
        let _ = world.approve(action).await;
    }
    world.result_of(action).await.map(drop)
}

async fn call(world: &Rc<World>, binding: usize) -> Result<()> {
    world.host.submission.set(any_submission());
    let tools =
        ["gh_get", "gh_get", "gh_put", "gh_put", "gh_set", "gh_set", "jira_get", "portal_list_servers"];
    let repo = if percent(85) { Some(GRANTED_REPO) } else { pick(&[Some("other"), None]) };
    world.call_with(binding, pick(&tools), repo).await.map(drop)
}

/// Chance alone seldom has a call halfway through a handshake or a refresh when the connection changes.
async fn put_in_flight(world: &Rc<World>, binding: usize, pending: Option<Action>) {
    let ended = pick(&[Purpose::Session, Purpose::AccessToken]);
    world.secrets.revoke(|secret| secret.purpose == ended && secret.issued_at + SECOND < scheduler::now());
    let other = world.clone();
    scheduler::start(async move {
        match pending {
            Some(action) => other.approve(action).await,
            None => other.call(binding, "gh_get").await.map(drop),
        }
    });
    sleep(below(1 + 6 * world.faults.get().latency)).await;
}

/// Two decisions on one action at once.
async fn race(world: &Rc<World>, action: Action) -> Result<()> {
    let other = world.clone();
    scheduler::start(async move { other.approve(action).await });
    if percent(70) { world.approve(action).await } else { world.reject(action).await }
}

/// Repoints the portal, or changes its token or tier. Objects take that up one by one.
fn redeploy(world: &World) {
    let mut deployment = Deployment::new(world.setup, pick(&HOSTS), &world.secrets);
    deployment.trust = pick(&[ServerTrust::Byo, ServerTrust::Vetted]);
    trace!("redeploy at {} as {:?}", deployment.host, deployment.trust);
    world.deployment.replace(deployment);
    world.objects().filter(|_| percent(70)).for_each(|owner| world.crash(owner));
}

async fn settle_everything(world: &Rc<World>) {
    for action in world.host.pending.take() {
        let is_settled = percent(70) && world.approve(action).await.is_ok()
            || world.reject(action).await.is_ok()
            || world.approve(action).await.is_ok();
        assert!(is_settled, "stuck: {action:?} can be neither approved nor rejected");
        let disk = &world.binding(action.binding).object.disk;
        let state = disk.borrow().actions.get(&action.id).map(|it| it.row.state.clone());
        let is_kept = matches!(state, Some(State::Settled(_)));
        assert!(is_kept || !world.ledger.call(action.call).is_accepted, "{action:?} ends as {state:?}");
        if action.batch_calls.is_some() {
            // A portal that has moved gives no outcomes.
            let _ = world.result_of(action).await;
        }
    }
}

/// The account works, or has asked to be reconnected and works after that.
async fn get_back_to_work(world: &Rc<World>) {
    world.host.submission.take();
    let host = world.deployment.borrow().host;
    let mut binding = below(world.binding_count() as u64) as usize;
    let server = world.account.disk.borrow().values.get("server").cloned();
    let is_repointed = world.binding(binding).props.endpoint.host() != host
        || server.is_some_and(|server| !server.as_str().contains(host));
    if world.ledger.is_disconnected() {
        return assert!(!works(world, binding).await, "a disconnected account works");
    }
    if world.setup.is_portal {
        world.objects().for_each(|owner| world.crash(owner));
    }
    if !is_repointed {
        if works_soon(world, binding).await {
            return;
        }
        assert!(world.ledger.is_reconnect_requested.get(), "stuck: calls fail, and the host was not told");
    }
    // A stray 401 from a public server costs one attempt.
    if world.reconnect().await.is_err() {
        world.reconnect().await.expect("stuck: the account cannot be reconnected");
    }
    world.commit().await.expect("stuck: a reconnect cannot be committed");
    if is_repointed {
        binding = world.bind(Terms::default()).await.expect("stuck: the new portal cannot be bound");
    }
    assert!(works_soon(world, binding).await, "stuck: calls fail after a reconnect");
}

/// A call may be spent on finding out that a session or a token has ended.
async fn works_soon(world: &Rc<World>, binding: usize) -> bool {
    for _ in 0..3 {
        if works(world, binding).await {
            return true;
        }
    }
    false
}

async fn works(world: &Rc<World>, binding: usize) -> bool {
    match world.call(binding, "gh_get").await {
        Ok(Called::Queued(action)) => world.approve(action).await.is_ok(),
        called => called.is_ok(),
    }
}
