//! What a run found.

mod numbers;
mod page;
mod periods;
pub(crate) mod table;
mod thing;

use std::fmt;

use serde::de::{DeserializeOwned, Error};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use sim_core::TimeBase;
use sim_core::spans::NoticeKind;

pub use periods::PeriodName;
use periods::ReportPeriod;
pub use thing::Thing;

use crate::LoggedRows;
use crate::collector::{Collector, Heading, MetricSet};

/// Something amiss at the end of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Notice {
    /// What sort of thing it is.
    #[serde(serialize_with = "serialize_kind")]
    pub kind: NoticeKind,
    /// What was found, in words.
    pub message: String,
}

fn serialize_kind<S: Serializer>(kind: &NoticeKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.as_str())
}

/// The statistics of one run. It prints as tables, and serializes with every output by name.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Simulation::new().start(async {
///     let _visit = Zone::new("shop").enter();
///     delay(7.0).await;
/// })?;
/// let report = run.finish()?;
/// assert_eq!(report.end_time(), 7.0);
/// assert_eq!(report.get("shop.stay.max"), Some(7.0));
/// assert_eq!(report.get("shop.stay.sd"), None); // undefined for one observation
/// println!("{report}");
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone)]
pub struct Report {
    pub(crate) heading: Heading,
    pub(crate) end: f64,
    pub(crate) set: MetricSet,
    /// When each name's open waits and stays began. Only the last batch of a run knows.
    open: Option<Vec<Vec<f64>>>,
    periods: Vec<ReportPeriod>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) batches: Vec<Report>,
    pub(crate) logs: Vec<LoggedRows>,
}

impl Report {
    /// The report of a run that ended at `end`.
    pub(crate) fn new(mut collector: Collector, end: f64) -> Self {
        collector.hand_over_logs();
        let open = collector.open_starts();
        let Collector { metrics: set, heading, notices, batches, .. } = collector;
        // Whoever is left at the end of an earlier batch is judged in a later one.
        let batch = |(set, until)| {
            Self::of(heading.clone(), set, until, (until == end).then(|| open.clone()))
        };
        let batches = batches.into_iter().flat_map(|it| it.finish(end)).map(batch).collect();
        let mut report = Self::of(heading, set, end, Some(open));
        report.notices =
            notices.into_iter().map(|(kind, message)| Notice { kind, message }).collect();
        report.batches = batches;
        report
    }

    fn of(heading: Heading, mut set: MetricSet, end: f64, open: Option<Vec<Vec<f64>>>) -> Self {
        let periods = ReportPeriod::all(&mut set, end, open.as_deref().unwrap_or_default());
        Self {
            heading,
            end,
            set,
            open,
            periods,
            notices: Vec::new(),
            batches: Vec::new(),
            logs: Vec::new(),
        }
    }

    /// The output with this flat name, if it exists and is defined: `clerks.wait.mean`, any
    /// percentile such as `clerks.wait.p92`, or with a period `clerks.wait.mean[Mon]`.
    pub fn get(&self, name: &str) -> Option<f64> {
        if let Some((at, output)) = self.set.find(name) {
            return self.thing(at).get(output);
        }
        let (name, label) = name.strip_suffix(']')?.rsplit_once('[')?;
        let period = self.periods.iter().find(|period| period.name.label == label)?;
        let (at, output) = self.set.find(name)?;
        Thing { period: Some(period), ..self.thing(at) }.get(output)
    }

    /// The periods that it has outputs for, each kind in the calendar's order.
    pub fn periods(&self) -> impl Iterator<Item = &PeriodName> {
        self.periods.iter().map(|period| &period.name)
    }

    /// What its model times stand for.
    pub fn time_base(&self) -> TimeBase {
        self.heading.time_base
    }

    /// When measuring began: at the end of the warm-up, or the start of a batch.
    pub fn start_time(&self) -> f64 {
        self.set.from
    }

    /// When the run or the batch ended.
    pub fn end_time(&self) -> f64 {
        self.end
    }

    /// The name of the unit of model time, such as `minutes`, if the run has one.
    pub fn time_unit(&self) -> Option<&str> {
        self.heading.time_unit.as_deref()
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.heading.seed
    }

    /// The run's replication, from 1.
    pub fn replication(&self) -> u64 {
        self.heading.replication
    }

    /// What was amiss at the end, the gravest first.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Everything that was measured, in the order in which the names were first used.
    pub fn things(&self) -> impl Iterator<Item = Thing<'_>> {
        let all = self.set.all.iter().enumerate();
        all.filter(|(_, it)| !it.is_measure).map(|(at, _)| self.thing(at))
    }

    /// The same for each [period](Thing::period) in turn.
    pub fn things_by_period(&self) -> impl Iterator<Item = Thing<'_>> {
        self.periods.iter().flat_map(|period| {
            let things = self.things().filter(|thing| period.has(thing.at));
            things.map(|thing| Thing { period: Some(period), ..thing })
        })
    }

    /// Every output that is defined, with its flat name. [`Thing::visit`] is cheaper.
    pub fn outputs(&self) -> impl Iterator<Item = (String, f64)> {
        self.things().chain(self.things_by_period()).flat_map(|thing| {
            let mut outputs = Vec::new();
            thing.visit(|it, value| {
                outputs.extend(value.map(|x| (it.name_in(thing.name(), thing.period()), x)))
            });
            outputs
        })
    }

    /// The rows of the [`Log`](crate::Log) called `name`. It fails if the run made no such log, or
    /// its rows cannot be read as `Row`.
    pub fn log<Row: DeserializeOwned>(&self, name: &str) -> serde_json::Result<Vec<Row>> {
        let log = self.logs.iter().find(|log| log.name == name);
        log.ok_or_else(|| Error::custom(format_args!("the run has no log `{name}`")))?
            .rows()
            .collect()
    }

    /// Every log, in the order in which they were made.
    pub fn logs(&self) -> &[LoggedRows] {
        &self.logs
    }

    /// A report for each batch, if the run was split into batches. A batch that `stop` cut short
    /// is left out.
    pub fn batches(&self) -> &[Report] {
        &self.batches
    }

    fn thing(&self, at: usize) -> Thing<'_> {
        Thing { set: &self.set, at, end: self.end, open: self.open.as_deref(), period: None }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Outputs<'a>(&'a Report);

        impl Serialize for Outputs<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.outputs())
            }
        }

        let mut report = serializer.serialize_struct("Report", 8)?;
        report.serialize_field("notices", &self.notices)?;
        report.serialize_field("seed", &self.seed())?;
        report.serialize_field("replication", &self.replication())?;
        report.serialize_field("time_unit", &self.time_unit())?;
        report.serialize_field("start_time", &self.start_time())?;
        report.serialize_field("end_time", &self.end)?;
        report.serialize_field("outputs", &Outputs(self))?;
        report.serialize_field("batches", &self.batches)?;
        report.end()
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
