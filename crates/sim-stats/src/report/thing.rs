//! The outputs of one name, worked out when they are asked for.

use std::fmt;

use sim_core::spans::Shape;

use crate::accumulate::{Figures, Level, Series};
use crate::collector::{MetricSet, Metrics};
use crate::{Entry, Measure, Number, Output, Statistic, Summary, Timeline};

/// All the things of one kind and name in a [`Report`](crate::Report).
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Simulation::new().start(async { Counter::new("sales").add(3) })?;
/// for thing in run.finish()?.things() {
///     thing.visit(|output, value| {
///         assert_eq!((&*output.name(thing.name()), value), ("sales", Some(3.0)));
///     });
/// }
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Thing<'a> {
    pub(crate) set: &'a MetricSet,
    pub(crate) at: usize,
    pub(crate) end: f64,
    pub(crate) overdue: &'a [u64],
}

enum Source<'a> {
    Level(&'a Level),
    Series(&'a Series),
}

impl<'a> Thing<'a> {
    fn metrics(&self) -> &'a Metrics {
        &self.set.all[self.at]
    }

    fn measured(&self) -> &'a Metrics {
        self.metrics().complete_with_logs()
    }

    /// The name that its outputs' names start with.
    pub fn name(&self) -> &'a str {
        &self.metrics().name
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
    pub fn visit(&self, mut visit: impl FnMut(Output, Option<f64>)) {
        for measure in self.measures() {
            let values = self.figures(measure).unwrap_or_default();
            for &statistic in Statistic::of(values.is_level) {
                visit(Output::Statistic(measure, statistic), values.get(statistic));
            }
        }
        self.numbers().for_each(|(number, value)| visit(Output::Number(number), value));
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = (Number, Option<f64>)> {
        let own = Number::ALL.into_iter().filter(|&number| self.metrics().has_number(number));
        own.map(|number| (number, self.number(number)))
    }

    /// The value of one output, if it has that output and the value is defined.
    pub fn get(&self, output: Output) -> Option<f64> {
        match output {
            Output::Statistic(measure, statistic) => self.figures(measure)?.get(statistic),
            Output::Number(number) => self.number(number),
        }
    }

    fn figures(&self, measure: Measure) -> Option<Figures> {
        Some(match self.source(measure)? {
            Source::Level(level) => level.summary(self.end).figures(),
            Source::Series(series) => series.figures(),
        })
    }

    /// The values of one of its measures.
    pub fn summary(&self, measure: Measure) -> Option<Summary> {
        Some(match self.source(measure)? {
            Source::Level(level) => level.summary(self.end),
            Source::Series(series) => series.summary(),
        })
    }

    /// One of its levels from time 0, whatever was reset or disabled.
    pub fn timeline(&self, measure: Measure) -> Option<Timeline> {
        let Source::Level(level) = self.source(measure)? else { return None };
        Some(level.timeline(self.end))
    }

    /// Every value of one of its measures, if that keeps its history.
    pub fn history(&self, measure: Measure) -> Option<Vec<Entry>> {
        match self.source(measure)? {
            Source::Level(level) => level.history(self.end),
            Source::Series(series) => series.history(),
        }
    }

    /// How many members it has, if it or the resource that it is a class of is a pool.
    pub(crate) fn members(&self) -> Option<f64> {
        let pool = self.parent().filter(|_| self.shape() == Shape::Class).unwrap_or(*self);
        pool.parts().find(|part| part.shape() == Shape::Idle)?;
        pool.measured().supply.as_ref()?.things.summary(self.end).max()
    }

    /// Its own metrics or, for a class, its resource's.
    fn supplier(&self) -> &'a Metrics {
        self.parent().filter(|_| self.shape() == Shape::Class).unwrap_or(*self).measured()
    }

    fn source(&self, measure: Measure) -> Option<Source<'a>> {
        let metrics = self.measured();
        self.measures().any(|own| own == measure).then(|| match measure {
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

    fn number(&self, number: Number) -> Option<f64> {
        let metrics = Some(self.measured()).filter(|metrics| metrics.has_number(number))?;
        let (counts, supply) = (&metrics.counts, self.supplier().supply.as_deref());
        let area = |level: &Level| level.area(self.end);
        // Rounding must not take a share past the whole.
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).min(1.0));
        Some(match number {
            Number::Utilization => {
                let offered = supply.map_or(&metrics.capacity, |supply| &supply.offered);
                share(area(&metrics.held.level), area(offered))?
            }
            Number::WithinTarget => {
                let overdue = self.overdue.get(self.at).filter(|_| metrics.main.series.is_on());
                share(counts.hits as f64, (counts.judged + overdue.unwrap_or(&0)) as f64)?
            }
            Number::Abandoned => counts.abandoned as f64,
            Number::Balked => counts.balked as f64,
            Number::Unfinished => {
                metrics.main.level.value() - metrics.repeats as f64 + counts.discarded as f64
            }
            Number::Preemptions => metrics.preemptions as f64,
            Number::Downtime => area(&supply?.down),
            Number::Availability => 1.0 - share(area(&supply?.down), area(&supply?.things))?,
            Number::Overtime => area(supply?.overtime.as_ref()?),
            Number::Time => self.time()?,
            Number::Share => {
                let whole = self.parent()?.measured();
                let all = whole.supply.as_ref().map_or(&whole.held.level, |it| &it.things);
                share(self.time()?, area(all))?
            }
            Number::Total => counts.total,
        })
    }

    /// The time in a state. Working and idle are what the other states of the members leave.
    fn time(&self) -> Option<f64> {
        let own = |thing: Self| thing.measured().main.level.area(self.end);
        let (parent, whole) = (self.parent()?, self.parent()?.measured());
        let all = |shape| parent.parts().filter(|it| it.shape() == shape).map(own).sum::<f64>();
        let busy = || whole.held.level.area(self.end);
        let time = match self.shape() {
            Shape::Working => busy() - all(Shape::Held),
            Shape::Idle => {
                whole.supply.as_ref()?.things.area(self.end) - busy() - all(Shape::Unavailable)
            }
            _ => own(*self),
        };
        Some(time.max(0.0))
    }
}

impl fmt::Debug for Thing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind(), self.name())
    }
}
