//! Holds a run's answer to theory.
//!
//! Every tolerance is a fixed number of standard errors, and every standard error comes from the
//! model and the length of the run, never from the run's own output.

use std::ops::Add;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::meter::Reading;
use crate::workload::{
    CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, Readout, SERVICE, Station, WAITERS,
};
use crate::workload::{clinic, network, tandem};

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
    fn times(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, variance: self.variance * factor * factor }
    }
}

/// Standard errors at worst add up, however the two are correlated.
impl Add for Average {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let error = self.variance.sqrt() + other.variance.sqrt();
        Self { mean: self.mean + other.mean, variance: error * error }
    }
}

/// What theory says of a model with stations.
struct Theory {
    /// Of whatever the meter counts.
    rate: Average,
    /// In the whole model.
    present: Average,
    /// This and the next two are averages over the stations.
    throughput: Average,
    queue: Average,
    utilization: Average,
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
    let theory = match model {
        Model::Signal => return vec![rate(Average { mean: WAITERS as f64, variance: 0.0 })],
        Model::Hold { processes } => return vec![rate(poisson(processes as f64 / SERVICE))],
        Model::Channel { .. } => Theory::station(CHANNEL, f64::INFINITY),
        Model::Resource { .. } => Theory::station(RESOURCE, f64::INFINITY),
        Model::Renege => Theory::station(RENEGE, PATIENCE),
        Model::Network { stations, .. } => Theory::network(stations),
        Model::ShortRuns(_) => Theory::tandem(),
        Model::Clinic => Theory::clinic(),
    };
    // Little's law: the times in the system add up to the area under the number present.
    let present = ("mean number present", reading.time / length, theory.present);
    let queue = ("mean queue length", reading.means.queue, theory.queue);
    let wait = ("mean wait", reading.means.wait, quotient(theory.queue, theory.throughput));
    let utilization = ("utilization", reading.means.utilization, theory.utilization);
    let statistics = match model {
        _ if !model.has_statistics() => vec![],
        Model::Channel { .. } => vec![queue, wait],
        // A short run's mean wait is a ratio, with a bias that theory does not give.
        Model::ShortRuns(Readout::OneMean) => vec![queue],
        Model::ShortRuns(_) => vec![queue, utilization],
        _ => vec![queue, wait, utilization],
    };
    [vec![rate(theory.rate), present], statistics].concat()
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

impl Theory {
    fn station(station: Station, patience: f64) -> Self {
        let chain = theory::Station::new(station.gap(), SERVICE, station.servers);
        let chain = theory::Station { patience, ..chain };
        let average = |level: &dyn Fn(usize) -> usize| {
            let level = |present| level(present) as f64;
            Average { mean: chain.average(level), variance: chain.variance(level) }
        };
        // The process is reversible, so its departures are Poisson like its arrivals.
        let departures = poisson(station.arrival_rate());
        let busy = average(&|present| present.min(station.servers));
        Self {
            rate: departures,
            present: average(&|present| present),
            throughput: departures,
            queue: average(&|present| present.saturating_sub(station.servers)),
            utilization: busy.times(1.0 / station.servers as f64),
        }
    }

    /// By Jackson's theorem each station has the means of an Erlang C queue. The network is
    /// reversible, so taking away the moves between stations can only raise a level's variance. That
    /// leaves independent stations, slowed down by the probability of an exit.
    fn network(stations: usize) -> Self {
        let (one, exit) = (Self::station(network::STATION, f64::INFINITY), network::EXIT);
        let (arrivals, stations) = (1.0 / network::gap(stations), stations as f64);
        let over_all = |it: Average| Average { variance: it.variance / (exit * stations), ..it };
        // Customers arrive as a Poisson process, and each makes a geometric number of visits.
        let visits =
            Average { mean: arrivals / exit, variance: arrivals * (2.0 - exit) / (exit * exit) };
        Self {
            rate: visits,
            present: over_all(one.present).times(stations),
            throughput: visits.times(1.0 / stations),
            queue: over_all(one.queue),
            utilization: over_all(one.utilization),
        }
    }

    /// By Burke's theorem each station is an M/M/1 queue in its steady state. At worst they all err
    /// together.
    fn tandem() -> Self {
        let one = Self::station(tandem::STATION, f64::INFINITY);
        // The visits that are under way at the end are not recorded. A visit's length is
        // exponential, so each has on average lasted as long as a whole one.
        let visit = one.present.mean / one.rate.mean;
        let recorded = one.present.mean * (1.0 - visit / tandem::UNTIL);
        let stations = tandem::STATIONS as f64;
        let present = Average { mean: recorded, ..one.present }.times(stations);
        Self { rate: one.rate.times(stations), present, ..one }
    }

    fn clinic() -> Self {
        let desk = Self::station(clinic::DESK, f64::INFINITY);
        let rate = desk.rate.mean;
        let classes = clinic::SHARES.into_iter().zip(clinic::TREATMENTS);
        let classes = Vec::from_iter(classes.map(|(share, mean)| (rate * share, mean)));
        let (queue, treated) = (priority_queue(&classes), in_service(&classes));
        let [writing, resting] = [clinic::FORMS, clinic::REST].map(|it| in_service(&[(rate, it)]));
        let utilizations = desk.utilization + treated + resting.times(1.0 / clinic::BEDS as f64);
        let each = 1.0 / Model::Clinic.servers().len() as f64;
        Self {
            present: desk.present + writing + queue + treated + resting,
            queue: (desk.queue + queue).times(each),
            utilization: utilizations.times(each),
            ..desk
        }
    }
}

/// A class of Poisson arrivals with the clinic's lognormal times: its rate, and its mean time.
type Class = (f64, f64);

/// The sum over the classes of the rate times the mean of this power of the time.
fn moment(classes: &[Class], power: i32) -> f64 {
    let spread = (1.0 + clinic::VARIATION.powi(2)).powi(power * (power - 1) / 2);
    classes.iter().map(|(rate, mean)| rate * mean.powi(power) * spread).sum()
}

/// The area under the number in service is the sum of the times, which is compound Poisson.
fn in_service(classes: &[Class]) -> Average {
    Average { mean: moment(classes, 1), variance: moment(classes, 2) }
}

/// The number waiting for one server who takes the classes in order, and is never pre-empted.
fn priority_queue(classes: &[Class]) -> Average {
    let [load, m2, m3, m4] = [1, 2, 3, 4].map(|power| moment(classes, power));
    // Cobham's formula.
    let spare = |first: usize| 1.0 - moment(&classes[..first], 1);
    let waiting = |at: usize| classes[at].0 * m2 / (2.0 * spare(at) * spare(at + 1));
    // The work present does not depend on the discipline. Takács's recursion gives its moments.
    let w1 = m2 / 2.0 / (1.0 - load);
    let w2 = (m2 * w1 + m3 / 3.0) / (1.0 - load);
    let w3 = (1.5 * m2 * w2 + m3 * w1 + m4 / 4.0) / (1.0 - load);
    let work_variance = (w3 - w1 * w2) / (1.0 - load);
    // An approximation on the high side: all of that work is taken to be of the shortest class.
    let shortest = classes.iter().map(|class| class.1).fold(f64::INFINITY, f64::min);
    Average {
        mean: (0..classes.len()).map(waiting).sum(),
        variance: work_variance / shortest.powi(2),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::meter::Means;

    #[test]
    fn each_wrong_figure_is_named() {
        let means = Means { wait: 9.0, queue: 8.1, utilization: 0.9 };
        let elapsed = Duration::ZERO;
        let right = Reading { elapsed, count: 1_800_000, time: 18e6, means };
        let verify = |reading| verify(Model::Channel { stats: true }, 2e6, &reading);
        assert_eq!(verify(right).unwrap().len(), 4);
        for (wrong, measure) in [
            (Reading { count: 1_790_000, ..right }, "rate"),
            (Reading { time: 16.2e6, ..right }, "number present"),
            (Reading { means: Means { wait: 10.0, ..means }, ..right }, "wait"),
            (Reading { means: Means { queue: 9.0, ..means }, ..right }, "queue length"),
            (Reading { means: Means::UNREAD, ..right }, "queue length"),
        ] {
            assert!(verify(wrong).is_err_and(|error| error.to_string().contains(measure)));
        }
    }

    #[test]
    fn a_clinic_without_priorities_or_with_idle_servers_is_wrong() {
        // The desk's queue is 2ρ³ / (1 − ρ²) at ρ = 0.4. The doctor's residual work is 0.64, and
        // the loads of the classes are 0.32, 0.24 and 0.24.
        let by_priority = 0.64 * (0.16 / 0.68 + 0.24 / (0.68 * 0.44) + 0.4 / (0.44 * 0.2));
        let first_come = 0.64 * 0.8 / 0.2;
        let verify = |at_doctor: f64, utilization| {
            let waiting = 0.128 / 0.84 + at_doctor;
            let means = Means { wait: waiting / 2.4, queue: waiting / 3.0, utilization };
            let time = 4e5 * (waiting + 0.8 * (1.0 + 1.5 + 1.0 + 3.0));
            let reading = Reading { elapsed: Duration::ZERO, count: 320_000, time, means };
            verify(Model::Clinic, 4e5, &reading)
        };
        let checks = verify(by_priority, 0.44).unwrap();
        assert!(checks.iter().all(|check| (check.found - check.expected).abs() < 1e-9));
        assert!(verify(first_come, 0.44).is_err());
        assert!(verify(by_priority, 0.43).is_err_and(|it| it.to_string().contains("utilization")));
    }

    #[test]
    fn one_lost_wake_up_is_wrong() {
        let reading =
            |count| Reading { elapsed: Duration::ZERO, count, time: 0.0, means: Means::UNREAD };
        assert!(verify(Model::Signal, 2e3, &reading(2_000_000)).is_ok());
        assert!(verify(Model::Signal, 2e3, &reading(1_999_999)).is_err());
    }
}
