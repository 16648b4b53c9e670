//! A critical-care unit, where emergencies wait for a bed and planned operations are cancelled.
//!
//! The model is that of J. Griffiths, M. Jones, M. Read and J. Williams, Journal of Simulation 4(1)
//! (2010), with the parameters of its recreation in `pythonhealthdatascience/llm_simpy`. That has a
//! warm-up of 30 days, which is too short, as the study warns. How few beds will do?
//!
//! `--sweep beds=24..=30 --minimize beds --require "beds.unplanned.wait.mean<=15" --warm-up 52w --until 104w`

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

/// Each source of unplanned patients, with the mean gap, and the mean and sd of the stay, in hours.
const UNPLANNED: [(&str, f64, f64, f64); 5] = [
    ("emergency department", 22.72, 128.79, 267.51),
    ("wards", 26.0, 177.89, 276.54),
    ("emergency surgery", 37.0, 140.15, 218.02),
    ("other hospitals", 47.2, 212.86, 457.67),
    ("x-ray", 575.0, 87.53, 108.67),
];

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    beds: usize,
    /// The hours for which a bed is held after each stay.
    cleaning: f64,
}

#[derive(Clone)]
struct Unit {
    beds: Resource,
    patients: Zone,
    arrivals: Counter,
    cleaning: f64,
}

impl Unit {
    async fn stay(&self, _bed: Claim, hours: f64) {
        let visit = self.patients.enter();
        delay(hours).await;
        drop(visit);
        delay(self.cleaning).await;
    }
}

async fn critical_care(Params { beds, cleaning }: Params) {
    let (patients, arrivals) = (Zone::new("patients"), Counter::new("arrivals"));
    let unit = Unit { beds: Resource::new("beds", beds), patients, arrivals, cleaning };
    for (source, gap, mean, sd) in UNPLANNED {
        let stay = Random::new(format!("{source} stay"), LogNormal::mean_sd(mean, sd));
        let unit = unit.clone();
        Arrivals::gaps(source, Exponential::mean(gap)).spawn(async move || {
            unit.arrivals.increment();
            let hours = stay.draw();
            unit.stay(unit.beds.seize().class("unplanned").await, hours).await;
        });
    }
    let stay = Random::new("elective stay", Exponential::mean(57.34));
    Arrivals::gaps("electives", Normal::mean_sd(17.91, 3.16).at_least(0.0)).spawn(
        async move || {
            unit.arrivals.increment();
            let hours = stay.draw();
            if let Ok(bed) = unit.beds.seize().class("elective").balk_at(0).await {
                unit.stay(bed, hours).await;
            }
        },
    );
}

fn main() -> ExitCode {
    Study::new(critical_care, Params { beds: 24, cleaning: 5.0 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Hours).warm_up("30d").until("390d"))
        .replications(100)
        .lead(["beds.elective.balked", "beds.unplanned.wait.mean", "beds.unplanned.share_waited"])
        .lead(["patients.length.mean", "beds.share_full"])
        .main()
}
