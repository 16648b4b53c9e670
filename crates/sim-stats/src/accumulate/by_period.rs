//! One accumulator for each period, beside that of the whole run.

use sim_core::Periods;

/// Added to a small number, this leaves the nearest whole one in the lowest bits.
const SHIFT: f64 = (3_u64 << 51) as f64;

/// A period of a run: the place of its kind among the run's, and its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PeriodKey {
    pub(crate) kind: usize,
    pub(crate) index: i32,
}

/// The accumulators of one kind of period, from the earliest that has been used to the latest.
#[derive(Clone, Debug)]
pub(super) struct Split<T> {
    pub(super) periods: Periods,
    first: i32,
    pub(super) parts: Vec<T>,
    window: Window,
}

/// Consecutive occurrences of one length around the time last used, among which a time is placed by
/// a multiplication: a whole cycle, or else one day, week or month.
#[derive(Clone, Copy, Debug, Default)]
struct Window {
    start: f64,
    /// The middle of its first occurrence, less what rounding may take off a time on an edge.
    middle: f64,
    rounding: f64,
    width: f64,
    per_width: f64,
    count: u64,
    /// The place of its first part.
    first: usize,
}

impl<T: Default> Split<T> {
    fn new(periods: Periods) -> Self {
        let mut parts = Vec::new();
        parts.resize_with(periods.kind().cycle().unwrap_or(0) as usize, T::default);
        Self { periods, first: 0, parts, window: Window::default() }
    }

    /// The part that `time` belongs to.
    #[inline(always)]
    pub(super) fn at(&mut self, time: f64) -> &mut T {
        let place = self.locate(time).0;
        &mut self.parts[place]
    }

    /// The place of that part, and when its occurrence ends.
    #[inline(always)]
    pub(super) fn locate(&mut self, time: f64) -> (usize, f64) {
        let Window { start, middle, width, per_width, count, first, .. } = self.window;
        let shifted = (time - middle) * per_width + SHIFT;
        let step = shifted.to_bits().wrapping_sub(SHIFT.to_bits());
        if step < count {
            (first + step as usize, start + (shifted - SHIFT + 1.0) * width)
        } else {
            self.move_to(time)
        }
    }

    /// How near to an edge around the time last used the clock's sums may leave what is on it.
    #[inline(always)]
    pub(super) fn rounding(&self) -> f64 {
        self.window.rounding
    }

    #[inline(never)]
    fn move_to(&mut self, time: f64) -> (usize, f64) {
        let it = self.periods.at(time);
        if it.index.wrapping_sub(self.first) as usize >= self.parts.len() {
            self.reach(it.index);
        }
        let place = (it.index - self.first) as usize;
        let (first, count, width) = match self.periods.kind().cycle() {
            Some(cycle) => (0, cycle as u64, self.periods.width()),
            None => (place, 1, it.end - it.start),
        };
        let start = it.start - (place - first) as f64 * width;
        let rounding = self.periods.rounding(time.abs() + count as f64 * self.periods.width());
        let (middle, per_width) = (start + width / 2.0 - rounding, width.recip());
        self.window = Window { start, middle, rounding, width, per_width, count, first };
        (place, it.end)
    }

    #[cold]
    fn reach(&mut self, index: i32) {
        if self.parts.is_empty() {
            self.first = index;
        } else if index < self.first {
            // Twice as far back as is needed, so that a long backlog is not moved for each day.
            let more = (self.first - index).max(self.parts.len() as i32);
            self.parts.splice(..0, (0..more).map(|_| T::default()));
            self.first -= more;
        }
        let place = (index - self.first) as usize;
        self.parts.resize_with(self.parts.len().max(place + 1), T::default);
    }
}

/// An accumulator for each period of each kind. Without periods it is one empty pointer.
#[derive(Clone, Debug)]
#[allow(clippy::box_collection, reason = "every measure has one, and few have periods")]
pub(super) struct ByPeriod<T>(Option<Box<Vec<Split<T>>>>);

impl<T> Default for ByPeriod<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Default> ByPeriod<T> {
    #[inline]
    pub(super) fn new(periods: &[Periods]) -> Self {
        let splits = || Box::new(periods.iter().copied().map(Split::new).collect());
        Self((!periods.is_empty()).then(splits))
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub(super) fn splits(&mut self) -> &mut [Split<T>] {
        self.0.as_deref_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    /// Changes the part of each kind that `time` belongs to.
    #[inline]
    pub(super) fn change(&mut self, time: f64, change: impl Fn(&mut T)) {
        if let Some(splits) = &mut self.0 {
            change_each(splits, time, change);
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.splits().iter_mut().for_each(|split| *split = Split::new(split.periods));
    }

    /// The same periods, each with what `make` gives for its part.
    #[inline]
    pub(super) fn map(&self, make: impl Fn(&T) -> T) -> Self {
        let split = |it: &Split<T>| Split { parts: it.parts.iter().map(&make).collect(), ..*it };
        Self(self.0.as_ref().map(|splits| Box::new(splits.iter().map(split).collect())))
    }

    pub(super) fn get(&self, key: PeriodKey) -> Option<&T> {
        let split = self.0.as_ref()?.get(key.kind)?;
        split.parts.get(usize::try_from(key.index - split.first).ok()?)
    }

    /// The periods whose parts `is_used` accepts.
    pub(super) fn keys(&self, is_used: fn(&T) -> bool) -> impl Iterator<Item = PeriodKey> {
        self.0.iter().flat_map(|splits| splits.iter().enumerate()).flat_map(move |(kind, split)| {
            let used = (split.first..).zip(&split.parts).filter(move |part| is_used(part.1));
            used.map(move |(index, _)| PeriodKey { kind, index })
        })
    }
}

#[inline(never)]
fn change_each<T: Default>(splits: &mut [Split<T>], time: f64, change: impl Fn(&mut T)) {
    splits.iter_mut().for_each(|split| change(split.at(time)));
}

/// Counts, for the whole run and for each period.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counted<T> {
    pub(crate) whole: T,
    by_period: ByPeriod<T>,
}

impl<T: Copy + Default + PartialEq> Counted<T> {
    pub(crate) fn new(periods: &[Periods]) -> Self {
        Self { whole: T::default(), by_period: ByPeriod::new(periods) }
    }

    /// Counts something that began at `time`.
    #[inline]
    pub(crate) fn change(&mut self, time: f64, change: impl Fn(&mut T)) {
        change(&mut self.whole);
        self.by_period.change(time, change);
    }

    /// Gives its periods something that the whole counts apart.
    #[inline]
    pub(crate) fn change_periods(&mut self, time: f64, change: impl Fn(&mut T)) {
        self.by_period.change(time, change);
    }

    pub(crate) fn clear(&mut self) {
        self.whole = T::default();
        self.by_period.clear();
    }

    pub(crate) fn get(&self, period: Option<PeriodKey>) -> T {
        period.map_or(self.whole, |key| self.by_period.get(key).copied().unwrap_or_default())
    }

    /// The periods that have counted anything.
    pub(crate) fn periods(&self) -> impl Iterator<Item = PeriodKey> {
        self.by_period.keys(|counts| *counts != T::default())
    }
}
