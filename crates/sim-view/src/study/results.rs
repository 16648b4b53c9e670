//! What a study gives its caller.

use std::ops::Deref;

use sim_analysis::Analysis;

use super::warnings::{self, Warning};

/// The results of a study. They print as tables, and serialize with every output in full.
///
/// The numbers are those of their [`Analysis`], whose methods they have. `Study::run` gives them,
/// and has an example.
pub struct Results {
    analysis: Analysis,
    warnings: Vec<Warning>,
    pub(super) decimals: Option<usize>,
}

impl Results {
    /// Results whose tables have this many `decimals`, or else those that each interval supports.
    pub fn new(analysis: Analysis, decimals: Option<usize>) -> Self {
        Self { warnings: warnings::of(&analysis), analysis, decimals }
    }

    /// The ways in which these results may mislead, the gravest first.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Deref for Results {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}
