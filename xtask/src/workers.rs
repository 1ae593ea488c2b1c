//! Builds a Worker: cargo, wasm-bindgen, wasm-opt and esbuild in turn, giving `build/<name>/{index.js, core.wasm}`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wasm_bindgen_cli_support::Bindgen;

use crate::files::{self, Stamp};
use crate::run::{command, node, output, step};
use crate::setup::{self, WASM_TARGET};

/// The files of a built Worker.
pub const MODULES: [&str; 2] = ["core.wasm", "index.js"];

const RUST_INPUTS: [&str; 5] = [".cargo", "Cargo.lock", "Cargo.toml", "crates", "xtask/src/workers.rs"];
const SCRIPT_INPUTS: [&str; 4] =
    ["crates/mcp-worker/picker", "crates/mcp-worker/shell", "package-lock.json", "xtask/bundle.mjs"];

#[derive(Clone, Copy)]
pub struct Worker {
    pub name: &'static str,
    /// The crate, which is also the name that it is deployed under.
    pub package: &'static str,
    source: &'static str,
    features: &'static str,
}

impl Worker {
    const MCP: Self = Self { name: "mcp", package: "gatekeeper-mcp", source: "workers/mcp", features: "" };
    const PORTAL: Self =
        Self { name: "portal", package: "gatekeeper-mcp-portal", source: "workers/portal", features: "" };
    /// Crashes on demand, for the tests of fault isolation.
    const FAULTS: Self = Self { name: "faults", features: "mcp-worker/faults", ..Self::MCP };

    pub const DEPLOYED: [Self; 2] = [Self::MCP, Self::PORTAL];
    pub const ALL: [Self; 3] = [Self::MCP, Self::PORTAL, Self::FAULTS];

    pub fn named(name: &str) -> Result<Self> {
        let worker = Self::ALL.into_iter().find(|worker| worker.name == name);
        worker.with_context(|| format!("There is no Worker `{name}`. Choose from mcp, portal and faults."))
    }

    pub fn output_dir(self) -> PathBuf {
        Path::new("build").join(self.name)
    }

    fn staging_dir(self) -> PathBuf {
        Path::new("build/staging").join(self.name)
    }
}

/// Brings these Workers up to date.
pub fn build(workers: &[Worker]) -> Result<()> {
    let _lock = files::lock()?;
    setup::for_building()?;

    // Cargo alone would link again whenever the features change, and a link takes about a minute.
    let settings = (output("rustc --version"), keep_names());
    let mut stale = Vec::new();
    for &worker in workers {
        let mut inputs = files::under(&[RUST_INPUTS.as_slice(), &[worker.source]].concat())?;
        inputs.retain(|file| may_be_compiled(file));
        let stamp = Stamp::new(worker.staging_dir().join("wasm.stamp"), &inputs, &settings)?;
        if !stamp.is_current() {
            stale.push((worker, stamp));
        }
    }
    // Workers with the same features share one run of cargo, which links them side by side.
    for group in stale.chunk_by(|(one, _), (next, _)| one.features == next.features) {
        compile(&group.iter().map(|(worker, _)| *worker).collect::<Vec<_>>())?;
        for (worker, stamp) in group {
            generate_bindings(*worker)?;
            stamp.save()?;
        }
    }
    workers.iter().try_for_each(|&worker| bundle(worker))
}

/// Rust can include any file, so only those with a known other use are ruled out.
fn may_be_compiled(file: &Path) -> bool {
    let is_in = |dir: &str| file.iter().any(|part| part == dir);
    let is_script = file.extension().is_some_and(|extension| extension == "ts" || extension == "mjs");
    is_in("src") || !(is_script || is_in("tests") || is_in("examples"))
}

fn keep_names() -> bool {
    env::var("KEEP_WASM_NAMES").is_ok_and(|value| value == "1")
}

fn compile(workers: &[Worker]) -> Result<()> {
    let mut cargo = command(&format!("cargo build --release --target {WASM_TARGET}"));
    for worker in workers {
        cargo.args(["--package", worker.package, "--features", worker.features]);
    }
    // `--config` adds to the flags in .cargo/config.toml, which the shell needs. These variables replace them.
    cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    cargo.arg("--config").arg(format!("target.{WASM_TARGET}.rustflags={}", path_remapping()));
    let names: Vec<_> = workers.iter().map(|worker| worker.name).collect();
    step(&format!("Compiling {} to WebAssembly", names.join(" and ")), &mut cargo)
}

/// Flags that keep this machine's paths out of panic messages. Cargo gives the workspace's own as relative.
fn path_remapping() -> Value {
    let cargo_home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut prefixes: Vec<_> =
        registries.into_iter().flatten().flatten().map(|registry| (registry.path(), "crates.io")).collect();
    prefixes.sort();
    prefixes.extend(output("rustc --print sysroot").map(|sysroot| (sysroot.into(), "rust")));
    prefixes.iter().map(|(from, to)| json!(format!("--remap-path-prefix={}={to}", from.display()))).collect()
}

fn generate_bindings(worker: Worker) -> Result<()> {
    let metadata = output("cargo metadata --no-deps --format-version 1").context("cargo metadata failed")?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target_dir = metadata.get("target_directory").and_then(Value::as_str).unwrap_or("target");
    let wasm = format!("{target_dir}/{WASM_TARGET}/release/{}.wasm", worker.package.replace('-', "_"));
    Bindgen::new()
        .input_path(wasm)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate(worker.staging_dir())?;
    optimize(&worker.staging_dir().join("core_bg.wasm"))?;
    // The shell is checked against what a deployed build exports.
    if worker.features.is_empty() {
        fs::create_dir_all("build/types")?;
        fs::copy(worker.staging_dir().join("core.d.ts"), "build/types/core.d.ts")?;
    }
    Ok(())
}

/// A Worker must be small once it is compressed. Copies of one generic function differ little, so they compress
/// to much less side by side. Merging them, or inlining large functions, would make the file shorter but less regular.
fn optimize(wasm: &Path) -> Result<()> {
    let mut wasm_opt = node(
        "node_modules/.bin/wasm-opt -O2 --shrink-level 1 --one-caller-inline-max-function-size 60 \
         --skip-pass=merge-similar-functions --skip-pass=code-folding --reorder-functions-by-name",
    )?;
    wasm_opt.arg(if keep_names() { "--debuginfo" } else { "--strip-debug" }).arg(wasm).arg("-o").arg(wasm);
    step(&format!("Optimising {}", wasm.display()), &mut wasm_opt)
}

fn bundle(worker: Worker) -> Result<()> {
    let (staging, output) = (worker.staging_dir(), worker.output_dir());
    let mut inputs = files::under(&SCRIPT_INPUTS)?;
    inputs.push(staging.join("wasm.stamp"));
    let stamp = Stamp::new(staging.join("bundle.stamp"), &inputs, ())?;
    if stamp.is_current() && MODULES.iter().all(|module| output.join(module).exists()) {
        return Ok(());
    }
    step(&format!("Bundling {}", output.display()), node("xtask/bundle.mjs")?.arg(&staging))?;
    fs::copy(staging.join("core_bg.wasm"), staging.join("core.wasm"))?;
    fs::create_dir_all(&output)?;
    // Renamed into place, so that a running test never reads half a file.
    for module in MODULES {
        fs::rename(staging.join(module), output.join(module))?;
    }
    stamp.save()
}
