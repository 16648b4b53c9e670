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
    check(cargo().args(["test", "--locked"]))
}
