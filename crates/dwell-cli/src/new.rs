//! `dwell new`: a study from the crate in `xtask/template`, which the workspace builds and tests.

use std::env;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use toml_writer::ToTomlValue;

/// Those of the template, which stand for the new study's.
const NAME: &str = "my-study";
const DWELL: &str = r#"path = "../../crates/dwell""#;

macro_rules! template {
    ($($file:literal)*) => {
        [$(($file, include_str!(concat!("../../../xtask/template/", $file)))),*]
    };
}

const FILES: [(&str, &str); 9] = template!(
    ".gitignore" "Cargo.toml" "README.md" "clippy.toml" "params.toml" "scenarios.csv"
    "src/main.rs" "src/model.rs" "src/tests.rs"
);

/// It gives the study the versions that dwell is tested with.
const LOCK: &str = include_str!("../../../Cargo.lock");

/// The end of the manifest, which a member of a workspace cannot have.
const STANDALONE: &str = r#"
# For long studies: `--profile tuned` runs a little faster than `--release`, and builds far slower.
[profile.tuned]
inherits = "release"
codegen-units = 1
lto = "fat"

# Keeps the study out of any workspace that it lies in.
[workspace]
"#;

/// The study's dependencies, Cargo's own folders, and Windows's devices.
const RESERVED: [&str; 9] =
    ["serde", "build", "deps", "examples", "incremental", "aux", "con", "nul", "prn"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder, which the study is named after
    path: PathBuf,
    /// Take dwell from this repository [default: where this command was installed from]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub(crate) fn run(Args { path, git }: &Args) -> Result<String> {
    let source = match git {
        Some(url) => format!("git = {}", url.to_toml_value()),
        None => installed_from_git().map_or_else(checkout, Ok)?,
    };
    create(path, &source)?;
    Ok(format!(
        "Made a study in {}. Run this there:\n\n  \
         cargo run --release -- --params params.toml --scenarios scenarios.csv --out results\n",
        path.display()
    ))
}

/// The repository and the commit, which `cargo install` records beside its folder of programs as
/// `dwell-cli 0.1.0 (git+URL?branch=NAME#COMMIT)`.
fn installed_from_git() -> Option<String> {
    let record = env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
    let record: toml::Table = fs::read_to_string(record).ok()?.parse().ok()?;
    let package = record.get("v1")?.as_table()?.keys().find(|key| key.starts_with("dwell-cli "))?;
    let (url, commit) = package.split_once("(git+")?.1.strip_suffix(')')?.rsplit_once('#')?;
    let url = url.split('?').next()?;
    Some(format!("git = {}, rev = {}", url.to_toml_value(), commit.to_toml_value()))
}

/// The folder that this command was built from.
fn checkout() -> Result<String> {
    let dwell = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("dwell");
    ensure!(
        dwell.is_dir(),
        "dwell is no longer in {}; give its repository with --git",
        dwell.display()
    );
    Ok(format!("path = {}", dwell.to_string_lossy().to_toml_value()))
}

/// Fills a new or empty folder, and names the crate after it.
fn create(path: &Path, source: &str) -> Result<()> {
    let folder = path::absolute(path).context("the study needs a path")?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    check_empty(path)?;

    let mut files = vec![("Cargo.lock", LOCK.to_owned())];
    for (file, text) in FILES {
        let text = text.replace(NAME, &name).replace(DWELL, source);
        files.push((file, if file == "Cargo.toml" { text + STANDALONE } else { text }));
    }
    for (file, text) in files {
        let file = path.join(file);
        fs::create_dir_all(path.join("src"))
            .and_then(|()| File::create_new(&file)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    let fault = |why| format!("the study is named after its folder, and `{name}` {why}");
    ensure!(
        name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it)),
        fault("is no crate name: start with a letter, and use only a-z, A-Z, 0-9, `-` and `_`")
    );
    let name = name.to_lowercase();
    let is_port = matches!(name.as_bytes(), [b'c', b'o', b'm', n] | [b'l', b'p', b't', n] if n.is_ascii_digit());
    let is_ours = (name.starts_with("dwell") || name.starts_with("sim-"))
        && LOCK.contains(&format!("name = \"{name}\""));
    ensure!(!(RESERVED.contains(&&*name) || is_port || is_ours), fault("is taken; choose another"));
    Ok(())
}

fn check_empty(path: &Path) -> Result<()> {
    ensure!(!path.is_file(), "{} is a file; choose a new or empty folder", path.display());
    let entries = match fs::read_dir(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.with_context(|| format!("cannot read {}", path.display()))?,
    };
    for entry in entries {
        let name = entry?.file_name();
        // A fresh repository, or a folder that has only been looked at, counts as empty.
        if name != ".git" && name != ".DS_Store" {
            bail!("{} holds `{}`; choose a new or empty folder", path.display(), name.display());
        }
    }
    Ok(())
}
