//! Running other programs.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files;

/// The Node that the lockfile pins. The machine's own only installs it.
pub const PINNED_NODE: &str = "node_modules/node/bin/node";

/// Says what happens next.
pub fn announce(message: &str) {
    eprintln!("==> {message}");
}

/// A command from a line of words, none of which holds a space.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

/// The pinned Node with these arguments. The programs that it starts find it first on their `PATH`.
pub fn node(args: &str) -> Result<Command> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = [files::root().join("node_modules/.bin")].into_iter().chain(env::split_paths(&inherited));
    let mut command = Command::new(files::root().join(PINNED_NODE));
    command.args(args.split_whitespace()).env("PATH", env::join_paths(path)?);
    Ok(command)
}

/// Announces a command, runs it, and fails if it does.
pub fn step(message: &str, command: &mut Command) -> Result<()> {
    announce(message);
    to_end(command).with_context(|| format!("{message} failed"))
}

/// What a command prints, or `None` if it is missing or fails.
pub fn output(line: &str) -> Option<String> {
    let output = command(line).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Becomes the command where the system allows it, so that a signal to this process reaches it.
pub fn hand_over(command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command).into());
    #[cfg(not(unix))]
    to_end(command)
}

fn to_end(command: &mut Command) -> Result<()> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let status = command.status().with_context(|| format!("{program} could not be started"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}
