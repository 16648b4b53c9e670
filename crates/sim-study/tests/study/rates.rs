//! How often a study's verdicts are wrong. These print the tables of `docs/validation.md`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_analysis::WarmUpVerdict;
use sim_random::{Dist, Exponential, LogNormal, Normal, Uniform};
use sim_study::{Precision, Results, Study};
use sim_view::WarningKind;

use crate::models::*;
use crate::support::{Shop, queue};

const SEEDS: u64 = 200;
/// For studies of millions of customers.
const FEW_SEEDS: u64 = 100;
/// For models that take no time to run.
const MANY_SEEDS: u64 = 2_000;

/// The percentage of seeds for which each of some things is true of the results.
fn rates<P, const N: usize>(
    mut study: Study<P>,
    seeds: u64,
    read: impl Fn(&Results) -> [bool; N],
) -> [f64; N]
where
    P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    let mut counts = [0; N];
    for seed in 0..seeds {
        study = study.seed(seed);
        let found = read(&study.run().unwrap());
        counts.iter_mut().zip(found).for_each(|(count, it)| *count += u32::from(it));
    }
    counts.map(|count| 100.0 * f64::from(count) / seeds as f64)
}

/// Prints and gives the percentages with any warning, and with an all-clear on the warm-up.
fn row_of<P>(seeds: u64, name: &str, study: Study<P>) -> [f64; 2]
where
    P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    let [warned, growing, warm_up, other, cleared] = rates(study, seeds, |results| {
        let kinds = Vec::from_iter(results.warnings().iter().map(|it| it.kind));
        let named = [WarningKind::Growing, WarningKind::WarmUp];
        let verdict = results.at(0).warm_up_check().map(|it| it.verdict);
        [
            !kinds.is_empty(),
            kinds.contains(&named[0]),
            kinds.contains(&named[1]),
            kinds.iter().any(|kind| !named.contains(kind)),
            verdict == Some(WarmUpVerdict::LongEnough),
        ]
    });
    println!("| {name} | {warned} | {growing} | {warm_up} | {other} | {cleared} |");
    [warned, cleared]
}

fn row<P>(name: &str, study: Study<P>) -> [f64; 2]
where
    P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    row_of(SEEDS, name, study)
}

fn within_2_percent(warm_up: f64, until: f64) -> Study<Shop> {
    queue(0.9, warm_up, until).precision(Precision::percent(2.0).of("clerks.wait.mean"))
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn healthy_models_are_seldom_warned_of() {
    let rows = [
        row("M/M/1 at 0.7; 100 to 1,000", queue(0.7, 100.0, 1e3)),
        row("The same, 5 replications", queue(0.7, 100.0, 1e3).replications(5)),
        row("The same, 1 replication", queue(0.7, 100.0, 1e3).replications(1)),
        row("The same, 300 replications", queue(0.7, 100.0, 1e3).replications(300)),
        row("M/M/1 at 0.02; 100 to 1,000", queue(0.02, 100.0, 1e3)),
        row("M/M/1 at 0.9; 1,000 to 3,000", queue(0.9, 1e3, 3e3)),
        row("M/M/1 at 0.8; 1,000 to 21,000 in 20 batches", queue(0.8, 1e3, 21e3).batches(20)),
        row("Ten stations at 0.5; 100 to 600", line(10, 0.5, 100.0, 600.0)),
        row("The tutorial's port", port()),
        row(
            "A daily rush; days 1 to 15, 200 replications",
            rush_hour(24.0, 360.0).replications(200),
        ),
        row("A daily rush; hours 100 to 1,000", rush_hour(100.0, 1e3)),
        row("A daily rush; 3 days from the start", rush_hour(0.0, 72.0)),
        row("Stays of 40; 40 to 310", ward(40.0, 40.0, 310.0)),
        row(
            "Stays of 35 to 45; 0 to 300, terminating",
            ward(Uniform::new(35.0, 45.0), 0.0, 300.0).terminating(),
        ),
        row("Exponential stays of 50; 400 to 700", ward(Exponential::mean(50.0), 400.0, 700.0)),
        row("Critical care, 28 beds; warm-up 10,000", critical_care(28, 1e4)),
    ];
    assert!(rows.iter().all(|&[warned, _]| warned <= 5.0));
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn sick_models_are_seldom_cleared() {
    let rows = [
        row("M/M/1 at 0.95; 10 to 2,000", queue(0.95, 10.0, 2e3)),
        row("M/M/1 at 1; 200 to 2,000", queue(1.0, 200.0, 2e3)),
        row("M/M/1 at 1.05; 200 to 2,000", queue(1.05, 200.0, 2e3)),
        row("M/M/1 at 1.1; 200 to 2,000, 1 replication", queue(1.1, 200.0, 2e3).replications(1)),
        row("M/M/1 at 0.9; 1,000 to 21,000 in 200 batches", queue(0.9, 1e3, 21e3).batches(200)),
        row("Exponential stays of 50; 20 to 1,000", ward(Exponential::mean(50.0), 20.0, 1e3)),
        row(
            "The same; 0 to 300, terminating",
            ward(Exponential::mean(50.0), 0.0, 300.0).terminating(),
        ),
        row("Critical care, 23 beds; warm-up 720", critical_care(23, 720.0)),
        row("The same, 100 replications", critical_care(23, 720.0).replications(100)),
        row("The same, with 26 beds", critical_care(26, 720.0).replications(100)),
    ];
    assert!(rows.iter().all(|&[_, cleared]| cleared <= 5.0));
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn a_precision_is_not_cleared_around_the_wrong_value() {
    let [warned, _] =
        row_of(FEW_SEEDS, "M/M/1 at 0.9 to 2%; 100 to 1,000", within_2_percent(100.0, 1e3));
    assert!(warned >= 95.0);
    let [_, cleared] = row_of(FEW_SEEDS, "The same; 280 to 1,000", within_2_percent(280.0, 1e3));
    assert!(cleared <= 5.0);
    let [warned, _] = row_of(FEW_SEEDS, "The same; 2,000 to 20,000", within_2_percent(2e3, 2e4));
    assert!(warned <= 5.0);
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn stopping_at_a_precision_costs_little_coverage() {
    let covers = |results: &Results| [results.get("x.mean").unwrap().covers(1.0)];
    for (name, from, sd) in [
        ("Normal", Normal::mean_sd(1.0, 1.0).into(), 1.0),
        ("Exponential", Exponential::mean(1.0).into(), 1.0),
        ("Lognormal, deviation 1", LogNormal::mean_sd(1.0, 1.0).into(), 1.0),
        ("Lognormal, σ = 1", Dist::from(skewed()), 1_f64.exp_m1().sqrt()),
    ] {
        let study = |count| draw(from.clone()).replications(count).threads(1);
        let count = (1.96 * sd / 0.25_f64).powi(2).ceil() as u64;
        let [fixed] = rates(study(count), MANY_SEEDS, covers);
        let [[ten], [thirty]] = [10, 30].map(|start| {
            rates(study(start).precision(Precision::absolute(0.25)), MANY_SEEDS, covers)
        });
        println!("| {name} | {fixed} of {count} | {ten} | {thirty} |");
        assert!(ten.min(thirty) >= fixed - 2.0);
    }
    let rare = flood(0.02).precision(Precision::percent(5.0)).max_replications(400).threads(1);
    let [missed] = rates(rare, MANY_SEEDS, |results| [results.shortfalls().is_empty()]);
    println!("An event of chance 0.02 is missed by {missed}%");
    assert!(missed <= 1.0);
}

/// Equal scenarios on independent random numbers are the hardest case.
#[test]
#[ignore = "takes minutes; run it with --release"]
fn the_best_is_seldom_ruled_out() {
    for (name, from) in
        [("Normal", Dist::from(Normal::mean_sd(1.0, 1.0))), ("Lognormal", skewed().into())]
    {
        for count in [2, 12] {
            let study = draw(from.clone()).independent().minimize("x.mean").threads(1);
            let study = (0..count).fold(study, |study, at| study.scenario(at.to_string(), |_| {}));
            let [lost, named] = rates(study, MANY_SEEDS, |results| {
                let contenders = &results.ranking().unwrap().contenders;
                [!contenders.contains(&0), contenders.len() == 1]
            });
            println!("| {name} | {count} | {lost} | {named} |");
            assert!(lost <= 5.0);
        }
    }
}
