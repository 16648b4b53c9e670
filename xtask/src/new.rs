//! Starts a study from the crate in `xtask/template`, which the workspace builds and tests.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};
use toml_writer::ToTomlValue;

use crate::cargo::root;

/// Those of the template, which stand for the new study's.
const NAME: &str = "my-study";
const DWELL: &str = r#""../../crates/dwell""#;

const FILES: [&str; 9] = [
    ".gitignore",
    "Cargo.toml",
    "README.md",
    "clippy.toml",
    "params.toml",
    "scenarios.csv",
    "src/main.rs",
    "src/model.rs",
    "src/tests.rs",
];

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

pub(crate) fn run(path: &Path) -> Result<()> {
    create(path)?;
    println!(
        "Made a study in {}. Run this there:\n\n  \
         cargo run --release -- --params params.toml --scenarios scenarios.csv --out results",
        path.display()
    );
    Ok(())
}

/// Fills a new or empty folder, and names the crate after it.
pub(crate) fn create(path: &Path) -> Result<()> {
    let folder = path::absolute(path).context("the study needs a path")?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    check_empty(path)?;

    let dwell = root().join("crates").join("dwell");
    let dwell = dwell.to_str().context("Cargo needs dwell's path to be Unicode")?.to_toml_value();
    // The lock file gives the study the versions that dwell is tested with.
    let mut files = vec![("Cargo.lock", fs::read_to_string(root().join("Cargo.lock"))?)];
    for file in FILES {
        let text = fs::read_to_string(root().join("xtask/template").join(file))?;
        let text = text.replace(NAME, &name).replace(DWELL, &dwell);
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
    let is_ours = root().join("crates").join(&name).exists();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_study_has_its_own_name_and_finds_dwell() {
        let parent = tempfile::tempdir().unwrap();
        let study = parent.path().join("it's new/port_2");
        create(&study).unwrap();
        let manifest = fs::read_to_string(study.join("Cargo.toml")).unwrap();
        assert!(manifest.contains("name = \"port_2\"") && !manifest.contains("../"), "{manifest}");
        for inner in ["", "src"] {
            for entry in fs::read_dir(root().join("xtask/template").join(inner)).unwrap() {
                let copy = study.join(inner).join(entry.unwrap().file_name());
                assert!(copy.exists(), "{} is missing", copy.display());
            }
        }
    }

    #[test]
    fn nothing_is_overwritten_or_added_to() {
        let parent = tempfile::tempdir().unwrap();
        let (study, notes) = (parent.path().join("port"), parent.path().join("port/notes"));
        fs::create_dir(&study).unwrap();
        fs::write(&notes, "mine").unwrap();
        assert!(create(&study).unwrap_err().to_string().contains("holds `notes`"));
        assert!(create(&notes).unwrap_err().to_string().contains("is a file"));
        assert_eq!(fs::read_dir(&study).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(&notes).unwrap(), "mine");
    }

    #[test]
    fn a_name_that_cargo_could_not_build_makes_no_folder() {
        let parent = tempfile::tempdir().unwrap();
        for name in ["my port", "2nd", "a\"b", "a.b", "dwell", "sim-core", "deps", "COM1", "a/.."] {
            let error = create(&parent.path().join(name)).unwrap_err().to_string();
            assert!(error.contains("named after its folder"), "{name}: {error}");
        }
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }
}
