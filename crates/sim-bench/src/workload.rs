//! The models that every engine runs, and for how long.

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Identical servers behind one first-come, first-served line, with Poisson arrivals.
#[derive(Clone, Copy)]
pub(crate) struct Station {
    pub(crate) servers: usize,
    /// The work offered, as a share of what the servers can do.
    pub(crate) load: f64,
}

impl Station {
    pub(crate) const fn arrival_rate(self) -> f64 {
        self.load * self.servers as f64 / SERVICE
    }

    /// The mean time between arrivals.
    pub(crate) const fn gap(self) -> f64 {
        1.0 / self.arrival_rate()
    }
}

/// The mean of every service time and hold. All random times are exponential.
pub(crate) const SERVICE: f64 = 1.0;
/// The mean time that a customer of [`Model::Renege`] is willing to wait.
pub(crate) const PATIENCE: f64 = 5.0;
pub(crate) const CHANNEL: Station = Station { servers: 1, load: 0.9 };
pub(crate) const RESOURCE: Station = Station { servers: 4, load: 0.9 };
pub(crate) const RENEGE: Station = Station { servers: 4, load: 1.1 };
/// How many processes wait in [`Model::Signal`].
pub(crate) const WAITERS: usize = 1000;

/// An open Jackson network of identical stations.
pub(crate) mod network {
    use super::Station;

    pub(crate) const STATIONS: usize = 1000;
    /// Each station, with the load from outside and from the other stations together.
    pub(crate) const STATION: Station = Station { servers: 3, load: 0.8 };
    /// After a visit a customer draws a number below this one. It goes to the station of that
    /// number, or leaves if there is none.
    pub(crate) const ROUTES: usize = 1250;
    /// The probability of leaving after a visit.
    pub(crate) const EXIT: f64 = (ROUTES - STATIONS) as f64 / ROUTES as f64;
    /// The mean time between arrivals from outside. Each starts at a random station.
    pub(crate) const GAP: f64 = STATION.gap() / (STATIONS as f64 * EXIT);
}

/// What an engine simulates, and what it tells the [`Meter`](crate::meter::Meter).
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Model {
    /// [`CHANNEL`] as a source process, an unbounded queue and a server process. Records each
    /// customer's time in the system, and with `stats` keeps the mean wait and queue length.
    Channel { stats: bool },
    /// [`RESOURCE`] with a process for each customer. Records the same.
    Resource { stats: bool },
    /// [`RENEGE`] with a process for each customer, who leaves the line when its patience runs
    /// out. Records each customer's time in the system, whether it was served or not.
    Renege,
    /// [`WAITERS`] processes, woken together at times 1, 2, 3 and so on. Counts the wake-ups.
    Signal,
    /// Processes that loop on a random delay. Counts the delays that end.
    Hold { processes: usize },
    /// The [`network`] with a process for each customer. Records the time of each visit to a
    /// station, wait and service together.
    Network,
}

/// A model with the stretch of model time over which it is timed.
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) model: Model,
    /// Long enough for the model to forget its empty start, and for the engine to fill its pools.
    pub(crate) warm_up: f64,
    /// The model time that is timed, at a scale of 1.
    length: f64,
}

pub(crate) static WORKLOADS: &[Workload] = &[
    Workload::new("channel", Model::Channel { stats: false }, 1e4, 2e6),
    Workload::new("channel-stats", Model::Channel { stats: true }, 1e4, 2e6),
    Workload::new("resource", Model::Resource { stats: false }, 2e3, 2e5),
    Workload::new("resource-stats", Model::Resource { stats: true }, 2e3, 2e5),
    Workload::new("renege", Model::Renege, 2e3, 1e5),
    Workload::new("signal", Model::Signal, 10.5, 2e3),
    Workload::new("hold-100", Model::Hold { processes: 100 }, 100.0, 2e4),
    Workload::new("hold-10000", Model::Hold { processes: 10_000 }, 5.0, 100.0),
    Workload::new("hold-1000000", Model::Hold { processes: 1_000_000 }, 0.1, 1.0),
    Workload::new("network", Model::Network, 200.0, 250.0),
];

impl Workload {
    const fn new(name: &'static str, model: Model, warm_up: f64, length: f64) -> Self {
        Self { name, model, warm_up, length }
    }

    /// Reads a workload's name on the command line.
    pub(crate) fn parser() -> impl TypedValueParser<Value = &'static Self> {
        PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name))
            .try_map(|name| WORKLOADS.iter().find(|it| it.name == name).ok_or("no such workload"))
    }

    /// The model time that is timed.
    pub(crate) fn length(&self, scale: f64) -> f64 {
        match self.model {
            // Both ends fall between two signals, so that the count is exact.
            Model::Signal => (self.length * scale).round(),
            _ => self.length * scale,
        }
    }

    /// What a timing is divided by.
    pub(crate) fn unit(&self) -> &'static str {
        match self.model {
            Model::Channel { .. } | Model::Resource { .. } | Model::Renege => "customer",
            Model::Signal => "wake-up",
            Model::Hold { .. } => "event",
            Model::Network => "visit",
        }
    }
}
