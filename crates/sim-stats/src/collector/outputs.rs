//! Which outputs a name has.

use sim_core::spans::Shape;

use super::Metrics;
use crate::{Measure, Number, Output, Statistic};

impl Metrics {
    pub(crate) fn measures(&self) -> impl Iterator<Item = Measure> {
        let all = Measure::of(self.shape).iter().copied();
        all.filter(|&measure| match measure {
            Measure::Capacity => self.has_capacity,
            Measure::Interrupted => self.is_interruptible,
            _ => true,
        })
        .chain(self.own_measures.iter().map(|own| own.0))
    }

    /// Its measures, and then the one that is taken only at the end.
    pub(crate) fn measures_and_ages(&self) -> impl Iterator<Item = Measure> {
        self.measures().chain(self.has_outcomes().then_some(Measure::UnfinishedAge))
    }

    fn has_waits(&self) -> bool {
        matches!(self.shape, Shape::Resource | Shape::Class | Shape::Line | Shape::State)
    }

    pub(crate) fn has_outcomes(&self) -> bool {
        self.has_waits() || matches!(self.shape, Shape::Store | Shape::Zone)
    }

    pub(crate) fn has_number(&self, number: Number) -> bool {
        let is_resource = matches!(self.shape, Shape::Resource | Shape::Class);
        match number {
            Number::Utilization => is_resource || self.shape == Shape::Zone && self.has_capacity,
            Number::Preemptions => is_resource,
            Number::WithinTarget => self.has_outcomes() && self.target.is_some(),
            Number::ShareWaited => self.has_waits(),
            Number::ShareFull => {
                self.has_capacity
                    && matches!(self.shape, Shape::Resource | Shape::Store | Shape::Stock)
            }
            Number::Abandoned | Number::Unfinished => self.has_outcomes(),
            Number::Balked => is_resource || self.counts.whole.balked > 0,
            Number::Downtime | Number::Availability => {
                self.supply.as_ref().is_some_and(|supply| supply.was_down)
            }
            Number::Overtime => self.supply.as_ref().is_some_and(|it| it.overtime.is_some()),
            Number::Time | Number::Share => matches!(
                self.shape,
                Shape::Value | Shape::Held | Shape::Unavailable | Shape::Working | Shape::Idle
            ),
            Number::Total | Number::Rate => self.shape == Shape::Counter,
        }
    }

    /// Those that it has without being asked.
    pub(super) fn outputs(&self) -> impl Iterator<Item = Output> {
        let statistics = |measure: Measure| {
            let all = measure.statistics(self.shape).iter();
            all.map(move |&statistic| Output::Statistic(measure, statistic))
        };
        let numbers = Number::ALL.into_iter().filter(|&number| self.has_number(number));
        self.measures_and_ages().flat_map(statistics).chain(numbers.map(Output::Number))
    }

    /// The one of those that has the flat name `name`.
    pub(super) fn output_named(&self, name: &str) -> Option<Output> {
        let rest = name.strip_prefix(&self.name)?;
        self.outputs().find(|output| output.is_named(rest))
    }

    /// Any statistic of its measures that has the flat name `name`.
    pub(super) fn statistic_named(&self, name: &str) -> Option<Output> {
        let rest = name.strip_prefix(&self.name)?;
        self.measures_and_ages().find_map(|measure| {
            let statistic = Statistic::parse(measure.strip_from(rest)?.strip_prefix('.')?)?;
            Some(Output::Statistic(measure, statistic))
        })
    }
}
