//! Calls to Cargo.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

/// The top folder of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// The Cargo that started this program.
pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Runs `command`, in the top folder unless it has another, and fails if it does.
pub(crate) fn check(command: &mut Command) -> Result<()> {
    if command.get_current_dir().is_none() {
        command.current_dir(root());
    }
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Builds a program with Cargo's `options`, and runs it in the caller's folder and on its streams.
pub(crate) fn run_program(
    package: &str,
    program: &str,
    options: &[&str],
    args: &[OsString],
) -> Result<ExitCode> {
    let mut command = cargo();
    command.args(["run", "--package", package, "--bin", program]).args(options);
    command.arg("--manifest-path").arg(root().join("Cargo.toml")).arg("--").args(args);
    hand_over(command).context("cannot start cargo")
}

/// Becomes the program, so that signals and the exit status pass through as well.
#[cfg(unix)]
fn hand_over(mut command: Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> std::io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
