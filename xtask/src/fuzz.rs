//! Runs the targets in `xtask/fuzz`, which needs cargo-fuzz and a C++ compiler.

use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::cargo::{cargo, check, root};

const TARGETS: [&str; 11] = [
    "csv",
    "xlsx",
    "dates",
    "fit",
    "dist",
    "params",
    "flags",
    "scenarios",
    "manifest",
    "journal",
    "programs",
];

/// For each target: the seconds in all, the seconds for one input, its bytes, and the memory.
const CAPS: [&str; 4] =
    ["-max_total_time=120", "-timeout=20", "-max_len=16384", "-rss_limit_mb=1024"];

/// `args` are the names of targets, or none for all, and options for libFuzzer.
pub(crate) fn run(args: &[OsString]) -> Result<()> {
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy()));
    let (options, names): (Vec<&str>, Vec<&str>) =
        args.iter().map(|arg| &**arg).partition(|arg| arg.starts_with('-'));
    for name in &names {
        ensure!(TARGETS.contains(name), "there is no target `{name}`; try {}", TARGETS.join(", "));
    }
    check(cargo().args(["fuzz", "--version"])).context("run `cargo install cargo-fuzz` first")?;
    for name in TARGETS.iter().filter(|name| names.is_empty() || names.contains(name)) {
        let folder = root().join("target/fuzz").join(name);
        let corpus = folder.join("corpus");
        fs::create_dir_all(&corpus)?;
        let mut command = cargo();
        // More optimisation takes longer than it saves in a few minutes of fuzzing.
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1");
        // The sanitizers need a nightly compiler.
        command.args(["fuzz", "run", "--sanitizer=none", "--fuzz-dir=xtask/fuzz", "targets"]);
        command.arg(corpus).arg("--").args(CAPS).args(&options);
        command.arg(format!("-artifact_prefix={}/", folder.display()));
        check(command.env("DWELL_FUZZ", name).env("DWELL_FUZZ_DIR", &folder))
            .with_context(|| format!("`{name}` failed; any finding is in {}", folder.display()))?;
    }
    Ok(())
}
