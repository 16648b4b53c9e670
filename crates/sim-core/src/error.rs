//! Why a run failed.

use std::any::Any;
use std::fmt::{self, Display};
use std::panic::{self, Location};

use crate::{Listing, Run, TimeBase};

/// A run that could not give a result.
///
/// `Debug` prints the same text as `Display`, so that `main` can return it.
///
/// ```
/// # use sim_core::*;
/// let model = async {
///     delay(3.0).await;
///     Err::<(), _>("the till broke")
/// };
/// let error = Executor::new(Settings::default(), model)?.finish().unwrap_err();
/// assert_eq!(error.time(), 3.0);
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone)]
pub struct RunError(Box<Details>);

#[derive(Clone)]
struct Details {
    time: f64,
    base: TimeBase,
    process: Option<String>,
    cause: Cause,
}

/// What ended a failed run.
///
/// ```
/// # use sim_core::*;
/// let run = Executor::new(Settings::default(), async { delay(-1.0).await })?;
/// assert!(matches!(run.finish().unwrap_err().cause(), Cause::Misuse { .. }));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The library was asked for something that makes no sense.
    #[error("{message} ({location})")]
    Misuse {
        /// What was wrong.
        message: String,
        /// The call that asked for it.
        location: &'static Location<'static>,
    },
    /// A process panicked, with this message.
    #[error("panicked: {0}")]
    Panic(String),
    /// A process returned an `Err`, with this message.
    #[error("{0}")]
    Failed(String),
    /// These processes wait for each other, and nothing else can happen.
    #[error("deadlock: these processes wait for each other\n{0}")]
    Deadlock(Listing),
    /// Processes kept running without letting time pass.
    #[error(
        "time stands still after {polls} polls of {}; look for a loop whose delay is missing, not \
         awaited or too small to move the clock, or raise `poll_limit` if this much happens at \
         one instant",
        processes.join(", ")
    )]
    Spin {
        /// The limit that was passed.
        polls: u64,
        /// The names of the processes that were running.
        processes: Vec<String>,
    },
    /// The run ended before its warm-up, which is at this time.
    #[error("the run ended before its warm-up ends at {0}, so nothing was measured")]
    EndedInWarmUp(f64),
    /// A process was woken from another thread, or while its run was not running.
    #[error(
        "woken from outside the run; a process cannot await another thread or another runtime, \
         so use `delay` and the simulation's own primitives"
    )]
    StrayWake,
    /// A run with no `until` passed its limit of events.
    #[error(
        "the run has no `until`, and {} on past the limit of {limit} events; give `until`, or raise \
         `event_limit` if the model does end by itself",
        if sources.is_empty() { "went".into() } else { sources.join(" and ") + " went" }
    )]
    Endless {
        /// The limit that was passed.
        limit: u64,
        /// What never ends by itself.
        sources: Vec<String>,
    },
}

impl RunError {
    pub(crate) fn new(time: f64, process: Option<String>, cause: Cause) -> Self {
        Self(Box::new(Details { time, base: TimeBase::default(), process, cause }))
    }

    /// Has the message give the date, if the run has one.
    pub(crate) fn dated(mut self, base: TimeBase) -> Self {
        self.0.base = base;
        self
    }

    /// The model time of the failure.
    pub fn time(&self) -> f64 {
        self.0.time
    }

    /// The name and number of the process that was running, if one was.
    pub fn process(&self) -> Option<&str> {
        self.0.process.as_deref()
    }

    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }
}

impl Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at time {}", self.0.base.show(self.time()))?;
        if let Some(process) = self.process() {
            write!(f, ", in {process}")?;
        }
        write!(f, ": {}", self.cause())
    }
}

impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for RunError {}

/// Stops the run at once, with `message` and the caller's file and line.
///
/// # Panics
///
/// Outside a run, since there is no run to return the error from.
#[cold]
#[track_caller]
pub fn misuse(message: impl Display) -> ! {
    misuse_at(Location::caller(), message)
}

/// [`misuse`], for a call that was made earlier.
#[cold]
#[inline(never)]
#[track_caller]
pub fn misuse_at(location: &'static Location<'static>, message: impl Display) -> ! {
    raise(Cause::Misuse { message: message.to_string(), location })
}

/// Fails the running run and unwinds to its executor.
#[track_caller]
pub(crate) fn raise(cause: Cause) -> ! {
    match Run::try_current() {
        // Rust aborts the program if this leaves a destructor, so the messages must be printed.
        Some(run) if std::thread::panicking() => match run.0.error.borrow().clone() {
            Some(first) => panic!("{cause}, in a destructor, after an error {first}"),
            None => panic!("{cause}"),
        },
        Some(run) if cfg!(panic = "unwind") => {
            run.fail(cause);
            // Unlike `panic!`, this prints nothing: the run returns the message.
            panic::resume_unwind(Box::new("the run has failed"))
        }
        _ => panic!("{cause}"),
    }
}

impl Cause {
    pub(crate) fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::Panic(text.unwrap_or("(no message)").to_owned())
    }
}
