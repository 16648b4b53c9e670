//! The key of an output, and the words of its name.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize};
use sim_core::spans::{MeasureKind, Shape};

use crate::{PeriodName, Statistic};

macro_rules! word_enum {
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
        }
    };
}

/// A level or a series of observations that a thing has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Measure {
    /// How many wait, over time.
    Queue,
    /// How long each request waited, zeros included.
    Wait,
    /// How many units are claimed, over time.
    Busy,
    /// The capacity in service, over time.
    Capacity,
    /// How long each request worked.
    Service,
    /// The time that each request lost after it began, zeros included.
    Interrupted,
    /// How many are in a collection or zone, over time.
    Length,
    /// How long each stayed.
    Stay,
    /// The amount in a container, over time.
    Level,
    /// What a tally or gauge is given.
    Value,
    /// How long each of those who are left at the end has waited or stayed.
    UnfinishedAge,
    /// One that a primitive has declared for itself. [`Measure::own`] names it.
    Own(MeasureName, #[serde(with = "kind_as_word")] MeasureKind),
}

/// The name of a primitive's own measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct MeasureName(&'static str);

impl MeasureName {
    fn new(name: &str) -> Self {
        Self(intern(name))
    }
}

/// Keeps one copy of each word for good, so that an output's key can be copied.
pub(crate) fn intern(word: &str) -> &'static str {
    static WORDS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    let word = words.get(word).copied().unwrap_or_else(|| word.to_owned().leak());
    words.insert(word);
    word
}

impl<'de> Deserialize<'de> for MeasureName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::new(&name))
    }
}

mod kind_as_word {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use sim_core::spans::MeasureKind;

    pub(super) fn serialize<S: Serializer>(kind: &MeasureKind, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(kind.as_str())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<MeasureKind, D::Error> {
        let word = String::deserialize(from)?;
        MeasureKind::parse(&word)
            .ok_or_else(|| D::Error::custom(format!("no kind of measure is `{word}`")))
    }
}

word_enum! {
    /// An output that is one number, and no statistic of a measure.
    Number {
        /// Busy time over offered time.
        Utilization = "utilization",
        /// The share of waits or stays that met the target.
        WithinTarget = "within_target",
        /// The share of requests that had to wait.
        ShareWaited = "share_waited",
        /// The share of the time with no unit free, or no room.
        ShareFull = "share_full",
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
        /// The time for which units worked on past the end of their shifts.
        Overtime = "overtime",
        /// The time that a state had a value, or that members spent in a state.
        Time = "time",
        /// That time, as a share of the whole.
        Share = "share",
        /// A counter's count.
        Total = "",
        /// A counter's count for each unit of time.
        Rate = "rate",
    }
}

impl Measure {
    /// The measure that a primitive declared with this name and kind.
    pub fn own(name: &str, kind: MeasureKind) -> Self {
        Self::Own(MeasureName::new(name), kind)
    }

    /// Its part of an output's name, which is empty if it adds nothing to the name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::Wait => "wait",
            Self::Busy => "busy",
            Self::Capacity => "capacity",
            Self::Service => "service",
            Self::Interrupted => "interrupted",
            Self::Length => "length",
            Self::Stay => "stay",
            Self::Level => "level",
            Self::Value => "",
            Self::UnfinishedAge => "unfinished_age",
            Self::Own(name, _) => name.0,
        }
    }

    /// What follows its part at the start of `name`, with the dot before that part.
    pub(crate) fn strip_from(self, name: &str) -> Option<&str> {
        match self.as_str() {
            "" => Some(name),
            word => name.strip_prefix('.')?.strip_prefix(word),
        }
    }

    /// The measures that follow from a thing's role.
    pub fn of(shape: Shape) -> &'static [Self] {
        match shape {
            Shape::Line | Shape::State => &[Self::Queue, Self::Wait],
            Shape::Resource | Shape::Class => &[
                Self::Queue,
                Self::Wait,
                Self::Busy,
                Self::Capacity,
                Self::Service,
                Self::Interrupted,
            ],
            Shape::Store | Shape::Zone => &[Self::Length, Self::Stay, Self::Capacity],
            Shape::Stock => &[Self::Level, Self::Capacity],
            Shape::Tally | Shape::Gauge => &[Self::Value],
            Shape::Value | Shape::Counter | Shape::Member => &[],
            Shape::Held | Shape::Unavailable | Shape::Working | Shape::Idle => &[],
        }
    }

    /// How its values are weighted, on a thing of this role.
    pub fn kind(self, shape: Shape) -> MeasureKind {
        match self {
            Self::Wait | Self::Service | Self::Interrupted | Self::Stay | Self::UnfinishedAge => {
                MeasureKind::Durations
            }
            Self::Value if shape == Shape::Tally => MeasureKind::Observations,
            Self::Own(_, kind) => kind,
            _ => MeasureKind::Level,
        }
    }

    /// Whether, on a thing of this role, it is weighted by time.
    pub fn is_level(self, shape: Shape) -> bool {
        self.kind(shape) == MeasureKind::Level
    }

    /// Whether, on a thing of this role, its values are always whole. The capacity of a stock, or
    /// of a zone that shares a rate, need not be.
    fn is_whole(self, shape: Shape) -> bool {
        match self {
            Self::Queue | Self::Busy | Self::Length => true,
            Self::Capacity => !matches!(shape, Shape::Stock | Shape::Zone),
            _ => false,
        }
    }

    /// The statistics that it has without being asked, on a thing of this role.
    pub(crate) fn statistics(self, shape: Shape) -> &'static [Statistic] {
        match self {
            Self::UnfinishedAge => &[Statistic::Mean, Statistic::Max],
            _ if self.is_level(shape) => &Statistic::ALL[..Statistic::OF_LEVELS],
            _ => &Statistic::ALL,
        }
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
    /// A single number.
    Number(Number),
}

impl Output {
    /// The flat name of this output of the thing called `thing`.
    pub fn name(self, thing: &str) -> String {
        self.words().fold(thing.to_owned(), |name, word| name + "." + word)
    }

    /// The same with a `period`, if there is one, in brackets after it.
    pub fn name_in(self, thing: &str, period: Option<&PeriodName>) -> String {
        period.into_iter().fold(self.name(thing), |name, it| name + "[" + &it.label + "]")
    }

    /// Whether it is about the time that was measured, and not about what began in that time.
    pub fn needs_time(self, shape: Shape) -> bool {
        use Number::*;
        match self {
            Self::Statistic(measure, _) => measure.is_level(shape),
            Self::Number(number) => matches!(
                number,
                Utilization | ShareFull | Downtime | Availability | Overtime | Time | Share | Rate
            ),
        }
    }

    /// Whether it is known to be a length of model time, on a thing of this role.
    pub fn is_time(self, shape: Shape) -> bool {
        match self {
            Self::Statistic(measure, statistic) => {
                measure.kind(shape) == MeasureKind::Durations && statistic != Statistic::Count
            }
            Self::Number(it) => matches!(it, Number::Downtime | Number::Overtime | Number::Time),
        }
    }

    /// Whether it is a percentile that may be [rounded](crate::Summary::QUANTILE_ROUNDING), on a
    /// thing of this role.
    pub fn may_be_rounded(self, shape: Shape) -> bool {
        use Statistic::{P50, P90, P95, P99, Percentile};
        match self {
            // The 0th and the 100th are the least and the greatest value, which are exact.
            Self::Statistic(measure, P50 | P90 | P95 | P99 | Percentile(1..10_000)) => {
                !measure.is_whole(shape)
            }
            _ => false,
        }
    }

    /// What follows the thing's name, each after a dot.
    pub(crate) fn words(self) -> impl Iterator<Item = &'static str> {
        let words = match self {
            Self::Statistic(measure, statistic) => [measure.as_str(), statistic.as_str()],
            Self::Number(number) => [number.as_str(), ""],
        };
        words.into_iter().filter(|word| !word.is_empty())
    }

    /// Whether its name is a thing's name followed by `rest`.
    pub(crate) fn is_named(self, rest: &str) -> bool {
        self.words().try_fold(rest, |rest, word| rest.strip_prefix('.')?.strip_prefix(word))
            == Some("")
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
            Self::Statistic(_, Statistic::At(0) | Statistic::FullAt(0)) => Some(1.0),
            Self::Statistic(measure, _) => measure.is_level(shape).then_some(0.0),
            Self::Number(Number::Utilization) => is_class.then_some(0.0),
            Self::Number(Number::WithinTarget | Number::ShareWaited | Number::ShareFull) => None,
            Self::Number(Number::Availability) => Some(1.0),
            Self::Number(_) => Some(0.0),
        }
    }
}
