//! Finding and reading the checkout's files. Relative paths start at its root.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::run;

/// Cargo is asked at run time, since a checkout may have been copied together with this program.
pub fn root() -> PathBuf {
    let xtask = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).parent().unwrap_or(Path::new(".")).into()
}

pub fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    fs::read_to_string(path).with_context(|| format!("{} could not be read", path.display()))
}

/// Every file at or under `paths`, sorted.
pub fn under(paths: &[&str]) -> Result<Vec<PathBuf>> {
    let mut waiting: Vec<PathBuf> = paths.iter().map(PathBuf::from).collect();
    let mut found = Vec::new();
    while let Some(path) = waiting.pop() {
        if path.is_file() {
            found.push(path);
        } else if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                waiting.push(entry?.path());
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Waits until no other xtask is installing or building, and keeps them out until it is dropped.
pub fn lock() -> Result<File> {
    fs::create_dir_all("build")?;
    let file = File::create("build/.lock")?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        run::announce("Waiting for another build to finish");
        file.lock()?;
    }
    Ok(file)
}

/// A digest of a step's inputs, kept beside its output to tell whether it must run again.
pub struct Stamp {
    path: PathBuf,
    digest: String,
}

impl Stamp {
    pub fn new(path: PathBuf, inputs: &[PathBuf], settings: impl Hash) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        settings.hash(&mut hasher);
        for input in inputs {
            (input, fs::read(input)?).hash(&mut hasher);
        }
        Ok(Self { path, digest: hasher.finish().to_string() })
    }

    pub fn is_current(&self) -> bool {
        fs::read_to_string(&self.path).is_ok_and(|saved| saved == self.digest)
    }

    pub fn save(&self) -> Result<()> {
        Ok(fs::write(&self.path, &self.digest)?)
    }
}
