//! No verdict claims more than the rounding of percentiles allows.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;
use sim_stats::{Gauge, Measure, Output, Statistic, Tally};
use sim_study::{Simulation, Study};

use crate::folder::Scratch;
use crate::support::{assert_close, assert_says, command};

#[derive(Clone, Serialize, Deserialize)]
struct Stays {
    long: f64,
    count: usize,
}

/// The 90th percentile is `long`. Of over 512 values it is rounded to seven significant bits, which
/// make 24 of anything from 23.875 to 24.125, and 24.25 of what comes next.
fn stays() -> Study<Stays> {
    let model = async |Stays { long, count }| {
        let stay = Tally::new("stay");
        stay.record(30.5);
        // The last few values are kept as they are, so the long ones come first.
        (1..count).for_each(|at| stay.record(if at < count / 2 { long } else { 19.1 }));
    };
    Study::new(model, Stays { long: 24.1, count: 1_000 }).terminating().replications(20)
}

fn text(flags: &str) -> String {
    command(&stays(), &format!("{flags} --show stay.p90")).out
}

#[test]
fn a_difference_has_an_interval_that_holds_the_unrounded_one() {
    for (values, exact) in [("23.9,24.1", 0.2), ("24.12,24.13", 0.01), ("24.1,26.1", 2.0)] {
        let results = stays().sweep("long", values).run().unwrap();
        let difference = results.at(1).difference("stay.p90").unwrap();
        assert!(difference.covers(exact) && difference.half_width < Some(0.4), "{difference}");
    }
    assert_says(text("--sweep long=23.9,24.1"), "0.00 0.38 unclear");
    assert_says(text("--sweep long=23.9,24.1 --replications 1"), "0 unclear");
    assert_says(text("--sweep long=24.12,24.13"), "+0.25 0.38 unclear");
    assert_says(text("--sweep long=24.1,26.1"), "+2.00 0.40 higher");
}

#[test]
fn what_is_not_rounded_keeps_its_interval() {
    let results = stays().set("count", "400").sweep("long", "24.12,24.13").run().unwrap();
    let difference = results.at(1).difference("stay.p90").unwrap();
    assert_close(difference.mean, 0.01, 1e-9);
    assert_eq!(difference.half_width, Some(0.0));

    // A measure that has only one value has it as every percentile.
    let model = async |value: f64| Gauge::new("level").set(value);
    let study = Study::new(model, 24.1).simulation(|_| Simulation::new().until(9.0));
    let results = study.scenario("a", |_| {}).scenario("b", |_| {}).run().unwrap();
    assert!(results.at(1).difference("level.p90").unwrap().is_zero());
}

#[test]
fn rounding_alone_neither_picks_a_winner_nor_makes_a_tie() {
    for method in ["", "--indifference 0.001"] {
        for values in ["24.1,23.9", "24.12,24.13"] {
            let text = text(&format!("--sweep long={values} --minimize 2*stay.p90 {method}"));
            assert_says(&text, "No clear best");
            assert_says(&text, "They differ by less than percentiles may be rounded.");
            assert_says(&text, "each with 20 replications");
            assert!(!text.contains("exactly") && !text.contains("More replications"), "{text}");
        }
        let text = text(&format!("--sweep long=26.1,24.1 --minimize stay.p90 {method}"));
        assert_says(text, "Best: `long=24.1`");
    }
    let flags = "--sweep long=26.1,24.1 --minimize stay.p90 --indifference 1 --format json";
    let fresh = command(&stays(), flags).json()["found"]["difference"].take();
    assert_close(fresh["half_width"].as_f64().unwrap(), 0.0079 * (26.0 + 24.0), 1e-9);
}

#[test]
fn a_capacity_that_need_not_be_whole_may_be_rounded() {
    let p50 = Output::Statistic(Measure::Capacity, Statistic::P50);
    let shapes = [Shape::Stock, Shape::Zone, Shape::Resource];
    assert_eq!(shapes.map(|it| p50.may_be_rounded(it)), [true, true, false]);
}

#[test]
fn a_tornado_finds_no_swing_in_rounding() {
    for size in [0.01, 0.05] {
        let text = text(&format!("--vary long={size}"));
        assert_says(text, "None of the changes moved stay.p90 by more than it may be rounded.");
    }
    assert_says(text("--vary long=2"), "changes it by -2.00 ± 0.36 at 22.1");
}

#[test]
fn history_is_not_told_from_the_model_by_rounding() {
    let scratch = Scratch::new();
    let compare = |observed: f64| {
        scratch.write("history.csv", &format!("output,value\nstay.p90,{observed}\n"));
        let history =
            &scratch.run(&stays(), "--compare ~/history.csv --format json").json()["history"];
        [history["differs"].clone(), history["figures"][0]["is_outside"].clone()]
    };
    assert_eq!(compare(24.1), [false, false]);
    assert_eq!(compare(24.3), [true, true]);
}
