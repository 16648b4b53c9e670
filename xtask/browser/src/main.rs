//! The study whose reports the browser test opens: a line of stations, of any length and name.

use std::process::ExitCode;

use dwell::movement::{Fleet, Network};
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    /// What every station, part and store is named after.
    name: String,
    stations: usize,
    machines: usize,
    gap: f64,
    /// Whether each station has a second set of machines by day.
    has_shifts: bool,
    /// How many carts take the crates away.
    carts: usize,
}

async fn factory(Params { name, stations, machines, gap, has_shifts, carts }: Params) {
    let station = |at: usize| {
        let name = format!("{name} {}", at + 1);
        let mean = 0.5 + 0.4 * (at * 37 % 100) as f64 / 100.0;
        let mut station = Resource::new(&name, machines);
        if has_shifts {
            station = station
                .shifts(Shifts::new([1, 2, 1].map(|it| (hours(8.0), it * machines))).repeat());
        }
        (station, Random::new(&name, Exponential::mean(mean)))
    };
    let line = Vec::from_iter((0..stations).map(station));
    let (floor, crates) = (Zone::new("factory"), BlockingQueue::bounded(format!("{name} out"), 9));
    let skips = Random::new("skips", Bernoulli::new(0.1));

    let packed = crates.clone();
    let yard = || Network::new().link("line", "dock", 60.0);
    let carts = (carts > 0).then(|| Fleet::new("carts", &yard(), vec!["line"; carts], 60.0));
    spawn(async move {
        loop {
            packed.recv_n(4).await;
            match &carts {
                Some(carts) => carts.carry("line", "dock").await,
                None => delay(2.0).await,
            }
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
    let defaults = Params {
        name: "press".to_owned(),
        stations: 3,
        machines: 1,
        gap: 1.0,
        has_shifts: false,
        carts: 0,
    };
    Study::new(factory, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(100.0).until(1e3))
        .main()
}
