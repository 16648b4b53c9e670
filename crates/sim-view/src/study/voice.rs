//! The two ways in which a sentence names outputs and gives figures.

use std::ops::Deref;

use sim_analysis::{Direction, Estimate, Judged};

use super::Results;
use super::phrases::from_to;
use super::terms::{Term, name_of};

/// Results, as they are told in sentences.
#[derive(Clone, Copy)]
pub(crate) struct Voice<'a> {
    results: &'a Results,
    pub(super) is_plain: bool,
}

impl<'a> Voice<'a> {
    /// With the names that flags take, and bare numbers: for the terminal.
    pub(crate) fn exact(results: &'a Results) -> Self {
        Self { results, is_plain: false }
    }

    /// With words, units and percentages: for those who do not know the model's code.
    #[cfg(any(feature = "html", feature = "xlsx"))]
    pub(crate) fn plain(results: &'a Results) -> Self {
        Self { results, is_plain: true }
    }

    fn term(&self, output: &str) -> Option<Term> {
        self.is_plain.then(|| Term::named(self.results, output))?
    }

    pub(crate) fn name(&self, output: &str) -> String {
        self.term(output).map_or_else(|| output.to_owned(), |term| term.words)
    }

    pub(crate) fn parameter(&self, key: &str) -> String {
        if self.is_plain { name_of(self.results, key) } else { key.to_owned() }
    }

    pub(crate) fn amount(&self, output: &str, estimate: Estimate) -> String {
        self.term(output).map_or_else(|| estimate.to_string(), |term| term.amount(estimate))
    }

    pub(crate) fn interval(&self, output: &str, ends: [f64; 2]) -> String {
        self.term(output).map_or_else(|| from_to(ends), |term| term.interval(ends))
    }

    /// An output's difference from the scenario at place `from`.
    pub(crate) fn difference(&self, output: &str, difference: Estimate, from: usize) -> String {
        match self.term(output) {
            Some(term) => term.difference(difference, self.at(from).get(output)),
            None => difference.to_string(),
        }
    }

    pub(crate) fn requirement(&self, judged: &Judged) -> String {
        let is_exact = self.column(&judged.figure).is_ok_and(|column| column.is_exact());
        let Some(term) = self.term(&judged.figure).filter(|_| !is_exact) else {
            return judged.requirement.clone();
        };
        let way = if judged.bound.1 == Direction::Minimize { "at most" } else { "at least" };
        format!("{} to be {way} {}", term.words, term.exactly(judged.bound.0))
    }
}

impl Deref for Voice<'_> {
    type Target = Results;

    fn deref(&self) -> &Results {
        self.results
    }
}
