//! A ferry leaves when it has four passengers, or after ten minutes.
//!
//! The model is "The Ferryman" of kalasim, by Holger Brandl.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    seats: usize,
    longest_stop: f64,
    crossing: f64,
    left_gap: Dist,
    right_gap: Dist,
}

/// The passengers on one bank, and the size of each load that leaves it.
fn bank(side: &str, gap: Dist) -> (Queue<()>, Tally) {
    let queue = Queue::new(side);
    let landing = queue.clone();
    Arrivals::gaps(side, gap).spawn(async move || landing.join(()).await);
    (queue, Tally::new(format!("{side}_load")))
}

async fn ferry(params: Params) {
    let banks = [bank("left", params.left_gap), bank("right", params.right_gap)];
    for (passengers, load) in banks.iter().cycle() {
        load.record(passengers.batch(params.seats, params.longest_stop).await.len() as f64);
        delay(params.crossing).await;
    }
}

fn main() -> ExitCode {
    let [left_gap, right_gap] = [15.0, 12.0].map(|longest| Uniform::new(0.0, longest).into());
    Study::new(ferry, Params { seats: 4, longest_stop: 10.0, crossing: 5.0, left_gap, right_gap })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(10_000.0))
        .main()
}
