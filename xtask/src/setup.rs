//! Installs what a command needs. Each function is quick and silent when there is nothing to do.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::files;
use crate::run::{PINNED_NODE, command, node, output, step};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const OLDEST_NODE: u32 = 20;

/// The npm packages and Rust's WebAssembly target.
pub fn for_building() -> Result<()> {
    if !packages_match_lockfile() {
        install_packages()?;
    }
    let target_libraries = output(&format!("rustc --print target-libdir --target {WASM_TARGET}"));
    if !target_libraries.is_some_and(|dir| Path::new(&dir).exists()) {
        rustup("Adding Rust's WebAssembly target", &format!("target add {WASM_TARGET}"))?;
    }
    Ok(())
}

/// All of that, the linters, a browser, and OpenSSL to make a certificate.
pub fn for_testing() -> Result<()> {
    let _lock = files::lock()?;
    for_building()?;
    if output("cargo fmt --version").and(output("cargo clippy --version")).is_none() {
        rustup("Adding rustfmt and clippy", "component add rustfmt clippy")?;
    }
    install_openssl()?;
    install_chromium()
}

fn rustup(message: &str, args: &str) -> Result<()> {
    output("rustup --version")
        .context("rustup is needed and was not found. Get it from https://rustup.rs")?;
    step(message, &mut command(&format!("rustup {args}")))
}

/// Asks npm's own record of what it installed, so that a hand-run `npm install` counts too.
fn packages_match_lockfile() -> bool {
    let packages = |path| {
        let lockfile: Value = serde_json::from_str(&files::read(path).ok()?).ok()?;
        lockfile.get("packages")?.as_object().cloned()
    };
    let (Some(wanted), Some(installed)) =
        (packages("package-lock.json"), packages("node_modules/.package-lock.json"))
    else {
        return false;
    };
    let is_satisfied = |(path, package): (&String, &Value)| match installed.get(path) {
        Some(found) => found.get("version") == package.get("version"),
        None => path.is_empty() || package.get("optional").is_some(),
    };
    Path::new(PINNED_NODE).exists() && wanted.iter().all(is_satisfied)
}

fn install_packages() -> Result<()> {
    let found = output("node --version");
    let major =
        found.as_deref().and_then(|version| version.strip_prefix('v')?.split('.').next()?.parse().ok());
    ensure!(
        major >= Some(OLDEST_NODE),
        "Node {OLDEST_NODE} or later is needed (found: {}). Get it from https://nodejs.org",
        found.as_deref().unwrap_or("none")
    );
    // Warnings are off because packages object to the machine's Node, which never runs them.
    step(
        "Installing npm packages",
        &mut command("npm ci --include=dev --no-audit --no-fund --loglevel=error"),
    )?;
    ensure!(
        Path::new(PINNED_NODE).exists(),
        "npm left out the pinned Node, as it does when install scripts are off. Run: npm rebuild --ignore-scripts=false"
    );
    Ok(())
}

fn install_chromium() -> Result<()> {
    if output("chromium --version").or_else(|| output("chromium-browser --version")).is_some() {
        return Ok(());
    }
    // Only Debian itself: Ubuntu's package of that name is a stub for a snap.
    if is_root_on_debian() {
        install_debian_package("chromium")
    } else {
        let mut install = node("node_modules/playwright-core/cli.js install --only-shell chromium")?;
        step("Getting Playwright's Chromium, as there is none on PATH", &mut install)
    }
}

fn install_openssl() -> Result<()> {
    if output("openssl version").is_some() {
        return Ok(());
    }
    ensure!(is_root_on_debian(), "openssl is needed and was not found. Install your system's package of it.");
    install_debian_package("openssl")
}

fn is_root_on_debian() -> bool {
    let on_debian = files::read("/etc/os-release").is_ok_and(|os| os.lines().any(|line| line == "ID=debian"));
    on_debian && output("id -u").as_deref() == Some("0")
}

fn install_debian_package(name: &str) -> Result<()> {
    step("Updating Debian's package lists", &mut command("apt-get update -qq"))?;
    let mut install = command(&format!("apt-get install -qq --yes --no-install-recommends {name}"));
    step(&format!("Installing {name}"), install.env("DEBIAN_FRONTEND", "noninteractive"))
}
