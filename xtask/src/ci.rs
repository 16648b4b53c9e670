//! Everything that a change must pass.

use std::process::Command;

use anyhow::Result;

use crate::cargo::check;

/// Cargo without incremental compilation, which slows a build from nothing and writes 1.4 GB.
fn cargo() -> Command {
    let mut cargo = crate::cargo::cargo();
    cargo.env("CARGO_INCREMENTAL", "0");
    cargo
}

pub(crate) fn run() -> Result<()> {
    check(cargo().args(["fmt", "--all", "--check"]))?;
    // Clippy runs the compiler's own lints too, so this denies both kinds of warning.
    check(
        cargo()
            .args(["clippy", "--locked", "--workspace", "--all-targets"])
            .args(["--", "--deny", "warnings"]),
    )?;
    check(cargo().args(["test", "--locked"]))?;
    // With the same packages selected, only tracing and the few crates on top of it are rebuilt.
    check(cargo().args(["test", "--locked", "--test", "max_level_off"]).args([
        "--features",
        "max-level-off/off",
        "--config",
        "profile.dev.opt-level=0",
    ]))
}
