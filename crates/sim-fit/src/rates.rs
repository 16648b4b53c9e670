//! Arrival rates from timestamps.

use std::ops::Range;

use sim_core::timetable::{Days, Hours};
use sim_core::{DateTime, Schedule, Weekday};
use sim_random::{Gamma, Numeric, RateTable};

use crate::bootstrap::uniforms;
use crate::data::common_step;
use crate::order::{RISK, chi_squared_p};
use crate::{FitError, FitWarning};

const DAY: f64 = 86_400.0;
const HOUR: f64 = 3_600.0;
/// The most periods in a window.
const MOST_PERIODS: f64 = 5e6;

/// How often a pattern of rates repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    /// Every day is alike.
    Day,
    /// Each weekday has its own rates.
    Week,
}

/// Arrival rates by period: the count in each, divided by the time for which it was watched.
///
/// ```
/// # use sim_fit::*;
/// let fit = RateFit::of_times(&[0.5, 1.2, 1.3, 3.1], 0.0..4.0, 2.0)?;
/// assert_eq!((fit.periods[0].rate, fit.periods[1].rate), (1.5, 0.5));
/// # Ok::<(), FitError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RateFit {
    /// The rates, for `Arrivals::rates`.
    pub table: RateTable,
    /// The same, with their counts and intervals.
    pub periods: Vec<PeriodRate>,
    /// How many timestamps lay outside the window, and were left out.
    pub outside: usize,
    /// Reasons to doubt that arrivals are a Poisson process at these rates.
    pub warnings: Vec<FitWarning>,
}

/// One period of a [`RateFit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeriodRate {
    /// Such as `Mon 08:00-09:00`, or `1851 to 1867`.
    pub label: String,
    /// How many arrived in it.
    pub count: u64,
    /// Per hour for dates, and otherwise per unit of the times.
    pub rate: f64,
    /// The exact 95% interval of a Poisson rate.
    pub interval: (f64, f64),
}

/// Arrivals counted into periods, which begin at each multiple of their length.
struct Counted {
    window: Range<f64>,
    length: f64,
    /// Those of each period from time 0 to the end of the window.
    counts: Vec<u64>,
    outside: usize,
    warnings: Vec<FitWarning>,
}

impl RateFit {
    /// Rates for consecutive periods of one `length`, from the start of the `window` in which
    /// arrivals were recorded. That start is time 0 of the table.
    pub fn of_times(times: &[f64], window: Range<f64>, length: f64) -> Result<Self, FitError> {
        let step = common_step(times.iter().copied());
        let shifted = Vec::from_iter(times.iter().map(|time| time - window.start));
        let counted = Counted::new(&shifted, 0.0..window.end - window.start, length, step)?;
        let (mut periods, mut rows) = (Vec::new(), Vec::new());
        for (index, &count) in counted.counts.iter().enumerate() {
            let span = counted.watched(index);
            let [from, to] = [span.start, span.end].map(|time| rounded(time + window.start, 9));
            let period = PeriodRate::new(format!("{from} to {to}"), count, span.end - span.start);
            rows.push((span, period.rate));
            periods.push(period);
        }
        let table =
            RateTable::try_new(rows).map_err(|_| FitError::Option("the periods are too short"))?;
        Ok(Self { table, periods, outside: counted.outside, warnings: counted.warnings })
    }

    /// Hourly rates for each period of a day or a week, from the arrivals in the `window` in which
    /// they were recorded. A period's `minutes` divide a day.
    pub fn of_dates(
        dates: &[DateTime],
        window: Range<DateTime>,
        cycle: Cycle,
        minutes: u32,
    ) -> Result<Self, FitError> {
        if minutes == 0 || !1440_u32.is_multiple_of(minutes) {
            return Err(FitError::Option("a period must be whole minutes that divide a day"));
        }
        let (length, in_day) = (f64::from(minutes) * 60.0, (1440 / minutes) as usize);
        let midnight = window.start.start_of_day();
        let first_day = f64::from(midnight.weekday().to_monday_zero_offset());
        let since_monday =
            |date: &DateTime| date.duration_since(midnight).as_secs_f64() + first_day * DAY;
        let times = Vec::from_iter(dates.iter().map(since_monday));
        let step = common_step(times.iter().copied().chain([DAY]));
        if step > length && dates.len() >= 5 {
            return Err(FitError::Option(
                "the timestamps are coarser than the periods; make those longer",
            ));
        }
        let mut counted = Counted::new(
            &times,
            since_monday(&window.start)..since_monday(&window.end),
            length,
            step,
        )?;

        let days = if cycle == Cycle::Week { 7 } else { 1 };
        let mut totals = vec![(0, 0.0); days * in_day];
        for (index, count) in counted.counts.iter().enumerate() {
            let (total, span) = (&mut totals[index % (days * in_day)], counted.watched(index));
            *total = (total.0 + count, total.1 + (span.end - span.start) / HOUR);
        }
        if totals.iter().any(|total| total.1 == 0.0) {
            return Err(FitError::Option(
                "the window is shorter than the cycle, so some rates are unknown",
            ));
        }
        let (mut schedule, mut periods) = (Schedule::new(), Vec::new());
        for (index, &(count, watched)) in totals.iter().enumerate() {
            let weekday = Weekday::Monday.wrapping_add((index / in_day) as i64);
            let days = if cycle == Cycle::Week { weekday.into() } else { Days::DAILY };
            let from = (index % in_day) as f64 * length;
            let hours = Hours::new(from, from + length).expect("the period lies within a day");
            let period = PeriodRate::new(format!("{days} {hours}"), count, watched);
            schedule.push(days, hours, period.rate);
            periods.push(period);
        }
        counted.check_daily_totals(&periods, in_day);
        Ok(Self {
            table: schedule.into(),
            periods,
            outside: counted.outside,
            warnings: counted.warnings,
        })
    }
}

impl PeriodRate {
    fn new(label: String, count: u64, watched: f64) -> Self {
        // Garwood's limits.
        let limit = |shape: u64, p| match shape {
            0 => 0.0,
            _ => Gamma::shape_scale(shape as f64, 1.0).quantile(p) / watched,
        };
        let interval = (limit(count, 0.025), limit(count + 1, 0.975));
        Self { label, count, rate: rounded(count as f64 / watched, 5), interval }
    }
}

impl Counted {
    /// `step` is what the times were cut down to.
    fn new(times: &[f64], window: Range<f64>, length: f64, step: f64) -> Result<Self, FitError> {
        // An end that is past a period's only by rounding starts no other.
        let periods = (window.end / length * (1.0 - 1e-12)).ceil();
        if !(window.start < window.end && length > 0.0 && (1.0..=MOST_PERIODS).contains(&periods)) {
            return Err(FitError::Option(
                "the window must end after it starts, and hold 1 to 5,000,000 periods",
            ));
        }
        let counts = vec![0; periods as usize];
        let mut counted = Self { window, length, counts, outside: 0, warnings: Vec::new() };
        let (mut uniform, mut places) = (uniforms(4), Vec::new());
        for &time in times {
            if !counted.window.contains(&time) {
                counted.outside += 1;
                continue;
            }
            let index = ((time / length * (1.0 + 1e-12)) as usize).min(counted.counts.len() - 1);
            counted.counts[index] += 1;
            // Rounded times would fail the test for their rounding alone (Kim and Whitt, 2014).
            let span = counted.watched(index);
            places.push(
                (time - span.start + step.min(length) * uniform()) / (span.end - span.start) % 1.0,
            );
        }
        if places.is_empty() {
            return Err(FitError::Option("no arrival lies within the window"));
        }
        counted.check_evenness(places);
        Ok(counted)
    }

    /// The part of a period that lies within the window, which may be empty.
    fn watched(&self, index: usize) -> Range<f64> {
        let at =
            |index: usize| (index as f64 * self.length).clamp(self.window.start, self.window.end);
        at(index)..at(index + 1)
    }

    /// Kolmogorov and Smirnov's test that arrivals are spread evenly over their periods.
    fn check_evenness(&mut self, mut places: Vec<f64>) {
        places.sort_unstable_by(f64::total_cmp);
        let count = places.len() as f64;
        let gap = |(rank, place): (usize, &f64)| {
            (place - (rank as f64 + 0.5) / count).abs() + 0.5 / count
        };
        let distance = places.iter().enumerate().map(gap).fold(0.0, f64::max);
        // The first term of Kolmogorov's series, with Stephens's correction, is exact for a small p.
        let scaled = distance * (count.sqrt() + 0.12 + 0.11 / count.sqrt());
        let p = 2.0 * libm::exp(-2.0 * scaled * scaled);
        if p < RISK && distance > 0.02 {
            self.warnings.push(FitWarning::UnevenWithinPeriods { p });
        }
    }

    /// Pearson's test that the total of each day is Poisson, at the rates of its periods.
    fn check_daily_totals(&mut self, periods: &[PeriodRate], in_day: usize) {
        let (mut squares, mut days) = (0.0, 0.0);
        let mut is_open = vec![false; periods.len() / in_day];
        for (day, counts) in self.counts.chunks(in_day).enumerate() {
            let expect = |index: usize| {
                let span = self.watched(index);
                periods[index % periods.len()].rate * (span.end - span.start) / HOUR
            };
            let expected: f64 = (day * in_day..day * in_day + counts.len()).map(expect).sum();
            if expected > 0.0 {
                let excess = counts.iter().sum::<u64>() as f64 - expected;
                (squares, days) = (squares + excess * excess / expected, days + 1.0);
                is_open[day % (periods.len() / in_day)] = true;
            }
        }
        let degrees = days - is_open.iter().filter(|&&it| it).count() as f64;
        if degrees > 0.0 && squares > 1.2 * degrees && chi_squared_p(squares, degrees) < RISK {
            self.warnings.push(FitWarning::Overdispersed { ratio: squares / degrees });
        }
    }
}

/// With so many figures after the first.
fn rounded(x: f64, figures: usize) -> f64 {
    format!("{x:.figures$e}").parse().unwrap_or(x)
}
