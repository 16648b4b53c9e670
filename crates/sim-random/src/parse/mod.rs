//! Reads distributions from text and from parameter files.

mod build;
mod error;
mod forms;
mod text;
mod value;

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

pub use self::error::DistError;
use self::value::deserialize_with;
use crate::{Dist, Empirical};

impl FromStr for Dist {
    type Err = DistError;

    fn from_str(text: &str) -> Result<Self, DistError> {
        build::to_dist(text::parse(text)?)
    }
}

impl<'de> Deserialize<'de> for Dist {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_with(deserializer, build::to_dist)
    }
}

impl<'de> Deserialize<'de> for Empirical {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_with(deserializer, build::to_empirical)
    }
}
