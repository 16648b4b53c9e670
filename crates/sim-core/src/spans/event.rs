//! Everything that a run can tell a subscriber, as one type.

use super::{Control, Level, MeasureKind, NoticeKind, Outcome, Shape, Site};
use crate::{InstrumentId, Period, TimeBase, TimeUnit};

/// What happened, with when, where and to what.
///
/// A record on a span that is open has only its `time` and its `event`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message<'a> {
    /// What happened.
    pub event: SpanEvent<'a>,
    /// The model time.
    pub time: f64,
    /// The run's id, which no other run of the program has.
    pub run: u64,
    /// The number of the process that did it, or that is being spawned.
    pub process: Option<u64>,
    /// The thing's name, as a number, if it is measured.
    pub instrument: Option<InstrumentId>,
    /// The name of the thing, or of the process that is being spawned.
    pub name: Option<&'a str>,
    /// The name of the thing's type.
    pub kind: Option<&'a str>,
    /// The file and line of the model's call.
    pub source: Option<(&'a str, u64)>,
}

impl<'a> Message<'a> {
    #[inline(always)]
    pub(crate) fn new(time: f64, event: SpanEvent<'a>) -> Self {
        let (process, instrument, name, kind, source) = Default::default();
        Self { event, time, run: 0, process, instrument, name, kind, source }
    }
}

/// The opening of a span, a record on one, or an event.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum SpanEvent<'a> {
    /// The `run` span opens.
    Run(RunInfo<'a>),
    /// A `process` span opens, for a process that was spawned by the one of number `spawner`.
    Process { spawner: Option<u64>, priority: i32 },
    /// A `wait`, `stay` or `claim` opens.
    Open(Opening),
    /// A claim now works with this many `units`, which are 0 while it is stopped.
    Resize { units: u64 },
    /// A stay is in this `class` from now on, or counts as having begun at `since`.
    Amend { class: Option<InstrumentId>, since: Option<f64> },
    /// A span ends. `at_once` is the line whose request ended a stay without waiting. The `run` span
    /// says how many notices were `sent`.
    Close { outcome: Outcome, at_once: Option<InstrumentId>, sent: Option<u64> },
    /// A name is used for the first time. It is a part of `parent` or, if it has a `measure`, one of
    /// that thing's own measures.
    Instrument { shape: Shape, parent: Option<InstrumentId>, measure: Option<MeasureKind> },
    /// A `level` of all the things of a name has a new total.
    Level { level: Level, value: f64 },
    /// A tally's value, or a counter's step.
    Observation { value: f64 },
    /// A request was granted or balked at once.
    Request { outcome: Outcome, class: Option<InstrumentId> },
    /// An instruction about one `measure` of a thing, or all. A target comes with its `value`.
    Control { control: Control, measure: Option<&'a str>, value: Option<f64> },
    /// A process starts a delay, which is to `end` then.
    Delay { end: f64 },
    /// A process pauses, resumes or interrupts the one of number `subject`.
    Action { verb: &'a str, subject: u64 },
    /// Statistics start afresh.
    WarmUp,
    /// Statistics freeze. Observers were `sent` this many warm-ups, and spans and events of measured
    /// things, so one behind a filter can tell whether it missed any.
    End { sent: Option<u64> },
    /// Something that a report must lead with.
    Notice { kind: NoticeKind, message: &'a str },
    /// A `place`, whose number no other of its run has, and whose name is the message's. The places
    /// of one `map` belong in one picture.
    Place { place: u64, map: u64, position: Option<(f64, f64)> },
    /// A way from one place to another. A two-way link is sent once for each direction.
    Link { from: u64, to: u64, length: f64 },
    /// Something moves. The message names the thing that it belongs to.
    Leg(Leg),
    /// A `mover` is no longer on its map.
    Gone { mover: u64 },
}

/// A move at a steady speed along the line between two places.
///
/// From its `start` on, it replaces the mover's earlier legs. The mover stays where it ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leg {
    /// What moves. No other mover of its run has this number.
    pub mover: u64,
    /// The place at the beginning of the line.
    pub from: u64,
    /// The place at its end.
    pub to: u64,
    /// How far along the line the mover is at the `start`, from 0 to 1.
    pub from_share: f64,
    /// The same at the `end`.
    pub to_share: f64,
    /// When it starts, which is now or later.
    pub start: f64,
    /// When it ends.
    pub end: f64,
    /// Whether the mover is, or carries, a load.
    pub is_loaded: bool,
    /// The number of the process that it moves for.
    pub subject: Option<u64>,
}

/// The settings of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the methods of `Simulation`")]
pub struct RunInfo<'a> {
    pub seed: u64,
    pub replication: u64,
    pub time_unit: Option<&'a str>,
    pub starts: Option<&'a str>,
    /// The names of the periods, with commas between them.
    pub by: Option<&'a str>,
    pub warm_up: f64,
    pub until: Option<f64>,
    pub batches: Option<u64>,
    pub statistics: bool,
}

impl RunInfo<'_> {
    /// What the run's model times stand for.
    pub fn time_base(&self) -> TimeBase {
        let starts = self.starts.and_then(|date| date.parse().ok());
        TimeBase { unit: self.time_unit.and_then(TimeUnit::parse), starts }
    }

    /// The periods by which its figures are also given.
    pub fn periods(&self) -> impl Iterator<Item = Period> {
        self.by.into_iter().flat_map(|names| names.split(',')).filter_map(Period::parse)
    }
}

/// How a `wait`, `stay` or `claim` opens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// Which of the three it is.
    pub site: Site,
    /// How many units or items it is for.
    pub units: u64,
    /// The priority of its request.
    pub priority: i32,
    /// The class of its request.
    pub class: Option<InstrumentId>,
    /// The line that granted it without a wait, which counts as a wait of zero there.
    pub at_once: Option<InstrumentId>,
    /// Its request has another span, which counts for it: it is back in line after an eviction, or
    /// stands in several lines. A repeated wait that ends as `done` is the one that counts.
    pub is_repeat: bool,
    /// It is the claim of one request in a batch, whose units are busy under the batch's own claim.
    pub is_batched: bool,
    /// When its wait or stay began, if that was before the span opens.
    pub since: Option<f64>,
}

impl Opening {
    /// The opening of one unit at priority 0.
    #[inline(always)]
    pub fn at(site: Site) -> Self {
        let (priority, class, at_once, is_repeat, is_batched, since) = Default::default();
        Self { site, units: 1, priority, class, at_once, is_repeat, is_batched, since }
    }

    /// Whether it counts once and for one unit, from now.
    #[inline(always)]
    pub fn is_ordinary(&self) -> bool {
        self.units == 1 && !self.is_repeat && !self.is_batched && self.since.is_none()
    }
}

impl SpanEvent<'_> {
    /// The site that it comes from, unless it is a record on a span that is open.
    #[inline(always)]
    pub(super) fn site(&self) -> Option<Site> {
        Some(match self {
            Self::Run(_) => Site::Run,
            Self::Process { .. } => Site::Process,
            Self::Open(opening) => opening.site,
            Self::Resize { .. } | Self::Amend { .. } | Self::Close { .. } => return None,
            Self::Instrument { .. } => Site::Instrument,
            Self::Level { .. } => Site::Level,
            Self::Observation { .. } => Site::Observation,
            Self::Request { .. } => Site::Request,
            Self::Control { .. } => Site::Control,
            Self::Delay { .. } => Site::Delay,
            Self::Action { .. } => Site::Action,
            Self::WarmUp => Site::WarmUp,
            Self::End { .. } => Site::End,
            Self::Notice { .. } => Site::Notice,
            Self::Place { .. } => Site::Place,
            Self::Link { .. } => Site::Link,
            Self::Leg(_) => Site::Leg,
            Self::Gone { .. } => Site::Gone,
        })
    }
}
