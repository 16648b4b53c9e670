//! A bank whose customers balk at a long line, and leave if they wait too long.
//!
//! The model is the "Bank with Reneging" of kalasim, by Holger Brandl.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    clerks: usize,
    gap: Dist,
    service: Dist,
    patience: Dist,
    balk_at: usize,
}

async fn bank(params: Params) {
    let clerks = Resource::new("clerks", params.clerks);
    let service = Random::new("service", params.service);
    let patience = Random::new("patience", params.patience);
    Arrivals::gaps("customers", params.gap).spawn(async move || {
        let request = clerks.seize().balk_at(params.balk_at);
        let Ok(answer) = timeout(&patience, request).await else { return }; // reneges
        let Ok(_clerk) = answer else { return }; // balks
        delay(&service).await;
    });
}

fn main() -> ExitCode {
    let [service, patience] = [30.0, 50.0].map(|minutes| Constant::new(minutes).into());
    let gap = Uniform::new(5.0, 15.0).into();
    Study::new(bank, Params { clerks: 3, gap, service, patience, balk_at: 5 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(50_000.0))
        .main()
}
