//! Two workers handle a day's pallets, and the day lasts until the last is done.
//!
//! The model, its random streams and its table are from sections 5.4 and 5.5 of Manuel D.
//! Rossetti's KSL book. `--precision finish=5` stops at its 149 replications.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    workers: usize,
    gap: Dist,
    handling: Dist,
}

async fn work_centre(params: Params) {
    let workers = Resource::new("workers", params.workers);
    let handling = Random::on(Stream::mrg32k3a(3), params.handling);
    let system = Zone::new("system");
    // The book's program makes one pallet more than it draws.
    let pallets = Stream::mrg32k3a(1).draw(&Binomial::new(100, 0.8)) + 1;
    let arrivals = Arrivals::gaps("pallets", params.gap).on(Stream::mrg32k3a(2)).limit(pallets);
    arrivals.spawn(async move || {
        let _visit = system.enter();
        workers.serve(&handling).await;
    });
}

fn main() -> ExitCode {
    let (gap, handling) = (Exponential::mean(5.0).into(), Triangular::new(8.0, 12.0, 15.0).into());
    Study::new(work_centre, Params { workers: 2, gap, handling })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes))
        .replications(10)
        .terminating()
        .output("finish", |report| Some(report.end_time()))
        .output("overtime", |report| Some(f64::from(report.end_time() >= 480.0)))
        .lead([
            "workers.busy.mean",
            "workers.queue.mean",
            "workers.wait.mean",
            "system.length.mean",
            "system.stay.mean",
            "finish",
            "overtime",
            "system.stay.count",
        ])
        .decimals(4)
        .main()
}
