//! A saved study that is extended, or whose runs come in rounds.

use std::fs::{self, File};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use crate::decisions::{SEARCH, clinic};
use crate::folder::Scratch;
use crate::support::{assert_says, dice};

#[test]
fn an_extended_study_runs_only_what_is_new() {
    let (scratch, (study, runs)) = (Scratch::new(), clinic());
    let study = study.check_repeats(false);
    for (flags, new) in [
        ("--sweep doctors=2,3 --replications 10", 20),
        ("--sweep doctors=2,3 --replications 15", 10),
        ("--sweep doctors=1..=3 --replications 15", 15),
        ("--sweep doctors=1..=3 --replications 15 --require wait.mean<=8", 0),
        ("--sweep doctors=1..=3 --replications 20 --precision wait.mean=1", 15),
    ] {
        let expected = scratch.run(&study, &format!("{flags} --format json")).json();
        runs.store(0, Relaxed);
        assert_eq!(
            scratch.run(&study, &format!("{flags} --out ~/out --format json")).json(),
            expected
        );
        // The report's diagram needs no run, since nobody goes anywhere.
        assert_eq!(runs.load(Relaxed), new, "{flags}");
        assert_eq!(scratch.run(&dice(0.0), "merge ~/out --format json").json(), expected);
    }
    let before = scratch.contents("out");
    scratch.run(&study, "--sweep doctors=2..=4 --out ~/out").assert_refused("a different study");
    let finer = "--sweep doctors=1..=3 --out ~/out --precision";
    scratch
        .run(&study, &format!("{finer} wiat.mean=0.1 --replications 20"))
        .assert_refused("wait.mean");
    assert_eq!(scratch.contents("out"), before);
}

#[test]
fn shards_extend_a_study_with_the_runs_of_any_earlier_shard() {
    let (scratch, (study, runs)) = (Scratch::new(), clinic());
    let study = study.check_repeats(false).sweep("doctors", "1..=3");
    for (count, shard) in [(4, 1), (4, 2), (5, 1), (5, 2)] {
        let ran =
            scratch.run(&study, &format!("--replications {count} --shard {shard}/2 --out ~/out"));
        assert_eq!(ran.code, ExitCode::SUCCESS, "{}", ran.err);
    }
    assert_eq!(runs.load(Relaxed), 15);
    let whole = scratch.run(&study, "--replications 5 --format json").json();
    assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), whole);
}

#[test]
fn a_search_that_is_cut_short_resumes_and_opens_without_its_program() {
    let (scratch, (study, runs)) = (Scratch::new(), clinic());
    let command = format!("{SEARCH} --out ~/out --format json");
    let expected = scratch.run(&study, &format!("{SEARCH} --format json")).json();
    let all = runs.load(Relaxed);
    assert_eq!(scratch.run(&study, &command).json(), expected);
    assert_says(scratch.read("out/report.html"), "Best found");

    let journal = File::options().write(true).open(scratch.path("out/parts/1-of-1.bin")).unwrap();
    journal.set_len(journal.metadata().unwrap().len() / 2).unwrap();
    scratch.run(&study, "merge ~/out").assert_refused("it is unfinished");
    runs.store(0, Relaxed);
    assert_eq!(scratch.run(&study, &command).json(), expected);
    assert!((all / 4..all * 3 / 4).contains(&runs.load(Relaxed)), "{runs:?} of {all}");
    assert_eq!(scratch.run(&dice(0.0), "merge ~/out --format json").json(), expected);

    let edited = scratch.read("out/manifest.json").replace("\"nurses\": 5", "\"nurses\": 4");
    fs::write(scratch.path("out/manifest.json"), edited).unwrap();
    scratch.run(&study, "merge ~/out").assert_refused("was changed after it was saved");
}

#[test]
fn shards_in_rounds_give_the_unsplit_answer() {
    for flags in [
        "--precision wait.mean=0.03",
        "--sweep doctors=2..=4 --minimize doctors --require wait.mean<=7.04 --indifference 1",
        "--search doctors=1..=9 --minimize doctors --require wait.mean<=5.2 --budget 150",
    ] {
        let (scratch, study) = (Scratch::new(), clinic().0);
        let merged = (0..50).find_map(|_| {
            for shard in 1..=2 {
                let ran = scratch.run(&study, &format!("{flags} --shard {shard}/2 --out ~/out"));
                assert_says(&ran.err, "has done its part of this round");
            }
            Some(scratch.run(&study, "merge ~/out --format json"))
                .filter(|it| it.code == ExitCode::SUCCESS)
        });
        assert_eq!(
            merged.unwrap().json(),
            scratch.run(&study, &format!("{flags} --format json")).json()
        );
    }
}
