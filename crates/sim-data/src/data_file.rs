//! A file as a parameter.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sim_core::TimeBase;
use sim_core::TimeUnit::{Days, Hours, Minutes, Seconds};

use crate::{FromFile, read_once};

/// A parameter that names a file of `T`, so that scenarios can choose among files.
///
/// It is written as its path. The file is checked when the parameter is read, and so before a
/// study runs anything.
///
/// ```no_run
/// # use {sim_data::*, sim_random::*};
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Params {
///     demand: DataFile<RateTable>,
/// }
///
/// let params = Params { demand: DataFile::new("weekday.csv") };
/// let arrivals = Arrivals::rates("patients", params.demand.read().per(60.0));
/// ```
pub struct DataFile<T> {
    path: PathBuf,
    holds: PhantomData<fn() -> T>,
}

impl<T: FromFile> DataFile<T> {
    /// Names the file, without reading it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), holds: PhantomData }
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The data, as [`FromFile::file`] gives it.
    #[track_caller]
    pub fn read(&self) -> T {
        T::file(&self.path)
    }
}

impl<T: FromFile> Clone for DataFile<T> {
    fn clone(&self) -> Self {
        Self::new(&self.path)
    }
}

impl<T> fmt::Debug for DataFile<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl<T> Serialize for DataFile<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.path.serialize(serializer)
    }
}

impl<'de, T: FromFile> Deserialize<'de> for DataFile<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let path = PathBuf::deserialize(deserializer)?;
        // The model's unit is not known yet, and a heading or a cycle may suit only one.
        let read = |unit, starts| read_once::<T>(&path, TimeBase { unit, starts });
        let others = [Some(Hours), None, Some(Seconds), Some(Days)];
        if let Err(error) = read(Some(Minutes), Some(TimeBase::default().origin()))
            && others.into_iter().all(|unit| read(unit, None).is_err())
        {
            return Err(de::Error::custom(error));
        }
        Ok(Self::new(path))
    }
}
