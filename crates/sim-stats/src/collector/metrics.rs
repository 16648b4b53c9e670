//! What is gathered under one name.

use sim_core::spans::{Outcome, Shape};
use sim_core::{Periods, TimeUnit};

use super::from_logs::Deferred;
use crate::accumulate::{Counted, Level, PeriodKey, Series};
use crate::output::Measure;
use crate::switch::Switch;

/// A collection keeps this many of its latest capacities, even without full history.
const CAPACITIES_KEPT: usize = 1_000;

/// How many are somewhere, and how long each was there. A gauge or tally uses one half.
#[derive(Clone, Debug, Default)]
pub(crate) struct LevelAndSeries {
    pub(crate) level: Level,
    pub(crate) series: Series,
}

impl LevelAndSeries {
    fn empty_like(&self) -> Self {
        Self { level: self.level.empty_like(), series: self.series.empty_like() }
    }

    fn switch(&mut self, time: f64, switch: Switch) {
        self.level.switch(time, switch);
        self.series.switch(switch);
    }
}

/// The counts that are cleared and switched with the waits or stays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub(crate) abandoned: u64,
    pub(crate) balked: u64,
    pub(crate) discarded: u64,
    /// How many met the target, of those that were held to it.
    pub(crate) hits: u64,
    pub(crate) judged: u64,
    /// A counter's count.
    pub(crate) total: f64,
}

impl Counts {
    #[inline]
    fn judge(&mut self, is_hit: bool) {
        self.judged += 1;
        self.hits += u64::from(is_hit);
    }
}

/// The time for which a claim was stopped.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lost {
    pub(super) in_all: f64,
    /// The same, without the time after a lease's last eviction if it was not renewed.
    pub(super) waiting: f64,
}

/// The levels that only a resource has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Supply {
    /// The larger of capacity and busy.
    pub(crate) offered: Level,
    /// How many resources have the name, and how many of them are down.
    pub(crate) things: Level,
    pub(crate) down: Level,
    pub(crate) was_down: bool,
    /// What is offered beyond the capacity, once there are shifts.
    pub(crate) overtime: Option<Level>,
    /// How many members work on past the end of their own shifts.
    staying_on: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Metrics {
    /// Waits or stays, or the thing's own level or observations.
    pub(crate) main: LevelAndSeries,
    /// A resource's claims. For a state, the stays in all of its values, and for a zone, how much
    /// of its capacity is in use.
    pub(crate) held: LevelAndSeries,
    pub(crate) target: Option<f64>,
    /// It is a class, and has no target of its own, so it has its parent's.
    pub(super) inherits_target: bool,
    /// The time that each claim lost. It is reported once claims can be stopped.
    pub(crate) interrupted: Series,
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) shape: Shape,
    pub(crate) made: f64,
    pub(crate) parent: Option<usize>,
    pub(crate) parts: Vec<usize>,
    /// Its own measures, each with the metrics that hold its values.
    pub(crate) own_measures: Vec<(Measure, usize)>,
    /// These are the values of one of its parent's own measures, and no thing.
    pub(crate) is_measure: bool,
    pub(crate) capacity: Level,
    /// The capacity now, as a count.
    pub(super) units: i64,
    pub(crate) has_capacity: bool,
    pub(crate) supply: Option<Box<Supply>>,
    pub(crate) counts: Counted<Counts>,
    pub(crate) preemptions: Counted<u64>,
    pub(super) is_interruptible: bool,
    /// How many of the open waits are of requests that are counted elsewhere.
    pub(crate) repeats: i64,
    /// Follows the switches for all measures, which a part that is made later inherits.
    pub(super) blank: LevelAndSeries,
    pub(super) deferred: Option<Box<Deferred>>,
}

impl Metrics {
    /// Metrics that have been measured as `parent` has, or else since `from`.
    pub(super) fn new(
        (name, kind, shape): (&str, &str, Shape),
        made: f64,
        parent: Option<(usize, &Self)>,
        from: f64,
        (unit, periods): (Option<TimeUnit>, &[Periods]),
    ) -> Self {
        let fresh = || LevelAndSeries { level: Level::by(periods), series: Series::by(periods) };
        let mut blank = parent.map_or_else(fresh, |(_, parent)| parent.blank.empty_like());
        if parent.is_none() {
            blank.level.unit = unit;
            blank.level.switch(from, Switch::Reset);
        }
        let whole = parent.map(|it| it.1).filter(|parent| is_class(shape, parent.shape));
        let level = || blank.level.empty_like();
        let supply =
            || Supply { offered: level(), things: level(), down: level(), ..Supply::default() };
        Self {
            name: name.to_owned(),
            kind: kind.to_owned(),
            shape,
            made,
            parent: parent.map(|it| it.0),
            parts: Vec::new(),
            own_measures: Vec::new(),
            is_measure: false,
            target: whole.and_then(|whole| whole.target),
            inherits_target: whole.is_some(),
            main: whole.map_or(&blank, |whole| &whole.main).empty_like(),
            held: whole.map_or(&blank, |whole| &whole.held).empty_like(),
            capacity: level(),
            // Only a resource has to notice when it is busy past its capacity.
            units: if shape == Shape::Resource { 0 } else { i64::MAX },
            has_capacity: matches!(shape, Shape::Resource | Shape::Class),
            supply: (shape == Shape::Resource).then(|| Box::new(supply())),
            counts: Counted::new(periods),
            preemptions: Counted::new(periods),
            interrupted: whole.map_or(&blank.series, |whole| &whole.interrupted).empty_like(),
            is_interruptible: whole.is_some_and(|whole| whole.is_interruptible),
            repeats: 0,
            blank,
            deferred: None,
        }
    }

    /// Gives the periods a request that was granted at once, which its log counts without a time.
    #[inline]
    pub(super) fn date_at_once(&mut self, time: f64) {
        self.main.series.add_zero_to_periods(time);
        if self.target.is_some() {
            self.counts.change_periods(time, |counts| counts.judge(true));
        }
    }

    /// Starts to report the time that claims lose, which for those so far is none.
    pub(super) fn make_interruptible(&mut self) {
        if !std::mem::replace(&mut self.is_interruptible, true) {
            self.interrupted.set_periods_to_zeros(&self.held.series);
        }
    }

    /// Counts a wait or stay that ended in the ordinary way.
    #[inline]
    pub(super) fn complete(&mut self, start: f64, end: f64) {
        self.main.series.observe(start, end, end - start);
        self.judge(start, end);
    }

    #[inline]
    pub(super) fn judge(&mut self, start: f64, end: f64) {
        if let Some(target) = self.target
            && self.main.series.is_on()
        {
            let is_hit = is_within(start, end, target);
            self.counts.change(start, move |counts| counts.judge(is_hit));
        }
    }

    /// Counts a wait or stay, however it ended.
    #[inline]
    pub(super) fn conclude(&mut self, start: f64, end: f64, outcome: Outcome) {
        if outcome == Outcome::Done {
            self.complete(start, end);
        } else if self.main.series.is_on() {
            self.fall_short(start, end, outcome);
        }
    }

    fn fall_short(&mut self, start: f64, end: f64, outcome: Outcome) {
        let is_miss = match outcome {
            Outcome::Diverted => return,
            Outcome::Discarded | Outcome::Unfinished => self.is_overdue(start, end),
            _ => self.target.is_some(),
        };
        self.counts.change(start, |counts| {
            match outcome {
                Outcome::Discarded | Outcome::Unfinished => counts.discarded += 1,
                Outcome::Balked => counts.balked += 1,
                _ => counts.abandoned += 1,
            }
            counts.judged += u64::from(is_miss);
        });
    }

    pub(crate) fn is_overdue(&self, start: f64, now: f64) -> bool {
        self.target.is_some_and(|target| !is_within(start, now, target))
    }

    #[inline]
    pub(super) fn add_busy(&mut self, time: f64, units: i64) {
        self.held.level.add(time, units);
        // The larger of the counts before and after.
        if self.held.level.count().wrapping_sub(units.min(0)) > self.units {
            self.offer(time, self.held.level.value());
        }
    }

    #[cold]
    pub(super) fn offer(&mut self, time: f64, busy: f64) {
        if let Some(supply) = &mut self.supply {
            let offered = busy.max(self.capacity.value() + supply.staying_on);
            supply.offered.set(time, offered);
            if let Some(overtime) = &mut supply.overtime {
                overtime.set(time, offered - self.capacity.value());
            }
        }
    }

    /// Counts a claim that has ended, of whose time it `lost` some.
    #[inline]
    pub(super) fn serve(&mut self, start: f64, end: f64, lost: Lost) {
        self.held.series.observe(start, end, (end - start - lost.in_all).max(0.0));
        self.interrupted.observe(start, end, lost.waiting);
    }

    pub(super) fn set_capacity(&mut self, time: f64, capacity: f64) {
        if !std::mem::replace(&mut self.has_capacity, true) {
            if time > self.made {
                // Until now it had no limit, which is not a limit of 0.
                self.capacity.switch(time, Switch::Reset);
            }
            self.capacity.keep(CAPACITIES_KEPT);
        }
        self.capacity.set(time, capacity);
        self.units = capacity as i64;
        match self.shape {
            Shape::Resource => self.held.level.set_limit(time, capacity),
            Shape::Store | Shape::Stock => self.main.level.set_limit(time, capacity),
            _ => {}
        }
        self.offer(time, self.held.level.value());
    }

    pub(super) fn set_overtime(&mut self, time: f64, members: f64) {
        if let Some(supply) = &mut self.supply {
            supply.overtime.get_or_insert_with(|| supply.offered.empty_like());
            supply.staying_on = members;
        }
        self.offer(time, self.held.level.value());
    }

    /// Switches one measure, with the numbers that follow it, or else everything.
    pub(super) fn switch(&mut self, time: f64, switch: Switch, measure: Option<Measure>) {
        let covers = |measures: &[Measure]| measure.is_none_or(|it| measures.contains(&it));
        let is_reset = switch == Switch::Reset;
        if covers(&[Measure::Queue, Measure::Length, Measure::Level, Measure::Value]) {
            self.main.level.switch(time, switch);
        }
        if covers(&[Measure::Wait, Measure::Stay, Measure::Value]) {
            self.main.series.switch(switch);
            if is_reset {
                self.counts.clear();
            }
        }
        if covers(&[Measure::Busy]) {
            self.held.level.switch(time, switch);
        }
        if covers(&[Measure::Service]) {
            self.held.series.switch(switch);
            if is_reset {
                self.preemptions.clear();
            }
        }
        if covers(&[Measure::Interrupted]) {
            self.interrupted.switch(switch);
        }
        if covers(&[Measure::Capacity]) {
            self.capacity.switch(time, switch);
        }
        if let Some(supply) = self.supply.as_mut().filter(|_| switch != Switch::KeepHistory) {
            if covers(&[Measure::Busy]) {
                supply.offered.switch(time, switch);
                supply.overtime.iter_mut().for_each(|it| it.switch(time, switch));
            }
            if covers(&[Measure::Capacity]) {
                supply.things.switch(time, switch);
                supply.down.switch(time, switch);
            }
        }
        if measure.is_none() {
            self.blank.switch(time, switch);
        }
    }

    /// Gives the periods of its levels the rest of the run.
    pub(super) fn end_periods(&mut self, end: f64) {
        let supply = self.supply.iter_mut().flat_map(|it| {
            [&mut it.offered, &mut it.things, &mut it.down].into_iter().chain(&mut it.overtime)
        });
        let capacity = self.has_capacity.then_some(&mut self.capacity);
        let levels = [&mut self.main.level, &mut self.held.level].into_iter();
        levels.chain(capacity).chain(supply).for_each(|level| level.end_periods(end));
    }

    /// The periods in which something began that it has counted. Some may be repeated.
    pub(crate) fn periods(&self) -> impl Iterator<Item = PeriodKey> {
        let series = self.main.series.periods().chain(self.held.series.periods());
        series.chain(self.counts.periods()).chain(self.preemptions.periods())
    }
}

/// Whether a part of this `shape` is one class of what its parent measures.
pub(super) fn is_class(shape: Shape, parent: Shape) -> bool {
    shape == Shape::Class
        || shape == parent
            && matches!(shape, Shape::Zone | Shape::Store | Shape::Tally | Shape::Counter)
}

/// A wait of exactly the target can come back from the clock's sums a little longer.
#[inline]
fn is_within(start: f64, end: f64, target: f64) -> bool {
    let rounding = (end * sim_core::ROUNDING).min(target * 1e-6);
    (end <= start + target) | (end - start <= target + rounding)
}
