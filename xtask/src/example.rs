//! Lists and runs the models in `examples/`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::cargo::{root, run_program};

/// One line of the list of programs in `examples/Cargo.toml`.
struct Example {
    name: &'static str,
    path: &'static str,
    /// The feature that it requires, or nothing.
    feature: &'static str,
}

fn examples() -> impl Iterator<Item = Example> {
    include_str!("../../examples/Cargo.toml").lines().filter_map(|line| {
        let quoted_after = |start: &str| line.split_once(start)?.1.split('"').nth(1);
        Some(Example {
            name: quoted_after("{ name")?,
            path: quoted_after("path")?,
            feature: quoted_after("required-features").unwrap_or_default(),
        })
    })
}

/// Prints each example's name, with the first line of its documentation.
pub(crate) fn list() -> Result<()> {
    let width = examples().map(|example| example.name.len()).max().unwrap_or(0);
    for (heading, is_textbook) in [
        ("Models to copy from, in examples/:", false),
        ("\nModels on a textbook's numbered streams, in examples/textbook/:", true),
    ] {
        println!("{heading}");
        for example in examples().filter(|it| it.path.starts_with("textbook/") == is_textbook) {
            let source = fs::read_to_string(root().join("examples").join(example.path))?;
            let summary = source.lines().find_map(|line| line.strip_prefix("//! "));
            println!("  {:width$}  {}", example.name, summary.unwrap_or_default());
        }
    }
    Ok(())
}

pub(crate) fn run(name: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let Some(example) = examples().find(|example| example.name == name) else {
        let names: Vec<_> = examples().map(|example| example.name).collect();
        bail!("there is no example `{}`; the examples are {}", name.display(), names.join(", "));
    };
    let options = ["--release", "--no-default-features", "--features", example.feature];
    run_program("dwell-examples", example.name, &options, args)
}
