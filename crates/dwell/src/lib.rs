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
//! | Feature, on by default but for `parquet` | Adds |
//! |---|---|
//! | `study` | `Study`: replications and scenarios |
//! | `cli` | `Study::main`: the command line, with saved results, shards and Slurm |
//! | `html` | The HTML report |
//! | `files` | Rates, shifts, observations and rows from CSV files |
//! | `fit` | Distributions and arrival rates that are fitted to data |
//! | `xlsx` | XLSX workbooks wherever a CSV file will do, and a study's `summary.xlsx`. Without it, reading a workbook is an error |
//! | `trace` | `Trace`: the readable trace and the event log |
//! | `perfetto` | The trace for the Perfetto UI. Without it, writing one is an error |
//! | `parquet` | A study's large tables as Parquet |
//!
//! With `--no-default-features` dwell builds much faster, and keeps every primitive and distribution,
//! the statistics, and the printed `Report` of one run.

#![forbid(unsafe_code)]

/// Everything that a model needs.
pub mod prelude {
    pub use sim_core::{
        Aborted, Draw, Elapsed, Finished, Interrupted, Process, ProcessId, RunError, Spawner,
        TimeUnit, current_process, days, delay, delay_until, hours, interruptible, interval,
        listing, minutes, now, schedule, seconds, spawn, start, stop, timeout, try_now, yield_now,
    };
    pub use sim_core::{
        Date, DateTime, Period, Schedule, Weekday, date_time, date_time_at, time_of,
    };
    #[cfg(feature = "files")]
    pub use sim_data::{DataFile, DataFolder, FromColumn, FromFile, Rows};
    pub use sim_random::{
        ArrivalTimes, Arrivals, Bernoulli, Beta, Binomial, Choice, Constant, Dist, Distribution,
        Empirical, Erlang, Exponential, FromRand, Gamma, Geometric, LogLogistic, LogNormal,
        Mixture, NegativeBinomial, Normal, Numeric, Pareto, Pert, Poisson, Random, RateTable,
        Stream, Triangular, Uniform, UniformInt, Weibull,
    };
    pub use sim_stats::{
        Counter, Gauge, Log, Measure, Measured, ModelTime, Number, Report, Running, Simulation,
        Stats, StatsLayer, Tally, Visit, Zone,
    };
    #[cfg(feature = "html")]
    pub use sim_study::RunWithReport;
    #[cfg(feature = "study")]
    pub use sim_study::{Estimate, Label, Precision, Results, Study, StudyError, is_rerun};
    pub use sim_sync::{
        Balked, Barrier, BatchQueue, Batches, Blockage, BlockingActivity, BlockingQueue,
        Breakdowns, Breaks, CapacityExceeded, Change, Choose, Claim, Container, Discipline, Either,
        FairShare, HoldQueue, Lease, List, Member, MemberRef, Pool, Preempt, Preempted, Queue,
        Rendezvous, Resource, Shifts, Signal, State, Suspension, Ticket, Waiting, join, join_all,
        race, race_all, seize_all, seize_any, share_all,
    };
    #[cfg(feature = "trace")]
    pub use sim_view::Trace;
}

/// Time, processes and errors, and the parts that a primitive of your own is made of.
pub mod core {
    // Time.
    pub use sim_core::{
        Delay, Draw, Elapsed, Interval, TimeUnit, Timeout, days, delay, delay_until, hours,
        interval, minutes, now, seconds, timeout, try_now, yield_now,
    };
    // Dates and schedules.
    pub use sim_core::{
        Date, DateTime, Period, Schedule, TimeBase, TimeError, ToWhen, Weekday, When, date_time,
        date_time_at, time_of,
    };
    // Processes.
    pub use sim_core::{
        Aborted, Ended, Finished, Interrupted, Interruptible, Process, ProcessId, ProcessOutput,
        Spawner, current_process, interruptible, schedule, spawn, start, stop,
    };
    // Errors and listings.
    pub use sim_core::{
        Awaited, Cause, Endless, HolderStatus, Listing, ProcessStatus, RunError, listing, misuse,
    };
    // Custom primitives.
    pub use sim_core::{
        Guarded, Instrument, InstrumentId, Instrumented, OwnMeasure, Primitive, Terms, Wait,
        WaitId, WaitList, Waiter,
    };

    /// The `tracing` spans and events that a run emits, for subscribers and custom primitives.
    ///
    /// Everything has the target `dwell`, and times are model times. [`Site`](spans::Site) lists
    /// the spans and events with their fields. [`Fields`](spans::Fields) reads those, and decodes
    /// them into a [`Message`](spans::Message), whose [`SpanEvent`](spans::SpanEvent) says what
    /// each means.
    pub mod spans {
        pub use sim_core::spans::{
            Control, Fields, Leg, Level, MeasureKind, Message, NoticeKind, Opening, Outcome,
            RunInfo, Shape, Site, SpanEvent, SpanId,
        };
    }
}

/// Resources, queues and signals, with their futures and errors.
pub mod sync {
    pub use sim_sync::{
        Activity, Balked, Balking, Barrier, BatchQueue, Batches, Blockage, BlockageWait, Blocking,
        BlockingActivity, BlockingQueue, Breakdowns, Breaks, CapacityExceeded, Change, Choose,
        Claim, Collection, Container, Discipline, Down, Either, Eviction, FairShare, Grant, Held,
        HoldQueue, Holder, Holding, Items, Join, JoinBatch, Lease, List, Meet, Member, MemberRef,
        NewItem, Pool, Preempt, Preempted, Queue, Race, Ranks, Recv, RecvMany, Rendezvous,
        Requests, Resource, Seizable, Seize, SeizeLease, Sending, Serve, ShiftError, Shifts,
        Signal, SignalWait, State, StateWait, Suspension, Take, Ticket, Transfer, Waiting, Work,
        join, join_all, race, race_all, seize_all, seize_any, share_all,
    };
}

/// Networks, fleets of vehicles, and conveyors.
pub mod movement {
    pub use sim_move::{
        Boarding, Conveyor, Dispatch, Fleet, Item, Network, NetworkError, Order, Ride, Trip,
        Vehicle, Walk,
    };
}

/// Streams, distributions and arrivals.
pub mod random {
    pub use sim_random::{
        ArgumentError, ArrivalTimes, Arrivals, BadValue, Bernoulli, Beta, Binomial, Choice,
        Clamped, Constant, Dist, DistError, Distribution, Empirical, Erlang, Exponential, FromRand,
        Gamma, Geometric, LogLogistic, LogNormal, Mixture, NegativeBinomial, Normal, Numeric,
        Pareto, Pert, Poisson, Random, RateTable, Scalar, Stream, Triangular, Truncated, Uniform,
        UniformInt, Weibull,
    };
}

/// One run: its settings, its statistics and its report.
pub mod stats {
    pub use sim_stats::{
        Bar, Class, Collision, Counter, Entry, Extras, Gauge, Histogram, LayerError, Log,
        LoggedRows, Measure, Measured, ModelTime, Monitor, Monitors, Notice, Number, Output,
        PeriodName, Report, Running, Simulation, Sketch, Statistic, Stats, StatsLayer, Summary,
        Tally, Thing, Timeline, Visit, Zone,
    };
}

/// Many runs: replications, scenarios, and their results and errors.
#[cfg(feature = "study")]
pub mod study {
    pub use sim_study::{
        Estimate, Failure, FailureCause, Label, Mismatch, OutputError, ParameterError,
        ParameterFault, Precision, PrecisionError, Ranking, Results, ScenarioResults, Shortfall,
        Study, StudyError, Warning, WarningKind, is_rerun,
    };
    // Decisions.
    pub use sim_study::{
        Compared, Conclusions, Found, History, InputShare, Judged, Settled, Shares, Swing, Verdict,
    };
    #[cfg(feature = "html")]
    pub use sim_study::{ReportError, RunWithReport};
}

/// A model's data from files, and what can be wrong with a file.
#[cfg(feature = "files")]
pub mod data {
    pub use sim_data::{DataFile, DataFolder, FromColumn, FromFile, Rows};
    pub use sim_table::{FileError, Place, Problem};
}

/// Distributions and arrival rates that are fitted to data.
#[cfg(feature = "fit")]
pub mod fit {
    pub use sim_data::{Extract, Extracted, Fitted, Timestamps};
    pub use sim_fit::{
        Cycle, Figures, Fit, FitError, FitWarning, Fits, PeriodRate, RateFit, Sample,
    };
}

/// Traces of one run.
#[cfg(feature = "trace")]
pub mod view {
    pub use sim_view::{Trace, TraceError};
}

/// Fails to compile if two modules export different things under one name.
#[cfg(all(test, feature = "files", feature = "study"))]
#[deny(ambiguous_glob_reexports)]
pub mod every_name {
    pub use crate::{core::spans::*, core::*, data::*, movement::*, random::*, stats::*};
    pub use crate::{study::*, sync::*, view::*};
}
