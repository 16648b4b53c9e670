//! Why results could not be saved or opened.

use std::io;
use std::path::{Path, PathBuf};

use crate::StudyError;

/// Why a study could not be run in its folder, or read from it. Nothing that it held has been lost.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SaveError {
    #[error(transparent)]
    Study(#[from] StudyError),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write {}: {cause}\nWhat was saved is kept, and the same command goes on from there.",
        path.display()
    )]
    Write { path: PathBuf, cause: io::Error },
    #[error(
        "{} holds `{name}`, which is not from a saved study; choose a new or empty folder",
        folder.display()
    )]
    Occupied { folder: PathBuf, name: String },
    #[error("{} is a file, and a study is saved in a folder", .0.display())]
    NoFolder(PathBuf),
    #[error("{} holds a different study ({difference}); choose another folder", folder.display())]
    OtherStudy { folder: PathBuf, difference: String },
    #[error("{} cannot be resumed: {fault}", folder.display())]
    Unusable { folder: PathBuf, fault: String },
    #[error("{} is not a saved study, since it has no manifest.json", .0.display())]
    NoStudy(PathBuf),
    #[error("{} is not the manifest of a saved study: {cause}", path.display())]
    BadManifest { path: PathBuf, cause: serde_json::Error },
    #[error(
        "{} is in format {format}, and this program reads up to {newest}; use a later dwell",
        path.display()
    )]
    Newer { path: PathBuf, format: u64, newest: u64 },
    #[error(
        "{} was changed after it was saved; restore it, or run the study again in another folder",
        .0.display()
    )]
    Edited(PathBuf),
    #[error("{} holds a record that cannot be read; remove the file to run its part again", .0.display())]
    Damaged(PathBuf),
    #[error("another program is still writing {}; let it finish or stop it", .0.display())]
    Busy(PathBuf),
    #[error("{} cannot be merged:\n  {}", folder.display(), faults.join("\n  "))]
    Unmergeable { folder: PathBuf, faults: Vec<String> },
}

/// Puts the path on an error.
pub(crate) trait Context<T> {
    fn reading(self, path: &Path) -> Result<T, SaveError>;
    fn writing(self, path: &Path) -> Result<T, SaveError>;
}

impl<T> Context<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T, SaveError> {
        self.map_err(|cause| SaveError::Read { path: path.to_owned(), cause })
    }

    fn writing(self, path: &Path) -> Result<T, SaveError> {
        self.map_err(|cause| SaveError::Write { path: path.to_owned(), cause })
    }
}
