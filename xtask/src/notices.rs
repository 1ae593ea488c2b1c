//! The licences of what is linked into a Worker, which whoever passes it on has to include.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::files;
use crate::run::output;
use crate::setup::WASM_TARGET;

/// The one npm package that is bundled, into the picker.
const CAPNWEB_LICENCE: &str = "node_modules/capnweb/LICENSE.txt";

/// Each distinct text once, under the names of the packages that ship it.
pub fn of(package: &str) -> Result<String> {
    let cargo = |args: &str| output(&format!("cargo {args}")).with_context(|| format!("cargo {args} failed"));
    let tree =
        cargo(&format!("tree -p {package} --target {WASM_TARGET} -e normal,no-proc-macro --prefix none"))?;
    let linked: BTreeSet<Vec<&str>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata: Value = serde_json::from_str(&cargo(&format!(
        "metadata --format-version 1 --filter-platform {WASM_TARGET}"
    ))?)?;

    let mut packages_by_text = BTreeMap::from([(files::read(CAPNWEB_LICENCE)?, vec!["capnweb".to_owned()])]);
    for package in metadata.get("packages").and_then(Value::as_array).into_iter().flatten() {
        let (name, version) = (field(package, "name"), format!("v{}", field(package, "version")));
        let is_ours = field(package, "source").is_empty();
        if !is_ours && linked.contains(&vec![name, &version]) {
            for text in licence_texts(package)? {
                packages_by_text.entry(text).or_default().push(format!("{name} {version}"));
            }
        }
    }
    let section = |(text, packages): (&String, &Vec<String>)| {
        format!("{}\n{}\n\n{}\n\n", "=".repeat(80), packages.join(", "), text.trim_end())
    };
    Ok(packages_by_text.iter().map(section).collect())
}

/// The crate's licence files, or what its manifest says if it ships none.
fn licence_texts(package: &Value) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    for entry in fs::read_dir(Path::new(field(package, "manifest_path")).with_file_name(""))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_file() && ["LICEN", "COPY", "NOTICE"].iter().any(|start| name.starts_with(start)) {
            texts.insert(files::read(path)?);
        }
    }
    if texts.is_empty() {
        texts.insert(format!("{}; see {}", field(package, "license"), field(package, "repository")));
    }
    Ok(texts)
}

fn field<'a>(package: &'a Value, key: &str) -> &'a str {
    package.get(key).and_then(Value::as_str).unwrap_or_default()
}
