//! A study checks that it repeats, as it runs and whenever it uses saved runs.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use sim_stats::Counter;
use sim_study::{Simulation, Study, StudyError, is_rerun};
use sim_sync::Resource;
use tracing::span::{Attributes, Id};
use tracing::{Dispatch, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::folder::Scratch;
use crate::support::{Dice, Ran, assert_says, replication};

#[track_caller]
fn assert_differs(ran: Ran, how: &str) {
    assert_says(&ran.err, "the study does not repeat");
    assert_says(&ran.err, how);
    assert_eq!((ran.code, &*ran.out), (ExitCode::FAILURE, ""));
}

fn count_from(path: PathBuf) {
    Counter::new("n").add(fs::read_to_string(path).unwrap().parse().unwrap());
}

/// Counts the number in `0.txt`, or in the file that its parameter names, without dwell's readers.
fn reader(scratch: &Scratch) -> Study<Dice> {
    scratch.write("0.txt", "1");
    let folder = scratch.path("");
    let model = async move |dice: Dice| count_from(folder.join(format!("{}.txt", dice.stream)));
    Study::new(model, Dice { mean: 0.0, stream: 0 })
}

/// Counts how many runs came before it.
fn stateful() -> (Study<()>, Arc<AtomicUsize>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let count = runs.clone();
    (Study::new(async move |()| Counter::new("n").add(count.fetch_add(1, Relaxed)), ()), runs)
}

#[test]
fn a_model_that_walks_a_hash_map_is_an_error() {
    let model = async |()| {
        // Two maps of 100 keys all but never have one order.
        let map: HashMap<_, _> = (0..100).map(|key| (key, ())).collect();
        map.keys().enumerate().for_each(|(at, key)| Counter::new(format!("c{key}")).add(at));
    };
    let error = Study::new(model, ()).run().unwrap_err();
    assert!(matches!(error, StudyError::Unrepeatable(_)));
    for cause in ["`std::fs`", "`futures::select!`", "`HashMap`"] {
        assert_says(&error, cause);
    }
    assert!(Study::new(model, ()).check_repeats(false).run().is_ok());
}

#[test]
fn the_order_in_which_things_are_made_and_undefined_outputs_are_no_difference() {
    let model = async |()| {
        let names = if is_rerun() { ["a", "b"] } else { ["b", "a"] };
        names.into_iter().for_each(|name| drop(Resource::new(name, 1)));
    };
    Study::new(model, ()).output("never", |_| None).run().unwrap();
    let lone = async |()| {
        if is_rerun() {
            Counter::new("late").increment();
        }
    };
    assert_says(Study::new(lone, ()).run().unwrap_err(), "was undefined, and is 1");
}

#[test]
fn a_fresh_study_spends_under_a_twentieth_on_the_check() {
    for (flags, runs, reruns) in [
        ("--replications 20", 20, 0),
        ("--replications 21", 21, 1),
        ("--batches 30 --until 1", 1, 0),
        ("--replications 1000", 1000, 2),
        ("--replications 30 --sweep stream=1..=3", 90, 4),
        ("--replications 2 --sweep stream=1..=50", 100, 4),
    ] {
        let counts = Arc::new(Mutex::new([0, 0]));
        let counted = counts.clone();
        let model = async move |_| counted.lock().unwrap()[usize::from(is_rerun())] += 1;
        let study = Study::new(model, Dice { mean: 0.0, stream: 0 });
        assert_eq!(Scratch::new().run(&study, flags).code, ExitCode::SUCCESS);
        assert_eq!(*counts.lock().unwrap(), [runs, reruns], "{flags}");
    }
}

#[test]
fn a_long_study_fails_at_its_start() {
    let (study, runs) = stateful();
    assert_says(study.replications(1000).threads(1).run().unwrap_err(), "was 0, and is 1");
    assert_eq!(runs.load(Relaxed), 2);
}

#[test]
fn a_file_that_changes_while_a_study_runs_spoils_its_saved_runs() {
    let scratch = Scratch::new();
    scratch.write("n.txt", "1");
    let path = scratch.path("n.txt");
    let model = async move |()| {
        if replication() == 15 {
            fs::write(&path, "2").unwrap();
        }
        count_from(path.clone());
    };
    let study = Study::new(model, ()).threads(1);
    assert_differs(scratch.run(&study, "--out ~/out"), "was 1, and is 2");
    // The first runs would now pass a check, though the last ones are from the other file.
    scratch.write("n.txt", "1");
    for command in ["--out ~/out", "merge ~/out"] {
        scratch.run(&study, command).assert_refused("parts/1-of-1.bin, did not repeat");
    }
}

#[test]
fn saved_runs_are_not_reused_once_a_file_of_the_models_own_has_changed() {
    for flags in ["", "--replications 1", "--batches 2 --until 1", "--shard 1/2", "--precision 5%"]
    {
        let scratch = Scratch::new();
        let (study, command) = (reader(&scratch), format!("{flags} --out ~/out"));
        // Batches start after time 0, so the count is given to each as an output.
        let path = scratch.path("0.txt");
        let study = study.output("own", move |_| fs::read_to_string(&path).ok()?.parse().ok());
        let first = scratch.run(&study, &command);
        let before = scratch.contents("out");
        scratch.write("0.txt", "2");
        assert_differs(scratch.run(&study, &command), "was 1 in out/parts/1-of-");
        assert_eq!(scratch.contents("out"), before);
        scratch.write("0.txt", "1");
        let again = scratch.run(&study, &command);
        assert_eq!((again.code, again.out), (ExitCode::SUCCESS, first.out));
    }
}

#[test]
fn a_resumed_study_checks_each_scenario_before_it_adds_anything() {
    let scratch = Scratch::new();
    let study = reader(&scratch).sweep("stream", "0..=2").replications(4);
    scratch.write("1.txt", "1");
    scratch.write("2.txt", "1");
    assert_eq!(scratch.run(&study, "--out ~/out --shard 1/2").code, ExitCode::SUCCESS);
    scratch.write("1.txt", "5");
    let before = scratch.contents("out");
    assert_differs(scratch.run(&study, "--out ~/out"), "of scenario `stream=1` was 1");
    assert_eq!(scratch.contents("out"), before);
}

#[test]
fn state_that_outlives_a_run_is_seen_by_the_next_launch() {
    let (scratch, (study, runs)) = (Scratch::new(), stateful());
    let command = "--replications 5 --threads 1 --out ~/out";
    assert_eq!(scratch.run(&study, command).code, ExitCode::SUCCESS);
    runs.store(0, Relaxed);
    assert_differs(scratch.run(&study, command), "was 1 in out/parts/1-of-1.bin, and is 0");
}

#[test]
fn shards_that_read_different_files_of_their_own_are_not_merged() {
    let scratch = Scratch::new();
    let study = reader(&scratch);
    for (shard, number) in [(1, "1"), (2, "2"), (3, "1")] {
        scratch.write("0.txt", number);
        scratch.run(&study, &format!("--out ~/out --shard {shard}/3"));
    }
    assert_differs(scratch.run(&study, "merge ~/out"), "was 2 in out/parts/2-of-3.bin, and is 1");
    assert!(!scratch.path("out/summary.csv").exists());
}

#[test]
fn merge_still_prints_a_finished_study_and_keeps_its_report() {
    let scratch = Scratch::new();
    let study = reader(&scratch);
    let saved = scratch.run(&study, "--out ~/out --format json").json();
    let before = scratch.contents("out");
    scratch.write("0.txt", "2");
    let changed = scratch.run(&study, "merge ~/out --format json");
    assert_says(&changed.err, "the model no longer gives them");
    fs::remove_file(scratch.path("0.txt")).unwrap();
    let gone = scratch.run(&study, "merge ~/out --format json");
    assert_eq!((changed.json(), gone.json()), (saved.clone(), saved));
    assert_eq!(scratch.contents("out"), before);
}

#[test]
fn a_models_own_records_and_observers_have_each_replication_once() {
    struct Spans(Arc<AtomicUsize>);

    impl<S: Subscriber> Layer<S> for Spans {
        fn on_new_span(&self, _: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    let (scratch, log) = (Scratch::new(), Arc::new(Mutex::new(Vec::new())));
    let own = log.clone();
    let model = async move || {
        Resource::new("clerk", 1).serve(1.0).await;
        own.lock().unwrap().extend((!is_rerun()).then(replication));
    };
    let heard = Arc::new(AtomicUsize::new(0));
    let observer = Dispatch::new(tracing_subscriber::registry().with(Spans(heard.clone())));
    let simulation = Simulation::new().observe(observer);
    simulation.run(model()).unwrap();
    let spans_in_a_run = heard.swap(0, Relaxed);
    log.lock().unwrap().clear();

    let study =
        Study::new(async move |()| model().await, ()).simulation(move |()| simulation.clone());
    for command in ["--out ~/out --threads 1", "--out ~/out", "merge ~/out"] {
        assert_eq!(scratch.run(&study, command).code, ExitCode::SUCCESS);
    }
    assert_eq!(*log.lock().unwrap(), Vec::from_iter(1..=30));
    assert!(spans_in_a_run > 0);
    assert_eq!(heard.load(Relaxed), 30 * spans_in_a_run);
}
