//! Why a command failed. Only the command line meets these, and it prints them.

use std::io;

use sim_view::TraceError;

use super::saved::SaveError;
use super::slurm::SlurmError;
use crate::StudyError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error(transparent)]
    Study(StudyError),
    #[error(transparent)]
    Save(SaveError),
    #[error(transparent)]
    Slurm(SlurmError),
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

// A cause has one variant here, whichever layer it came through.
impl From<SaveError> for CommandError {
    fn from(error: SaveError) -> Self {
        match error {
            SaveError::Study(error) => Self::Study(error),
            error => Self::Save(error),
        }
    }
}

impl From<SlurmError> for CommandError {
    fn from(error: SlurmError) -> Self {
        match error {
            SlurmError::Save(error) => error.into(),
            error => Self::Slurm(error),
        }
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
                | Self::Slurm(
                    SlurmError::Failed { .. } | SlurmError::Unmerged(_) | SlurmError::Stalled(_)
                )
                | Self::Print(_)
                | Self::Trace { .. }
        )
    }
}
