//! Students wander through a careers fair and queue for two firms' recruiters.
//!
//! The model, its random streams and its table are from section 6.5 of Manuel D. Rossetti's KSL
//! book.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    jhbunt_recruiters: usize,
    malwart_recruiters: usize,
}

async fn mixer(params: Params) {
    let jhbunt = Resource::new("jhbunt", params.jhbunt_recruiters);
    let malwart = Resource::new("malwart", params.malwart_recruiters);
    let name_tag = Random::on(Stream::mrg32k3a(2), Uniform::new(0.25, 0.75));
    let wandering = Random::on(Stream::mrg32k3a(3), Triangular::new(15.0, 20.0, 45.0));
    let jhbunt_talk = Random::on(Stream::mrg32k3a(4), Exponential::mean(6.0));
    let malwart_talk = Random::on(Stream::mrg32k3a(5), Exponential::mean(3.0));
    let wanders = Random::on(Stream::mrg32k3a(6), Bernoulli::new(0.5));
    let leaves = Random::on(Stream::mrg32k3a(7), Bernoulli::new(0.1));
    let [system, direct, wanderers, leavers] =
        ["system", "direct", "wanderers", "leavers"].map(Zone::new);

    Arrivals::gaps("students", params.gap).on(Stream::mrg32k3a(1)).spawn(async move || {
        let (wanders, leaves) = (wanders.draw(), leaves.draw());
        let _visits = (system.enter(), if wanders { &wanderers } else { &direct }.enter());
        let leaving = (wanders && leaves).then(|| leavers.enter());
        delay(&name_tag).await;
        if wanders {
            delay(&wandering).await;
        }
        if leaving.is_none() {
            malwart.serve(&malwart_talk).await;
            jhbunt.serve(&jhbunt_talk).await;
        }
    });
}

fn main() -> ExitCode {
    let gap = Exponential::mean(2.0).into();
    Study::new(mixer, Params { gap, jhbunt_recruiters: 3, malwart_recruiters: 2 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(360.0))
        .replications(400)
        .terminating()
        .decimals(4)
        .main()
}
