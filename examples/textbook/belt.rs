//! Two stations along one conveyor. Parts get off to be worked on, or are worked on where they stand.
//!
//! The model and its random streams are from section 8.4.2 of Manuel D. Rossetti's KSL book. The
//! book's belt moves in cells, and gains or loses part of a step whenever a part starts to ride.
//!
//! Try `--sweep accumulating=true,false` and `--set work_on_belt=true`.

use std::process::ExitCode;

use dwell::movement::Conveyor;
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    /// In feet a minute.
    speed: f64,
    /// In feet.
    item_length: f64,
    accumulating: bool,
    work_on_belt: bool,
}

async fn line(Params { gap, speed, item_length, accumulating, work_on_belt }: Params) {
    let stations = [("entrance", 0.0), ("a", 70.0), ("b", 110.0), ("end", 170.0)];
    let belt = Conveyor::new("belt", stations, speed).item_length(item_length);
    let belt = if accumulating { belt } else { belt.non_accumulating() };
    let (a, b) = (Resource::new("a", 1), Resource::new("b", 1));
    let a_time = Random::on(Stream::mrg32k3a(2), Exponential::mean(0.7));
    let b_time = Random::on(Stream::mrg32k3a(3), Exponential::mean(0.9));
    let system = Zone::new("system");

    Arrivals::gaps("parts", gap).on(Stream::mrg32k3a(1)).spawn(async move || {
        let _visit = system.enter();
        if work_on_belt {
            let mut part = belt.board("entrance").await;
            part.ride_to("a").await;
            a.serve(&a_time).await;
            part.ride_to("b").await;
            b.serve(&b_time).await;
            part.ride_to("end").await;
            part.leave().await;
        } else {
            belt.ride("entrance", "a").await;
            a.serve(&a_time).await;
            belt.ride("a", "b").await;
            b.serve(&b_time).await;
            belt.ride("b", "end").await;
        }
    });
}

fn main() -> ExitCode {
    let gap = Exponential::mean(1.0).into();
    let params =
        Params { gap, speed: 30.0, item_length: 1.0, accumulating: true, work_on_belt: false };
    Study::new(line, params)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(5e3).until(20e3))
        .replications(30)
        .decimals(3)
        .lead(["system.stay.mean", "belt.length.mean", "belt.boarding_at_entrance.wait.mean"])
        .main()
}
