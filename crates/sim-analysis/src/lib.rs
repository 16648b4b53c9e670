//! Estimates and comparisons from many runs for the dwell simulation framework.
//!
//! A [`Reader`] reduces each run's report to a [`Replication`]. [`Samples`] takes those in any
//! order and gives an [`Analysis`], which depends on the [`Design`] and the replications alone.
//! It is all numbers: `sim-study` does the runs, and `sim-view` prints and exports the results.

#![forbid(unsafe_code)]

mod analysis;
mod catalog;
mod checks;
mod course;
mod design;
mod detail;
mod durations;
mod estimate;
mod findings;
mod finish;
mod growth;
mod precision;
mod ranking;
mod replication;
mod samples;
mod settling;
mod sheet;
mod stopping;
mod track;

pub use analysis::{Analysis, Change, ScenarioResults};
pub use catalog::{Column, OutputError, nearest};
pub use design::{Design, Direction, Goal, Job, Scenario};
pub use detail::Detail;
pub use estimate::Estimate;
pub use findings::{
    Findings, Growth, LevelBias, NoticeCount, Ranking, Unfinished, Unweighted, WarmUpCheck,
    WarmUpVerdict,
};
pub use precision::{Precision, PrecisionError};
pub use replication::{Heading, Layout, Reader, Replication, Row};
pub use samples::Samples;
pub use stopping::{Shortfall, ShortfallCause};
pub use track::{LevelProfile, Track};
