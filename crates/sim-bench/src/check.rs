//! Holds a run's answer to theory.
//!
//! Every tolerance is a fixed number of standard errors, and every standard error comes from the
//! model and the length of the run, never from the run's own output.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::meter::Reading;
use crate::workload::{
    CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, Station, WAITERS, network,
};

/// A normal estimate strays further than this less than once in a million times.
const STANDARD_ERRORS: f64 = 5.0;

/// The long-run time average of some level.
#[derive(Clone, Copy)]
struct Average {
    mean: f64,
    /// The asymptotic variance: an average over a time `t` has at most this variance over `t`.
    variance: f64,
}

impl Average {
    /// The number at `station` beyond the first `skipped`.
    fn of(station: Station, patience: f64, skipped: usize) -> Self {
        let station = theory::Station::new(station.gap(), SERVICE, station.servers);
        let station = theory::Station { patience, ..station };
        let level = |present: usize| present.saturating_sub(skipped) as f64;
        Self { mean: station.average(level), variance: station.variance(level) }
    }
}

/// One figure of a run beside its value in theory.
#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) measure: String,
    pub(crate) found: f64,
    pub(crate) expected: f64,
    pub(crate) tolerance: f64,
}

/// Checks a reading taken over the model time `length`, and fails on the first wrong figure.
pub(crate) fn verify(model: Model, length: f64, reading: &Reading) -> Result<Vec<Check>> {
    let checks = figures(model, length, reading).into_iter().map(|(measure, found, theory)| {
        let expected = theory.mean;
        let tolerance = STANDARD_ERRORS * (theory.variance / length).sqrt();
        ensure!(
            (found - expected).abs() <= tolerance,
            "the {measure} is {found:.4}, but theory gives {expected:.4} ± {tolerance:.4}"
        );
        Ok(Check { measure: measure.to_owned(), found, expected, tolerance })
    });
    checks.collect()
}

fn figures(model: Model, length: f64, reading: &Reading) -> Vec<(&'static str, f64, Average)> {
    let rate = |theory| ("rate", reading.count as f64 / length, theory);
    // Little's law: the times in the system add up to the area under the number present.
    let present = |theory| ("mean number present", reading.time / length, theory);
    let station = |station: Station, patience, stats| {
        let waiting = Average::of(station, patience, station.servers);
        // The process is reversible, so its departures are Poisson like its arrivals.
        let departures = poisson(station.arrival_rate());
        let mut figures = vec![rate(departures), present(Average::of(station, patience, 0))];
        if stats {
            let (wait, queue) = reading.means.map_or((f64::NAN, f64::NAN), |m| (m.wait, m.queue));
            figures.push(("mean queue length", queue, waiting));
            figures.push(("mean wait", wait, quotient(waiting, departures)));
        }
        figures
    };
    match model {
        Model::Channel { stats } => station(CHANNEL, f64::INFINITY, stats),
        Model::Resource { stats } => station(RESOURCE, f64::INFINITY, stats),
        Model::Renege => station(RENEGE, PATIENCE, false),
        Model::Signal => vec![rate(Average { mean: WAITERS as f64, variance: 0.0 })],
        Model::Hold { processes } => vec![rate(poisson(processes as f64 / SERVICE))],
        Model::Network => vec![rate(network_visits()), present(network_present())],
    }
}

fn poisson(rate: f64) -> Average {
    Average { mean: rate, variance: rate }
}

/// To first order, relative errors at worst add up, however the two are correlated.
fn quotient(above: Average, below: Average) -> Average {
    let mean = above.mean / below.mean;
    let error = mean * (above.variance.sqrt() / above.mean + below.variance.sqrt() / below.mean);
    Average { mean, variance: error * error }
}

/// Customers arrive as a Poisson process, and each makes a geometric number of visits.
fn network_visits() -> Average {
    let (arrivals, exit) = (1.0 / network::GAP, network::EXIT);
    Average { mean: arrivals / exit, variance: arrivals * (2.0 - exit) / (exit * exit) }
}

/// By Jackson's theorem each station has the mean of an Erlang C queue. The network is reversible,
/// so taking away the moves between stations can only raise the variance. That leaves independent
/// stations, slowed down by the probability of an exit.
fn network_present() -> Average {
    let one = Average::of(network::STATION, f64::INFINITY, 0);
    let stations = network::STATIONS as f64;
    Average { mean: stations * one.mean, variance: stations * one.variance / network::EXIT }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::meter::Means;

    #[test]
    fn each_wrong_figure_is_named() {
        let means = Means { wait: 9.0, queue: 8.1 };
        let elapsed = Duration::ZERO;
        let right = Reading { elapsed, count: 1_800_000, time: 18e6, means: Some(means) };
        let verify = |reading| verify(Model::Channel { stats: true }, 2e6, &reading);
        assert_eq!(verify(right).unwrap().len(), 4);
        for (wrong, measure) in [
            (Reading { count: 1_790_000, ..right }, "rate"),
            (Reading { time: 16.2e6, ..right }, "number present"),
            (Reading { means: Some(Means { wait: 10.0, ..means }), ..right }, "wait"),
            (Reading { means: Some(Means { queue: 9.0, ..means }), ..right }, "queue length"),
            (Reading { means: None, ..right }, "queue length"),
        ] {
            assert!(verify(wrong).is_err_and(|error| error.to_string().contains(measure)));
        }
    }

    #[test]
    fn one_lost_wake_up_is_wrong() {
        let reading = |count| Reading { elapsed: Duration::ZERO, count, time: 0.0, means: None };
        assert!(verify(Model::Signal, 2e3, &reading(2_000_000)).is_ok());
        assert!(verify(Model::Signal, 2e3, &reading(1_999_999)).is_err());
    }
}
