//! What can go wrong with a trace.

use std::io;

use sim_stats::printable;

/// Why a [`Trace`](crate::Trace) is not whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TraceError {
    /// The writer failed, and nothing was written after that.
    #[error("cannot write the trace: {0}")]
    Write(#[from] io::Error),
    /// The trace was narrowed to a name that the run did not use.
    #[error("the trace met no {what} called `{name}`{}", hint(known))]
    UnknownName {
        /// `process` or `primitive`.
        what: &'static str,
        /// The name that was asked for.
        name: String,
        /// The first few names that the run did use.
        known: Vec<String>,
    },
    /// No run, or more than one, was given the trace to observe. It holds the first.
    #[error("a trace is for one run, but {0} were given it to `observe`")]
    Runs(usize),
}

fn hint(known: &[String]) -> String {
    match known {
        [] => String::new(),
        _ => format!("; it met `{}`", printable(&known.join("`, `"))),
    }
}
