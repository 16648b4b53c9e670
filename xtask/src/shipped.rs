//! Checks dwell as its users get it, which takes too many builds for `ci`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use toml_writer::ToTomlValue;

use crate::cargo::{cargo, check, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PACKAGED: [&str; 12] = [
    "dwell",
    "sim-analysis",
    "sim-core",
    "sim-data",
    "sim-fit",
    "sim-move",
    "sim-random",
    "sim-stats",
    "sim-study",
    "sim-sync",
    "sim-table",
    "sim-view",
];

/// A program with each macro that a new study's lint must refuse.
const SHUFFLED: &str = "
use futures::{future::ready, stream::empty};

fn main() {
    drop(async { futures::select! { () = ready(()) => (), () = ready(()) => () } });
    drop(futures::stream_select!(empty::<()>(), empty::<()>()));
    drop(async { tokio::select! { () = ready(()) => (), () = ready(()) => () } });
}
";

pub(crate) fn run() -> Result<()> {
    for features in
        ["", "cli", "files", "fit", "html", "parquet", "perfetto", "study", "trace", "xlsx"]
    {
        check(
            cargo()
                .args(["clippy", "--locked", "--package", "dwell", "--no-default-features"])
                .args(["--features", features, "--", "--deny", "warnings"]),
        )?;
    }
    // Parquet takes too long to build for the usual tests.
    check(
        cargo()
            .args(["test", "--locked", "--package", "sim-view", "--lib"])
            .args(["--features", "parquet"]),
    )?;
    check(packaged("doc").arg("--no-deps").env("RUSTDOCFLAGS", "--deny warnings"))?;

    let folder = tempfile::tempdir()?;
    let study = folder.path().join("stranger");
    check(cargo().args(["run", "--locked", "--package", "dwell-cli", "new"]).arg(&study))?;
    depend_on_packages(&study, &folder.path().join("packages"))?;
    check_study(&study)?;
    check_lint(&study)
}

/// A Cargo command for the crates that are packaged.
fn packaged(command: &str) -> Command {
    let mut cargo = cargo();
    cargo.args([command, "--locked"]).args(PACKAGED.iter().flat_map(|name| ["--package", name]));
    cargo
}

fn target() -> PathBuf {
    root().join("target/shipped")
}

/// Unpacks what `cargo package` makes into `packages`, and turns the study to that.
fn depend_on_packages(study: &Path, packages: &Path) -> Result<()> {
    // Building the study is what verifies them.
    check(
        packaged("package").args(["--no-verify", "--allow-dirty", "--target-dir"]).arg(target()),
    )?;
    fs::create_dir(packages)?;
    let mut patches = String::from("\n[patch.crates-io]\n");
    for name in PACKAGED {
        let package = format!("{name}-{VERSION}");
        let archive = target().join(format!("package/{package}.crate"));
        // With the times of now, so that Cargo builds them afresh.
        check(Command::new("tar").arg("-xmf").arg(archive).arg("-C").arg(packages))?;
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            let packed = fs::read(packages.join(&package).join(file)).ok();
            ensure!(packed == Some(fs::read(root().join(file))?), "{name} lacks {file}");
        }
        let path = packages.join(package).to_string_lossy().to_toml_value();
        patches += &format!("{name} = {{ path = {path} }}\n");
    }
    let manifest = fs::read_to_string(study.join("Cargo.toml"))?;
    let by_path = manifest.lines().find(|it| it.starts_with("dwell =")).context("no dwell")?;
    let manifest = manifest.replace(by_path, &format!("dwell = \"{VERSION}\""));
    Ok(fs::write(study.join("Cargo.toml"), manifest + &patches)?)
}

/// A Cargo command in the study's folder.
fn cargo_in(study: &Path, args: &str) -> Command {
    let mut cargo = cargo();
    cargo.args(args.split(' ')).current_dir(study);
    cargo.env("CARGO_TARGET_DIR", target()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

/// Runs the study's tests, the command in its README, and the bank in dwell's.
fn check_study(study: &Path) -> Result<()> {
    check(&mut cargo_in(study, "test"))?;
    check(&mut cargo_in(
        study,
        "run -- --params params.toml --scenarios scenarios.csv --out results",
    ))?;
    ensure!(study.join("results/report.html").exists(), "the study wrote no report");

    let readme = fs::read_to_string(root().join("README.md"))?;
    let bank = readme.split("```").find_map(|it| it.strip_prefix("rust")).context("no sample")?;
    fs::create_dir(study.join("src/bin"))?;
    fs::write(study.join("src/bin/bank.rs"), bank)?;
    check(&mut cargo_in(study, "run --bin bank"))
}

fn check_lint(study: &Path) -> Result<()> {
    check(&mut cargo_in(study, "add futures tokio --features tokio/macros"))?;
    check(&mut cargo_in(study, "clippy --all-targets -- --deny warnings"))?;
    fs::write(study.join("src/bin/shuffled.rs"), SHUFFLED)?;
    let output = cargo_in(study, "clippy --color never --bin shuffled").output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    for name in ["futures::select", "futures::stream_select", "tokio::select"] {
        let refusal = format!("error: use of a disallowed macro `{name}`");
        ensure!(said.contains(&refusal), "clippy lets `{name}!` pass:\n{said}");
    }
    Ok(())
}
