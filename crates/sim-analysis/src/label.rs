//! What a model calls its outputs for those who read its report.

use serde::{Deserialize, Serialize};

use crate::Direction;

/// How the report and the workbook name an output, a thing or a parameter. It changes no figure.
///
/// ```
/// # use sim_analysis::Label;
/// let treated = Label::new("patients treated").unit("a day").higher_is_better();
/// let late = Label::new("jobs that are late").percent().lower_is_better();
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// The name, as it would stand in the middle of a sentence.
    pub words: String,
    /// What follows a figure, in place of the usual unit.
    pub unit: Option<String>,
    /// Whether its values are shares, to be shown as percentages.
    pub is_share: bool,
    /// Which way it is better.
    pub better: Option<Direction>,
}

impl Label {
    /// A label of these words, as they would stand in the middle of a sentence.
    pub fn new(words: impl Into<String>) -> Self {
        Self { words: words.into(), ..Self::default() }
    }

    /// Puts this after each figure, such as `pallets` or `£ a week`. The values are not converted.
    #[must_use]
    pub fn unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }

    /// Shows 0.25 as 25%.
    #[must_use]
    pub fn percent(self) -> Self {
        Self { is_share: true, ..self }
    }

    /// Has the report call a fall better, and a rise worse.
    #[must_use]
    pub fn lower_is_better(self) -> Self {
        Self { better: Some(Direction::Minimize), ..self }
    }

    /// Has the report call a rise better, and a fall worse.
    #[must_use]
    pub fn higher_is_better(self) -> Self {
        Self { better: Some(Direction::Maximize), ..self }
    }
}

impl From<&str> for Label {
    fn from(words: &str) -> Self {
        Self::new(words)
    }
}

impl From<String> for Label {
    fn from(words: String) -> Self {
        Self::new(words)
    }
}
