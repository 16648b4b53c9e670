//! `--out`: what is written, how it resumes, and what it leaves alone.

use std::fs::{self, File};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use sim_random::{Normal, Random};
use sim_stats::{Counter, Tally};
use sim_study::{Study, is_rerun};

use crate::folder::{Scratch, files_in};
use crate::support::{assert_close, assert_says, dice, queue, replication};

#[test]
fn the_tidy_table_has_a_row_for_each_defined_value_and_no_formula() {
    let model = async |()| Counter::new("@n").increment();
    let study = Study::new(model, ())
        .replications(2)
        .scenario("=1+1, \"so\"", |()| {})
        .output("never", |_| None)
        .output("less", |_| Some(-0.1));
    let scratch = Scratch::new();
    scratch.run(&study, "--out ~/a/b --format json").json();
    let rows = [r#"1,less,-0.1"#, "1,'@n,1.0", "2,less,-0.1", "2,'@n,1.0"];
    let rows = rows.map(|row| format!("\"'=1+1, \"\"so\"\"\",{row}\n")).concat();
    assert_eq!(
        scratch.read("a/b/replications.csv"),
        format!("scenario,replication,output,value\n{rows}")
    );
    assert_eq!(scratch.read("a/b/summary.csv"), scratch.run(&study, "--format csv").out);
}

#[test]
fn batches_have_a_column_of_their_own() {
    let scratch = Scratch::new();
    let printed = scratch.run(&queue(0.5, 0.0, 100.0), "--batches 4 --out ~/out --format json");
    let tidy = scratch.read("out/replications.csv");
    assert!(tidy.starts_with("scenario,replication,batch,output,value\n"));
    assert!(tidy.contains("\nbase,1,4,clerks.capacity.mean,1.0\n"));
    assert_eq!(scratch.run(&dice(0.0), "merge ~/out --format json").json(), printed.json());
}

/// A study that counts its runs, but for its checks. What they measure takes a hundred forms.
fn counted() -> (Study<()>, Arc<AtomicUsize>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let count = runs.clone();
    let model = async move |()| {
        count.fetch_add(usize::from(!is_rerun()), Relaxed);
        Tally::new("x").record(Random::new("x", Normal::mean_sd(10.0, 1.0)).draw());
        Counter::new(format!("n{}", replication() % 100)).increment();
    };
    (Study::new(model, ()), runs)
}

#[test]
fn a_journal_that_is_cut_or_damaged_resumes_to_the_same_numbers() {
    let (scratch, (study, runs)) = (Scratch::new(), counted());
    let command = "--replications 150 --out ~/out --format json";
    let expected = scratch.run(&study, "--replications 150 --format json").json();
    let all = runs.swap(0, Relaxed);
    assert_eq!(scratch.run(&study, command).json(), expected);
    let (tables, journal) = (scratch.tables("out"), scratch.path("out/parts/1-of-1.bin"));
    let whole = fs::read(&journal).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 3] ^= 1;

    for (left, to_run) in [
        (&whole[..], 0..=0),
        (&[&whole[..], &[0; 100]].concat(), 0..=0),
        (&whole[..whole.len() - 1], 1..=1),
        (&flipped, 1..=1),
        (&whole[..whole.len() / 2], all / 3..=all * 2 / 3),
        (&whole[..5], all..=all),
    ] {
        fs::remove_dir_all(scratch.path("out/parts")).unwrap();
        fs::create_dir(scratch.path("out/parts")).unwrap();
        fs::write(&journal, left).unwrap();
        runs.store(0, Relaxed);
        assert_eq!(scratch.run(&study, command).json(), expected);
        assert!(to_run.contains(&runs.load(Relaxed)), "{runs:?} runs, not {to_run:?}");
        assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), expected);
        assert_eq!(scratch.tables("out"), tables);
        assert!(fs::read(&journal).unwrap() == left, "another program's journal was changed");
    }
}

#[test]
fn a_resumed_precision_stops_at_the_same_count() {
    let (scratch, study) = (Scratch::new(), dice(10.0));
    let command = "--precision x.mean=0.15 --out ~/out --format json";
    let expected = scratch.run(&study, command).json();
    let journal = File::options().write(true).open(scratch.path("out/parts/1-of-1.bin")).unwrap();
    journal.set_len(journal.metadata().unwrap().len() / 3).unwrap();
    scratch.run(&study, "merge ~/out").assert_refused("it is unfinished");
    assert_eq!(scratch.run(&study, command).json(), expected);
}

#[test]
fn a_folder_with_anything_else_is_left_as_it_is() {
    let scratch = Scratch::new();
    scratch.run(&dice(1.0), "--out ~/study --format json").json();
    scratch.write("notes/summary.csv", "mine");
    scratch.write("app/manifest.json", r#"{"name": "app"}"#);
    scratch.write("later/manifest.json", r#"{"format": 3}"#);
    let before = scratch.contents("");
    for (args, why) in [
        ("study --seed 5", "a different study (`scenarios.1.seed` was 0 and is now 5)"),
        ("study --set mean=2", "a different study (`parameters.mean` was 1.0 and is now 2.0)"),
        ("study --replications 9 --shard 1/2", "was 30 and is now 9"),
        ("notes", "notes holds `summary.csv`, which is not from a saved study"),
        ("notes/summary.csv", "summary.csv is a file"),
        ("app", "manifest.json is not the manifest of a saved study"),
        ("later", "is in format 3, and this program reads up to 2"),
    ] {
        scratch.run(&dice(1.0), &format!("--out ~/{args}")).assert_refused(why);
    }
    scratch.run(&dice(1.0), "merge ~/notes").assert_refused("notes is not a saved study");
    assert_eq!(scratch.contents(""), before);
}

#[test]
fn a_manifest_whose_design_was_edited_is_refused() {
    let scratch = Scratch::new();
    scratch.run(&dice(1.0), "--out ~/out --format json").json();
    let manifest = scratch.read("out/manifest.json");
    for (key, old, new) in [
        ("confidence", "0.95", "9.5"),
        ("antithetic", "false", "true"),
        ("replications", "30", "0"),
        ("max_replications", "30", "30000000000000"),
        ("batches", "null", "0"),
        ("outputs", "[]", "[\"shifted\"]"),
        ("decimals", "null", "99999"),
    ] {
        let [old, new] = [old, new].map(|value| format!("\"{key}\": {value}"));
        scratch.write("out/manifest.json", &manifest.replace(&old, &new));
        scratch.run(&dice(1.0), "merge ~/out").assert_refused("was changed after it was saved");
    }
}

#[test]
fn another_goal_uses_the_same_runs() {
    let (scratch, (study, runs)) = (Scratch::new(), counted());
    let study = study.scenario("a", |()| {}).scenario("b", |()| {});
    scratch.run(&study, "--out ~/out --minimize x.maen").assert_refused("x.mean");
    scratch.run(&study, "--out ~/out --format json").json();
    runs.store(0, Relaxed);
    let asked = scratch.run(&study, "--out ~/out --maximize x.mean --format json").json();
    assert_eq!((runs.load(Relaxed), asked["best"]["output"].as_str()), (0, Some("x.mean")));
    assert_says(scratch.read("out/report.html"), "--maximize=x.mean");
    assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), asked);
}

#[test]
fn a_misspelt_goal_leaves_a_finished_study_as_it_was() {
    let (scratch, study) = (Scratch::new(), dice(1.0).sweep("mean", "1,2"));
    let saved = scratch.run(&study, "--out ~/out --minimize x.mean --format json").json();
    scratch.run(&study, "--out ~/out --minimize x.maen").assert_refused("x.mean");
    assert_eq!(scratch.run(&study, "merge ~/out --format json").json(), saved);
}

#[test]
fn the_report_passes_on_the_licences_of_all_that_its_scripts_bundle() {
    let scratch = Scratch::new();
    scratch.run(&dice(1.0), "--out ~/out --format json").json();
    let page = scratch.read("out/report.html");
    let notices = page.split_once("<script>/*").unwrap().1.split_once("*/").unwrap().0;
    let holders = ["Mike Bostock", "Observable", "Chris Pettitt", "Mapbox", "Charles Karney"];
    let bundled = ["Robert Penner", "Cynthia Brewer", "Mikola Lysenko"];
    for part in holders.iter().chain(&bundled).chain(&["END OF TERMS AND CONDITIONS"]) {
        assert_says(notices, part);
    }
    assert!(!notices.contains("</") && !notices.contains("<!--"));
}

#[test]
fn a_false_start_leaves_the_folder_free() {
    let scratch = Scratch::new();
    let failing = Study::new(async |()| Err::<(), _>("no"), ());
    assert_eq!(scratch.run(&failing, "--out ~/out").code, ExitCode::FAILURE);
    scratch.run(&dice(1.0), "--out ~/out --precision x.maen=5%").assert_refused("x.mean");
    scratch.run(&dice(1.0), "--out ~/out --format json").json();
}

#[test]
fn a_program_that_is_seen_to_be_running_is_not_joined() {
    let scratch = Scratch::new();
    scratch.run(&dice(1.0), "--out ~/out --format json").json();
    let journal = File::open(scratch.path("out/parts/1-of-1.bin")).unwrap();
    journal.lock().unwrap();
    scratch.run(&dice(1.0), "--out ~/out").assert_refused("another program is still writing");
}

/// The folder was saved by version 0.1.0, and must never be saved afresh.
///
/// In replication r of a run of length 8, r customers come at time 0 to `clerks`, who take 2 each.
/// The scenarios have one clerk and two, three replications each, in two shards.
#[test]
fn format_1_still_opens() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("old/parts")).unwrap();
    for (name, bytes) in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")) {
        fs::write(scratch.path("old").join(name), bytes).unwrap();
    }
    let results = scratch.run(&dice(0.0), "merge ~/old --format json").json();
    // The mean waits are 0, 1 and 2 with one clerk, and 0, 0 and 2/3 with two.
    let wait = |at: usize| &results["scenarios"][at]["outputs"]["clerks.wait.mean"];
    assert_eq!((&wait(0)["mean"], &wait(0)["n"]), (&1.0.into(), &3.into()));
    assert_close(wait(1)["mean"].as_f64().unwrap(), 2.0 / 9.0, 1e-12);
    assert_eq!(results["best"]["scenario"], "clerks=2");
    assert_says(scratch.read("old/replications.csv"), "clerks=1,3,clerks.utilization,0.75");
}

#[test]
fn a_percentile_that_was_not_kept_is_called_so() {
    let (scratch, study) = (Scratch::new(), dice(0.0).replications(2));
    scratch.run(&study, "--out ~/out --statistics p93");
    let show = |pattern| scratch.run(&study, &format!("merge ~/out --show {pattern}"));
    for pattern in ["x.p92", "*.p92"] {
        assert_says(show(pattern).err, "did not keep `p92`; to have it, run the study again with");
    }
    assert_says(show("x.p93").out, "x.p93");
    assert_says(show("y.p93").err, "did you mean `x.p93`?");
}
