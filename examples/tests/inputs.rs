//! The sample files in `data/`.

use dwell::prelude::*;
use serde_json::Value;

#[test]
fn the_options_run_on_top_of_the_winter_parameters() {
    let flags = ["--scenarios=data/options.csv", "--params=data/winter.toml"];
    let json =
        example!("treatment_centre", flags[0], flags[1], "--replications=3", "--format=json");
    let results: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(results["parameters"]["times"]["triage"], "exponential(mean=3.5)");
    // A room further on cannot change the wait for triage, and a second bay must.
    let change = |at: usize| &results["scenarios"][at]["differences"]["triage.wait.mean"]["mean"];
    assert!(change(1).as_f64().unwrap() < 0.0);
    assert_eq!([change(2), change(3)], [0.0; 2].map(Value::from).each_ref());
    assert_eq!(change(4), change(1));
}

#[test]
fn clock_times_are_in_the_run_s_unit_and_shifts_close() {
    let report = Simulation::new().time_unit(TimeUnit::Hours).until(48.0).run(async {
        let expected = RateTable::file("data/demand.csv").expected_by(24.0);
        assert_eq!(expected, 3.0 * 14.0 + 2.0 * 9.0 + 4.0 * 11.5);
        Resource::new("once", 0).shifts(Shifts::file("data/shifts.csv"));
        Resource::new("daily", 0).shifts(Shifts::file("data/shifts.csv").repeat());
    });
    let hours = |name| report.as_ref().unwrap().get(name).unwrap() * 48.0;
    let day = 5.0 * 3.0 + 1.0 + 5.0 * 2.0;
    assert!((hours("once.capacity.mean") - day).abs() < 1e-9);
    assert!((hours("daily.capacity.mean") - 2.0 * day).abs() < 1e-9);
}
