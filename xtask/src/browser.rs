//! Runs the tests in `xtask/browser`, which need Chromium.

use anyhow::Result;

use crate::cargo::{cargo, check};

pub(crate) fn run() -> Result<()> {
    // One browser at a time, so that the times that it prints mean something.
    let options = ["--", "--test-threads=1", "--show-output"];
    check(cargo().args(["test", "--locked", "--package", "browser-test"]).args(options))
}
