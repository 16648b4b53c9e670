//! Discrete-event simulation with async processes in virtual time.
//!
//! A model is a set of `async fn`s. It needs only the [`prelude`], and every resource and queue in
//! it reports its own statistics.
//!
//! ```
//! use dwell::prelude::*;
//!
//! let report = Simulation::new().until(480.0).run(async {
//!     let clerks = Resource::new("clerks", 3);
//!     let service = Random::new("service", Exponential::mean(3.0));
//!     Arrivals::gaps("customers", Exponential::mean(1.25))
//!         .spawn(async move || clerks.serve(&service).await);
//! })?;
//! assert!(report.get("clerks.wait.mean") > Some(0.0));
//! # Ok::<(), RunError>(())
//! ```
//!
//! | Feature, all on by default | Adds |
//! |---|---|
//! | `study` | `Study`: replications and scenarios |
//! | `cli` | `Study::main`: the command line, with saved results, shards and Slurm |
//! | `html` | The HTML report |
//! | `files` | Rates, shifts and observations from CSV and XLSX files |
//! | `trace` | `Trace`: the readable trace, the event log and the Perfetto trace |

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
        Counter, Gauge, Measure, Measured, ModelTime, Number, Report, Running, Simulation, Stats,
        StatsLayer, Tally, Visit, Zone,
    };
    #[cfg(feature = "html")]
    pub use sim_study::RunWithReport;
    #[cfg(feature = "study")]
    pub use sim_study::{Estimate, Precision, Results, Study, StudyError, is_rerun};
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
#[cfg(feature = "study")]
pub use sim_study as study;
pub use sim_sync as sync;
#[cfg(feature = "files")]
pub use sim_table as table;
#[cfg(feature = "trace")]
pub use sim_view as view;
