//! The project's commands. Each does its own set-up, so a fresh clone needs only rustup and Node.

mod checks;
mod dist;
mod files;
mod layers;
mod notices;
mod run;
mod setup;
mod workers;

use std::env;
use std::process::ExitCode;

use anyhow::{Result, bail};

use workers::Worker;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  dev                           Run both Workers with the playground and a sample server
  test                          Run every check and test
  build [mcp|portal|faults]...  Build Workers into build/ (default: mcp and portal)
  bench [ARGS]...               Run the benchmark
  dist                          Write a ready-to-deploy folder and archive per Worker into dist/";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    match dispatch(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: &[&str]) -> Result<()> {
    env::set_current_dir(files::root())?;
    match args {
        ["build"] => workers::build(&Worker::DEPLOYED),
        ["build", names @ ..] => {
            workers::build(&names.iter().map(|name| Worker::named(name)).collect::<Result<Vec<_>>>()?)
        }
        ["test"] => checks::run_all(),
        ["dev", args @ ..] => build_and_start("playground/main.mjs", args),
        ["bench", args @ ..] => build_and_start("bench/main.mjs", args),
        ["dist"] => dist::write(),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("`{}` is not a command.\n\n{USAGE}", args.join(" ")),
    }
}

fn build_and_start(script: &str, args: &[&str]) -> Result<()> {
    workers::build(&Worker::DEPLOYED)?;
    run::hand_over(run::node(script)?.args(args))
}
