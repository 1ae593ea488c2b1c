//! A `permit=` key over time, which only a simulated clock can show.

use mcp_shared::limits;

use crate::scheduler::{Owner, SECOND, sleep};
use crate::world::deployment::endpoint_at;
use crate::world::server::HOSTS;
use crate::world::{Setup, Simulation};

#[test]
fn a_key_outlasts_a_restart_but_not_its_hour() {
    Simulation::new(Setup::default()).run(async |world| {
        world.connect().await.unwrap();
        for (age, holds) in [(limits::PERMIT_LIFE - 10 * SECOND, true), (limits::PERMIT_LIFE, false)] {
            let url = world.user().permit(&endpoint_at(HOSTS[0]), r#"{"rules":["gh_put"]}"#).await.unwrap();
            world.crash(Owner::Account);
            sleep(age).await;
            let (props, _) = world.user().bind(&url).await.unwrap();
            assert_eq!(serde_json::json!(props).get("permissions").is_some(), holds, "at {age} ms");
        }
    });
}
