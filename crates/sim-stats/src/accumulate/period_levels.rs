//! The time that a level spends at each value, in each period.

use super::by_period::Split;
use super::level::Rare;
use super::steps::{SMALL_COUNT, Step};
use super::{Entry, Record, Summary};

/// The values that are not small and whole are folded so many at a time.
const BLOCK: usize = 64;
/// The small whole values that are made room for at a time.
const ROOM: usize = 8;

/// The longest cycle, in periods.
const HOURS_OF_A_WEEK: f64 = 168.0;

/// A level in one period.
#[derive(Clone, Debug, Default)]
pub(super) struct PeriodLevel {
    /// The time at each small whole value from `least` on.
    times: Vec<f64>,
    least: usize,
    /// The level's limit when this was last added to.
    limit: f64,
    /// The time that it was full, less what `times` shows from that limit up.
    full: f64,
    others: Option<Box<Others>>,
}

/// The values that are not small and whole.
#[derive(Clone, Debug, Default)]
struct Others {
    rare: Rare,
    /// Those that are not folded yet, with their times.
    latest: Vec<(f64, f64)>,
}

impl PeriodLevel {
    fn add(&mut self, value: f64, time: f64, limit: f64) {
        let whole = value as usize;
        if whole < SMALL_COUNT && whole as f64 == value {
            self.add_small(whole, time, limit);
        } else {
            self.add_other(value, time, limit);
        }
    }

    #[inline(always)]
    fn add_small(&mut self, value: usize, time: f64, limit: f64) {
        if limit != self.limit {
            self.set_limit(limit);
        }
        if value.wrapping_sub(self.least) >= self.times.len() {
            self.reach(value);
        }
        self.times[value - self.least] += time;
    }

    #[inline(never)]
    fn set_limit(&mut self, limit: f64) {
        (self.full, self.limit) = (self.time_full() - self.time_from(limit), limit);
    }

    fn time_from(&self, limit: f64) -> f64 {
        let below = (limit.ceil() as usize).saturating_sub(self.least);
        self.times.iter().skip(below).fold(0.0, |sum, time| sum + time)
    }

    pub(super) fn time_full(&self) -> f64 {
        self.full + self.time_from(self.limit)
    }

    #[cold]
    fn reach(&mut self, value: usize) {
        let from = value / ROOM * ROOM;
        if self.times.is_empty() {
            self.least = from;
        }
        self.times.splice(..0, (from..self.least).map(|_| 0.0));
        self.least = self.least.min(from);
        self.times.resize(self.times.len().max(from + ROOM - self.least), 0.0);
    }

    #[inline(never)]
    fn add_other(&mut self, value: f64, time: f64, limit: f64) {
        self.full += if value >= limit { time } else { 0.0 };
        let Others { rare, latest } = &mut **self.others.get_or_insert_default();
        latest.extend((time > 0.0).then_some((value, time)));
        if latest.len() == BLOCK {
            rare.take_all(latest);
        }
    }

    /// The same time, all of it at 0.
    pub(super) fn emptied(&self) -> Self {
        Self { times: vec![self.weight()], limit: f64::INFINITY, ..Self::default() }
    }

    /// The values that are kept one by one, with their times.
    fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        let small = (self.least..).zip(&self.times).map(|(value, &time)| (value as f64, time));
        small.chain(self.others.iter().flat_map(|others| others.latest.iter().copied()))
    }

    fn rare(&self) -> Option<&Rare> {
        self.others.as_ref().map(|others| &others.rare)
    }

    pub(super) fn weight(&self) -> f64 {
        self.points().fold(self.rare().map_or(0.0, Rare::weight), |sum, point| sum + point.1)
    }

    pub(super) fn area(&self) -> f64 {
        let rare = self.rare().map_or(0.0, Rare::area);
        self.points().fold(rare, |area, (value, time)| area + value * time)
    }

    pub(super) fn summary(&self) -> Summary {
        let mut exact = Vec::with_capacity(self.times.len() + 1);
        exact.extend(self.points().filter(|point| point.0 != 0.0 && point.1 > 0.0));
        let zeros = self.times.first().filter(|_| self.least == 0).copied().unwrap_or(0.0);
        match self.rare() {
            Some(rare) => rare.summary(exact, zeros),
            None => Summary::new(true, exact, None, zeros),
        }
    }
}

impl Split<PeriodLevel> {
    pub(super) fn add(&mut self, Entry { start, end, value }: Entry, limit: f64) {
        self.share(start, end, |part, time| part.add(value, time, limit));
    }

    /// Calls `add` with each period of a stretch and its time there. It returns the place of the last,
    /// and how late another stretch may end there.
    ///
    /// A stretch that only rounding takes past an edge leaves nothing on the other side.
    #[inline(always)]
    fn share(
        &mut self,
        mut start: f64,
        end: f64,
        add: impl Fn(&mut PeriodLevel, f64) + Copy,
    ) -> (usize, f64) {
        if end - start > HOURS_OF_A_WEEK * self.periods.width() {
            start = self.share_cycles(start, end, add);
        }
        loop {
            let (place, edge) = self.locate(start);
            let reach = edge + self.rounding();
            // Far out, the clock cannot tell one edge from the next.
            let is_last = end <= reach || edge <= start;
            add(&mut self.parts[place], if is_last { end } else { edge } - start);
            if is_last {
                return (place, reach);
            }
            start = edge;
        }
    }

    /// Adds the whole cycles at the start of a stretch, and says when the rest starts.
    #[cold]
    fn share_cycles(&mut self, start: f64, end: f64, add: impl Fn(&mut PeriodLevel, f64)) -> f64 {
        let Some(cycle) = self.periods.kind().cycle() else { return start };
        let length = f64::from(cycle) * self.periods.width();
        let rounds = ((end - start) / length).floor();
        let each = rounds * self.periods.width();
        self.parts.iter_mut().for_each(|part| add(part, each));
        let rest = start + rounds * length;
        if end - rest > self.periods.rounding(end) { rest } else { end }
    }

    /// Follows a small count from `first` through the starts and ends of spans.
    #[inline(never)]
    pub(super) fn add_records(&mut self, first: Step, records: &[Record], limit: f64) {
        let (mut time, mut count, mut records) = (first.time, first.value as usize, records.iter());
        let mut next = records.next();
        while let Some(record) = next {
            let add = move |part: &mut PeriodLevel, time| part.add_small(count, time, limit);
            let (place, reach) = self.share(time, record.time(), add);
            let PeriodLevel { times, least, .. } = &mut self.parts[place];
            let mut at = count.wrapping_sub(*least).wrapping_add_signed(record.change() as isize);
            time = record.time();
            // This loop calls nothing, and ends at the first record that needs more than a sum.
            let times = &mut times[..];
            next = records.find(|record| {
                let Some(total) = times.get_mut(at).filter(|_| record.time() <= reach) else {
                    return true;
                };
                *total += record.time() - time;
                (time, at) = (record.time(), at.wrapping_add_signed(record.change() as isize));
                false
            });
            count = at.wrapping_add(*least);
        }
    }
}
