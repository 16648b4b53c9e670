//! A saved study outlives its program, and ends with the same numbers.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

const PROGRAM: &str = env!("CARGO_BIN_EXE_pharmacy");
const STUDY: [&str; 3] = ["--replications=300", "--threads=1", "--format=json"];

/// Starts the study in a shell, after the commands in `before`.
fn study(before: &str, folder: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{before} exec \"$@\"")).args(["sh", PROGRAM]);
    shell.args(STUDY).arg("--out").arg(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// Sends a signal as soon as the study has saved some more.
fn signalled(signal: &str, folder: &Path) -> Output {
    let saved = || fs::metadata(folder.join("parts/1-of-1.bin")).map_or(0, |file| file.len());
    let enough = saved() + 30_000;
    let mut child = study("", folder).spawn().unwrap();
    while saved() < enough && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap();
    child.wait_with_output().unwrap()
}

#[track_caller]
fn assert_says(output: &Output, code: i32, part: &str) {
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(code) && notes.contains(part), "{output:?}");
}

#[test]
fn a_study_survives_a_full_disk_a_kill_and_ctrl_c() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();

    // A limit on the size of files fails a write half way, as a full disk does.
    let full = study("trap '' XFSZ; ulimit -f 100;", folder).output().unwrap();
    assert_says(&full, 1, "the same command goes on from there");
    assert_eq!(signalled("KILL", folder).status.code(), None);
    assert_says(&signalled("INT", folder), 130, "the same command resumes");
    assert!(!folder.join("summary.csv").exists());

    let resumed = study("", folder).output().unwrap();
    assert_says(&resumed, 0, "Resuming");
    assert_eq!(String::from_utf8(resumed.stdout).unwrap(), crate::output(PROGRAM, &STUDY));
}
