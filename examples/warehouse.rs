//! Totes from two picking areas merge on to one belt. Guided vehicles take them from its end to the
//! doors, along one-way aisles in which they cannot pass.
//!
//! The layout is in `data/warehouse`, in metres, and all the figures are made up. Try
//! `--sweep vehicles=3..=6`.

use std::process::ExitCode;

use dwell::movement::{Conveyor, Fleet, Network};
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    layout: DataFolder,
    /// The time between totes, from both areas together.
    gap: Dist,
    vehicles: usize,
    /// In metres a second.
    vehicle_speed: f64,
    belt_speed: f64,
}

async fn warehouse(params: Params) {
    let (aisles, belts): (Network, Network) =
        (params.layout.read("aisles.csv"), params.layout.read("belts.csv"));
    let belt = |name, from, to| {
        Conveyor::along(name, &belts, [from, to], params.belt_speed).item_length(0.8)
    };
    let feeders = ["north", "south"].map(|area| (area, belt(area, area, "merge")));
    let main = belt("main", "merge", "pickup");
    let vehicles =
        Fleet::new("vehicles", &aisles, vec!["park"; params.vehicles], params.vehicle_speed)
            .going_home();

    let area = Random::new("area", Choice::new([(0, 0.6), (1, 0.4)]));
    let door = Random::new("door", Choice::new([("door 1", 0.5), ("door 2", 0.5)]));
    let system = Zone::new("system").target(300.0);
    Arrivals::gaps("totes", params.gap).spawn(async move || {
        let (_visit, (area, feeder), door) = (system.enter(), &feeders[area.draw()], door.draw());
        let mut tote = feeder.board(area).await;
        tote.ride_to("merge").await;
        tote.transfer(&main, "merge").await;
        tote.ride_to("pickup").await;
        // The tote holds up the belt until a vehicle has taken it.
        let mut vehicle = vehicles.fetch("pickup").await;
        join(vehicle.load(4.0), tote.leave()).await;
        vehicle.go_to(door).await;
        vehicle.unload(20.0).await;
    });
}

fn main() -> ExitCode {
    let layout = DataFolder::new(concat!(env!("CARGO_MANIFEST_DIR"), "/data/warehouse"));
    let gap = Exponential::mean(40.0).into();
    let hours = |hours| TimeUnit::Hours.to(TimeUnit::Seconds, hours);
    Study::new(warehouse, Params { layout, gap, vehicles: 4, vehicle_speed: 1.5, belt_speed: 0.5 })
        .simulation(move |_| {
            Simulation::new().time_unit(TimeUnit::Seconds).warm_up(hours(2.0)).until(hours(26.0))
        })
        .lead(["system.stay.mean", "system.within_target", "main.length.mean"])
        .lead(["loaded", "empty", "blocked", "idle"].map(|state| format!("vehicles.{state}.share")))
        .main()
}
