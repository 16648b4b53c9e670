//! Feeds a fuzzer's bytes to dwell's readers and primitives. `cargo xtask fuzz` runs it.
//!
//! Any input may be refused, but none may panic, hang or take memory out of proportion. All targets
//! are one program, which is built once; `DWELL_FUZZ` names the one to run. Built without
//! cargo-fuzz, it runs the files that it is given, as for a debugger.

#![forbid(unsafe_code)]
#![cfg_attr(fuzzing, no_main)]

mod dates;
mod dist;
#[path = "../../../crates/dwell/tests/model/outputs.rs"]
mod outputs;
#[path = "../../../crates/dwell/tests/model/programs/mod.rs"]
mod programs;
mod studies;
mod tables;
#[path = "../../../crates/sim-table/tests/table/xlsx.rs"]
mod xlsx;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

struct Target {
    run: fn(&[u8]),
    /// Sound inputs, for the fuzzer to start from.
    examples: fn() -> Vec<Vec<u8>>,
}

static TARGET: LazyLock<Target> = LazyLock::new(|| match env::var("DWELL_FUZZ").as_deref() {
    Ok("csv") => tables::CSV,
    Ok("xlsx") => tables::XLSX,
    Ok("dates") => dates::DATES,
    Ok("fit") => tables::FIT,
    Ok("dist") => dist::DIST,
    Ok("params") => studies::PARAMS,
    Ok("flags") => studies::FLAGS,
    Ok("scenarios") => studies::SCENARIOS,
    Ok("manifest") => studies::MANIFEST,
    Ok("journal") => studies::JOURNAL,
    Ok("programs") => PROGRAMS,
    other => panic!("`DWELL_FUZZ` must name a target, but is {other:?}"),
});

/// The first byte chooses a program, and the rest are its dice.
const PROGRAMS: Target = Target {
    run: |bytes| {
        if let [choice, rolls @ ..] = bytes {
            programs::check(programs::ALL[usize::from(*choice) % programs::ALL.len()], 0, rolls);
        }
    },
    examples: || (0..programs::ALL.len() as u8).map(|it| (it..=u8::MAX).collect()).collect(),
};

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|&text| text.into()).collect()
}

/// The folder that `cargo xtask fuzz` gives the target.
fn folder() -> PathBuf {
    env::var_os("DWELL_FUZZ_DIR").expect("`DWELL_FUZZ_DIR` must name a scratch folder").into()
}

fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
}

/// Writes a file for a reader to read.
fn input(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    write(&path, bytes);
    path
}

fn write_examples() {
    for (number, example) in (TARGET.examples)().iter().enumerate() {
        input(&format!("corpus/example-{number}"), example);
    }
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: write_examples(), |bytes: &[u8]| (TARGET.run)(bytes));

#[cfg(not(fuzzing))]
fn main() {
    write_examples();
    env::args_os().skip(1).for_each(|path| (TARGET.run)(&fs::read(path).unwrap()));
}
