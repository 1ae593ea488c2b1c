//! `cargo xtask test`: every check, the quickest first.

use std::process::Stdio;
use std::thread;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::run::{announce, command, node, step};
use crate::workers::{self, Worker};
use crate::{dist, files, layers, setup};

const PRIVATE_FIELD: &str = "E0616";

pub fn run_all() -> Result<()> {
    layers::check()?;
    setup::for_testing()?;
    step("Checking Rust formatting", &mut command("cargo fmt --all --check"))?;
    step("Checking other formatting", &mut node("node_modules/.bin/prettier --check --log-level warn .")?)?;
    step("Linting JavaScript and TypeScript", &mut node("node_modules/.bin/oxlint --deny-warnings")?)?;
    step(
        "Linting Rust",
        &mut command("cargo clippy --workspace --all-targets --all-features -- -D warnings"),
    )?;
    guards_are_private()?;
    native_tests()?;
    workers::build(&Worker::ALL)?;
    typescript()?;
    dist::write()?;
    end_to_end_tests()?;
    announce("All checks passed");
    Ok(())
}

/// Turns on a module of mcp-shared that reaches into the trust boundary and the clearances.
fn guards_are_private() -> Result<()> {
    announce("Checking that other modules can neither read hints nor forge a clearance");
    let check = "cargo rustc --package mcp-shared --lib --profile check --message-format json";
    let output = command(check).args(["--", "--cfg", "must_not_compile"]).stderr(Stdio::piped()).output()?;
    let errors: Vec<Value> = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .filter_map(|line| line.ok()?.get("message").cloned())
        .filter(|message| text_at(message, "/level") == "error")
        .collect();
    let mut report: String = errors.iter().map(|error| text_at(error, "/rendered")).collect();
    report.push_str(&String::from_utf8_lossy(&output.stderr));
    let peeks = files::read("crates/mcp-shared/src/policy/must_not_compile.rs")?.matches("pub fn ").count();
    ensure!(
        errors.len() == peeks && errors.iter().all(|error| text_at(error, "/code/code") == PRIVATE_FIELD),
        "each function of must_not_compile.rs must fail to compile, with {PRIVATE_FIELD} and nothing else. The compiler said:\n{report}"
    );
    Ok(())
}

fn native_tests() -> Result<()> {
    step("Testing Rust", &mut command("cargo test --workspace"))
}

fn typescript() -> Result<()> {
    let sources = files::under(&["crates", "playground", "workers"])?;
    for config in sources.iter().filter(|file| file.ends_with("tsconfig.json")) {
        let mut tsc = node("node_modules/.bin/tsc --noEmit --project")?;
        step(&format!("Checking types of {}", config.display()), tsc.arg(config))?;
    }
    Ok(())
}

fn end_to_end_tests() -> Result<()> {
    // Node's default leaves one core idle, which on two cores is half the machine.
    let concurrency = format!("--test-concurrency={}", thread::available_parallelism()?);
    let mut tests = node("--test --test-reporter=spec --test-timeout=300000")?;
    step("Testing the Workers in workerd", tests.args([&concurrency, "tests/**/*.test.mjs"]))
}

fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}
