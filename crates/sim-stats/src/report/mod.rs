//! What a run found.

mod page;
pub(crate) mod table;
mod thing;

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use sim_core::spans;

pub use thing::Thing;

use crate::ledger::Books;

#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) seed: u64,
    pub(crate) replication: u64,
    pub(crate) time_unit: Option<String>,
    pub(crate) warm_up: f64,
}

/// Something amiss at the end of a run.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # use sim_sync::Resource;
/// let run = Running::new(Settings::default(), async {
///     Resource::new("tugs", 1).serve(1.0).units(2).await;
/// })?;
/// assert_eq!(run.finish()?.notices()[0].kind, spans::Notice::OverCapacity);
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Notice {
    /// What sort of thing it is.
    #[serde(serialize_with = "serialize_kind")]
    pub kind: spans::Notice,
    /// What was found, in words.
    pub message: String,
}

fn serialize_kind<S: Serializer>(kind: &spans::Notice, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.as_str())
}

/// The statistics of one run. It prints as tables, and serializes with every output by name.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Running::new(Settings::default(), async {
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
    pub(crate) books: Books,
    pub(crate) overdue: Vec<u64>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) batches: Vec<Report>,
}

impl Report {
    /// The most batches that a run can be split into.
    pub const MOST_BATCHES: usize = 10_000;

    /// The output with this flat name, such as `clerks.wait.mean`, if it exists and is defined.
    pub fn get(&self, name: &str) -> Option<f64> {
        let (at, output) = self.books.find(name)?;
        self.thing(at).get(output)
    }

    /// When measuring began: at the end of the warm-up, or the start of a batch.
    pub fn start_time(&self) -> f64 {
        self.books.from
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
    pub fn things(&self) -> impl ExactSizeIterator<Item = Thing<'_>> {
        (0..self.books.accounts.len()).map(|at| self.thing(at))
    }

    /// Every output that is defined, with its flat name. [`Thing::visit`] is cheaper.
    pub fn outputs(&self) -> impl Iterator<Item = (String, f64)> {
        self.things().flat_map(|thing| {
            let mut outputs = Vec::new();
            thing.visit(|it, value| outputs.extend(value.map(|x| (it.name(thing.name()), x))));
            outputs
        })
    }

    /// A report for each batch, if the run was split into batches. A batch that `stop` cut short
    /// is left out.
    pub fn batches(&self) -> &[Report] {
        &self.batches
    }

    fn thing(&self, at: usize) -> Thing<'_> {
        Thing { books: &self.books, at, end: self.end, overdue: &self.overdue }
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
