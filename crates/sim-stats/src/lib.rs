//! Statistics from tracing spans for the dwell simulation framework.
//!
//! A run's waits, stays and claims are [`spans`](sim_core::spans), and everything in its
//! [`Report`] follows from those. Models use this crate through `dwell`.

#![forbid(unsafe_code)]

mod accumulate;
mod collector;
mod layer;
mod log;
mod measured;
mod output;
mod own;
mod recorder;
mod report;
mod running;
mod simulation;
mod statistic;
mod switch;

pub use accumulate::{Entry, Sketch, Summary, Timeline};
pub use collector::Collision;
pub use layer::{LayerError, ModelTime, StatsLayer};
pub use log::{Log, LoggedRows};
pub use measured::{Bar, Histogram, Measured, Monitor, Monitors, Stats};
pub use output::{Measure, MeasureName, Number, Output};
pub use own::{Class, Counter, Gauge, Tally, Visit, Zone};
pub use report::table::{Table, figure, paragraph, printable};
pub use report::{Notice, PeriodName, Report, Thing};
pub use running::Running;
pub use simulation::Simulation;
pub use statistic::{Extras, Statistic};
use switch::Switch;
