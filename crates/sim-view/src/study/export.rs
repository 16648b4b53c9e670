//! Results for other programs: JSON and CSV, at full precision.

use std::io;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use sim_analysis::{
    Column, Conclusions, Estimate, Goal, Scenario, ScenarioResults, Verdict, WarmUpCheck,
};

use super::Results;
use crate::cell::as_text;

/// The csv crate's own conversion would hide a closed pipe or a full disk.
pub(super) fn with_cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// The cell of an output's period, which is empty for the whole run.
pub(super) fn period_label(column: &Column) -> &str {
    column.period().map_or("", |period| &period.label)
}

impl Results {
    /// Writes a row for each scenario and output. A cell is empty where its value is undefined.
    /// A study with periods has a column `period` after `output`.
    pub fn write_csv(&self, to: impl io::Write) -> io::Result<()> {
        self.write_rows(&mut csv::Writer::from_writer(to)).map_err(with_cause)
    }

    fn write_rows(&self, csv: &mut csv::Writer<impl io::Write>) -> csv::Result<()> {
        let cells = |it: Option<Estimate>| {
            (it.map(|it| it.mean), it.and_then(|it| it.half_width), it.map(|it| it.n))
        };
        let has_periods = self.has_periods();
        csv.serialize((
            ["scenario", "output"],
            Vec::from_iter(has_periods.then_some("period")),
            ["mean", "half_width", "n"],
            ["difference", "difference_half_width", "difference_n"],
        ))?;
        for scenario in self.scenarios() {
            for column in self.columns() {
                if let estimate @ Some(_) = scenario.estimate(column) {
                    let names = (as_text(scenario.name()), as_text(column.whole_name()));
                    let period = has_periods.then(|| period_label(column));
                    let figures = (cells(estimate), cells(scenario.paired(column)));
                    csv.serialize((names, period.as_slice(), figures))?;
                }
            }
        }
        Ok(csv.flush()?)
    }
}

#[derive(Serialize)]
struct Best<'a> {
    #[serde(flatten)]
    goal: &'a Goal,
    scenario: Option<&'a str>,
    could_be_best: Vec<&'a str>,
    runner_up: Option<&'a str>,
    margin: Option<Estimate>,
    incomplete: Vec<&'a str>,
    undecided: Vec<&'a str>,
}

/// Pairs, written as a map.
struct Keyed<'a, T>(Vec<(&'a str, T)>);

impl<T: Serialize> Serialize for Keyed<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
struct Winner<'a, P> {
    scenario: &'a Option<String>,
    parameters: P,
    runs: u64,
    goal: Option<Estimate>,
    difference: Option<Estimate>,
    requirements: Keyed<'a, Estimate>,
}

impl Serialize for Results {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let design = self.design();
        let name = |&at: &usize| self.at(at).name();
        let best = self.ranking().map(|ranking| Best {
            goal: &ranking.goal,
            scenario: ranking.order.first().map(name),
            could_be_best: ranking.contenders.iter().map(name).collect(),
            runner_up: ranking.order.get(1).map(name),
            margin: ranking.margin,
            incomplete: ranking.incomplete.iter().map(name).collect(),
            undecided: ranking.undecided.iter().map(name).collect(),
        });
        let Conclusions { found, shares, settled, .. } = self.conclusions();
        let found = found.as_ref().map(|it| Winner {
            scenario: &it.scenario,
            parameters: &it.parameters,
            runs: it.runs,
            goal: it.goal,
            difference: it.difference,
            requirements: Keyed(it.requirements.iter().map(|it| (&*it.0, it.1)).collect()),
        });
        let varied = self.columns().filter(|_| !design.questions.varied.is_empty());
        let tornado = Keyed(varied.map(|it| (it.name(), self.tornado(it))).collect());
        let mut results = serializer.serialize_struct("Results", 17)?;
        results.serialize_field("replications", &self.replications())?;
        results.serialize_field("batches", &design.batches)?;
        results.serialize_field("antithetic", &design.antithetic)?;
        results.serialize_field("independent", &design.independent)?;
        results.serialize_field("confidence", &design.confidence)?;
        results.serialize_field("parameters", &design.parameters)?;
        results.serialize_field("lead", &Vec::from_iter(self.lead().map(Column::name)))?;
        results.serialize_field("best", &best)?;
        results.serialize_field("found", &found)?;
        results.serialize_field("tornado", &tornado)?;
        results.serialize_field("shares", shares)?;
        results.serialize_field("history", &self.history())?;
        results.serialize_field("settled", &settled.as_ref().map(|it| it.unsettled.is_empty()))?;
        results.serialize_field("control_variates", &design.questions.control_variates)?;
        results.serialize_field("shortfalls", self.shortfalls())?;
        results.serialize_field("warnings", self.warnings())?;
        let scenarios = self.scenarios().map(|it| ScenarioFields::of(self, it));
        results.serialize_field("scenarios", &Vec::from_iter(scenarios))?;
        results.end()
    }
}

/// A map from outputs to estimates, which are worked out as they are written.
struct Estimates<'a> {
    results: &'a Results,
    scenario: ScenarioResults<'a>,
    estimate: fn(&ScenarioResults<'a>, &Column) -> Option<Estimate>,
}

impl Serialize for Estimates<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { results, scenario, estimate } = self;
        let columns = results.columns();
        serializer.collect_map(columns.filter_map(|it| Some((it.name(), estimate(scenario, it)?))))
    }
}

#[derive(Serialize)]
struct ScenarioFields<'a> {
    #[serde(flatten)]
    design: &'a Scenario,
    suggested_warm_up: Option<f64>,
    warm_up_check: Option<&'a WarmUpCheck>,
    requirements: Keyed<'a, Verdict>,
    requirement_intervals: Keyed<'a, Option<[f64; 2]>>,
    outputs: Estimates<'a>,
    differences: Estimates<'a>,
}

impl<'a> ScenarioFields<'a> {
    fn of(results: &'a Results, scenario: ScenarioResults<'a>) -> Self {
        let (judged, at) = (|| results.requirements().iter(), scenario.place());
        Self {
            requirements: Keyed(judged().map(|it| (&*it.requirement, it.verdicts[at])).collect()),
            requirement_intervals: Keyed(
                judged().map(|it| (&*it.requirement, it.intervals[at])).collect(),
            ),
            design: scenario.design(),
            suggested_warm_up: scenario.suggested_warm_up(),
            warm_up_check: scenario.warm_up_check(),
            outputs: Estimates { results, scenario, estimate: ScenarioResults::estimate },
            differences: Estimates { results, scenario, estimate: ScenarioResults::paired },
        }
    }
}
