//! Outputs and estimates as the page labels and rounds them.

use serde::Serialize;
use sim_analysis::{Column, Estimate, ScenarioResults};
use sim_core::spans::MeasureKind;
use sim_stats::{Measure, Number, Output, Statistic};

use crate::Results;
use crate::clip::clip;

/// An output as a reader would say it.
#[derive(Clone, Serialize)]
pub(super) struct Label {
    /// Its flat name.
    pub(super) name: String,
    /// In lower case, to go in a sentence.
    pub(super) words: String,
    pub(super) unit: String,
    /// What its values are multiplied by to be in that unit.
    #[serde(skip)]
    scale: f64,
}

impl Label {
    pub(super) fn of(column: &Column, time_unit: &str) -> Self {
        let name = clip(column.name());
        let (words, unit) = match column.source() {
            None => (name.clone(), ""),
            Some((heading, output)) => say(output, &clip(&heading.name), time_unit),
        };
        let words = words.replace('_', " ");
        let is_share = column.source().is_some() && unit == "%";
        Self { name, words, unit: unit.to_owned(), scale: if is_share { 100.0 } else { 1.0 } }
    }

    pub(super) fn scaled(&self, it: Estimate) -> Estimate {
        let half_width = it.half_width.map(|half_width| half_width * self.scale);
        Estimate { mean: it.mean * self.scale, half_width, ..it }
    }

    /// Its words, with its unit in brackets.
    pub(super) fn with_unit(&self) -> String {
        if self.unit.is_empty() {
            self.words.clone()
        } else {
            format!("{} ({})", self.words, self.unit)
        }
    }
}

fn say<'a>(output: Output, thing: &str, time: &'a str) -> (String, &'a str) {
    let (words, unit) = match output {
        Output::Statistic(measure, statistic) => {
            return say_statistic(measure, statistic, thing, time);
        }
        Output::Number(number) => match number {
            Number::Utilization => ("utilization of", "%"),
            Number::WithinTarget => ("share within target at", "%"),
            Number::ShareWaited => ("share who waited at", "%"),
            Number::ShareFull => ("share of time full at", "%"),
            Number::Rate => ("rate of", ""),
            Number::Abandoned => ("number who gave up at", ""),
            Number::Balked => ("number who would not join the queue at", ""),
            Number::Unfinished => ("number left at the end at", ""),
            Number::Preemptions => ("pre-emptions at", ""),
            Number::Downtime => ("downtime of", time),
            Number::Availability => ("availability of", "%"),
            Number::Overtime => ("overtime of", time),
            Number::Time => ("time as", time),
            Number::Share => ("share of time as", "%"),
            Number::Total => return (thing.to_owned(), ""),
        },
    };
    (format!("{words} {thing}"), unit)
}

fn say_statistic<'a>(
    measure: Measure,
    statistic: Statistic,
    thing: &str,
    time: &'a str,
) -> (String, &'a str) {
    let own = format!("{} at ", measure.as_str());
    let (noun, plural, unit) = match measure {
        Measure::Queue => ("queue at ", "", ""),
        Measure::Wait => ("wait at ", "waits at", time),
        Measure::Busy => ("number busy at ", "", ""),
        Measure::Capacity => ("capacity of ", "", ""),
        Measure::Service => ("service time at ", "services at", time),
        Measure::Interrupted => ("time lost to interruptions at ", "services at", time),
        Measure::Length => ("number in ", "", ""),
        Measure::Stay => ("time in ", "stays in", time),
        Measure::Level => ("level of ", "", ""),
        Measure::UnfinishedAge => ("age of those left at ", "those left at", time),
        Measure::Value => ("", "values of", ""),
        Measure::Own(_, MeasureKind::Durations) => (&*own, own.trim_end(), time),
        _ => (&*own, own.trim_end(), ""),
    };
    let adjective = match statistic {
        Statistic::Mean => "mean",
        Statistic::Sd => "standard deviation of",
        Statistic::Min => "least",
        Statistic::Max => "greatest",
        Statistic::P50 => "median",
        Statistic::P90 => "90th-percentile",
        Statistic::P95 => "95th-percentile",
        Statistic::P99 => "99th-percentile",
        Statistic::Percentile(_) => statistic.as_str(),
        Statistic::At(it) => return (format!("share of time with {noun}{thing} at {it}"), "%"),
        Statistic::Over(it) => return (format!("share of time with {noun}{thing} over {it}"), "%"),
        Statistic::FullAt(it) => return (format!("chance that {thing} is full at {it}"), "%"),
        Statistic::Sum => "total",
        Statistic::Count => return (format!("number of {plural} {thing}"), ""),
    };
    (format!("{adjective} {noun}{thing}"), unit)
}

/// An estimate with the digits that its interval supports.
#[derive(Serialize)]
pub(super) struct Figure {
    /// The scenario's place in the design and the output's name, which find it in the JSON.
    scenario: usize,
    output: String,
    mean: String,
    half_width: Option<String>,
    unit: String,
    /// How many values it is from, if some had none.
    n: Option<usize>,
}

impl Figure {
    pub(super) fn of(results: &Results, at: usize, output: &str) -> Option<Self> {
        let scenario = results.at(at);
        let estimate = scenario.get(output)?;
        let label = Label::of(results.column(output).ok()?, unit(scenario));
        let (mean, half_width) = label.scaled(estimate).rounded(None);
        let n = scenario.values(output).any(|value| value.is_none()).then_some(estimate.n);
        Some(Self { scenario: at, output: label.name, mean, half_width, unit: label.unit, n })
    }
}

/// The mean of one of a thing's outputs.
pub(super) fn mean(scenario: ScenarioResults<'_>, thing: &str, output: Output) -> Option<f64> {
    scenario.get(&output.name(thing)).map(|estimate| estimate.mean)
}

pub(super) const fn mean_of(measure: Measure) -> Output {
    Output::Statistic(measure, Statistic::Mean)
}

/// `value` to two digits.
pub(super) fn roughly(value: f64) -> String {
    let text = format!("{value:.1e}");
    text.parse()
        .ok()
        .filter(|it: &f64| *it == 0.0 || (1e-3..1e7).contains(it))
        .map_or(text, |it| it.to_string())
}

/// `count` and a noun that takes an s.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name of a scenario's unit of time.
pub(super) fn unit<'a>(scenario: ScenarioResults<'a>) -> &'a str {
    scenario.design().time_unit.as_deref().unwrap_or("time units")
}
