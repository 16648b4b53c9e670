//! Any table as structs, and a folder of tables as a parameter.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize};
use sim_core::TimeBase;
use sim_table::{FileError, read_rows};

use crate::FromFile;

/// The rows of a table, each as a `T` whose fields take the columns of their names.
///
/// It is used as a slice, and its clones share the rows.
///
/// ```no_run
/// # use {sim_core::*, sim_data::*};
/// #[derive(serde::Deserialize)]
/// struct Stay {
///     ward: String,
///     admitted: DateTime,
///     discharged: Option<DateTime>,
/// }
///
/// let stays = Rows::<Stay>::file("admissions.csv");
/// let in_bed = stays.iter().filter(|stay| stay.discharged.is_none()).count();
/// ```
#[derive(Debug, PartialEq)]
pub struct Rows<T>(Arc<Vec<T>>);

impl<T: DeserializeOwned + Send + Sync + 'static> FromFile for Rows<T> {
    fn read(path: &Path, _: TimeBase) -> Result<Self, FileError> {
        read_rows(path).map(Arc::new).map(Self)
    }

    const NEEDS_TIME_BASE: bool = false;
}

impl<T> Clone for Rows<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Rows<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T> IntoIterator for &'a Rows<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// A parameter that names a folder of tables, so that scenarios can choose among sets of data.
///
/// It is written as its path. A saved study keeps the hash of each file that is read from it.
///
/// ```no_run
/// # use {sim_data::*, sim_sync::*};
/// # #[derive(serde::Deserialize)]
/// # struct Tool {}
/// let plant = DataFolder::new("data/north");
/// let tools = plant.rows::<Tool>("tools.txt");
/// let rota: Shifts = plant.read("rota.csv");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    /// Names the folder, without reading it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The data in one of its files, as [`FromFile::file`] gives it.
    #[track_caller]
    pub fn read<T: FromFile>(&self, file: impl AsRef<Path>) -> T {
        T::file(self.0.join(file))
    }

    /// The rows of one of its files.
    #[track_caller]
    pub fn rows<T: DeserializeOwned + Send + Sync + 'static>(
        &self,
        file: impl AsRef<Path>,
    ) -> Rows<T> {
        self.read(file)
    }
}

impl<'de> Deserialize<'de> for DataFolder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match PathBuf::deserialize(deserializer)? {
            path if path.is_dir() => Ok(Self(path)),
            path => Err(de::Error::custom(format_args!("there is no folder {}", path.display()))),
        }
    }
}
