//! Studies for the dwell simulation framework.
//!
//! What a [`Study`]'s code and command line ask for becomes a checked plan. `evaluate` runs the
//! plan's scenarios on all cores, `sim-analysis` analyses the runs, and `sim-view` prints them.

#![forbid(unsafe_code)]
// A few functions of the plan, the runner and the parameters serve only the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod cli;
mod error;
mod evaluate;
#[cfg(feature = "html")]
mod html;
mod model;
mod parameters;
mod plan;
mod questions;
mod repeat;
mod request;
mod runner;
mod scenarios;
mod strategy;
mod study;
mod sweep;

pub use error::{Failure, FailureCause, Mismatch, StudyError};
#[cfg(feature = "html")]
pub use html::{ReportError, RunWithReport};
pub use parameters::{ParameterError, ParameterFault};
pub use repeat::is_rerun;
pub use sim_analysis::{
    Compared, Conclusions, Found, History, InputShare, Judged, Settled, Shares, Swing, Verdict,
};
pub use sim_analysis::{
    Estimate, Label, OutputError, Precision, PrecisionError, Ranking, ScenarioResults, Shortfall,
};
pub use sim_stats::Simulation;
pub use sim_view::{Results, Warning, WarningKind};
pub use study::Study;
