//! Runs, replications and studies for the dwell simulation framework.

#![forbid(unsafe_code)]

mod simulation;

pub use simulation::Simulation;
