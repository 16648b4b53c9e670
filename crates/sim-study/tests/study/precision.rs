//! Adding replications until the intervals are narrow enough.

use sim_study::{Precision, Results};

use crate::support::*;

fn half_widths(results: &Results, output: &str) -> Vec<f64> {
    results.scenarios().map(|it| it.get(output).unwrap().half_width.unwrap()).collect()
}

#[test]
fn it_stops_at_the_first_count_that_is_precise_enough() {
    let study = || dice(0.0).sweep("stream", "1,2").replications(10);
    let is_precise =
        |results: &Results| half_widths(results, "x.mean").iter().all(|&it| it <= 0.25);
    let first = (10..).map(|n| study().replications(n).run().unwrap()).find(is_precise).unwrap();
    assert!(first.replications() > 30);
    for threads in [1, 2, 5] {
        let precise = study().precision(Precision::absolute(0.25).of("x.mean")).threads(threads);
        let results = precise.run().unwrap();
        assert_eq!(results.replications(), first.replications());
        assert_eq!(half_widths(&results, "x.mean"), half_widths(&first, "x.mean"));
        assert_says(&results, "Precision reached");
    }
}

#[test]
fn a_bare_precision_is_for_the_goal_and_the_leading_outputs() {
    let study = || dice(2.0).output("steady", |report| Some(1_000.0 + report.get("x.mean")?));
    let count = |study, args: &str| {
        let results = command(&study, &format!("--format json --precision 5% {args}")).json();
        results["replications"].as_u64().unwrap()
    };
    // (1.96 / (0.05 × 2))² is 384.
    let needed = count(study(), "");
    assert!((270..500).contains(&needed), "{needed}");
    assert_eq!(count(study(), "--minimize steady"), 30);
    assert_eq!(count(study().lead(["x.mean"]), "--minimize steady"), needed);
    assert_eq!(count(study().lead(["steady"]).replications(2_000), ""), 30);
    assert_eq!(count(study().lead(["steady"]), "--precision x.mean=5%"), needed);
    assert_eq!(count(study(), "--precision x.mean=100% --replications 2"), 10);
}

#[test]
fn at_the_cap_it_says_what_fell_short() {
    let study = dice(0.0).sweep("mean", "1000,1").precision(Precision::percent(1.0));
    let results = study.max_replications(100).run().unwrap();
    assert_eq!(results.replications(), 100);
    let [shortfall] = results.shortfalls() else { panic!("{results}") };
    assert_eq!((&*shortfall.scenario, &*shortfall.output), ("mean=1", "x.mean"));
    // (1.96 / 0.01)² is 38,416.
    assert!((15_000..100_000).contains(&shortfall.replications_needed.unwrap()));
    assert_says(
        &results,
        "Precision NOT reached at the cap of 100 replications: x.mean in `mean=1`",
    );
}

#[test]
fn antithetic_pairs_stay_whole() {
    let ran = command(&queue(0.5, 0.0, 50.0), "--antithetic --precision 10% --format json");
    let results = ran.json();
    let pairs = results["scenarios"][0]["outputs"]["clerks.wait.mean"]["n"].as_u64().unwrap();
    assert!(pairs > 15);
    assert_eq!(results["replications"], 2 * pairs);
}

#[test]
fn a_count_on_the_command_line_overrides_a_precision_in_the_code() {
    let study = dice(0.0).precision(Precision::absolute(0.01)).max_replications(50);
    assert_eq!(command(&study, "--replications 3 --format json").json()["replications"], 3);
}

#[test]
fn a_senseless_precision_is_refused() {
    for (args, why) in [
        ("--precision 0", "a half-width above 0"),
        ("--precision x.mean", "a half-width above 0"),
        ("--precision x.mena=1", "did you mean `x.mean`?"),
        ("--precision 1 --max-replications 5", "at least 10 replications"),
        ("--precision 1 --replications 50 --max-replications 20", "is above the cap"),
        ("--max-replications 50", "the cap for a precision"),
    ] {
        command(&dice(0.0), args).assert_refused(why);
    }
    assert!(dice(0.0).precision(Precision::percent(f64::NAN)).run().is_err());
}
