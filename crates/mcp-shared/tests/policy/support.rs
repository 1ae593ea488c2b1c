use mcp_shared::{AddressPolicy, Arguments, Endpoint, Grant, Hints, Limited, Result, Tool};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The hints of a tool listed with these `annotations`.
pub fn hints_in(annotations: Value) -> Hints {
    Tool::parse(&json!({ "name": "t", "annotations": annotations }).to_string()).unwrap().hints
}

pub fn grant(fragment: &str) -> Grant {
    Grant::parse(fragment).unwrap()
}

pub fn endpoint(url: &str) -> Endpoint {
    Endpoint::from_typed(url, AddressPolicy::PublicHttps).unwrap()
}

pub fn arguments(json: impl ToString) -> Arguments {
    Arguments::stringified(json.to_string()).unwrap()
}

/// A grant's limits on a tool named `t`.
pub fn limited(grant: &Grant, schema: &Value) -> Result<Limited, usize> {
    Limited::new(grant, "t", mcp_schema::top_level_arguments(&schema.to_string()))
        .map_err(|misfit| misfit.position)
}

#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("a refusal").to_string()
}
