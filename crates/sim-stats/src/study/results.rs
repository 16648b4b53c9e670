//! What a study found.

use std::fmt;

use super::estimate::{Spread, Student};
use super::sheet::Series;
use super::warnings::Inspector;
use super::{
    Column, Design, Estimate, Heading, LevelProfile, OutputError, Ranking, Samples, Scenario,
    Shortfall, Warning,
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
    warm_ups: Vec<Option<f64>>,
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
        (results.warnings, results.warm_ups) = Inspector::inspect(&results);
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
        let observations = self.series(column).observations(self.results.design().group());
        let mut spread = Spread::default();
        let so_far = observations.filter(|value| !value.is_nan()).filter_map(|value| {
            spread.add(value);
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
        self.results.samples.sheets[self.at].sketches.get(&(thing.to_owned(), measure))
    }

    /// The warm-up that MSER-5 suggests, unless the study is terminating or does not settle.
    pub fn suggested_warm_up(&self) -> Option<f64> {
        self.results.warm_ups[self.at]
    }

    pub(super) fn series(&self, column: &Column) -> Series<'a> {
        let rows = self.results.design().rows(self.results.replications);
        self.results.samples.sheets[self.at].series(column, rows)
    }

    pub(super) fn estimate(&self, column: &Column) -> Option<Estimate> {
        let observations = self.series(column).observations(self.results.design().group());
        Spread::of(observations).estimate(&self.results.student)
    }

    pub(super) fn paired(&self, column: &Column) -> Option<Estimate> {
        let first = (self.at > 0).then(|| self.results.at(0).series(column))?;
        let differences = self.series(column).minus(first, self.results.design().group());
        differences.estimate(&self.results.student)
    }
}

impl fmt::Debug for ScenarioResults<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scenario `{}`", self.name())
    }
}
