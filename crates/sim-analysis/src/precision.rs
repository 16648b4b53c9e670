//! The half-width that a study is asked to reach.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A half-width to add replications for.
///
/// Unless it names an output, it is for the study's goal and the outputs that the model chose to
/// lead with or, if there are none of either, for those that lead the table.
///
/// ```
/// # use sim_analysis::Precision;
/// assert_eq!("5%".parse(), Ok(Precision::percent(5.0)));
/// assert_eq!("clerks.wait.mean=0.1".parse(), Ok(Precision::absolute(0.1).of("clerks.wait.mean")));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precision {
    pub(crate) output: Option<String>,
    pub(crate) half_width: f64,
    pub(crate) is_percent: bool,
}

/// A precision that makes no sense.
///
/// ```
/// # use sim_analysis::*;
/// let error: PrecisionError = "-5%".parse::<Precision>().unwrap_err();
/// assert!(error.to_string().contains("above 0"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a precision is a half-width above 0, such as `5%`, `0.1` or `OUTPUT=5%`, not `{0}`")]
pub struct PrecisionError(String);

impl Precision {
    /// The output that it is for, if it names one.
    pub fn output(&self) -> Option<&String> {
        self.output.as_ref()
    }

    /// The fewest replications that a precision stops at. Fewer would too often be close by luck.
    pub const FEWEST_REPLICATIONS: u64 = 10;

    /// A half-width in the output's own unit.
    pub fn absolute(half_width: f64) -> Self {
        Self { output: None, half_width, is_percent: false }
    }

    /// A half-width as a percentage of the output's mean.
    pub fn percent(half_width: f64) -> Self {
        Self { output: None, half_width, is_percent: true }
    }

    /// Makes it the precision of one output.
    #[must_use]
    pub fn of(self, output: impl Into<String>) -> Self {
        Self { output: Some(output.into()), ..self }
    }

    /// Fails unless the half-width is finite and above zero.
    pub fn check(&self) -> Result<(), PrecisionError> {
        let is_valid = self.half_width > 0.0 && self.half_width.is_finite();
        if is_valid { Ok(()) } else { Err(PrecisionError(self.to_string())) }
    }

    /// The half-width alone, such as `5%`.
    pub fn size(&self) -> String {
        format!("{}{}", self.half_width, if self.is_percent { "%" } else { "" })
    }
}

impl FromStr for Precision {
    type Err = PrecisionError;

    fn from_str(text: &str) -> Result<Self, PrecisionError> {
        let (output, size) = text.rsplit_once('=').map_or((None, text), |it| (Some(it.0), it.1));
        let percent = size.trim().strip_suffix('%');
        let number = percent.unwrap_or(size).trim().parse();
        let precision = Self {
            output: output.map(|name| name.trim().to_owned()),
            half_width: number.map_err(|_| PrecisionError(text.to_owned()))?,
            is_percent: percent.is_some(),
        };
        precision.check().map(|()| precision)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.output.iter().try_for_each(|output| write!(f, "{output}="))?;
        f.write_str(&self.size())
    }
}
