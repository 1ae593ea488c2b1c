//! `cargo xtask dist`: a folder and an archive per Worker, which deploy without Rust and can replace the
//! folder of the same name in a Cloudflare OS checkout.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::run::{command, step};
use crate::workers::{self, MODULES, Worker};
use crate::{files, notices};

/// Cloudflare OS's release script refuses a configuration with `keep_vars`, `no_bundle` or `env`.
const LEFT_OUT: [&str; 4] = ["build", "env", "keep_vars", "no_bundle"];

const CONFIG_HEADER: &str = "\
// Deploy with: npx wrangler deploy --keep-vars
// Without --keep-vars, wrangler deletes every variable that this file does not set, such as BASE_URL.
// (The release script of Cloudflare OS refuses the keep_vars key, so it cannot be set here.)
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
    fs::write(dir.join("wrangler.jsonc"), format!("{CONFIG_HEADER}{:#}\n", prebuilt_config(worker, config)))?;
    step(
        &format!("Packing dist/{name}.tar.gz"),
        &mut command(&format!("tar -czf dist/{name}.tar.gz -C dist {name}")),
    )
}

/// The Worker's part of wrangler.toml, pointed at the files beside it.
fn prebuilt_config(worker: Worker, top_level: &Map<String, Value>) -> Value {
    let environment =
        top_level.get("env").and_then(|environments| environments.get(worker.name)?.as_object());
    let mut config = top_level.clone();
    config.extend(environment.cloned().unwrap_or_default());
    config.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
    config.insert("main".into(), json!("index.js"));
    Value::Object(config)
}
