//! What a study found.

use std::fmt;

use super::checks::Findings;
use super::durations::Durations;
use super::estimate::{Spread, Student};
use super::sheet::{Series, Sheet};
use super::{
    Column, Design, Estimate, Heading, LevelProfile, OutputError, Ranking, Samples, Scenario,
    Shortfall, WarmUpCheck, WarmUpVerdict, Warning, warnings,
};
use crate::{Measure, Sketch};

/// The results of a study. They print as tables, and serialize with every output in full.
///
/// `Study::run` gives them, and has an example.
///
#[doc = example!(
    "let results = bank.replications(5).run()?;"
    "let wait = results.get(\"clerks.wait.mean\").unwrap();"
    "assert_eq!((wait.mean, wait.n), (2.0, 5));"
)]
pub struct Results {
    pub(super) samples: Samples,
    pub(super) student: Student,
    replications: u64,
    /// Ids of outputs.
    order: Vec<usize>,
    lead: Vec<usize>,
    profiles: Vec<Vec<LevelProfile>>,
    warm_ups: Vec<Option<WarmUpCheck>>,
    ranking: Option<Ranking>,
    shortfalls: Vec<Shortfall>,
    warnings: Vec<Warning>,
}

impl Results {
    pub(super) fn new(mut samples: Samples, replications: u64) -> Self {
        let student = Student::new(samples.design.tail());
        let mut results = Self {
            order: samples.catalog.order(replications),
            lead: samples.lead(replications).iter().map(|column| column.id).collect(),
            profiles: samples.sheets.iter_mut().map(|it| it.take_profiles(replications)).collect(),
            shortfalls: samples.shortfalls(replications, &student),
            warm_ups: Vec::new(),
            ranking: None,
            warnings: Vec::new(),
            samples,
            student,
            replications,
        };
        results.ranking = Ranking::of(&results);
        let (durations, mut found) = (Durations::all(&results), warnings::of_study(&results));
        let warm_ups = results.scenarios().map(|scenario| {
            let findings = Findings::of(scenario, &durations);
            found.extend(warnings::of_scenario(scenario, &findings));
            findings.warm_up
        });
        results.warm_ups = warm_ups.collect();
        found.sort_by_key(|warning| warning.kind);
        results.warnings = found;
        results
    }

    /// What was run.
    pub fn design(&self) -> &Design {
        &self.samples.design
    }

    /// How many replications of each scenario the results are from.
    pub fn replications(&self) -> u64 {
        self.replications
    }

    /// The estimate of an output in the first scenario, if it is defined in any replication.
    pub fn get(&self, output: &str) -> Option<Estimate> {
        self.at(0).get(output)
    }

    /// Every scenario, in the design's order.
    pub fn scenarios(&self) -> impl ExactSizeIterator<Item = ScenarioResults<'_>> {
        (0..self.profiles.len()).map(|at| self.at(at))
    }

    /// The scenario called `name`.
    pub fn scenario(&self, name: &str) -> Option<ScenarioResults<'_>> {
        self.scenarios().find(|scenario| scenario.name() == name)
    }

    /// The scenario at a place in the design.
    ///
    /// # Panics
    ///
    /// If there are not that many.
    pub fn at(&self, place: usize) -> ScenarioResults<'_> {
        assert!(place < self.profiles.len(), "there is no scenario at place {place}");
        ScenarioResults { results: self, at: place }
    }

    /// Every output of any scenario: the model's own, and then thing by thing.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.order.iter().map(|&id| &self.samples.catalog.columns[id])
    }

    /// The outputs that lead the table.
    pub fn lead(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.lead.iter().map(|&id| &self.samples.catalog.columns[id])
    }

    /// The output called `name`.
    pub fn column(&self, name: &str) -> Result<&Column, OutputError> {
        self.samples.catalog.find(name, self.replications)
    }

    /// Everything that was measured, in the order of the outputs.
    pub fn things(&self) -> Vec<&Heading> {
        let mut things: Vec<_> = self.columns().filter_map(|it| Some(it.source()?.0)).collect();
        things.dedup_by_key(|heading| &heading.name);
        things
    }

    /// Which scenarios could be the best, if there are several and the study has a goal.
    pub fn ranking(&self) -> Option<&Ranking> {
        self.ranking.as_ref()
    }

    /// The outputs that did not reach their precision.
    pub fn shortfalls(&self) -> &[Shortfall] {
        &self.shortfalls
    }

    /// The ways in which these results may mislead, the gravest first.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(super) fn known(&self, name: &str) -> Option<&Column> {
        self.samples.catalog.get(name, self.replications)
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Where the interval of a scenario's difference from the first lies.
///
#[doc = example!(
    "let results = bank.sweep(\"clerks\", \"1,2\").run()?;"
    "assert_eq!(results.at(1).change(\"clerks.wait.mean\"), Some(Change::Lower));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Below zero.
    Lower,
    /// Above zero.
    Higher,
    /// Around zero, or there is no interval.
    Unclear,
    /// There is no difference in any run.
    Same,
    /// Some runs have a value in only one of the two scenarios, and the difference leaves them out.
    Partial,
}

/// The results of one scenario.
///
#[doc = example!(
    "let results = bank.sweep(\"clerks\", \"1,2\").run()?;"
    "let second = results.scenario(\"clerks=2\").unwrap();"
    "assert_eq!(second.difference(\"clerks.wait.mean\").unwrap().mean, -2.0);"
)]
#[derive(Clone, Copy)]
pub struct ScenarioResults<'a> {
    pub(super) results: &'a Results,
    pub(super) at: usize,
}

impl<'a> ScenarioResults<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.design().name
    }

    /// Its parameters and settings.
    pub fn design(&self) -> &'a Scenario {
        &self.results.design().scenarios[self.at]
    }

    /// The estimate of an output, if it is defined in any replication.
    pub fn get(&self, output: &str) -> Option<Estimate> {
        self.estimate(self.results.known(output)?)
    }

    /// Every output that is defined in any replication, with its estimate.
    pub fn outputs(&self) -> impl Iterator<Item = (&'a str, Estimate)> + use<'a> {
        let this = *self;
        self.results.columns().filter_map(move |it| Some((it.name(), this.estimate(it)?)))
    }

    /// An output less the first scenario's, paired by replication. The first scenario has none.
    pub fn difference(&self, output: &str) -> Option<Estimate> {
        self.paired(self.results.known(output)?)
    }

    /// Which way an output differs from the first scenario's. The first scenario has none.
    pub fn change(&self, output: &str) -> Option<Change> {
        let column = self.results.known(output)?;
        let difference = self.paired(column)?;
        let mut runs = self.series(column).values().zip(self.results.at(0).series(column).values());
        Some(if runs.any(|(own, first)| own.is_nan() != first.is_nan()) {
            Change::Partial
        } else if difference.is_nil() {
            Change::Same
        } else if !difference.is_clear_of_zero() {
            Change::Unclear
        } else if difference.mean < 0.0 {
            Change::Lower
        } else {
            Change::Higher
        })
    }

    /// An output's value in each replication or batch, in order. It is empty for an unknown name.
    pub fn values(&self, output: &str) -> impl Iterator<Item = Option<f64>> + use<'a> {
        let series = self.results.known(output).map(|column| self.series(column));
        series.into_iter().flat_map(Series::values).map(|value| (!value.is_nan()).then_some(value))
    }

    /// An output's estimate as it stood after each number of observations that `is_wanted`.
    pub fn estimates_so_far(
        &self,
        output: &str,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Estimate> {
        let Some(column) = self.results.known(output) else { return Vec::new() };
        let observations = self.series(column).observations(self.results.design());
        let mut spread = Spread::default();
        let so_far = observations.filter(|it| !it.value.is_nan()).filter_map(|observation| {
            spread.add(observation);
            is_wanted(spread.n()).then(|| spread.estimate(&self.results.student))?
        });
        so_far.collect()
    }

    /// Its levels over time: all of them in the first 30 replications of the first 32 scenarios,
    /// and its queues, lengths and amounts in the first 10 of the rest.
    pub fn profiles(&self) -> &'a [LevelProfile] {
        &self.results.profiles[self.at]
    }

    /// A thing's waits or stays in the first 10 replications, for the first 32 scenarios.
    pub fn sketch(&self, thing: &str, measure: Measure) -> Option<&'a Sketch> {
        self.sheet().sketches.get(&(thing.to_owned(), measure))
    }

    /// Whether its warm-up is long enough. There is no check if the study is terminating, if a
    /// queue is still growing, or if the model has no level that is ever above or below 0.
    pub fn warm_up_check(&self) -> Option<&'a WarmUpCheck> {
        self.results.warm_ups[self.at].as_ref()
    }

    /// A longer warm-up if its own is too short, and otherwise its own. There is none without a
    /// [check](Self::warm_up_check), or if a level does not settle in time to tell.
    pub fn suggested_warm_up(&self) -> Option<f64> {
        let check = self.warm_up_check()?;
        if check.verdict == WarmUpVerdict::TooShort {
            check.longer
        } else {
            Some(self.design().warm_up)
        }
    }

    pub(super) fn sheet(&self) -> &'a Sheet {
        &self.results.samples.sheets[self.at]
    }

    /// When each run ended. A study that the first release saved knows it only of the first runs.
    pub(super) fn ends(&self) -> &'a [f64] {
        let ends = &self.sheet().ends;
        &ends[..ends.len().min(self.results.replications as usize)]
    }

    pub(super) fn mean_end(&self) -> f64 {
        Spread::of(self.ends().iter().copied()).mean()
    }

    pub(super) fn series(&self, column: &Column) -> Series<'a> {
        let rows = self.results.design().rows(self.results.replications);
        self.sheet().series(column, rows)
    }

    pub(super) fn estimate(&self, column: &Column) -> Option<Estimate> {
        let observations = self.series(column).observations(self.results.design());
        Spread::of(observations).estimate(&self.results.student)
    }

    pub(super) fn paired(&self, column: &Column) -> Option<Estimate> {
        let first = (self.at > 0).then(|| self.results.at(0).series(column))?;
        let differences = self.series(column).minus(first, self.results.design());
        differences.estimate(&self.results.student)
    }
}

impl fmt::Debug for ScenarioResults<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scenario `{}`", self.name())
    }
}
