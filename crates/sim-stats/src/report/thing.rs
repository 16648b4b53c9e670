//! The outputs of one name, worked out when they are asked for.

use std::cell::LazyCell;
use std::fmt;

use sim_core::spans::Shape;

use super::periods::ReportPeriod;
use crate::accumulate::{Figures, Level, PeriodKey, Series};
use crate::collector::{MetricSet, Metrics};
use crate::{Entry, Extras, Measure, Number, Output, PeriodName, Statistic, Summary, Timeline};

/// All the things of one kind and name in a [`Report`](crate::Report).
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Simulation::new().start(async { Counter::new("sales").add(3) })?;
/// let mut outputs = Vec::new();
/// for thing in run.finish()?.things() {
///     thing.visit(|output, value| outputs.push((output.name(thing.name()), value)));
/// }
/// assert_eq!(outputs, [("sales".into(), Some(3.0)), ("sales.rate".into(), None)]);
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Thing<'a> {
    pub(crate) set: &'a MetricSet,
    pub(crate) at: usize,
    pub(crate) end: f64,
    /// When each name's open waits and stays began, unless a later batch will count them.
    pub(crate) open: Option<&'a [Vec<f64>]>,
    pub(crate) period: Option<&'a ReportPeriod>,
}

enum Source<'a> {
    Level(&'a Level),
    Series(&'a Series),
    Ages,
}

impl<'a> Thing<'a> {
    pub(super) fn metrics(&self) -> &'a Metrics {
        &self.set.all[self.at]
    }

    pub(super) fn measured(&self) -> &'a Metrics {
        self.metrics().complete_with_logs()
    }

    /// The name that its outputs' names start with.
    pub fn name(&self) -> &'a str {
        &self.metrics().name
    }

    /// The period that its figures are of, unless they are of the whole run.
    pub fn period(&self) -> Option<&'a PeriodName> {
        self.period.map(|period| &period.name)
    }

    pub(super) fn key(&self) -> Option<PeriodKey> {
        self.period.map(|period| period.key)
    }

    /// When its open waits or stays began.
    pub(super) fn open_starts(&self) -> &'a [f64] {
        let starts = match self.period {
            Some(period) => period.open.get(&self.at),
            None => self.open.and_then(|open| open.get(self.at)),
        };
        starts.map_or(&[], Vec::as_slice)
    }

    /// The name of its type, such as `Resource`.
    pub fn kind(&self) -> &'a str {
        &self.metrics().kind
    }

    /// Its role.
    pub fn shape(&self) -> Shape {
        self.metrics().shape
    }

    /// The longest wait or stay that is within its target.
    pub fn target(&self) -> Option<f64> {
        self.metrics().target
    }

    /// The thing that it is a class, value or part of.
    pub fn parent(&self) -> Option<Self> {
        self.metrics().parent.map(|at| Self { at, ..*self })
    }

    /// Its classes, values and parts.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let this = *self;
        self.metrics().parts.iter().map(move |&at| Self { at, ..this })
    }

    /// The measures that it has.
    pub fn measures(&self) -> impl Iterator<Item = Measure> + use<'a> {
        self.metrics().measures()
    }

    /// Calls `visit` with each output, in a fixed order, and its value unless that is undefined.
    ///
    /// No name is built, and each measure is worked out once.
    pub fn visit(&self, visit: impl FnMut(Output, Option<f64>)) {
        self.visit_with(&Extras::default(), visit);
    }

    /// The same, with `extras` among the outputs.
    pub fn visit_with(&self, extras: &Extras, mut visit: impl FnMut(Output, Option<f64>)) {
        let shape = self.shape();
        for measure in self.metrics().measures_and_ages() {
            if !self.has(Output::Statistic(measure, Statistic::Mean)) {
                continue;
            }
            let values = self.figures(measure).unwrap_or_default();
            for &statistic in measure.statistics(shape) {
                visit(Output::Statistic(measure, statistic), values.get(statistic));
            }
            if !extras.is_empty() {
                self.visit_extras(measure, extras, &mut visit);
            }
        }
        self.numbers().for_each(|(number, value)| visit(Output::Number(number), value));
    }

    fn visit_extras(
        &self,
        measure: Measure,
        extras: &Extras,
        visit: &mut dyn FnMut(Output, Option<f64>),
    ) {
        let (is_level, usual) = (measure.is_level(self.shape()), measure.statistics(self.shape()));
        let summary = LazyCell::new(|| self.summary(measure).unwrap_or_default());
        let mut levels = 0;
        if is_level && extras.has_distribution(self.name(), measure) {
            let highest = summary.max().unwrap_or(0.0).ceil().clamp(0.0, Extras::HIGHEST.into());
            levels = highest as u16 + 1;
            let shares = summary.shares().take(levels.into()).flatten();
            shares
                .for_each(|(statistic, value)| visit(Output::Statistic(measure, statistic), value));
        }
        for &statistic in extras.statistics.iter().filter(|it| it.suits(is_level)) {
            let is_visited = match statistic {
                Statistic::At(it) | Statistic::Over(it) | Statistic::FullAt(it) => it < levels,
                _ => usual.contains(&statistic),
            };
            if !is_visited {
                visit(Output::Statistic(measure, statistic), summary.get(statistic));
            }
        }
    }

    /// Whether its period, if it is of one, can have this output.
    fn has(&self, output: Output) -> bool {
        self.period.is_none_or(|it| it.name.is_measured || !output.needs_time(self.shape()))
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = (Number, Option<f64>)> {
        let own = Number::ALL.into_iter().filter(|&number| self.metrics().has_number(number));
        let own = own.filter(|&number| self.has(Output::Number(number)));
        own.map(|number| (number, self.number(number)))
    }

    /// The value of one output, if it has that output and the value is defined.
    pub fn get(&self, output: Output) -> Option<f64> {
        match output {
            _ if !self.has(output) => None,
            Output::Statistic(measure, statistic) if Statistic::ALL.contains(&statistic) => {
                self.figures(measure)?.get(statistic)
            }
            Output::Statistic(measure, statistic) => self.summary(measure)?.get(statistic),
            Output::Number(number) => self.number(number),
        }
    }

    fn figures(&self, measure: Measure) -> Option<Figures> {
        Some(match self.source(measure)? {
            Source::Level(level) => level.summary(self.end, self.key()).figures(),
            Source::Series(series) => {
                series.part(self.key()).map(Series::figures).unwrap_or_default()
            }
            Source::Ages if self.open_starts().is_empty() => Figures::default(),
            Source::Ages => self.ages().figures(),
        })
    }

    /// The values of one of its measures.
    pub fn summary(&self, measure: Measure) -> Option<Summary> {
        Some(match self.source(measure)? {
            Source::Level(level) => level.summary(self.end, self.key()),
            Source::Series(series) => {
                series.part(self.key()).map(Series::summary).unwrap_or_default()
            }
            Source::Ages => self.ages().summary(),
        })
    }

    fn ages(&self) -> Series {
        let mut starts = self.open_starts().to_vec();
        // So that no sum depends on where the spans were kept.
        starts.sort_unstable_by(f64::total_cmp);
        Series::of(starts.into_iter().map(|start| self.end - start))
    }

    /// One of its levels over the whole run from time 0, whatever was reset or disabled.
    pub fn timeline(&self, measure: Measure) -> Option<Timeline> {
        Some(self.level(measure)?.timeline(self.end))
    }

    /// Every value of one of its measures in the whole run, if that keeps its history.
    pub fn history(&self, measure: Measure) -> Option<Vec<Entry>> {
        match self.source(measure)? {
            Source::Level(level) => level.history(self.end),
            Source::Series(series) => series.history(),
            Source::Ages => None,
        }
    }

    pub(crate) fn level(&self, measure: Measure) -> Option<&'a Level> {
        let Source::Level(level) = self.source(measure)? else { return None };
        Some(level)
    }

    /// How many members it has, if it or the resource that it is a class of is a pool.
    pub(crate) fn members(&self) -> Option<f64> {
        let pool = self.parent().filter(|_| self.shape() == Shape::Class).unwrap_or(*self);
        pool.parts().find(|part| part.shape() == Shape::Idle)?;
        pool.measured().supply.as_ref()?.things.summary(self.end, None).max()
    }

    /// Its own metrics or, for a class, its resource's.
    pub(super) fn supplier(&self) -> &'a Metrics {
        self.parent().filter(|_| self.shape() == Shape::Class).unwrap_or(*self).measured()
    }

    fn source(&self, measure: Measure) -> Option<Source<'a>> {
        let metrics = self.measured();
        self.metrics().measures_and_ages().any(|own| own == measure).then(|| match measure {
            Measure::UnfinishedAge => Source::Ages,
            Measure::Own(..) => {
                let own = self.metrics().own_measures.iter().find(|own| own.0 == measure);
                let values = &self.set.all[own.map_or(self.at, |own| own.1)].main;
                if measure.is_level(metrics.shape) {
                    Source::Level(&values.level)
                } else {
                    Source::Series(&values.series)
                }
            }
            Measure::Busy => Source::Level(&metrics.held.level),
            Measure::Service => Source::Series(&metrics.held.series),
            Measure::Interrupted => Source::Series(&metrics.interrupted),
            Measure::Capacity => Source::Level(&self.supplier().capacity),
            _ if measure.is_level(metrics.shape) => Source::Level(&metrics.main.level),
            _ => Source::Series(&metrics.main.series),
        })
    }
}

impl fmt::Debug for Thing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind(), self.name())
    }
}
