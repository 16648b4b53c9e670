//! A test-and-repair shop in which three porters carry the parts from station to station.
//!
//! The model, its random streams and its table are from section 8.3 of Manuel D. Rossetti's KSL
//! book.
//!
//! It numbers its streams, and draws its speeds before it waits, only to draw the book's own random
//! numbers. In a model of your own, write `Random::new(name, distribution)`, and leave the speeds
//! to the fleet.

use std::process::ExitCode;

use dwell::movement::{Fleet, Network};
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

const PLACES: [&str; 5] = ["diagnosis", "test1", "test2", "test3", "repair"];
const METRES: [[f64; 5]; 5] = [
    [0.0, 40.0, 70.0, 90.0, 100.0],
    [43.0, 0.0, 10.0, 60.0, 80.0],
    [70.0, 15.0, 0.0, 65.0, 20.0],
    [90.0, 80.0, 60.0, 0.0, 25.0],
    [110.0, 85.0, 25.0, 30.0, 0.0],
];

/// Each plan's tests: the station, and the mean and standard deviation of the time there.
const TESTS: [&[(usize, f64, f64)]; 4] = [
    &[(2, 20.0, 4.1), (3, 12.0, 4.2), (2, 18.0, 4.3), (1, 16.0, 4.0)],
    &[(3, 12.0, 4.0), (1, 15.0, 4.0)],
    &[(1, 18.0, 4.2), (3, 14.0, 4.4), (1, 12.0, 4.3)],
    &[(2, 24.0, 4.0), (3, 30.0, 4.0)],
];
const REPAIRS: [(f64, f64, f64); 4] =
    [(30.0, 60.0, 80.0), (45.0, 55.0, 70.0), (30.0, 40.0, 60.0), (35.0, 65.0, 75.0)];
const REPAIR: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    porters: usize,
    /// In metres a minute.
    speed: Dist,
}

async fn shop(params: Params) {
    let stream = Stream::mrg32k3a;
    let stations = [(0, 2), (1, 1), (2, 1), (3, 1), (REPAIR, 3)]
        .map(|(place, capacity)| Resource::new(PLACES[place], capacity));
    let mut streams = (3..).map(stream);
    let mut step = |place, time: Dist| (place, Random::on(streams.next().unwrap(), time));
    let mut plans = TESTS.map(|tests| {
        Vec::from_iter(
            tests.iter().map(|&(at, mean, sd)| step(at, LogNormal::mean_sd(mean, sd).into())),
        )
    });
    for (plan, (least, mode, most)) in plans.iter_mut().zip(REPAIRS) {
        plan.push(step(REPAIR, Triangular::new(least, mode, most).into()));
    }
    let diagnosis = Random::on(stream(18), Exponential::mean(30.0));
    let speed = Random::on(stream(19), params.speed);
    let plan = Random::on(stream(20), Choice::new([(0, 0.25), (1, 0.125), (2, 0.375), (3, 0.25)]));

    let (floor, homes) = (Network::table(PLACES, METRES), vec!["diagnosis"; params.porters]);
    let porters = Fleet::new("porters", &floor, homes, speed.clone())
        .choose(Choose::InOrder)
        .measure_members();
    let system = Zone::new("system").target(480.0);

    Arrivals::gaps("parts", params.gap).on(stream(21)).spawn(async move || {
        let (_visit, plan, mut here) = (system.enter(), &plans[plan.draw()], 0);
        stations[here].serve(&diagnosis).await;
        for &(next, ref time) in plan {
            porters
                .carry(PLACES[here], PLACES[next])
                .empty_speed(&speed)
                .loaded_speed(&speed)
                .await;
            stations[next].serve(time).await;
            here = next;
        }
    });
}

fn main() -> ExitCode {
    let (gap, speed) = (Exponential::mean(20.0).into(), Triangular::new(22.86, 45.72, 52.5).into());
    Study::new(shop, Params { gap, porters: 3, speed })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(249_600.0))
        .replications(10)
        .terminating()
        .decimals(3)
        .lead(["system.stay.mean", "system.within_target", "porters.wait.mean"])
        .lead(["porters.loaded.share", "porters.empty.share", "porters.distance"])
        .main()
}
