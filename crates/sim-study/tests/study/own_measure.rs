//! A measure that a primitive declares for itself, in everything that a study writes.

use std::process::ExitCode;

use sim_core::spans::{MeasureKind, Shape};
use sim_core::{Instrument, delay};
use sim_study::{Simulation, Study};

use crate::folder::Scratch;
use crate::support::assert_says;

/// A pool has 2 idle for 1 unit of time and then 1 for 3, so its mean is 1.25.
async fn station(_: ()) {
    let pool = Instrument::new("ambulances", "Pool", Shape::Line);
    let idle = pool.measure("idle", MeasureKind::Level);
    idle.record(2.0);
    delay(1.0).await;
    idle.record(1.0);
    delay(3.0).await;
}

#[test]
fn a_primitives_own_measure_is_in_the_table_the_saved_results_and_the_page() {
    let study = Study::new(station, ()).simulation(|_| Simulation::new().until(4.0));
    let scratch = Scratch::new();
    // `merge` has only the saved runs to go by, and must write the tables and the page afresh.
    for shard in ["1/2", "2/2"] {
        let ran = scratch.run(&study, &format!("--replications 2 --out ~/out --shard {shard}"));
        assert_eq!(ran.code, ExitCode::SUCCESS, "{}", ran.err);
    }
    let table = scratch.run(&study, "merge ~/out").out;
    assert_says(&table, "ambulances.idle.mean 1.250 0 2");
    assert_eq!(table.trim_end(), study.replications(2).run().unwrap().to_string());

    assert_says(scratch.read("out/summary.csv"), "base,ambulances.idle.mean,1.25,0.0,2");
    assert_says(scratch.read("out/replications.csv"), "base,2,ambulances.idle.max,2.0");
    let page = scratch.read("out/report.html").to_lowercase();
    let (_, row) = page.split_once("mean idle at ambulances").expect("the page has its label");
    assert_says(row.split("</tr>").next().unwrap(), "1.250");
}
