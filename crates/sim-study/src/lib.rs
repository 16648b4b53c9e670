//! Runs, replications and studies for the dwell simulation framework.
//!
//! A [`Simulation`] is one run. A `Study` is many: what its code and its command line ask for
//! becomes a checked plan, a runner does the plan's jobs, and `sim_stats::study` analyses them.

#![forbid(unsafe_code)]

mod simulation;

pub use simulation::Simulation;

#[cfg(feature = "study")]
mod cli;
#[cfg(feature = "study")]
mod command_error;
#[cfg(feature = "study")]
mod error;
#[cfg(feature = "study")]
mod html;
#[cfg(feature = "study")]
mod inputs;
#[cfg(feature = "study")]
mod model;
#[cfg(feature = "study")]
mod parameters;
#[cfg(feature = "study")]
mod plan;
#[cfg(feature = "study")]
mod repeat;
#[cfg(feature = "study")]
mod request;
#[cfg(feature = "study")]
mod runner;
#[cfg(feature = "study")]
mod saved;
#[cfg(feature = "study")]
mod scenarios;
#[cfg(feature = "study")]
mod slurm;
#[cfg(feature = "study")]
mod study;
#[cfg(feature = "study")]
mod sweep;

#[cfg(feature = "study")]
pub use {
    error::{Failure, FailureCause, Mismatch, StudyError},
    html::ReportError,
    parameters::{ParameterError, ParameterFault},
    repeat::is_rerun,
    sim_stats::study::{Estimate, Precision, Results},
    study::Study,
};
