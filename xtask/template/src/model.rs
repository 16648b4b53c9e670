//! Customers queue for a clerk, and leave if that takes too long. Times are in minutes.

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

/// What a parameter file, a scenario or `--set` can change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Params {
    pub clerks: usize,
    /// The time from one arrival to the next.
    pub gap: Dist,
    pub service: Dist,
    /// The longest that a customer waits.
    pub patience: f64,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            clerks: 3,
            gap: Exponential::mean(1.25).into(),
            service: Exponential::mean(3.0).into(),
            patience: 15.0,
        }
    }
}

pub async fn bank(params: Params) {
    let clerks = Resource::new("clerks", params.clerks).target(5.0);
    let service = Random::new("service", params.service);
    Arrivals::gaps("customers", params.gap).spawn(async move || {
        // Drawn on arrival, so that a customer brings the same work in every scenario.
        let work = service.draw();
        if let Ok(_clerk) = timeout(params.patience, clerks.seize()).await {
            delay(work).await;
        }
    });
}
