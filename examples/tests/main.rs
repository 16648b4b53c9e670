//! Runs each example and holds its output to theory or to published figures.

/// Runs the example `$name` with any arguments, and gives its standard output.
macro_rules! example {
    ($name:literal $(, $arg:expr)* $(,)?) => {
        $crate::output(env!(concat!("CARGO_BIN_EXE_", $name)), &[$($arg),*])
    };
}

#[macro_use]
mod outputs;

mod bank;
mod comparisons;
mod crashes;
mod forecast;
mod health;
mod inputs;
mod inventory;
mod ksl_tables;
mod movement;
mod pools;
mod reasoned;
mod references;
mod traces;
mod tracing;

use std::process::Command;

#[track_caller]
fn output(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output().expect("the example has been built");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("examples print UTF-8")
}

/// The numbers on the first line that starts with `label`.
#[track_caller]
fn row(output: &str, label: &str) -> Vec<f64> {
    let line = output.lines().find_map(|line| line.strip_prefix(label));
    let line = line.unwrap_or_else(|| panic!("no `{label}` in:\n{output}"));
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}
