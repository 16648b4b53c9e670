//! An arrival rate that changes with time.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Rule, or_misuse};
use crate::{ArgumentError, BadValue};

const OF: &str = "rate table";

/// Arrival rates by period of model time, for [`Arrivals::rates`](crate::Arrivals::rates).
///
/// The rate is 0 outside the periods, so arrivals stop after the last unless the table is told to
/// [`repeat_every`](Self::repeat_every) day or week.
///
/// ```
/// # use sim_random::*;
/// // Time is in minutes: 12 an hour from 08:00 to 12:00 and 6 an hour from 13:00 to 17:00, daily.
/// let table = RateTable::new([(480.0..720.0, 12.0), (780.0..1020.0, 6.0)])
///     .per(60.0)
///     .repeat_every(1440.0);
/// assert_eq!(table.expected_by(2880.0), 144.0);
/// ```
///
/// In a parameter file it is a table with `periods = [{ from = 480, to = 720, rate = 12 }, …]`,
/// and perhaps `per` and `repeat_every`.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct RateTable {
    periods: Arc<[Period]>,
    /// The sum of rate × length up to the start of each period, and then over them all.
    areas: Arc<[f64]>,
    per: f64,
    cycle: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
struct Period {
    from: f64,
    to: f64,
    rate: f64,
}

impl RateTable {
    /// From periods in order of time, each with its rate. They may leave gaps, but not overlap.
    #[track_caller]
    pub fn new(periods: impl IntoIterator<Item = (Range<f64>, f64)>) -> Self {
        or_misuse(Self::try_new(periods))
    }

    /// From the rates of consecutive periods of one `length`, starting at time 0.
    #[track_caller]
    pub fn steps(length: f64, rates: impl IntoIterator<Item = f64>) -> Self {
        or_misuse(Rule::Positive.check("the length of a step", length).map_err(|e| e.of(OF)));
        let start = |step: u32| f64::from(step) * length;
        Self::new((0..).map(|step| start(step)..start(step + 1)).zip(rates))
    }

    /// [`new`](Self::new), for data that may be wrong.
    ///
    /// # Errors
    ///
    /// Names the row of a bad time or rate, or says that there is none.
    pub fn try_new(
        rows: impl IntoIterator<Item = (Range<f64>, f64)>,
    ) -> Result<Self, ArgumentError> {
        let (mut periods, mut areas) = (Vec::<Period>::new(), vec![0.0]);
        for (index, (range, rate)) in rows.into_iter().enumerate() {
            let period = Period { from: range.start, to: range.end, rate };
            let area = period.check(periods.last(), areas[index]);
            areas.push(area.map_err(|fault| fault.in_row(OF, index))?);
            periods.push(period);
        }
        if periods.is_empty() {
            return Err(ArgumentError::Empty { of: OF });
        }
        Ok(Self { periods: periods.into(), areas: areas.into(), per: 1.0, cycle: None })
    }

    /// Reads the rates as arrivals per `time` units, not per one: `per(60.0)` for hourly rates in
    /// a model that counts minutes.
    #[must_use]
    #[track_caller]
    pub fn per(self, time: f64) -> Self {
        or_misuse(self.try_per(time))
    }

    /// Starts the table again at every multiple of `cycle`, which is no earlier than its end.
    #[must_use]
    #[track_caller]
    pub fn repeat_every(self, cycle: f64) -> Self {
        or_misuse(self.try_repeat_every(cycle))
    }

    fn try_per(self, time: f64) -> Result<Self, ArgumentError> {
        Ok(Self { per: Rule::Positive.check("per", time).map_err(|fault| fault.of(OF))?, ..self })
    }

    fn try_repeat_every(self, cycle: f64) -> Result<Self, ArgumentError> {
        // Three steps of 0.1 end a rounding error after 0.3.
        let end = self.end();
        let least = if (cycle - end).abs() <= 2.0 * f64::EPSILON * end { cycle } else { end };
        let rule = Rule::AtLeast("the end of the last period", least);
        let cycle = rule.check("repeat_every", cycle).map_err(|fault| fault.of(OF))?;
        Ok(Self { cycle: Some(cycle), ..self })
    }

    /// When the last period ends.
    pub fn end(&self) -> f64 {
        self.periods[self.periods.len() - 1].to
    }

    /// The mean number of arrivals from time 0 to `time`.
    pub fn expected_by(&self, time: f64) -> f64 {
        let place = self.place_of(time.clamp(0.0, f64::MAX));
        (place.cycles * self.total() + place.area) / self.per
    }

    fn total(&self) -> f64 {
        self.areas[self.periods.len()]
    }

    pub(super) fn place_of(&self, time: f64) -> Place {
        let (cycles, time) = self.cycle.map_or((0.0, time), |cycle| divide(time, cycle));
        let index = self.periods.partition_point(|period| period.to <= time);
        let begun = self.periods.get(index).map_or(0.0, |p| (time - p.from).max(0.0) * p.rate);
        Place { cycles, area: self.areas[index] + begun }
    }

    /// Moves on by so many expected arrivals, and gives the time there if the table reaches it.
    pub(super) fn advance(&self, place: &mut Place, arrivals: f64) -> Option<f64> {
        place.area += arrivals * self.per;
        if place.area >= self.total() {
            self.cycle.filter(|_| self.total() > 0.0)?;
            let (cycles, area) = divide(place.area, self.total());
            *place = Place { cycles: place.cycles + cycles, area };
        }
        // The first period that ends with a larger area, which skips those whose rate is 0.
        let index = self.areas[1..].partition_point(|&area| area <= place.area);
        let Period { from, to, rate } = *self.periods.get(index)?;
        let start = place.cycles * self.cycle.unwrap_or(0.0);
        let time = start + (from + (place.area - self.areas[index]) / rate);
        Some(time.min((start + to).next_down()))
    }
}

impl Period {
    /// The area up to this period's end, if the period is sound.
    fn check(&self, before: Option<&Self>, area_before: f64) -> Result<f64, BadValue> {
        let rule = |before: &Self| Rule::AtLeast("the end of the period before", before.to);
        before.map_or(Rule::NotNegative, rule).check("the start", self.from)?;
        Rule::Above("the start", self.from).check("the end", self.to)?;
        Rule::NotNegative.check("the rate", self.rate)?;
        Rule::Finite.check("the expected count", area_before + self.rate * (self.to - self.from))
    }
}

/// A point on the cumulative rate. Whole cycles are counted apart, so that nothing drifts.
pub(super) struct Place {
    cycles: f64,
    area: f64,
}

/// The whole quotient and the exact remainder.
fn divide(x: f64, by: f64) -> (f64, f64) {
    let remainder = x % by;
    (((x - remainder) / by).round(), remainder)
}

/// A table as a parameter file has it.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a rate table with `periods`")]
struct Written {
    periods: Vec<Period>,
    per: Option<f64>,
    repeat_every: Option<f64>,
}

impl TryFrom<Written> for RateTable {
    type Error = ArgumentError;

    fn try_from(Written { periods, per, repeat_every }: Written) -> Result<Self, ArgumentError> {
        let table = Self::try_new(periods.iter().map(|p| (p.from..p.to, p.rate)))?;
        repeat_every
            .into_iter()
            .try_fold(table.try_per(per.unwrap_or(1.0))?, Self::try_repeat_every)
    }
}

impl From<RateTable> for Written {
    fn from(table: RateTable) -> Self {
        Self { periods: table.periods.to_vec(), per: Some(table.per), repeat_every: table.cycle }
    }
}

impl RateTable {
    pub(super) fn repeats(&self) -> bool {
        self.cycle.is_some()
    }
}
