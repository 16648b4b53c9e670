//! A walk-in clinic with priorities, where the least urgent patients balk and renege.
//!
//! The model, its random streams and its table are from section 7.5.1 of Manuel D. Rossetti's KSL
//! book.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    nurses: usize,
    doctors: usize,
    /// A patient of low urgency who finds this many waiting for a doctor leaves at once.
    balk_at: usize,
}

const LOW: i32 = 2;

async fn clinic(params: Params) {
    let stream = Stream::mrg32k3a;
    let nurse = Resource::new("nurse", params.nurses);
    let doctors = Resource::new("doctors", params.doctors);
    let triage = Random::on(stream(2), Uniform::new(2.0, 3.0));
    let classes = [
        (Zone::new("high"), Random::on(stream(3), LogNormal::mean_sd(38.0, 8.0))),
        (Zone::new("medium"), Random::on(stream(4), Triangular::new(16.0, 22.0, 28.0))),
        (Zone::new("low"), Random::on(stream(5), LogNormal::mean_sd(12.0, 2.0))),
    ];
    let patience = Random::on(stream(6), Uniform::new(10.0, 20.0));
    let urgency = Random::on(stream(7), Choice::new([(0, 0.25), (1, 0.6), (LOW, 0.15)]));
    let (system, balked, reneged) =
        (Zone::new("system"), Counter::new("balked"), Tally::new("reneged"));

    Arrivals::gaps("patients", params.gap).on(stream(1)).spawn(async move || {
        let urgency = urgency.draw();
        if urgency == LOW && doctors.waiting() >= params.balk_at {
            return balked.increment();
        }
        let (class, treatment) = &classes[urgency as usize];
        let visits = [system.enter(), class.enter()];
        nurse.serve(&triage).await;
        let patience = if urgency == LOW { patience.draw() } else { f64::INFINITY };
        let answer = timeout(patience, doctors.seize().priority(urgency)).await;
        let has_reneged = answer.is_err();
        match answer {
            Ok(_doctor) => delay(treatment).await,
            Err(Elapsed) => visits.into_iter().for_each(Visit::abandon),
        }
        if urgency == LOW {
            reneged.record(f64::from(has_reneged));
        }
    });
}

fn main() -> ExitCode {
    let gap = Exponential::mean(6.0).into();
    Study::new(clinic, Params { gap, nurses: 1, doctors: 5, balk_at: 10 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(600.0))
        .replications(30)
        .terminating()
        .decimals(3)
        .main()
}
