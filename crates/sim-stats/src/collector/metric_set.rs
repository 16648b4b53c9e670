//! The metrics of all of a run's names, and how spans and events change them.

use sim_core::spans::{Level, MeasureKind, Outcome, Shape};
use sim_core::{InstrumentId, Periods, TimeUnit};

use super::Metrics;
use super::metrics::{Lost, is_class};
use super::names::{Collision, NameIndex};
use crate::output::{Measure, Output};
use crate::switch::Switch;

/// An open wait, stay or claim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: f64,
    pub(super) units: i64,
    pub(super) instrument: InstrumentId,
    pub(super) class: Option<InstrumentId>,
    pub(super) is_claim: bool,
    /// Another span counts for its request.
    pub(super) is_repeat: bool,
    /// Its units are busy under its batch's claim.
    pub(super) is_batched: bool,
    pub(super) was_stopped: bool,
    /// The length of its stops that are over, and when the latest began.
    pub(super) lost: f64,
    pub(super) stopped: f64,
}

impl Span {
    pub(super) fn new(start: f64, instrument: InstrumentId, is_claim: bool) -> Self {
        let (class, is_repeat, is_batched, was_stopped, lost, stopped) = Default::default();
        Self {
            start,
            units: 1,
            instrument,
            class,
            is_claim,
            is_repeat,
            is_batched,
            was_stopped,
            lost,
            stopped,
        }
    }

    /// Whether it counts once and for one unit, all the time that it is open.
    #[inline]
    pub(super) fn is_ordinary(&self) -> bool {
        self.units == 1 && !self.is_repeat && !self.is_batched && !self.was_stopped
    }

    /// Whether it gives a wait, stay or service its length if it ends in this way.
    #[inline]
    pub(super) fn has_length(&self, outcome: Outcome) -> bool {
        if self.is_claim {
            !self.is_repeat && !matches!(outcome, Outcome::Discarded | Outcome::Unfinished)
        } else {
            outcome == Outcome::Done
        }
    }

    /// Its part of the level that it counts in.
    #[inline]
    pub(super) fn weight(&self) -> i64 {
        if !self.is_claim {
            1
        } else if self.is_batched {
            0
        } else {
            self.units
        }
    }

    /// The names that it is measured under.
    #[inline]
    pub(super) fn names(&self) -> [Option<InstrumentId>; 2] {
        [Some(self.instrument), self.class]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MetricSet {
    /// In the order of their instruments' ids.
    pub(crate) all: Vec<Metrics>,
    /// When everything was last reset.
    pub(crate) from: f64,
    pub(super) unit: Option<TimeUnit>,
    /// The kinds of period by which everything is also measured.
    pub(crate) periods: Vec<Periods>,
    names: NameIndex,
}

impl MetricSet {
    pub(super) fn by(periods: Vec<Periods>) -> Self {
        Self { periods, ..Self::default() }
    }

    /// Gives the periods the rest of a run or batch, after which nothing may be added.
    pub(crate) fn end_periods(&mut self, end: f64) {
        self.all.iter_mut().for_each(|metrics| metrics.end_periods(end));
    }

    /// Sets the target of a thing, and of its classes that have none of their own.
    pub(super) fn set_target(&mut self, at: usize, target: Option<f64>) {
        let Some(metrics) = self.all.get_mut(at) else { return };
        (metrics.target, metrics.inherits_target) = (target, false);
        self.family(at, false, &|it| {
            it.target = if it.inherits_target { target } else { it.target }
        });
    }

    #[inline]
    pub(super) fn get(&mut self, id: Option<InstrumentId>) -> Option<&mut Metrics> {
        self.all.get_mut(id?.index())
    }

    /// Adds a thing or, with a `measure`, an own measure of its parent.
    pub(super) fn add(
        &mut self,
        title: (&str, &str, Shape),
        time: f64,
        parent: Option<InstrumentId>,
        measure: Option<MeasureKind>,
    ) {
        let (at, parent) = (self.all.len(), parent.map(InstrumentId::index));
        let parent = parent.filter(|&parent| parent < at);
        let mut metrics = Metrics::new(
            title,
            time,
            parent.map(|at| (at, &self.all[at])),
            self.from,
            (self.unit, &self.periods),
        );
        match (parent.map(|at| &mut self.all[at]), measure) {
            (Some(parent), Some(kind)) => {
                let measure = Measure::own(&metrics.name[parent.name.len() + 1..], kind);
                parent.own_measures.push((measure, at));
                metrics.is_measure = true;
            }
            (Some(parent), None) => parent.parts.push(at),
            (None, _) => {}
        }
        self.all.push(metrics);
        self.names.add(&self.all, at);
    }

    /// The output that has the flat name `name`, and its thing.
    pub(crate) fn find(&self, name: &str) -> Option<(usize, Output)> {
        self.names.find(&self.all, name)
    }

    /// Checks that no other thing has an output of the same name as this one or its parts.
    pub(super) fn check(&self, at: usize) -> Result<(), Box<Collision>> {
        let Some(metrics) = self.all.get(at) else { return Ok(()) };
        self.names.check(&self.all, at)?;
        metrics.parts.iter().try_for_each(|&part| self.check(part))
    }

    /// Changes the level that a span counts in.
    pub(super) fn add_to_level(&mut self, span: &Span, time: f64, change: i64) {
        for id in span.names().into_iter().flatten() {
            let Some(metrics) = self.get(Some(id)) else { continue };
            if span.is_claim {
                metrics.add_busy(time, change);
            } else {
                metrics.main.level.add(time, change);
                // The time in a state's value counts for the state too.
                if let (Shape::Value, Some(state)) = (metrics.shape, metrics.parent) {
                    self.all[state].held.level.add(time, change);
                }
            }
        }
    }

    /// Counts a span that has ended, in all but its level.
    #[inline]
    pub(super) fn conclude(&mut self, span: &Span, end: f64, lost: Lost, outcome: Outcome) {
        self.both(span.names(), |metrics| {
            if span.is_claim && span.has_length(outcome) {
                metrics.serve(span.start, end, lost);
            } else if !span.is_claim {
                if !span.is_repeat || outcome == Outcome::Done {
                    metrics.conclude(span.start, end, outcome);
                }
                metrics.repeats -= i64::from(span.is_repeat);
            }
        });
    }

    /// Changes an instrument's metrics and its class's.
    #[inline]
    pub(super) fn both(&mut self, ids: [Option<InstrumentId>; 2], change: impl Fn(&mut Metrics)) {
        for id in ids {
            if let Some(metrics) = self.get(id) {
                change(metrics);
            }
        }
    }

    #[inline]
    pub(super) fn set_level(
        &mut self,
        instrument: InstrumentId,
        level: Level,
        time: f64,
        value: f64,
    ) {
        let Some(metrics) = self.get(Some(instrument)) else { return };
        match (level, &mut metrics.supply) {
            (Level::Amount, _) if metrics.shape == Shape::Zone => {
                metrics.held.level.set(time, value)
            }
            (Level::Amount, _) => metrics.main.level.set(time, value),
            (Level::Capacity, _) => metrics.set_capacity(time, value),
            (Level::Overtime, _) => metrics.set_overtime(time, value),
            (Level::Things, Some(supply)) => supply.things.set(time, value),
            (Level::Down, Some(supply)) => {
                supply.down.set(time, value);
                supply.was_down = true;
            }
            (_, None) => {}
        }
    }

    #[inline]
    pub(super) fn observe(&mut self, instrument: InstrumentId, time: f64, value: f64) {
        match self.get(Some(instrument)) {
            Some(it) if it.shape != Shape::Counter => it.main.series.observe(time, time, value),
            Some(counter) if counter.main.series.is_on() => {
                counter.counts.change(time, move |it| it.total += value)
            }
            _ => {}
        }
    }

    /// Changes the metrics of a thing and its classes or, if `is_whole`, all of its parts.
    pub(super) fn family(&mut self, at: usize, is_whole: bool, change: &impl Fn(&mut Metrics)) {
        let Some(metrics) = self.all.get_mut(at) else { return };
        change(metrics);
        let own = metrics.own_measures.iter().map(|own| own.1);
        for part in Vec::from_iter(own.chain(metrics.parts.iter().copied())) {
            if is_whole
                || !self.all[part].is_measure && is_class(self.all[part].shape, self.all[at].shape)
            {
                self.family(part, is_whole, change);
            }
        }
    }

    /// Switches the measure of that name, or all of a thing's.
    pub(super) fn switch(&mut self, at: usize, time: f64, to: Switch, measure: Option<&str>) {
        let Some(metrics) = self.all.get(at) else { return };
        let is_named = |it: Measure| Some(it.as_str()) == measure;
        let usual = Measure::of(metrics.shape).iter().copied().find(|&it| is_named(it));
        if let Some(&(_, own)) = metrics.own_measures.iter().find(|own| is_named(own.0)) {
            self.all[own].switch(time, to, None);
        } else if usual.is_some() || measure.is_none() {
            self.family(at, usual.is_none(), &|metrics| metrics.switch(time, to, usual));
        }
    }

    /// Clears what was gathered, and keeps the levels.
    pub(crate) fn reset(&mut self, time: f64) {
        self.all.iter_mut().for_each(|metrics| metrics.switch(time, Switch::Reset, None));
        self.from = time;
    }
}
