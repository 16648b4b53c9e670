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

/// The mean of every service time and hold. Outside the [`clinic`], random times are exponential.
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

    /// Each station, with the load from outside and from the other stations together.
    pub(crate) const STATION: Station = Station { servers: 3, load: 0.8 };
    /// The probability of leaving after a visit.
    pub(crate) const EXIT: f64 = 0.2;

    /// After a visit a customer draws a number below this one. It goes to the station of that
    /// number, or leaves if there is none.
    pub(crate) fn routes(stations: usize) -> usize {
        (stations as f64 / (1.0 - EXIT)).round() as usize
    }

    /// The mean time between arrivals from outside. Each starts at a random station.
    pub(crate) fn gap(stations: usize) -> f64 {
        STATION.gap() / (stations as f64 * EXIT)
    }
}

/// A short run of identical stations in series.
///
/// Theory has no simple answer for so short a run from empty. So each station starts with a
/// geometric number of customers, as in the steady state, and the whole run is in that state.
pub(crate) mod tandem {
    use super::Station;

    pub(crate) const STATIONS: usize = 4;
    pub(crate) const STATION: Station = Station { servers: 1, load: 0.8 };
    /// The length of a run, in which 200 customers arrive on average.
    pub(crate) const UNTIL: f64 = 250.0;
}

/// Patients register at a desk, fill in forms, see the one doctor by priority, and rest in a bed.
///
/// The desk's times are exponential and the forms have no line, so patients still reach the doctor
/// as a Poisson process. All other times are lognormal.
pub(crate) mod clinic {
    use super::Station;

    pub(crate) const DESK: Station = Station { servers: 2, load: 0.4 };
    /// The mean time to fill in the forms.
    pub(crate) const FORMS: f64 = 1.5;
    /// The share of patients of each priority, the most urgent first.
    pub(crate) const SHARES: [f64; PRIORITIES] = [0.2, 0.3, 0.5];
    /// Their mean times with the doctor. These differ, so the mean wait depends on the discipline.
    pub(crate) const TREATMENTS: [f64; PRIORITIES] = [2.0, 1.0, 0.6];
    pub(crate) const PRIORITIES: usize = 3;
    /// So many that the wait for one is negligible.
    pub(crate) const BEDS: usize = 20;
    /// The mean time in a bed.
    pub(crate) const REST: f64 = 3.0;
    /// The standard deviation of each lognormal time over its mean.
    pub(crate) const VARIATION: f64 = 0.5;
}

/// What an engine simulates, and what it tells the [`Meter`](crate::meter::Meter).
///
/// With statistics, dwell keeps its defaults and a peer keeps the [`Means`](crate::meter::Means)
/// of each station.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Model {
    /// [`CHANNEL`] as a source process, an unbounded queue and a server process. Records each
    /// customer's time in the system.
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
    Network { stations: usize, stats: bool },
    /// Replications of the [`tandem`], timed with their set-up and results. Records each visit.
    ShortRuns(Readout),
    /// The [`clinic`], with statistics. Records each patient's time in it.
    Clinic,
}

/// How dwell runs replications, and what it reads of them. A peer always loops and reads its means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Readout {
    /// A loop that reads one mean from each report.
    OneMean,
    /// A study on one thread that prints its default table.
    Table,
    /// A study on one thread, of which every output of every replication is read.
    EveryOutput,
}

impl Model {
    pub(crate) fn has_statistics(self) -> bool {
        match self {
            Self::Channel { stats } | Self::Resource { stats } | Self::Network { stats, .. } => {
                stats
            }
            Self::ShortRuns(_) | Self::Clinic => true,
            Self::Renege | Self::Signal | Self::Hold { .. } => false,
        }
    }

    /// The number of servers at each station.
    pub(crate) fn servers(self) -> Vec<usize> {
        match self {
            Self::Channel { .. } => vec![CHANNEL.servers],
            Self::Resource { .. } => vec![RESOURCE.servers],
            Self::Renege => vec![RENEGE.servers],
            Self::Signal | Self::Hold { .. } => Vec::new(),
            Self::Network { stations, .. } => vec![network::STATION.servers; stations],
            Self::ShortRuns(_) => vec![tandem::STATION.servers; tandem::STATIONS],
            Self::Clinic => vec![clinic::DESK.servers, 1, clinic::BEDS],
        }
    }
}

/// A model with the stretch of model time over which it is timed.
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) model: Model,
    /// Long enough for the model to forget its empty start, and for the engine to fill its pools.
    pub(crate) warm_up: f64,
    /// The model time that is timed, at a scale of 1, over all replications.
    length: f64,
}

/// In the order of the table's rows: those with statistics come first.
pub(crate) static WORKLOADS: &[Workload] = &[
    Workload::short_runs("short-runs", Readout::OneMean),
    Workload::short_runs("study-table", Readout::Table),
    Workload::short_runs("study-outputs", Readout::EveryOutput),
    Workload::new("clinic", Model::Clinic, 2e3, 4e5),
    Workload::new("network-stats", Model::Network { stations: 200, stats: true }, 200.0, 1250.0),
    Workload::new("resource-stats", Model::Resource { stats: true }, 2e3, 2e5),
    Workload::new("channel-stats", Model::Channel { stats: true }, 1e4, 2e6),
    Workload::new("channel", Model::Channel { stats: false }, 1e4, 2e6),
    Workload::new("resource", Model::Resource { stats: false }, 2e3, 2e5),
    Workload::new("renege", Model::Renege, 2e3, 1e5),
    Workload::new("signal", Model::Signal, 10.5, 2e3),
    Workload::new("hold-100", Model::Hold { processes: 100 }, 100.0, 2e4),
    Workload::new("hold-10000", Model::Hold { processes: 10_000 }, 5.0, 100.0),
    Workload::new("hold-1000000", Model::Hold { processes: 1_000_000 }, 0.1, 1.0),
    Workload::new("network", Model::Network { stations: 1000, stats: false }, 200.0, 250.0),
];

impl Workload {
    const fn new(name: &'static str, model: Model, warm_up: f64, length: f64) -> Self {
        Self { name, model, warm_up, length }
    }

    const fn short_runs(name: &'static str, readout: Readout) -> Self {
        Self::new(name, Model::ShortRuns(readout), 0.0, 4000.0 * tandem::UNTIL)
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        WORKLOADS.iter().find(|workload| workload.name == name)
    }

    /// Reads a workload's name on the command line.
    pub(crate) fn parser() -> impl TypedValueParser<Value = &'static Self> {
        PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name))
            .try_map(|name| Self::named(&name).ok_or("no such workload"))
    }

    /// The model time that is timed.
    pub(crate) fn length(&self, scale: f64) -> f64 {
        match self.model {
            // Both ends fall between two signals, so that the count is exact.
            Model::Signal => (self.length * scale).round(),
            Model::ShortRuns(_) => (self.length * scale / tandem::UNTIL).round() * tandem::UNTIL,
            _ => self.length * scale,
        }
    }

    /// What a timing is divided by.
    pub(crate) fn unit(&self) -> &'static str {
        match self.model {
            Model::Channel { .. } | Model::Resource { .. } | Model::Renege => "customer",
            Model::Signal => "wake-up",
            Model::Hold { .. } => "event",
            Model::Network { .. } | Model::ShortRuns(_) => "visit",
            Model::Clinic => "patient",
        }
    }
}
