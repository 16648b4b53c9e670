//! Scenarios, their differences, and the best of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;
use sim_random::{Random, Stream, Uniform};
use sim_stats::Tally;
use sim_study::Study;

use crate::support::*;

fn names(study: &Study<Dice>, args: &str) -> Vec<String> {
    let results = command(study, &format!("--replications 1 --format json {args}")).json();
    let scenarios = results["scenarios"].as_array().unwrap().iter();
    scenarios.map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn sweeps_make_scenarios_and_are_crossed() {
    let plain = dice(0.0);
    assert_eq!(names(&plain, ""), ["base"]);
    assert_eq!(names(&plain, "--sweep mean=-1..=1"), ["mean=-1", "mean=0", "mean=1"]);
    assert_eq!(names(&plain, "--sweep mean=1..3,8"), ["mean=1", "mean=2", "mean=8"]);
    assert_eq!(names(&plain, "--sweep mean=0.1..=0.3:0.1"), ["mean=0.1", "mean=0.2", "mean=0.3"]);
    assert_eq!(
        names(&plain, "--sweep mean=1,2 --sweep stream=3,4"),
        ["mean=1, stream=3", "mean=1, stream=4", "mean=2, stream=3", "mean=2, stream=4"]
    );
    let named = dice(0.0).scenario("a", |_| {}).scenario("b", |dice| dice.stream = 1);
    assert_eq!(
        names(&named, "--sweep mean=1,2"),
        ["a, mean=1", "a, mean=2", "b, mean=1", "b, mean=2"]
    );
    let results = command(&named, "--format json --set mean=5 --sweep mean=1,5").json();
    assert_eq!(results["scenarios"][2]["changes"], json!({"mean": 1.0, "stream": 1}));
    assert_eq!(names(&dice(0.0).sweep("mean", "1,2"), "--set mean=3"), ["base"]);
}

#[test]
fn every_scenario_is_checked_before_any_runs() {
    let runs = Arc::new(AtomicU64::new(0));
    let counted = runs.clone();
    let model = async move |_| _ = counted.fetch_add(1, Ordering::Relaxed);
    let study = Study::new(model, Dice { mean: 0.0, stream: 0 });
    for (args, why) in [
        ("stream=1,2,2.5", "--sweep stream=1,2,2.5: `stream`: expected a whole number"),
        ("maen=1,2", "did you mean `mean`?"),
        ("mean=1,1", "there is already a scenario called `mean=1`"),
        ("mean=1,,2", "a value is missing"),
        ("mean=", "it has no values"),
        ("mean=5..=1", "the range is empty"),
        ("mean=0.5..=2", "needs a step"),
        ("mean=1..=2:0", "the step must be above 0"),
        ("mean=1..", "write a range as"),
        ("mean=1,2 --sweep Mean=3", "swept twice"),
        ("mean=1..=1e15", "100000 scenarios at most"),
        ("mean=1..=400 --sweep stream=1..=400", "100000 scenarios at most"),
        ("mean=1..=400 --replications 1000000", "runs at most"),
    ] {
        command(&study, &format!("--sweep {args}")).assert_refused(why);
    }
    let study = study.scenario("a", |dice| dice.mean = 9.0);
    command(&study, "--sweep mean=1,2").assert_refused("the scenario `a` sets that parameter too");
    command(&study.scenario("a", |_| {}), "").assert_refused("already a scenario called `a`");
    assert_eq!(runs.load(Ordering::Relaxed), 0);
}

#[test]
fn common_random_numbers_cancel_in_a_difference() {
    let study = || dice(0.0).sweep("mean", "0,0.25").replications(400);
    let results = study().run().unwrap();
    assert_eq!(results.at(0).difference("x.mean"), None);
    let paired = results.at(1).difference("x.mean").unwrap();
    assert!((paired.mean - 0.25).abs() < 1e-12 && paired.half_width < Some(1e-12), "{paired:?}");

    // Apart, the difference has a variance of 2. A sample's deviation is within 15% at 4 sigma.
    let apart = study().independent().run().unwrap().at(1).difference("x.mean").unwrap();
    assert_close(apart.half_width.unwrap(), 1.966 * (2.0_f64 / 400.0).sqrt(), 0.15);
}

#[test]
fn independent_scenarios_differ_on_streams_that_ignore_the_seed() {
    let draw = || Random::on(Stream::mrg32k3a(1), Uniform::new(0.0, 1.0)).draw();
    let study = Study::new(async move |()| Tally::new("u").record(draw()), ());
    let results = study.scenario("a", |()| {}).scenario("b", |()| {}).independent().run().unwrap();
    let first = Vec::from_iter(results.at(0).values("u.mean"));
    assert!(results.at(1).values("u.mean").all(|value| !first.contains(&value)));
}

/// Scenarios with these means, and noise that is not shared.
fn options(means: &[f64]) -> Study<Dice> {
    means.iter().zip(0..).fold(dice(0.0).threads(1), |study, (&mean, stream)| {
        study.scenario(format!("s{stream}"), move |dice| *dice = Dice { mean, stream })
    })
}

#[test]
fn a_clear_winner_is_named_with_its_margins() {
    let study = || dice(0.0).sweep("mean", "10,4,7").replications(5);
    let results = study().minimize("x.mean").run().unwrap();
    assert_eq!(results.ranking().unwrap().order, [1, 2, 0]);
    assert!(results.to_string().starts_with("Best: `mean=4` has the lowest x.mean"), "{results}");
    assert_says(&results, "That is 6 ± 0 lower than `mean=10`, and 3 ± 0 lower than the next best");
    assert_says(&results, "With 95% confidence, allowing for 3 scenarios, no other could be");

    let best =
        &command(&study().minimize("x.sum"), "--maximize x.mean --format json").json()["best"];
    assert_eq!((&best["output"], &best["could_be_best"]), (&json!("x.mean"), &json!(["mean=10"])));
}

#[test]
fn scenarios_that_cannot_be_told_apart_all_could_be_best() {
    let results = options(&[9.0, 0.0, 0.001]).minimize("x.mean").confidence(99.9).run().unwrap();
    let mut contenders = results.ranking().unwrap().contenders.clone();
    contenders.sort_unstable();
    assert_eq!(contenders, [1, 2]);
    assert!(results.to_string().starts_with("No clear best"), "{results}");

    let twins = dice(0.0).scenario("a", |_| {}).scenario("b", |_| {}).minimize("x.mean");
    assert_says(twins.run().unwrap(), "the best are `a` and `b`, which tie in every replication");
    let once = options(&[0.0, 9.0]).minimize("x.mean").replications(1).run().unwrap();
    assert_eq!(once.ranking().unwrap().contenders, [0, 1]);
}

/// Twelve near equals are the hardest case: each of eleven tests can lose the best by chance.
#[test]
fn the_true_best_is_seldom_ruled_out() {
    let mut means = [1e-6; 12];
    means[5] = 0.0;
    let is_lost = |&seed: &u64| {
        let results = options(&means).minimize("x.mean").replications(8).seed(seed).run().unwrap();
        !results.ranking().unwrap().contenders.contains(&5)
    };
    let lost = (0..300).filter(is_lost).count();
    assert!(lost <= 15, "{lost} of 300 is more than 5%");
}

#[test]
fn a_scenario_without_the_output_is_not_ranked() {
    let model = async |dice: Dice| (0..dice.stream).for_each(|_| Tally::new("x").record(1.0));
    let study = Study::new(model, Dice { mean: 0.0, stream: 0 }).sweep("stream", "0,1");
    assert_says(study.minimize("x.mean").run().unwrap(), "for want of a value: `stream=0`");
}

#[test]
fn a_misspelt_goal_is_refused_long_before_the_end() {
    let study = dice(0.0).sweep("mean", "1,2").replications(5_000_000);
    command(&study, "--minimize x.maen").assert_refused("did you mean `x.mean`?");
}
