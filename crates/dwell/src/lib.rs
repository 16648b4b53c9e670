//! Discrete-event simulation with async processes in virtual time.

#![forbid(unsafe_code)]

/// Everything that a model needs.
pub mod prelude {
    pub use sim_core::{
        Aborted, Draw, Elapsed, Finished, Interrupted, Process, ProcessId, RunError, Spawner,
        TimeUnit, current_process, days, delay, delay_until, hours, interruptible, interval,
        listing, minutes, now, schedule, seconds, spawn, start, stop, timeout, try_now, yield_now,
    };
    #[cfg(feature = "files")]
    pub use sim_data::{DataFile, FromColumn, FromFile};
    pub use sim_random::{
        ArrivalTimes, Arrivals, Bernoulli, Beta, Binomial, Choice, Constant, Dist, Distribution,
        Empirical, Erlang, Exponential, FromRand, Gamma, Geometric, LogNormal, Mixture, Normal,
        Numeric, Pareto, Pert, Poisson, Random, RateTable, Stream, Triangular, Uniform, UniformInt,
        Weibull,
    };
    pub use sim_stats::{
        Counter, Gauge, Measure, Measured, ModelTime, Number, Report, Running, Stats, StatsLayer,
        Tally, Visit, Zone,
    };
    pub use sim_study::Simulation;
    #[cfg(feature = "study")]
    pub use sim_study::{Estimate, Precision, Results, Study, StudyError};
    pub use sim_sync::{
        Balked, Barrier, BatchQueue, Blockage, BlockingActivity, BlockingQueue, Breakdowns,
        CapacityExceeded, Change, Choose, Claim, Container, Discipline, Either, Full, HoldQueue,
        Lease, List, Preempt, Preempted, Queue, Rendezvous, Resource, Shifts, Signal, State,
        Suspension, Ticket, Waiting, join, join_all, race, race_all, seize_all, seize_any,
    };
    #[cfg(feature = "trace")]
    pub use sim_view::Trace;
}

pub use sim_core as core;
#[cfg(feature = "files")]
pub use sim_data as data;
pub use sim_random as random;
pub use sim_stats as stats;
pub use sim_study as study;
pub use sim_sync as sync;
#[cfg(feature = "files")]
pub use sim_table as table;
#[cfg(feature = "trace")]
pub use sim_view as view;

/// Compiles and runs the samples in the manual.
#[cfg(all(doctest, feature = "default"))]
mod manual {
    #[doc = include_str!("../../../README.md")]
    mod readme {}
    #[doc = include_str!("../../../docs/files.md")]
    mod files {}
    #[doc = include_str!("../../../docs/ordering.md")]
    mod ordering {}
    #[doc = include_str!("../../../docs/primitives.md")]
    mod primitives {}
    #[doc = include_str!("../../../docs/randomness.md")]
    mod randomness {}
    #[doc = include_str!("../../../docs/reports.md")]
    mod reports {}
    #[doc = include_str!("../../../docs/statistics.md")]
    mod statistics {}
    #[doc = include_str!("../../../docs/studies.md")]
    mod studies {}
    #[doc = include_str!("../../../docs/tracing.md")]
    mod tracing {}
}
