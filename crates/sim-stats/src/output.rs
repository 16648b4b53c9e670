//! The words that output names are made of.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            /// All of them.
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            /// Its part of an output's name, which is empty if it adds nothing to the name.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub(crate) fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

words! {
    /// A level or a series of observations that a thing has.
    ///
    /// ```
    /// # use sim_stats::*;
    /// assert_eq!(Measure::Wait.as_str(), "wait"); // as in `clerks.wait.mean`
    /// ```
    Measure {
        /// How many wait, over time.
        Queue = "queue",
        /// How long each request waited, zeros included.
        Wait = "wait",
        /// How many units are claimed, over time.
        Busy = "busy",
        /// The capacity in service, over time.
        Capacity = "capacity",
        /// How long each request worked.
        Service = "service",
        /// The time that each request lost after it began, zeros included.
        Interrupted = "interrupted",
        /// How many are in a collection or zone, over time.
        Length = "length",
        /// How long each stayed.
        Stay = "stay",
        /// The amount in a container, over time.
        Level = "level",
        /// What a tally or gauge is given.
        Value = "",
    }
}

words! {
    /// A figure that sums up a [`Measure`].
    ///
    /// ```
    /// # use sim_stats::*;
    /// assert_eq!(Statistic::P95.as_str(), "p95"); // as in `clerks.wait.p95`
    /// ```
    Statistic {
        /// The mean.
        Mean = "mean",
        /// The standard deviation.
        Sd = "sd",
        /// The least value.
        Min = "min",
        /// The greatest value.
        Max = "max",
        /// The median.
        P50 = "p50",
        /// The 90th percentile.
        P90 = "p90",
        /// The 95th percentile.
        P95 = "p95",
        /// The 99th percentile.
        P99 = "p99",
        /// The number of observations.
        Count = "count",
        /// The sum of the observations.
        Sum = "sum",
    }
}

words! {
    /// An output that is a plain number.
    ///
    /// ```
    /// # use sim_stats::*;
    /// assert_eq!(Number::WithinTarget.as_str(), "within_target");
    /// ```
    Number {
        /// Busy time over offered time.
        Utilization = "utilization",
        /// The share of waits or stays that met the target.
        WithinTarget = "within_target",
        /// Waits or stays that were given up.
        Abandoned = "abandoned",
        /// Requests that found the line too long to join.
        Balked = "balked",
        /// Waits or stays that had not ended.
        Unfinished = "unfinished",
        /// The times that work was stopped.
        Preemptions = "preemptions",
        /// The time that a resource was down.
        Downtime = "downtime",
        /// The share of its time that a resource was not down.
        Availability = "availability",
        /// The time that a state had a value.
        Time = "time",
        /// The share of its time that a state had a value.
        Share = "share",
        /// A counter's count.
        Total = "",
    }
}

impl Measure {
    /// The measures that a thing of this shape can have.
    pub fn of(shape: Shape) -> &'static [Self] {
        match shape {
            Shape::Line => &[Self::Queue, Self::Wait],
            Shape::Resource | Shape::Class => &[
                Self::Queue,
                Self::Wait,
                Self::Busy,
                Self::Capacity,
                Self::Service,
                Self::Interrupted,
            ],
            Shape::Store => &[Self::Length, Self::Stay, Self::Capacity],
            Shape::Stock => &[Self::Level, Self::Capacity],
            Shape::Tally | Shape::Gauge => &[Self::Value],
            Shape::Value | Shape::Counter => &[],
        }
    }

    /// Whether, on a thing of this shape, it is weighted by time.
    pub fn is_level(self, shape: Shape) -> bool {
        !matches!(self, Self::Wait | Self::Service | Self::Interrupted | Self::Stay)
            && shape != Shape::Tally
    }
}

impl Statistic {
    /// The statistics of a level, or of observations.
    pub(crate) fn of(is_level: bool) -> &'static [Self] {
        &Self::ALL[..if is_level { Self::Count as usize } else { Self::ALL.len() }]
    }
}

/// One of a thing's outputs, without the thing's name.
///
/// ```
/// # use sim_stats::*;
/// let output = Output::Statistic(Measure::Wait, Statistic::P95);
/// assert_eq!(output.name("clerks"), "clerks.wait.p95");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Output {
    /// A statistic of a measure.
    Statistic(Measure, Statistic),
    /// A plain number.
    Number(Number),
}

impl Output {
    /// The flat name of this output of the thing called `thing`.
    pub fn name(self, thing: &str) -> String {
        let words = match self {
            Self::Statistic(measure, statistic) => [measure.as_str(), statistic.as_str()],
            Self::Number(number) => [number.as_str(), ""],
        };
        let words = words.into_iter().filter(|word| !word.is_empty());
        words.fold(thing.to_owned(), |name, word| name + "." + word)
    }

    /// The output whose name is a thing's name followed by `rest`.
    pub(crate) fn parse(rest: &str) -> Option<Self> {
        if rest.is_empty() {
            return Some(Self::Number(Number::Total));
        }
        let words = rest.strip_prefix('.')?;
        let (measure, last) = words.split_once('.').unwrap_or(("", words));
        if words.starts_with('.') || last.is_empty() {
            return None;
        }
        let statistic = Measure::parse(measure).zip(Statistic::parse(last));
        let statistic = statistic.map(|(measure, statistic)| Self::Statistic(measure, statistic));
        statistic.or_else(|| Number::parse(words).map(Self::Number))
    }

    /// What a study counts for a replication that does not have this output at all, because its
    /// thing was never made or never broke down: 0 for counts and levels, and 1 for availability.
    ///
    /// `None` means that the replication says nothing about it.
    pub fn if_absent(self, shape: Shape) -> Option<f64> {
        let is_class = shape == Shape::Class;
        match self {
            // These are its resource's, which need not be 0.
            Self::Statistic(Measure::Capacity, _) if is_class => None,
            // Nothing was ever stopped, so every request lost no time.
            Self::Statistic(Measure::Interrupted, it) => (it != Statistic::Count).then_some(0.0),
            Self::Statistic(_, Statistic::Count | Statistic::Sum) => Some(0.0),
            Self::Statistic(measure, _) => measure.is_level(shape).then_some(0.0),
            Self::Number(Number::Utilization) => is_class.then_some(0.0),
            Self::Number(Number::WithinTarget) => None,
            Self::Number(Number::Availability) => Some(1.0),
            Self::Number(_) => Some(0.0),
        }
    }
}

/// `name` without the words at its end that could be an output's.
///
/// A thing's name and all of its outputs' names have the same stem.
pub(crate) fn stem(mut name: &str) -> &str {
    while let Some((rest, word)) = name.rsplit_once('.') {
        let is_word = Measure::parse(word).is_some()
            || Statistic::parse(word).is_some()
            || Number::parse(word).is_some();
        if !is_word {
            break;
        }
        name = rest;
    }
    name
}
