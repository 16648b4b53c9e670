//! The project's commands, run as `cargo xtask COMMAND`.

mod browser;
mod cargo;
mod ci;
mod example;
mod fuzz;
mod shipped;
mod slurm;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  new PATH             Start a study of your own, with this checkout's `dwell new`
  example NAME [ARGS]  Run one example in release mode
  examples             List the examples
  bench [ARGS]         Time dwell and its peers (see `bench --help`)
  slurm                Test `submit` on a one-node Slurm cluster (needs root)
  browser              Test the HTML report in headless Chromium
  fuzz [TARGET…]       Fuzz the readers and the primitives (needs cargo-fuzz)
  ci                   Check formatting and lints, and run the tests
  shipped              Check each feature, the reference, the packages and a new study";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    dispatch(&args).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

// Matched by hand because everything after the command belongs to another program, `--` included.
fn dispatch(args: &[OsString]) -> Result<ExitCode> {
    let Some((command, rest)) = args.split_first() else { bail!("no command given\n\n{USAGE}") };
    match (command.to_str(), rest) {
        (Some("example"), [name, rest @ ..]) => return example::run(name, rest),
        (Some("bench"), rest) => {
            return cargo::run_program("sim-bench", "sim-bench", &["--profile", "tuned"], rest);
        }
        (Some("new"), _) => return cargo::run_program("dwell-cli", "dwell", &[], args),
        (Some("shipped"), []) => shipped::run()?,
        (Some("examples"), []) => example::list()?,
        (Some("browser"), []) => browser::run()?,
        (Some("fuzz"), rest) => fuzz::run(rest)?,
        (Some("ci"), []) => ci::run()?,
        (Some("slurm"), []) => slurm::run()?,
        (Some("slurm-inside"), []) => slurm::inside()?,
        (Some("help" | "--help" | "-h"), _) => println!("{USAGE}"),
        _ => bail!("cannot understand `{}`\n\n{USAGE}", args.join(" ".as_ref()).display()),
    }
    Ok(ExitCode::SUCCESS)
}
