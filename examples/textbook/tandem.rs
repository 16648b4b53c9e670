//! Two single-server stations in series.
//!
//! The model, its random streams and its table are from section 7.1.1 of Manuel D. Rossetti's KSL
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
    first: Dist,
    second: Dist,
}

async fn tandem(params: Params) {
    let (first, second) = (Resource::new("first", 1), Resource::new("second", 1));
    let first_time = Random::on(Stream::mrg32k3a(2), params.first);
    let second_time = Random::on(Stream::mrg32k3a(3), params.second);
    let system = Zone::new("system");
    Arrivals::gaps("customers", params.gap).on(Stream::mrg32k3a(1)).spawn(async move || {
        let _visit = system.enter();
        first.serve(&first_time).await;
        second.serve(&second_time).await;
    });
}

fn main() -> ExitCode {
    let [gap, first, second] = [2.0, 0.7, 0.9].map(|mean| Exponential::mean(mean).into());
    Study::new(tandem, Params { gap, first, second })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(5e3).until(20e3))
        .replications(30)
        .decimals(3)
        .main()
}
