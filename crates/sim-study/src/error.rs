//! Why a study gave no results.

use std::path::PathBuf;
use std::{fmt, io};

use sim_analysis::{OutputError, PrecisionError};
use sim_core::RunError;
use sim_table::FileError;

use crate::ParameterError;

/// A study that was refused, or that failed.
///
/// `Debug` prints the same text as `Display`, so that `main` can return it.
///
/// ```
/// # use sim_study::*;
/// let refusal = Study::new(async |()| {}, ()).replications(0).run().unwrap_err();
/// assert_eq!(refusal.to_string(), "a study needs at least 1 replication");
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum StudyError {
    /// A parameter cannot be set as asked.
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    /// The values of a sweep, a search, or a varied or uncertain parameter cannot be used.
    #[error("{origin}: {fault}")]
    Sweep {
        /// Where it was written.
        origin: String,
        /// What is wrong.
        fault: String,
    },
    /// Two scenarios have one name.
    #[error("{origin}: there is already a scenario called `{name}`")]
    RepeatedScenario {
        /// Where the second was written.
        origin: String,
        /// The name.
        name: String,
    },
    /// No scenario has the name that was asked for.
    #[error("there is no scenario `{name}`; did you mean `{nearest}`?")]
    UnknownScenario {
        /// The name that was asked for.
        name: String,
        /// The real name that is most like it.
        nearest: String,
    },
    /// The study is past the limit on scenarios.
    #[error("a study can have {most} scenarios at most")]
    TooManyScenarios {
        /// The limit.
        most: usize,
    },
    /// A setting is out of its range, or does not go with another.
    #[error("{0}")]
    Setting(String),
    /// A precision makes no sense.
    #[error(transparent)]
    Precision(#[from] PrecisionError),
    /// An output's name is unknown or taken.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A replication failed.
    #[error(transparent)]
    Failed(Box<Failure>),
    /// A replication gave other numbers when it was run again.
    #[error(transparent)]
    Unrepeatable(Box<Mismatch>),
    /// An input file cannot be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// The threads could not be started.
    #[error("cannot start the study's threads: {0}")]
    Threads(#[source] io::Error),
}

impl fmt::Debug for StudyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The first replication of a study to fail.
///
/// ```
/// # use sim_study::*;
/// let study = Study::new(async |()| Err::<(), _>("the till broke"), ());
/// let Err(StudyError::Failed(failure)) = study.run() else { panic!("it fails") };
/// assert_eq!((&*failure.scenario, failure.replication), ("base", 1));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "replication {replication} of scenario `{scenario}` (seed {seed}) failed {cause}\n\
     To repeat it: {repeat}"
)]
#[non_exhaustive]
pub struct Failure {
    /// The scenario's name.
    pub scenario: String,
    /// The run's seed.
    pub seed: u64,
    /// The replication, from 1.
    pub replication: u64,
    /// What went wrong.
    pub cause: FailureCause,
    /// The command or call that runs it again.
    pub repeat: String,
    /// The run's warm-up and end, if the study chose them.
    pub(crate) length: Option<(f64, f64)>,
}

/// An output that had two values in two runs of one replication.
///
/// ```
/// # use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
/// # use sim_study::*;
/// static RUNS: AtomicU32 = AtomicU32::new(0);
/// let count = || Some(RUNS.fetch_add(1, Relaxed).into());
/// let study = Study::new(async |()| {}, ()).output("runs", move |_| count());
/// let Err(StudyError::Unrepeatable(mismatch)) = study.run() else { panic!("it differs") };
/// assert_eq!(mismatch.output, "runs");
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Mismatch {
    /// The scenario's name.
    pub scenario: String,
    /// The replication, from 1.
    pub replication: u64,
    /// The first output that differs.
    pub output: String,
    /// Its value in the first run, if it had one.
    pub first: Option<f64>,
    /// Its value in the second.
    pub second: Option<f64>,
    /// The file that holds the first run, if an earlier command did it.
    pub saved_in: Option<PathBuf>,
}

impl Mismatch {
    /// What differs, without the causes.
    pub(crate) fn summary(&self) -> String {
        let Self { scenario, replication, output, .. } = self;
        let [first, second] = [self.first, self.second]
            .map(|value| value.map_or("undefined".to_owned(), |value| value.to_string()));
        let place = self.saved_in.as_ref().map(|path| format!(" in {}", path.display()));
        format!(
            "`{output}` of replication {replication} of scenario `{scenario}` was {first}{}, \
             and is {second} when it is run again",
            place.unwrap_or_default()
        )
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the study does not repeat: {}\n\
             Something besides the seed and the parameters decides its results. The usual causes:\n  \
             a file that the model reads for itself, as with `std::fs`, has changed\n  \
             `futures::select!` or `tokio::select!` shuffles its arms; use `race!`\n  \
             a `HashMap` or `HashSet` is walked in a new order each time; use a `BTreeMap` or `BTreeSet`\n  \
             the model uses the wall clock, the environment, a generator of its own, or a value \
             that outlives a run",
            self.summary()
        )?;
        if self.saved_in.is_some() {
            f.write_str("\nThe saved runs are kept. Undo the change, or choose another folder.")?;
        }
        Ok(())
    }
}

/// What went wrong in a replication.
///
/// ```
/// # use sim_study::*;
/// let study = Study::new(async |()| {}, ()).output("ratio", |_| Some(f64::INFINITY));
/// let Err(StudyError::Failed(failure)) = study.run() else { panic!("it fails") };
/// assert!(matches!(failure.cause, FailureCause::Output { .. }));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FailureCause {
    /// The run failed.
    #[error(transparent)]
    Run(#[from] RunError),
    /// One of the model's own outputs panicked, or was infinite.
    #[error("after its run: the output `{name}` {fault}")]
    Output {
        /// The output's name.
        name: String,
        /// What it did.
        fault: &'static str,
    },
    /// A run was stopped before all of its batches were complete.
    #[error("to fill its batches: it was stopped after {0} of them")]
    Batches(usize),
}
