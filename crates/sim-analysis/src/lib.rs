//! Estimates and comparisons from many runs for the dwell simulation framework.
//!
//! A [`Reader`] reduces each run's report to a [`Replication`]. [`Samples`] takes those in any
//! order and gives an [`Analysis`], which depends on the [`Design`] and the replications alone.
//! It is all numbers: `sim-study` does the runs, and `sim-view` prints and exports the results.

#![forbid(unsafe_code)]

mod analysis;
mod asked;
mod catalog;
mod checks;
mod controls;
mod course;
mod cycle;
mod design;
mod detail;
mod differences;
mod durations;
mod estimate;
mod findings;
mod finish;
mod growth;
mod history;
mod label;
mod lengthening;
mod periods;
mod precision;
mod questions;
mod ranking;
mod regression;
mod replication;
mod requirements;
mod rounding;
mod samples;
mod search;
mod selection;
mod settling;
mod shares;
mod sheet;
mod stopping;
mod sum;
mod tornado;
mod track;

pub use analysis::{Analysis, ScenarioResults};
pub use asked::Asked;
pub use catalog::{Column, OutputError, nearest};
pub use cycle::{Cycle, Hourly};
pub use design::{Design, Direction, Goal, Job, Scenario};
pub use detail::Detail;
pub use differences::Change;
pub use estimate::Estimate;
pub use findings::{
    Findings, Growth, LevelBias, NoticeCount, Ranking, Unfinished, Unweighted, WarmUpCheck,
    WarmUpVerdict,
};
pub use history::{Compared, History, Observed};
pub use label::Label;
pub use lengthening::Lengthening;
pub use precision::{Precision, PrecisionError};
pub use questions::{Conclusions, Found, Questions, Selected, Settled};
pub use replication::{Heading, Layout, Reader, Replication, Row};
pub use requirements::{Judged, Verdict};
pub use samples::Samples;
pub use search::{Budget, Point, Space, Trials, Variable, tidy};
pub use selection::Selection;
pub use shares::{InputShare, Shares};
pub use stopping::{Shortfall, ShortfallCause};
pub use tornado::{Swing, Varied};
pub use track::{LevelProfile, Track};
