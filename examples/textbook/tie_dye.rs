//! Orders for T-shirts share one packer, and collect their own shirts from a channel.
//!
//! The model and its random streams are from section 6.6 of Manuel D. Rossetti's KSL book. The book
//! gives 75.4521 minutes in the system, because its program leaves waiters asleep beside an idle
//! packer and beside their finished shirts. With no wake-up lost, the figure is 64.4833.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    makers: usize,
    packers: usize,
}

async fn shirt(order: ProcessId, makers: Resource, making: Random, done: BlockingQueue<ProcessId>) {
    makers.serve(&making).await;
    done.send(order).await;
}

async fn shop(params: Params) {
    let makers = Resource::new("makers", params.makers);
    let packer = Resource::new("packer", params.packers);
    let (shirts, system) = (BlockingQueue::unbounded("shirts"), Zone::new("system"));
    let size = Random::on(Stream::mrg32k3a(5), Choice::new([(3, 0.75), (5, 0.25)]));
    let making = Random::on(Stream::mrg32k3a(6), Uniform::new(15.0, 25.0));
    let paperwork = Random::on(Stream::mrg32k3a(7), Uniform::new(8.0, 10.0));
    let packing = Random::on(Stream::mrg32k3a(8), Triangular::new(5.0, 10.0, 15.0));

    Arrivals::gaps("orders", params.gap).on(Stream::mrg32k3a(3)).spawn(async move || {
        let _visit = system.enter();
        let (order, size) = (current_process(), size.draw());
        for _ in 0..size {
            spawn(shirt(order, makers.clone(), making.clone(), shirts.clone()));
        }
        packer.serve(&paperwork).class("paperwork").await;
        shirts.recv_where(size, move |shirt| *shirt == order).await;
        packer.serve(&packing).class("packing").await;
    });
}

fn main() -> ExitCode {
    Study::new(shop, Params { gap: Exponential::mean(60.0).into(), makers: 2, packers: 1 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(480.0))
        .replications(30)
        .terminating()
        .decimals(4)
        .main()
}
