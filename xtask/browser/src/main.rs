//! The study whose reports the browser test opens: a line of stations, of any length and name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    /// What every station, part and store is named after.
    name: String,
    stations: usize,
    machines: usize,
    gap: f64,
}

async fn factory(Params { name, stations, machines, gap }: Params) {
    let station = |at: usize| {
        let name = format!("{name} {}", at + 1);
        let mean = 0.5 + 0.4 * (at * 37 % 100) as f64 / 100.0;
        (Resource::new(&name, machines), Random::new(&name, Exponential::mean(mean)))
    };
    let line = Vec::from_iter((0..stations).map(station));
    let (floor, crates) = (Zone::new("factory"), BlockingQueue::bounded(format!("{name} out"), 9));
    let skips = Random::new("skips", Bernoulli::new(0.1));

    let packed = crates.clone();
    spawn(async move {
        loop {
            packed.recv_n(4).await;
            delay(2.0).await;
        }
    });
    Arrivals::gaps(format!("{name} parts"), Exponential::mean(gap)).spawn(async move || {
        let _visit = floor.enter();
        for (station, work) in &line {
            if !skips.draw() {
                station.serve(work).await;
            }
        }
        crates.send(()).await;
    });
}

fn main() -> ExitCode {
    let defaults = Params { name: "press".to_owned(), stations: 3, machines: 1, gap: 1.0 };
    Study::new(factory, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(100.0).until(1e3))
        .main()
}
