//! Lists and runs the models in `examples/`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::cargo::{root, run_program};

/// Each example's name, with the first line of its documentation.
fn examples() -> Result<BTreeMap<String, String>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root().join("examples"))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".rs") {
            let source = fs::read_to_string(entry.path())?;
            let summary = source.lines().find_map(|line| line.strip_prefix("//! "));
            found.insert(name.to_owned(), summary.unwrap_or_default().to_owned());
        }
    }
    Ok(found)
}

pub(crate) fn list() -> Result<()> {
    let examples = examples()?;
    let width = examples.keys().map(String::len).max().unwrap_or(0);
    for (name, summary) in examples {
        println!("{name:width$}  {summary}");
    }
    Ok(())
}

pub(crate) fn run(name: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let name = name.to_string_lossy();
    let names: Vec<String> = examples()?.into_keys().collect();
    if !names.iter().any(|known| *known == name) {
        bail!("there is no example `{name}`; the examples are {}", names.join(", "));
    }
    run_program("dwell-examples", &name, "release", args)
}
