//! Each warning, on a model that has the fault and on one that has not.

use sim_core::{delay, spawn};
use sim_random::{Arrivals, Dist, Exponential, RateTable};
use sim_stats::Gauge;
use sim_study::{Results, Simulation, Study};
use sim_sync::Resource;
use sim_view::WarningKind::{self, *};

use crate::models;
use crate::support::*;

fn kinds(results: &Results) -> Vec<WarningKind> {
    results.warnings().iter().map(|warning| warning.kind).collect()
}

#[test]
fn a_sound_study_has_no_warning() {
    for seed in 0..10 {
        let results = queue(0.7, 100.0, 1_000.0).seed(seed).run().unwrap();
        assert_eq!(kinds(&results), [], "{results}");
    }
}

#[test]
fn a_queue_that_is_still_growing() {
    let overloaded = || queue(1.05, 200.0, 2_000.0);
    let results = overloaded().run().unwrap();
    assert_eq!(kinds(&results), [Growing], "{results}");
    assert_eq!(results.warnings()[0].subjects, ["clerks.queue"]);
    assert_eq!(results.at(0).suggested_warm_up(), None);
    assert!(results.to_string().starts_with("Warning: Still growing"));
    assert_eq!(kinds(&overloaded().terminating().run().unwrap()), []);
    assert_eq!(kinds(&queue(0.9, 500.0, 2_000.0).run().unwrap()), []);
}

#[test]
fn growth_shows_in_a_single_run() {
    assert!(kinds(&queue(1.1, 0.0, 20_000.0).batches(20).run().unwrap()).contains(&Growing));
    assert!(!kinds(&queue(0.9, 0.0, 20_000.0).batches(20).run().unwrap()).contains(&Growing));
}

#[test]
fn a_warning_names_its_scenario_however_many_there_are() {
    let study = queue(0.5, 50.0, 300.0).sweep("service", "0.01..=0.4:0.01,1.5").replications(10);
    let results = study.run().unwrap();
    assert_eq!(kinds(&results), [Growing, Unfinished], "{results}");
    assert!(results.warnings().iter().all(|it| it.scenario.as_deref() == Some("service=1.5")));
    assert_says(&results, "Only the first 40 scenarios are shown");
}

/// Stays of mean 50 and no queue. From empty, the mean number is 50 (1 − exp(−t / 50)).
fn ward(warm_up: f64) -> Study<Dist> {
    models::ward(Exponential::mean(50.0), warm_up, 1_000.0)
}

#[test]
fn a_warm_up_that_is_too_short() {
    for (warm_up, start) in [(20.0, "The warm-up of 20 is too short"), (0.0, "There is no warm-up")]
    {
        let results = ward(warm_up).run().unwrap();
        assert_eq!(kinds(&results), [WarmUp], "{results}");
        assert_says(&results, start);
        // The mean is 13% short at 100, and within the noise of thirty runs from 200.
        let suggested = results.at(0).suggested_warm_up().unwrap();
        assert!((100.0..500.0).contains(&suggested), "{results}");
        assert_eq!(kinds(&ward(suggested).run().unwrap()), []);
    }
    assert_eq!(kinds(&ward(300.0).run().unwrap()), []);
    assert_eq!(kinds(&ward(0.0).terminating().run().unwrap()), []);
}

#[test]
fn the_suggestion_is_past_where_a_known_start_up_ends() {
    let model = async |()| {
        let level = Gauge::new("level");
        delay(40.0).await;
        level.set(10.0);
    };
    let study = Study::new(model, ()).simulation(|()| Simulation::new().until(250.0));
    let results = study.replications(1).run().unwrap();
    // The first eighth that is settled starts at 62.5, and half as much is added.
    assert_eq!(results.at(0).suggested_warm_up(), Some(94.0));
    assert_says(&results, "`level` averages 8.400 as measured but 10 later");
}

#[test]
fn a_daily_cycle_is_neither_growth_nor_a_start_up() {
    let model = async |()| {
        let clerks = Resource::new("clerks", 1);
        let rates = RateTable::steps(50.0, [0.1, 1.5, 0.1, 0.1]).repeat_every(200.0);
        Arrivals::rates("customers", rates).spawn(async move || clerks.serve(1.0).await);
    };
    let study = Study::new(model, ()).simulation(|()| Simulation::new().until(1_400.0));
    let results = study.run().unwrap();
    assert_eq!(kinds(&results), [], "{results}");
}

#[test]
fn a_large_share_of_unfinished_waits() {
    // Ten come at once, and one is served at each of the times 0, 1, ….
    let model = async |()| {
        let clerks = Resource::new("clerks", 1);
        for clerks in std::iter::repeat_n(clerks, 10) {
            spawn(async move { clerks.serve(1.0).await });
        }
    };
    let study = || Study::new(model, ()).terminating();
    let cut = study().simulation(|()| Simulation::new().until(6.5)).run().unwrap();
    assert_eq!(kinds(&cut), [Unfinished]);
    assert_says(&cut, "30% of the waits at `clerks`");
    assert_eq!(kinds(&study().run().unwrap()), []);
}

#[test]
fn batches_that_are_too_short() {
    let batched = |count| kinds(&queue(0.8, 1_000.0, 21_000.0).batches(count).run().unwrap());
    assert_eq!(batched(1_000), [CorrelatedBatches]);
    assert_eq!(batched(15), []);
}

#[test]
fn a_deadlock_in_some_replications() {
    async fn grab(first: Resource, second: Resource) {
        let _first = first.seize().await;
        delay(1.0).await;
        let _second = second.seize().await;
    }

    let model = async |()| {
        let (a, b) = (Resource::new("a", 1), Resource::new("b", 1));
        spawn(grab(a.clone(), b.clone()));
        delay(if replication().is_multiple_of(3) { 0.0 } else { 5.0 }).await;
        spawn(grab(b, a));
        delay(100.0).await;
    };
    let study =
        || Study::new(model, ()).simulation(|()| Simulation::new().until(10.0)).terminating();
    let results = study().run().unwrap();
    assert_eq!(kinds(&results)[0], Deadlock);
    assert_says(&results, "10 of 30 replications ended as replication 3 did");
    assert_eq!(kinds(&study().replications(2).run().unwrap()), []);
}

#[test]
fn an_output_that_never_has_a_value() {
    let study = dice(0.0).output("y", |report| report.get("x.maen")).lead(["y", "x.mena", "x.max"]);
    let results = study.run().unwrap();
    assert_eq!(kinds(&results), [NoValue, NoValue]);
    assert_says(&results, "`y` has no value in any replication");
    assert_says(&results, "did you mean `x.mean`?");
}

#[test]
fn a_warning_that_scenarios_share_is_told_once() {
    let study = queue(2.0, 0.0, 200.0).sweep("service", "2,3,4");
    let text = command(&study, "").out;
    assert_eq!(text.matches("Still growing").count(), 1, "{text}");
    assert_says(text, "There is a similar warning for `service=3` and `service=4`.");
    assert_eq!(command(&study, "--all").out.matches("Still growing").count(), 3);
}
