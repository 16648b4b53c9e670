//! `--shard` and `merge`. `cargo xtask slurm` tests `submit` on a cluster.

use std::process::ExitCode;
use std::{fs, thread};

use sim_data::FromFile;
use sim_random::{Empirical, Random};
use sim_stats::Tally;
use sim_study::Study;

use crate::folder::Scratch;
use crate::support::{Ran, assert_says, dice, queue, replication};

#[track_caller]
fn assert_done(ran: Ran) {
    assert_eq!((ran.code, &*ran.out), (ExitCode::SUCCESS, ""), "{}", ran.err);
}

#[test]
fn shards_that_share_a_folder_merge_to_the_unsplit_study() {
    let (scratch, study) = (Scratch::new(), queue(1.2, 10.0, 200.0));
    let flags = "--sweep clerks=1..=3 --replications 12 --minimize clerks.wait.mean";
    scratch.run(&study, &format!("{flags} --out ~/whole --format json")).json();
    thread::scope(|scope| {
        for shard in 1..=7 {
            let (scratch, study) = (&scratch, &study);
            let args = format!("{flags} --out ~/split --shard {shard}/7");
            scope.spawn(move || assert_done(scratch.run(study, &args)));
        }
    });
    for format in ["text", "json", "csv"] {
        let merged = scratch.run(&study, &format!("merge ~/split --format {format}"));
        assert_eq!(merged.out, scratch.run(&study, &format!("{flags} --format {format}")).out);
    }
    assert_eq!(scratch.tables("split"), scratch.tables("whole"));
}

#[test]
fn merge_names_each_shard_that_is_missing_unfinished_or_foreign() {
    let (scratch, study) = (Scratch::new(), dice(1.0));
    for shard in [1, 3] {
        assert_done(scratch.run(&study, &format!("--out ~/out --shard {shard}/6")));
    }
    let third = fs::read(scratch.path("out/parts/3-of-6.bin")).unwrap();
    fs::write(scratch.path("out/parts/3-of-6.bin"), &third[..third.len() - 1]).unwrap();
    assert_done(scratch.run(&study, "--out ~/other --seed 1 --shard 2/6"));
    let foreign = scratch.path("out/parts/2-of-6.bin");
    fs::copy(scratch.path("other/parts/2-of-6.bin"), &foreign).unwrap();

    let refused = scratch.run(&study, "merge ~/out");
    refused.assert_refused("shard 2 of 6, in parts/2-of-6.bin, is from another study");
    refused.assert_refused("missing: shards 2,4-6 of 6 unfinished: shard 3 of 6");
    scratch.run(&study, "--out ~/out --shard 2/6").assert_refused("is from another study");
    assert!(!scratch.path("out/summary.csv").exists());

    fs::remove_file(foreign).unwrap();
    let finished = scratch.run(&study, "--out ~/out --format json");
    assert_says(&finished.err, "Resuming: 9 runs");
    assert_eq!(finished.json(), scratch.run(&study, "--format json").json());
}

#[test]
fn shards_that_read_different_data_are_never_joined() {
    let scratch = Scratch::new();
    let path = scratch.path("data.csv");
    let model =
        async move |()| Tally::new("x").record(Random::new("x", Empirical::file(&path)).draw());
    let study = Study::new(model, ());
    scratch.write("data.csv", "1");
    assert_done(scratch.run(&study, "--out ~/out --shard 1/2"));
    scratch.write("data.csv", "2");
    scratch.run(&study, "--out ~/out --shard 2/2").assert_refused("(data.csv has changed)");

    assert_done(scratch.run(&study, "--out ~/other --shard 2/2"));
    fs::copy(scratch.path("other/parts/2-of-2.bin"), scratch.path("out/parts/2-of-2.bin")).unwrap();
    scratch.run(&study, "merge ~/out").assert_refused("it read a different data.csv");
}

#[test]
fn a_copied_shard_is_not_resumed_with_other_data() {
    let scratch = Scratch::new();
    let path = scratch.path("data.csv");
    // Only a late run reads the file, so no check of an early one would notice it.
    let model = async move |()| drop((replication() == 29).then(|| Empirical::file(&path)));
    let study = Study::new(model, ());
    scratch.write("data.csv", "1");
    assert_done(scratch.run(&study, "--out ~/other --shard 1/2"));
    assert_done(scratch.run(&study, "--out ~/out --shard 2/2"));
    fs::copy(scratch.path("other/parts/1-of-2.bin"), scratch.path("out/parts/1-of-2.bin")).unwrap();
    scratch.write("data.csv", "2");
    scratch.run(&study, "--out ~/out").assert_refused("(data.csv has changed)");
}

/// A program on another node looks like this where locks hold on one node alone.
#[test]
fn the_files_of_a_program_that_holds_no_lock_are_neither_removed_nor_shared() {
    let (scratch, study) = (Scratch::new(), dice(1.0));
    assert_done(scratch.run(&study, "--out ~/out --shard 1/2"));
    let journal = scratch.path("out/parts/1-of-2.bin");
    let whole = fs::read(&journal).unwrap();
    let so_far = &whole[..whole.len() - 9];
    fs::write(&journal, so_far).unwrap();
    scratch.write("out/.dwell-unfinished-abc123", "half a table");

    assert_done(scratch.run(&study, "--out ~/out --shard 1/2"));
    assert_done(scratch.run(&study, "--out ~/out --shard 2/2"));
    let expected = scratch.run(&study, "--format json").json();
    assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), expected);
    assert!(fs::read(&journal).unwrap() == so_far);
    assert_eq!(scratch.read("out/.dwell-unfinished-abc123"), "half a table");

    // The other program finishes too, so that one run is saved twice.
    fs::write(&journal, &whole).unwrap();
    assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), expected);
}

#[test]
fn shards_with_nothing_to_run_are_not_needed() {
    let scratch = Scratch::new();
    for shard in [1, 2, 9] {
        let args = format!("--replications 2 --out ~/out --shard {shard}/9");
        assert_done(scratch.run(&dice(1.0), &args));
    }
    assert_eq!(scratch.run(&dice(1.0), "merge ~/out --format json").json()["replications"], 2);
}

#[test]
fn what_cannot_be_split_is_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    for (args, why) in [
        ("--shard 0/4 --out ~/out", "with I from 1 to N"),
        ("--shard 5/4 --out ~/out", "with I from 1 to N"),
        ("--shard 1/4", "--out"),
        ("submit --shards 4 --out ~/out -- --array=1-2", "`--array=1-2` cannot be passed"),
    ] {
        scratch.run(&dice(1.0), args).assert_refused(why);
    }
    assert!(!scratch.path("out").exists());
}
