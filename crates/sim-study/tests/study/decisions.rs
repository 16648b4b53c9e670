//! Requirements, selection and search. `xtask/proofs` measures their risks over many seeds.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sim_core::TimeUnit;
use sim_random::{Normal, Random};
use sim_stats::Tally;
use sim_study::{Simulation, Study, Verdict};
use sim_sync::Resource;

use crate::folder::Scratch;
use crate::support::{assert_close, assert_says, command, dice, replication};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Staff {
    doctors: u32,
    nurses: u32,
    pace: f64,
}

/// The mean of `wait.mean` is 12 / doctors + 6 / nurses + (pace − 1)², and its deviation 0.1. It
/// counts every run, even those that only check another.
pub(crate) fn clinic() -> (Study<Staff>, Arc<AtomicU64>) {
    let runs = Arc::new(AtomicU64::new(0));
    let count = runs.clone();
    let model = async move |Staff { doctors, nurses, pace }| {
        count.fetch_add(1, Relaxed);
        let mean = 12.0 / f64::from(doctors) + 6.0 / f64::from(nurses) + (pace - 1.0).powi(2);
        Tally::new("wait").record(Random::new("wait", Normal::mean_sd(mean, 0.1)).draw());
    };
    (Study::new(model, Staff { doctors: 2, nurses: 2, pace: 1.0 }).terminating(), runs)
}

const GRID: &str = "--sweep doctors=2..=4 --sweep nurses=2..=4 --minimize '3*doctors + nurses'";

#[test]
fn the_answer_is_the_cheapest_scenario_that_meets_the_requirements() {
    // Three doctors and three nurses wait 6, and four nurses 5.5. Two doctors never reach 7.
    let flags = format!("{GRID} --require 'wait.mean <= 5.8'");
    let results = command(&clinic().0, &format!("{flags} --format json")).json();
    assert_eq!(results["best"]["could_be_best"], json!(["doctors=3, nurses=4"]));
    let verdict = |at: usize| &results["scenarios"][at]["requirements"]["wait.mean <= 5.8"];
    assert_eq!([verdict(4), verdict(5)], ["not_met", "met"]);
    assert_eq!(results["scenarios"][5]["outputs"]["3*doctors + nurses"]["mean"], 13.0);

    let scratch = Scratch::new();
    let text = scratch.run(&clinic().0, &format!("{flags} --out ~/out")).out;
    assert_says(
        &text,
        "Best: `doctors=3, nurses=4` has the lowest 3*doctors + nurses, 13, of those",
    );
    assert_says(&text, "With 95% confidence, every `met` and `not met` is right.");
    assert_says(scratch.read("out/report.html"), "of those shown to meet the requirement");
    assert_says(
        scratch.read("out/decisions.csv"),
        "\"doctors=3, nurses=4\",wait.mean,wait.mean <= 5.8,mean,5.",
    );
}

#[test]
fn a_mean_on_its_bound_is_too_close_to_tell_and_none_may_meet_it() {
    let run = |requirement| command(&clinic().0, &format!("{GRID} --require '{requirement}'")).out;
    assert_says(run("wait.mean<=6"), "Best so far: `doctors=3, nurses=4`");
    assert_says(
        run("wait.mean<=6"),
        "`doctors=3, nurses=3` could be better, but is too close to tell",
    );
    assert_says(run("wait.mean<=4"), "No scenario meets the requirement.");
    assert_says(run("wait.mean<=4.5"), "No scenario is shown to meet the requirement.");
    assert_says(command(&clinic().0, "--require '8 <= wait.mean'").out, "`8 <= wait.mean` is met.");
}

#[test]
fn a_requirement_that_some_runs_lack_gets_no_verdict() {
    let study =
        dice(0.0).output("late[2027-01-04 22:00]", |it| it.get("x.mean").filter(|&x| x < 1.0));
    let results = study.require("2 * late[2027-01-04 22:00] <= 50").run().unwrap();
    assert_eq!(results.at(0).verdict(), Verdict::NoValue);
}

#[test]
fn a_selection_stops_running_those_that_have_lost() {
    let study = dice(0.0).sweep("mean", "3,0.5,0,4").independent().minimize("x.mean");
    let results = study.indifference(0.25).run().unwrap();
    let counts = Vec::from_iter(results.scenarios().map(|it| it.replications()));
    assert!(counts[0] == 20 && counts[3] == 20 && counts[1] > 20, "{counts:?}");
    let found = results.conclusions().found.as_ref().unwrap();
    assert_eq!(found.scenario.as_deref(), Some("mean=0"));
    let (goal, table) = (found.goal.unwrap(), results.at(2).estimates_so_far("x.mean", |_| true));
    assert!(table.iter().all(|it| it.mean != goal.mean), "the estimate is from the same runs");
    assert_eq!(found.runs, counts.iter().sum::<u64>() + 2 * goal.n as u64);
    assert_says(&results, "none of the 4 scenarios is better by 0.25");
}

#[test]
fn a_selection_runs_a_close_requirement_until_it_is_settled() {
    let flags = format!("{GRID} --require wait.mean<=6.03 --indifference 1 --format json");
    let results = command(&clinic().0, &flags).json();
    assert_eq!(results["found"]["parameters"], json!({"doctors": 3, "nurses": 3}));
    let count = |at: usize| results["scenarios"][at]["outputs"]["wait.mean"]["n"].as_u64().unwrap();
    assert!(count(4) > 20 && count(5) == 20);
}

pub(crate) const SEARCH: &str = "--search doctors=1..=11 --search Nurses=1..=11 --search pace=0..=3 \
    --require 'doctors + nurses = 12' --minimize wait.mean --budget 600";

#[test]
fn a_search_keeps_to_an_equality_and_to_its_budget_on_any_threads() {
    let (study, runs) = clinic();
    let results = command(&study, &format!("{SEARCH} --threads 1 --format json")).json();
    let (found, runs) = (&results["found"], runs.load(Relaxed));
    // 12/7 + 6/5 is the least of any split of 12.
    assert_eq!([&found["parameters"]["doctors"], &found["parameters"]["nurses"]], [7, 5]);
    assert!((found["parameters"]["pace"].as_f64().unwrap() - 1.0).abs() < 0.05);
    assert!(found["runs"] == runs && runs <= 600, "{runs} runs: {found}");
    assert!(
        (found["difference"]["mean"].as_f64().unwrap() - (12.0 / 7.0 + 1.2 - 9.0)).abs() < 0.01
    );
    assert_eq!(command(&study, &format!("{SEARCH} --threads 3 --format json")).json(), results);
}

#[test]
fn a_search_gives_no_answer_that_is_not_shown_to_be_enough() {
    let search = "--search doctors=1..=9 --minimize doctors --budget 200 --format json";
    let found =
        |bound| command(&clinic().0, &format!("{search} --require wait.mean<={bound}")).json();
    assert_eq!(found(5.2)["found"]["parameters"], json!({"doctors": 6}));
    assert_eq!(found(3.0)["found"]["parameters"], json!(null));
}

#[test]
fn a_run_that_fails_in_a_search_can_be_replayed() {
    let model = async |it: Staff| match it.doctors > 2 && replication() > 1_000 {
        true => Err(format!("too many in {}", replication())),
        false => Ok(()),
    };
    let study = Study::new(model, Staff { doctors: 2, nurses: 2, pace: 1.0 });
    let failed = command(&study, "--search doctors=1..=9 --minimize doctors").err;
    let (fault, repeat) = failed.split_once("To repeat it: model ").unwrap();
    assert_says(command(&study, repeat).err, fault.split_once("too many").unwrap().1.trim());
}

#[test]
fn what_cannot_be_answered_is_refused_before_any_run() {
    let (study, runs) = clinic();
    for (flags, why) in [
        ("--search doctors=5..=2 --minimize doctors", "the range is empty"),
        ("--search doctors=2..2 --minimize doctors", "the range is empty"),
        ("--search doctors=1.5..=4 --minimize doctors", "expected a whole number"),
        ("--search doctros=1..=4 --minimize doctors", "did you mean `doctors`?"),
        ("--search doctors=1..=4", "needs a goal"),
        ("--search doctors=1..=4 --minimize doctors --budget 99", "give at least 150"),
        ("--search doctors=1..=4 --minimize doctors --require 2*doctors=5", "no setting within"),
        ("--search doctors=1..=4 --search DOCTORS=1..=2 --minimize doctors", "given twice"),
        ("--search doctors=1..=4 --minimize doctors --sweep nurses=1,2", "their own scenarios"),
        ("--budget 500", "a `budget` is for"),
        ("--require wait.mean", "a requirement is written as"),
        ("--indifference 0 --minimize doctors", "must be above 0"),
        ("--vary pace=0%", "a size above 0"),
        ("--vary doctors=3", "expected a whole number"),
        ("--uncertain 'pace=uniform(0, 1)' --budget 100", "too small"),
        ("--uncertain 'doctors=normal(mean=3, sd=2)'", "expected a whole number"),
        ("--warm-up auto", "does not go with a terminating study"),
    ] {
        command(&study, flags).assert_refused(why);
    }
    assert_eq!(runs.load(Relaxed), 0);

    // Which outputs there are shows only in a run.
    command(&study, "--search doctors=1..=9 --minimize 'wiat.mean + doctors'")
        .assert_refused("did you mean `wait.mean`?");
    assert!(runs.load(Relaxed) <= 8);
    command(&study, "--require wait.mean=5").assert_refused("use `<=` or `>=`");
    let twice = study.output("pace", |_| Some(1.0));
    command(&twice, "--minimize 2*pace").assert_refused("both an output and a parameter");
}

#[test]
fn a_requirement_allows_for_the_rounding_of_a_percentile() {
    // The 90th percentile is 24.1, which seven significant bits make 24.
    let verdict = |count: usize, requirement| {
        let model = async move |()| {
            (0..count).for_each(|at| Tally::new("stay").record([19.1, 24.1][at % 2]));
        };
        Study::new(model, ()).terminating().require(requirement).run().unwrap().at(0).verdict()
    };
    assert_eq!(verdict(2_000, "stay.p90 <= 24.05"), Verdict::TooCloseToTell);
    assert_eq!(verdict(2_000, "stay.p90 <= 24.5"), Verdict::Met);
    assert_eq!(verdict(400, "stay.p90 <= 24.05"), Verdict::NotMet);
}

#[test]
fn a_requirement_that_is_too_close_to_tell_gives_the_interval_that_holds_its_bound() {
    // 1 to 5 have a mean of 3, a standard error of 0.7071 and no skewness. With t = 2.776, the reach
    // is t + √(6/5) (2t² + 1) / (6√5) = 4.117 errors, where the printed ± is 2.0.
    let model = async |shift: f64| Tally::new("x").record(shift + replication() as f64);
    let study = Study::new(model, 0.0).terminating().replications(5).require("x.mean<=5.5");
    let scratch = Scratch::new();
    let text = scratch.run(&study, "--out ~/out").out;
    assert_says(&text, "`x.mean<=5.5` is too close to tell.");
    assert_says(&text, "a wider interval than the ±, which is 0.0 to 6.0 for x.mean.");
    assert_says(scratch.read("out/report.html"), "could be 0.0 to 6.0");
    assert_says(scratch.read("out/decisions.csv"), "x.mean<=5.5,high,5.91");
    let scenario = &command(&study, "--format json").json()["scenarios"][0];
    let high = scenario["requirement_intervals"]["x.mean<=5.5"][1].as_f64().unwrap();
    assert_close(high, 3.0 + 4.117 * 0.5_f64.sqrt(), 1e-4);

    // With two scenarios t = 3.495, and the reach is 5.572 errors. The second has lost anyway.
    let two = study.scenario("low", |it| *it = -9.0).scenario("high", |_| {}).minimize("x.mean");
    assert_says(two.run().unwrap(), "higher too close to tell -1.0 to 7.0");
}

#[test]
fn a_selection_keeps_the_interval_of_each_verdict() {
    let study = clinic().0.sweep("doctors", "2..=4").minimize("doctors").require("wait.mean<=7");
    let results = study.indifference(1.0).max_replications(40).run().unwrap();
    let judged = &results.requirements()[0];
    assert_eq!(judged.verdicts, [Verdict::NotMet, Verdict::TooCloseToTell, Verdict::Met]);
    for (interval, mean) in judged.intervals.iter().zip([9.0, 7.0, 6.0]) {
        let [low, high] = interval.unwrap();
        assert!(low < mean && mean < high && high - low < 0.5, "{low} to {high}");
    }
    assert_says(&results, "for wait.mean in `doctors=3`.");
}

#[test]
fn a_requirement_on_a_time_may_have_a_unit() {
    let model = async |()| Resource::new("desk", 1).serve(90.0).await;
    let plain = Study::new(model, ()).terminating().replications(2);
    command(&plain, "--require desk.service.mean<=4h")
        .assert_refused("`4h` needs the model's unit");

    let study = plain.simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes));
    let run = |text| command(&study, &format!("--require '{text}'"));
    for (text, verdict) in [
        ("desk.service.mean<=1.5h", "met"),
        ("desk.service.mean < 1h 30min", "not met"),
        ("2 hours >= desk.service.max", "met"),
        ("desk.service.mean - 1h <= desk.wait.mean + 29", "not met"),
    ] {
        assert_says(run(text).out, &format!("`{text}` is {verdict}."));
    }
    run("desk.service.count<=4m").assert_refused("can bound only what is measured as a time");
    run("desk.service.mean<=4km").assert_refused("`4km`: it is no output, parameter or number");
    run("desk.servce.mean<=4h").assert_refused("did you mean `desk.service.mean`?");
}
