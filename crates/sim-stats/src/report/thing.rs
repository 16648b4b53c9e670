//! The outputs of one name, worked out when they are asked for.

use std::fmt;

use sim_core::spans::Shape;

use crate::accumulate::{Level, Series};
use crate::ledger::{Account, Books};
use crate::{Entry, Measure, Number, Output, Statistic, Summary, Timeline};

/// All the things of one kind and name in a [`Report`](crate::Report).
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Running::new(Settings::default(), async { Counter::new("sales").add(3) })?;
/// for thing in run.finish()?.things() {
///     thing.visit(|output, value| {
///         assert_eq!((&*output.name(thing.name()), value), ("sales", Some(3.0)));
///     });
/// }
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Thing<'a> {
    pub(crate) books: &'a Books,
    pub(crate) at: usize,
    pub(crate) end: f64,
    pub(crate) overdue: &'a [u64],
}

enum Source<'a> {
    Level(&'a Level),
    Series(&'a Series),
}

impl<'a> Thing<'a> {
    fn account(&self) -> &'a Account {
        &self.books.accounts[self.at]
    }

    /// The name that its outputs' names start with.
    pub fn name(&self) -> &'a str {
        &self.account().name
    }

    /// The name of its type, such as `Resource`.
    pub fn kind(&self) -> &'a str {
        &self.account().kind
    }

    /// What is measured about it.
    pub fn shape(&self) -> Shape {
        self.account().shape
    }

    /// The longest wait or stay that is within its target.
    pub fn target(&self) -> Option<f64> {
        self.account().target
    }

    /// The thing that it is a class, value or part of.
    pub fn parent(&self) -> Option<Self> {
        self.account().parent.map(|at| Self { at, ..*self })
    }

    /// Its classes, values and parts.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let this = *self;
        self.account().parts.iter().map(move |&at| Self { at, ..this })
    }

    /// The measures that it has.
    pub fn measures(&self) -> impl Iterator<Item = Measure> + use<'a> {
        self.account().measures()
    }

    /// Calls `visit` with each output, in a fixed order, and its value unless that is undefined.
    ///
    /// No name is built, and each measure is worked out once.
    pub fn visit(&self, mut visit: impl FnMut(Output, Option<f64>)) {
        for measure in self.measures() {
            let values = self.summary(measure).unwrap_or_default();
            for &statistic in Statistic::of(values.is_level()) {
                visit(Output::Statistic(measure, statistic), values.get(statistic));
            }
        }
        self.numbers().for_each(|(number, value)| visit(Output::Number(number), value));
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = (Number, Option<f64>)> {
        let own = Number::ALL.into_iter().filter(|&number| self.account().has_number(number));
        own.map(|number| (number, self.number(number)))
    }

    /// The value of one output, if it has that output and the value is defined.
    pub fn get(&self, output: Output) -> Option<f64> {
        match output {
            Output::Statistic(measure, statistic) => self.summary(measure)?.get(statistic),
            Output::Number(number) => self.number(number),
        }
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

    /// Its own account or, for a class, its resource's.
    fn supplier(&self) -> &'a Account {
        self.parent().filter(|_| self.shape() == Shape::Class).unwrap_or(*self).account()
    }

    fn source(&self, measure: Measure) -> Option<Source<'a>> {
        let account = self.account();
        self.measures().any(|own| own == measure).then(|| match measure {
            Measure::Busy => Source::Level(&account.held.level),
            Measure::Service => Source::Series(&account.held.series),
            Measure::Interrupted => Source::Series(&account.interrupted),
            Measure::Capacity => Source::Level(&self.supplier().capacity),
            _ if measure.is_level(account.shape) => Source::Level(&account.main.level),
            _ => Source::Series(&account.main.series),
        })
    }

    fn number(&self, number: Number) -> Option<f64> {
        let account = Some(self.account()).filter(|account| account.has_number(number))?;
        let (counts, supply) = (&account.counts, self.supplier().supply.as_deref());
        let area = |level: &Level| level.area(self.end);
        // Rounding must not take a share past the whole.
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).min(1.0));
        Some(match number {
            Number::Utilization => share(area(&account.held.level), area(&supply?.offered))?,
            Number::WithinTarget => {
                let overdue = self.overdue.get(self.at).filter(|_| account.main.series.is_on());
                share(counts.hits as f64, (counts.judged + overdue.unwrap_or(&0)) as f64)?
            }
            Number::Abandoned => counts.abandoned as f64,
            Number::Balked => counts.balked as f64,
            Number::Unfinished => {
                account.main.level.value() - account.repeats as f64 + counts.discarded as f64
            }
            Number::Preemptions => account.preemptions as f64,
            Number::Downtime => area(&supply?.down),
            Number::Availability => 1.0 - share(area(&supply?.down), area(&supply?.things))?,
            Number::Time => area(&account.main.level),
            Number::Share => {
                share(area(&account.main.level), area(&self.parent()?.account().held.level))?
            }
            Number::Total => counts.total,
        })
    }
}

impl fmt::Debug for Thing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind(), self.name())
    }
}
