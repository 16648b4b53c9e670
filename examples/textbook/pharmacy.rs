//! A drive-through pharmacy with one server, to the digits of its textbook.
//!
//! The model, its random streams and its table are from section 6.2 of Manuel D. Rossetti's KSL book.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    pharmacists: usize,
    gap: Dist,
    service: Dist,
}

async fn pharmacy(params: Params) {
    let pharmacist = Resource::new("pharmacist", params.pharmacists);
    let service = Random::on(Stream::mrg32k3a(2), params.service);
    let (system, slow) = (Zone::new("system"), Tally::new("four_or_more"));
    Arrivals::gaps("customers", params.gap).on(Stream::mrg32k3a(1)).spawn(async move || {
        let (_visit, arrived) = (system.enter(), now());
        pharmacist.serve(&service).await;
        slow.record(f64::from(now() - arrived >= 4.0));
    });
}

fn main() -> ExitCode {
    let (gap, service) = (Exponential::mean(6.0).into(), Exponential::mean(3.0).into());
    Study::new(pharmacy, Params { pharmacists: 1, gap, service })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(5e3).until(20e3))
        .replications(30)
        .lead([
            "pharmacist.busy.mean",
            "system.length.mean",
            "system.stay.mean",
            "pharmacist.queue.mean",
            "pharmacist.wait.mean",
            "four_or_more.mean",
            "pharmacist.wait.count",
            "system.stay.count",
        ])
        .decimals(4)
        .main()
}
