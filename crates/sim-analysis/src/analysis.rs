//! What a study found.

use std::fmt;

use sim_stats::{LoggedRows, Measure, PeriodName, Sketch};

use crate::controls::Adjuster;
use crate::estimate::{Spread, Student};
use crate::sheet::{Series, Sheet};
use crate::{
    Asked, Column, Conclusions, Design, Estimate, Findings, Heading, Judged, LevelProfile,
    OutputError, Precision, Ranking, Samples, Scenario, Shortfall, Verdict, WarmUpCheck,
    WarmUpVerdict,
};

/// The estimates of every output in every scenario, with their differences, ranking and checks.
pub struct Analysis {
    pub(crate) samples: Samples,
    pub(crate) student: Student,
    /// Of each scenario, and the most of any.
    replications: Vec<u64>,
    most_replications: u64,
    /// Ids of outputs.
    order: Vec<usize>,
    lead: Vec<usize>,
    profiles: Vec<Vec<LevelProfile>>,
    shortfalls: Vec<Shortfall>,
    pub(crate) findings: Vec<Findings>,
    pub(crate) ranking: Option<Ranking>,
    pub(crate) requirements: Vec<Judged>,
    conclusions: Conclusions,
    /// With control variates, each scenario's adjusted values by the output's id.
    adjusted: Vec<Vec<Option<Vec<f64>>>>,
}

impl Analysis {
    /// The estimates from each scenario's first `replications`, not yet ranked or checked.
    pub(crate) fn new(
        mut samples: Samples,
        replications: Vec<u64>,
        conclusions: Conclusions,
    ) -> Self {
        let student = Student::new(samples.design.tail());
        let most_replications = replications.iter().copied().max().unwrap_or(0);
        let adjusted = samples.sheets.iter().zip(&replications).map(|(sheet, &count)| {
            let Some(adjuster) = Adjuster::new(sheet, count as usize) else { return Vec::new() };
            let columns = samples.catalog.columns.iter();
            columns.map(|column| adjuster.adjust(sheet.series(column, count as usize))).collect()
        });
        let adjusted = adjusted.collect();
        let sheets = samples.sheets.iter_mut().zip(&replications);
        Self {
            profiles: sheets.map(|(sheet, &count)| sheet.take_profiles(count)).collect(),
            order: samples.catalog.order(most_replications),
            lead: samples.lead(&replications).iter().map(|column| column.id).collect(),
            shortfalls: samples.shortfalls(&replications, &student),
            findings: Vec::new(),
            ranking: None,
            requirements: Vec::new(),
            conclusions,
            adjusted,
            samples,
            student,
            replications,
            most_replications,
        }
    }

    /// What was run.
    pub fn design(&self) -> &Design {
        &self.samples.design
    }

    /// How many replications each scenario has or, if they differ, the most that any has.
    pub fn replications(&self) -> u64 {
        self.most_replications
    }

    /// The estimate of an output in the first scenario, if it is defined in any replication.
    pub fn get(&self, output: &str) -> Option<Estimate> {
        self.at(0).get(output)
    }

    /// Every scenario, in the design's order.
    pub fn scenarios(&self) -> impl ExactSizeIterator<Item = ScenarioResults<'_>> + Clone {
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
        ScenarioResults { analysis: self, at: place }
    }

    /// Every output of any scenario: the model's own, and then thing by thing.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.order.iter().map(|&id| &self.samples.catalog.columns[id])
    }

    /// Those of them that are of the whole run, and of no period.
    pub fn whole_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns().filter(|column| column.period().is_none())
    }

    /// Whether any output is of a period.
    pub fn has_periods(&self) -> bool {
        self.design().scenarios.iter().any(|scenario| !scenario.by.is_empty())
    }

    /// The output called `name` in each period that has it, each kind in the calendar's order.
    pub fn by_period(&self, name: &str) -> impl Iterator<Item = (&PeriodName, &Column)> {
        let columns = self.columns().filter_map(|column| Some((column.period()?, column)));
        columns.filter(move |(_, column)| column.whole_name() == name)
    }

    /// The outputs that lead the table.
    pub fn lead(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.lead.iter().map(|&id| &self.samples.catalog.columns[id])
    }

    /// The output called `name`.
    pub fn column(&self, name: &str) -> Result<&Column, OutputError> {
        self.samples.catalog.find(name, self.most_replications)
    }

    /// Everything that was measured, in the order of the outputs.
    pub fn things(&self) -> Vec<&Heading> {
        let mut things: Vec<_> =
            self.whole_columns().filter_map(|it| Some(it.source()?.0)).collect();
        things.dedup_by_key(|heading| &heading.name);
        things
    }

    /// Which scenarios could be the best, if there are several and the study has a goal.
    pub fn ranking(&self) -> Option<&Ranking> {
        self.ranking.as_ref()
    }

    /// Each requirement, with its verdict in each scenario.
    pub fn requirements(&self) -> &[Judged] {
        &self.requirements
    }

    /// What a search, a selection, uncertain inputs or an automatic warm-up came to.
    pub fn conclusions(&self) -> &Conclusions {
        &self.conclusions
    }

    /// Adds what later stages have found, which changes no estimate or verdict here.
    pub fn conclusions_mut(&mut self) -> &mut Conclusions {
        &mut self.conclusions
    }

    pub(crate) fn asked(&self) -> &Asked {
        &self.samples.asked
    }

    /// The outputs that did not reach their precision.
    pub fn shortfalls(&self) -> &[Shortfall] {
        &self.shortfalls
    }

    /// The outputs that have a precision to reach, each with its own.
    pub fn precise_outputs(&self) -> Vec<(&Column, &Precision)> {
        self.samples.precise_outputs()
    }

    pub(crate) fn known(&self, name: &str) -> Option<&Column> {
        self.samples.catalog.get(name, self.most_replications)
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis").field("design", self.design()).finish_non_exhaustive()
    }
}

/// The results of one scenario.
#[derive(Clone, Copy)]
pub struct ScenarioResults<'a> {
    pub(crate) analysis: &'a Analysis,
    at: usize,
}

impl<'a> ScenarioResults<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.design().name
    }

    /// Its place in the design, from 0.
    pub fn place(&self) -> usize {
        self.at
    }

    /// How many replications it has.
    pub fn replications(&self) -> u64 {
        self.analysis.replications[self.at]
    }

    /// The ways in which its estimates may mislead.
    pub fn findings(&self) -> &'a Findings {
        &self.analysis.findings[self.at]
    }

    /// The worst of its verdicts on the requirements. With none, they are met.
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.analysis.requirements.iter().map(|it| it.verdicts[self.at]);
        verdicts.max().unwrap_or(Verdict::Met)
    }

    /// How many times smaller control variates made an output's variance, if they adjusted it.
    pub fn variance_ratio(&self, column: &Column) -> Option<f64> {
        let squares = |series: Series<'_>| Spread::of(series.values()).squares();
        let adjusted = self.analysis.adjusted[self.at].get(column.id)?.as_ref()?;
        Some(squares(self.series(column)) / squares(Series::of(adjusted)))
    }

    /// Its parameters and settings.
    pub fn design(&self) -> &'a Scenario {
        &self.analysis.design().scenarios[self.at]
    }

    /// The estimate of an output, if it is defined in any replication.
    pub fn get(&self, output: &str) -> Option<Estimate> {
        self.estimate(self.analysis.known(output)?)
    }

    /// Every output that is defined in any replication, with its estimate.
    pub fn outputs(&self) -> impl Iterator<Item = (&'a str, Estimate)> + use<'a> {
        let this = *self;
        self.analysis.columns().filter_map(move |it| Some((it.name(), this.estimate(it)?)))
    }

    /// An output's value in each replication or batch, in order. It is empty for an unknown name.
    pub fn values(&self, output: &str) -> impl Iterator<Item = Option<f64>> + use<'a> {
        let series = self.analysis.known(output).map(|column| self.series(column));
        series.into_iter().flat_map(Series::values).map(|value| (!value.is_nan()).then_some(value))
    }

    /// An output's estimate as it stood after each number of observations that `is_wanted`.
    pub fn estimates_so_far(
        &self,
        output: &str,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Estimate> {
        let Some(column) = self.analysis.known(output) else { return Vec::new() };
        let observations = self.adjusted(column).observations(self.analysis.design());
        let mut spread = Spread::default();
        let so_far = observations.filter(|it| !it.value.is_nan()).filter_map(|observation| {
            spread.add(observation);
            is_wanted(spread.n()).then(|| spread.estimate(&self.analysis.student))?
        });
        so_far.collect()
    }

    /// Its levels over time: all of them in the first 30 replications of the first 32 scenarios,
    /// and its queues, lengths and amounts in the first 10 of the rest.
    pub fn profiles(&self) -> &'a [LevelProfile] {
        &self.analysis.profiles[self.at]
    }

    /// A thing's waits or stays in the first 10 replications, for the first 32 scenarios.
    pub fn sketch(&self, thing: &str, measure: Measure) -> Option<&'a Sketch> {
        self.sheet().sketches.get(&(thing.to_owned(), measure))
    }

    /// The longest wait or stay that is within a thing's target, as its first run ended.
    pub fn target(&self, thing: &str) -> Option<f64> {
        self.sheet().targets.get(thing).copied()
    }

    /// What its runs pushed to each log, with the replication, in order.
    pub fn logs(&self) -> impl Iterator<Item = (u64, &'a LoggedRows)> + use<'a> {
        let runs = self.sheet().logs.range(..=self.replications());
        runs.flat_map(|(&replication, logs)| logs.iter().map(move |log| (replication, log)))
    }

    /// Whether its warm-up is long enough. There is no check if the study is terminating, if a
    /// queue is still growing, or if the model has no level that is ever above or below 0.
    pub fn warm_up_check(&self) -> Option<&'a WarmUpCheck> {
        self.findings().warm_up.as_ref()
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

    pub(crate) fn sheet(&self) -> &'a Sheet {
        &self.analysis.samples.sheets[self.at]
    }

    /// When each run ended. A study that the first release saved knows it only of the first runs.
    pub(crate) fn ends(&self) -> &'a [f64] {
        let ends = &self.sheet().ends;
        &ends[..ends.len().min(self.replications() as usize)]
    }

    pub(crate) fn mean_end(&self) -> f64 {
        Spread::of(self.ends().iter().copied()).mean()
    }

    /// How many values each output has, defined or not.
    pub(crate) fn rows(&self) -> usize {
        self.analysis.design().rows(self.replications())
    }

    pub(crate) fn series(&self, column: &Column) -> Series<'a> {
        self.sheet().series(column, self.rows())
    }

    /// The values that estimates are made from, which control variates may have adjusted.
    pub(crate) fn adjusted(&self, column: &Column) -> Series<'a> {
        match self.analysis.adjusted[self.at].get(column.id) {
            Some(Some(values)) => Series::of(values),
            _ => self.series(column),
        }
    }

    /// As [`get`](Self::get), for an output that has been looked up.
    pub fn estimate(&self, column: &Column) -> Option<Estimate> {
        let observations = self.adjusted(column).observations(self.analysis.design());
        Spread::of(observations).estimate(&self.analysis.student)
    }
}

impl fmt::Debug for ScenarioResults<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scenario `{}`", self.name())
    }
}
