//! The cases of conveyors and fleets. A ride is to be compared with `Units: serve on a Resource`.

use anyhow::Result;
use dwell::movement::{Conveyor, Fleet, Network};
use dwell::prelude::*;

use super::Bench;

/// Keeps `size` items on a belt that passes ten in a unit of time, and is half full.
pub(super) async fn flowing_belt(bench: Bench) -> Result<()> {
    let length = 2.0 * bench.size as f64;
    let belt = Conveyor::new("belt", [("in", 0.0), ("out", length)], 20.0).item_length(1.0);
    bench.crowd(async move |_| belt.ride("in", "out").await);
    // Until all have boarded once.
    delay(length / 20.0).await;
    bench.time(async || ()).await
}

/// Each item stays at the end for a while, so all the others stop and start again.
pub(super) async fn backed_up_belt(bench: Bench) -> Result<()> {
    let length = bench.size as f64;
    let belt = Conveyor::new("belt", [("in", 0.0), ("out", length)], 20.0).item_length(1.0);
    bench.crowd(async move |_| {
        let mut item = belt.board("in").await;
        item.ride_to("out").await;
        delay(0.05).await;
        item.leave().await;
    });
    delay(length / 20.0).await;
    bench.time(async || ()).await
}

/// Carries between some `stops` of a square grid, each by the nearest vehicle. A run keeps the routes
/// to about 400 of its places.
pub(super) async fn carries(bench: Bench, stops: usize) -> Result<()> {
    const SIDE: usize = 100;
    let name = |place: usize| format!("{},{}", place / SIDE, place % SIDE);
    let mut grid = Network::new();
    for (line, at) in (0..SIDE).flat_map(|line| (1..SIDE).map(move |at| (line, at))) {
        grid = grid.link(name(line * SIDE + at - 1), name(line * SIDE + at), 1.0);
        grid = grid.link(name((at - 1) * SIDE + line), name(at * SIDE + line), 1.0);
    }
    let bench = Bench { goal: (bench.goal * 20 / stops as u64).max(1), ..bench };
    let stops = Vec::from_iter((0..stops).map(|stop| name(stop * 49 % (SIDE * SIDE))));
    let vehicles = bench.size.min(500);
    let fleet = Fleet::new("fleet", &grid, stops.iter().cycle().take(vehicles), 70.0);
    let any = Random::new("stops", UniformInt::new(0, stops.len() - 1));
    Bench { size: vehicles / 2, ..bench.clone() }
        .crowd(async move |_| fleet.carry(&stops[any.draw()], &stops[any.draw()]).await);
    bench.time(async || ()).await
}
