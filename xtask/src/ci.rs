//! Everything that a change must pass.

use anyhow::Result;

use crate::cargo::{cargo, check};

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
