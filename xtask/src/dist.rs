//! `cargo xtask dist`: a folder and an archive per Worker, which deploy without Rust and can replace the
//! folder of the same name in a Cloudflare OS checkout.
//!
//! One archive serves both uses, so that nobody can deploy the wrong one. Wrangler prefers `wrangler.json`,
//! and the checkout's scripts read `wrangler.jsonc` by name.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::run::{command, step};
use crate::workers::{self, MODULES, Worker};
use crate::{files, notices};

const LEFT_OUT: [&str; 3] = ["build", "env", "no_bundle"];
/// These make a deploy safe, but Cloudflare OS's release script refuses a configuration that has them.
const LEFT_OUT_FOR_HOST: [&str; 3] = ["keep_vars", "preview_urls", "workers_dev"];

const HOST_HEADER: &str = "\
// Only the scripts of Cloudflare OS read this file. Wrangler itself takes wrangler.json, which also keeps
// variables and publishes no workers.dev address. Never deploy with --config wrangler.jsonc.
";

pub fn write() -> Result<()> {
    workers::build(&Worker::DEPLOYED)?;
    let _lock = files::lock()?;
    let config: Map<String, Value> = toml::from_str(&files::read("wrangler.toml")?)?;
    Worker::DEPLOYED.into_iter().try_for_each(|worker| package(worker, &config))
}

/// There is no package.json: the checkout's frozen lockfile would refuse one with other dependencies.
fn package(worker: Worker, config: &Map<String, Value>) -> Result<()> {
    let name = worker.package;
    let dir = Path::new("dist").join(name);
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir_all(&dir)?;
    for module in MODULES {
        fs::copy(worker.output_dir().join(module), dir.join(module))?;
    }
    fs::copy("LICENSE", dir.join("LICENSE"))?;
    fs::write(dir.join("THIRD-PARTY-NOTICES"), notices::of(name)?)?;
    let mut config = prebuilt_config(worker, config);
    fs::write(dir.join("wrangler.json"), format!("{:#}\n", json!(config)))?;
    config.retain(|key, _| !LEFT_OUT_FOR_HOST.contains(&key.as_str()));
    fs::write(dir.join("wrangler.jsonc"), format!("{HOST_HEADER}{:#}\n", json!(config)))?;
    step(
        &format!("Packing dist/{name}.tar.gz"),
        &mut command(&format!("tar -czf dist/{name}.tar.gz -C dist {name}")),
    )
}

/// The Worker's part of wrangler.toml, pointed at the files beside it.
fn prebuilt_config(worker: Worker, top_level: &Map<String, Value>) -> Map<String, Value> {
    let environment =
        top_level.get("env").and_then(|environments| environments.get(worker.name)?.as_object());
    let mut config = top_level.clone();
    config.extend(environment.cloned().unwrap_or_default());
    config.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
    config.insert("main".into(), json!("index.js"));
    config
}
