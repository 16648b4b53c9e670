//! Why a command failed. Only the command line meets these, and it prints them.

use std::io;

use sim_view::TraceError;

use crate::StudyError;
use crate::saved::SaveError;
use crate::slurm::SlurmError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error(transparent)]
    Study(StudyError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Slurm(#[from] SlurmError),
    #[error("cannot print the results: {0}")]
    Print(io::Error),
    /// A replay's trace to this file or stream is not whole.
    #[error("{place}: {error}")]
    Trace { place: String, error: TraceError },
}

impl<E: Into<StudyError>> From<E> for CommandError {
    fn from(error: E) -> Self {
        Self::Study(error.into())
    }
}

impl CommandError {
    /// Whether the fault is in what was asked for, rather than in carrying it out.
    pub(crate) fn is_refusal(&self) -> bool {
        !matches!(
            self,
            Self::Study(
                StudyError::Failed(_) | StudyError::Unrepeatable(_) | StudyError::Threads(_)
            ) | Self::Save(SaveError::Write { .. })
                | Self::Slurm(SlurmError::Failed { .. } | SlurmError::Unmerged(_))
                | Self::Print(_)
                | Self::Trace { .. }
        )
    }
}
