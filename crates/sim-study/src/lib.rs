//! Runs, replications and studies for the dwell simulation framework.
//!
//! A [`Simulation`] is one run. A `Study` is many: what its code and its command line ask for
//! becomes a checked plan, a runner does the plan's jobs, and `sim_analysis` analyses them.

#![forbid(unsafe_code)]

mod cli;
mod command_error;
mod error;
mod html;
mod inputs;
mod model;
mod parameters;
mod plan;
mod repeat;
mod request;
mod runner;
mod saved;
mod scenarios;
mod slurm;
mod study;
mod sweep;

pub use error::{Failure, FailureCause, Mismatch, StudyError};
pub use html::{ReportError, RunWithReport};
pub use parameters::{ParameterError, ParameterFault};
pub use repeat::is_rerun;
pub use sim_analysis::{Estimate, Precision};
pub use sim_stats::Simulation;
pub use sim_view::Results;
pub use study::Study;
