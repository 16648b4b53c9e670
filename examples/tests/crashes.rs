//! A saved study outlives its program, and ends with the same numbers.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

const PROGRAM: &str = env!("CARGO_BIN_EXE_pharmacy");
const STUDY: [&str; 3] = ["--replications=300", "--threads=1", "--format=json"];

/// Starts the study in a shell, after the commands in `before`.
fn study(before: &str, folder: &Path) -> Command {
    // Tests that run in the background would hand on an ignored Ctrl-C.
    let mut shell = Command::new("env");
    shell
        .args(["--default-signal=INT", "sh", "-c"])
        .arg(format!("{before} exec \"$@\""))
        .args(["sh", PROGRAM]);
    shell.args(STUDY).arg("--out").arg(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// Sends a signal as soon as the study has saved some more.
fn signalled(before: &str, signal: &str, folder: &Path) -> Output {
    let parts = || fs::read_dir(folder.join("parts")).into_iter().flatten();
    let saved = || parts().map(|part| part.unwrap().metadata().unwrap().len()).sum::<u64>();
    let enough = saved() + 30_000;
    let mut child = study(before, folder).spawn().unwrap();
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
    assert_eq!(signalled("", "KILL", folder).status.code(), None);
    assert_says(&signalled("", "INT", folder), 130, "the same command resumes");
    assert!(!folder.join("summary.csv").exists());

    let resumed = study("", folder).output().unwrap();
    assert_says(&resumed, 0, "Resuming");
    assert_eq!(String::from_utf8(resumed.stdout).unwrap(), crate::output(PROGRAM, &STUDY));
}

#[test]
fn a_program_keeps_its_own_treatment_of_ctrl_c() {
    let folder = tempfile::tempdir().unwrap();
    assert_says(&signalled("trap '' INT;", "INT", folder.path()), 0, "The results are saved");
}
