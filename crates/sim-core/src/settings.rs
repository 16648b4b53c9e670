//! What a run is told before it starts.

use std::panic::Location;
use std::time::Duration;

use tracing::Dispatch;

use crate::spans::packed::Recorder;
use crate::{DateTime, Period, TimeBase, TimeUnit};

/// The settings of one run.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The seed of every named random stream.
    pub seed: u64,
    /// The replication, from 1.
    pub replication: u64,
    /// Whether replications 2j − 1 and 2j are an antithetic pair.
    pub antithetic: bool,
    /// What one unit of model time stands for.
    pub time_unit: Option<TimeUnit>,
    /// The date and time of time 0.
    pub starts: Option<DateTime>,
    /// Why a date or a length that was given for these settings has no model time.
    pub time_fault: Option<String>,
    /// When statistics start afresh. Zero is no warm-up.
    pub warm_up: f64,
    /// When the run ends. Without it, the run ends at its last event.
    pub until: Option<f64>,
    /// How many equal stretches between the warm-up and `until` are also measured by themselves.
    pub batches: Option<usize>,
    /// The periods by which every figure is also given.
    pub periods: Vec<Period>,
    /// Whether the recorder is told of waits, stays, claims, levels and observations.
    pub statistics: bool,
    /// How many polls one instant may take, beside 100 for each live process.
    pub poll_limit: u64,
    /// How many events a run with no `until` may have. Without it, [`Self::EVENT_LIMIT`] applies
    /// while something [`Endless`](crate::Endless) is running.
    pub event_limit: Option<u64>,
    /// The least wall-clock time that one unit of model time takes.
    pub pace: Option<Duration>,
    /// Gives the subscriber that gathers statistics. No filter stands before it.
    pub recorder: Option<fn() -> Recorder>,
    /// Subscribers that follow the run, beside the thread's default one.
    pub observers: Vec<Dispatch>,
    /// The line that is cited for the first process, in the place of the one that starts the run.
    pub location: Option<&'static Location<'static>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            replication: 1,
            antithetic: false,
            time_unit: None,
            starts: None,
            time_fault: None,
            warm_up: 0.0,
            until: None,
            batches: None,
            periods: Vec::new(),
            statistics: true,
            poll_limit: 5_000_000,
            event_limit: None,
            pace: None,
            recorder: None,
            observers: Vec::new(),
            location: None,
        }
    }
}

impl Settings {
    /// How many events a run with no `until` may have before it is taken to be endless.
    pub const EVENT_LIMIT: u64 = 50_000_000;

    /// The most batches that a run can be split into.
    pub const MOST_BATCHES: usize = 10_000;

    /// What model times stand for.
    pub fn time_base(&self) -> TimeBase {
        TimeBase { unit: self.time_unit, starts: self.starts }
    }

    /// Says what is wrong, if anything is.
    pub fn fault(&self) -> Option<String> {
        self.fault_of_times().or_else(|| Period::fault(&self.periods, self.time_base(), self.until))
    }

    fn fault_of_times(&self) -> Option<String> {
        let is_time = |time: f64| time.is_finite() && time >= 0.0;
        let warm_up = self.warm_up;
        match self.until {
            _ if self.time_fault.is_some() => self.time_fault.clone(),
            _ if self.starts.is_some() && self.time_unit.is_none() => {
                Some("`starts` needs the model's unit; set it with `time_unit`".into())
            }
            _ if self.replication == 0 => Some("replications are counted from 1, not 0".into()),
            _ if !is_time(warm_up) => {
                Some(format!("`warm_up` must be finite and not negative, but is {warm_up}"))
            }
            Some(until) if let (true, Some(starts)) = (until < 0.0, self.starts) => {
                Some(format!("`until` is before the run's start, which is {starts}"))
            }
            Some(until) if !is_time(until) => {
                Some(format!("`until` must be finite and not negative, but is {until}"))
            }
            Some(until) if until < warm_up => Some(format!(
                "the run would end at {until}, before its warm-up ends at {warm_up}; \
                 `until` includes the warm-up"
            )),
            until => match self.batches? {
                _ if until.is_none_or(|until| until == warm_up) => {
                    Some("`batches` needs an `until` after the warm-up".into())
                }
                1..=Self::MOST_BATCHES => None,
                batches => Some(format!(
                    "`batches` must be from 1 to {}, but is {batches}",
                    Self::MOST_BATCHES
                )),
            },
        }
    }
}
