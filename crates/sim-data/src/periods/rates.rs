//! Rate tables from files.

use std::path::Path;

use sim_core::{TimeBase, TimeUnit};
use sim_random::RateTable;
use sim_table::{Column, FileError, Table, words};

use super::{Content, Periods, Values, check_no_overlap, open};
use crate::FromFile;
use crate::heading::Unit;

const RATE: &[&str] = &["rate", "arrival_rate"];
const COUNT: &[&str] = &["arrivals", "mean_arrivals"];
const GAP: &[&str] =
    &["mean_gap", "gap", "mean_iat", "iat", "interarrival_time", "mean_interarrival_time"];

/// Periods with a `rate`, a number of `arrivals` or a `mean_gap`, or a grid of hours and weekdays.
///
/// A heading such as `rate (per hour)` does what [`per`](RateTable::per) does.
impl FromFile for RateTable {
    fn read(path: &Path, TimeBase { unit, .. }: TimeBase) -> Result<Self, FileError> {
        let table = open(path, RATE)?;
        let periods = Periods::new(&table, value_column(&table)?, RATE[0], unit)?;
        let (values, per) = meaning(&periods)?;
        let rates = match periods.read(values)? {
            Content::ByDay(schedule) => Self::from(schedule),
            Content::Timed(spans, rates) => {
                let mut rows = Vec::from_iter(spans.ranges.iter().cloned().zip(table.rows()));
                check_no_overlap(&mut rows, periods.columns)?;
                let mut rows = Vec::from_iter(spans.ranges.into_iter().zip(rates));
                rows.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
                Self::timed(rows, spans.by_clock).map_err(|error| table.place().refuse(error))?
            }
        };
        Ok(rates.per(per))
    }
}

fn value_column(table: &Table) -> Result<Option<&Column>, FileError> {
    if let Some(rate) = table.find(RATE)? {
        return Ok(Some(rate));
    }
    // The brackets of a grid's first heading are about its other columns.
    let says_per =
        |it: &&Column| it.brackets().is_none() && !it.is_for_people() && per_in(it).is_some();
    match Vec::from_iter(table.columns().iter().filter(says_per))[..] {
        [rate] => Ok(Some(rate)),
        [] => Ok(table.find(GAP)?.or(table.find(COUNT)?)),
        _ => Ok(None),
    }
}

/// The unit that ends a heading such as `calls per hour`, `rate (per hour)` or `arrivals/h`.
fn per_in(column: &Column) -> Option<Unit> {
    let heading = column.heading().replace('/', " per ");
    let mut words = words(&heading).rev();
    Unit::named(words.next()?)
        .filter(|_| words.next().is_some_and(|it| it.eq_ignore_ascii_case("per")))
}

/// What the values are, and the model time that the rates which come of them are per.
///
/// Counts and gaps become hourly rates, so that a model's `.per(hours(1.0))` does no harm.
fn meaning(periods: &Periods) -> Result<(Values, f64), FileError> {
    let Periods { table, unit, .. } = *periods;
    let Some(column) = periods.value.or(periods.columns.used().first().copied()) else {
        return Err(table.place().refuse("a grid needs a column `hour`"));
    };
    let refuse = |why| Err(table.place_of_heading(column).refuse(why));
    let in_model = |written: Unit| match unit {
        Some(unit) => Ok(written.to(unit, 1.0)),
        None => {
            Err(table.place_of_heading(column).refuse("this unit needs the model's `time_unit`"))
        }
    };
    let is_one_of =
        |names| table.find(names).is_ok_and(|it| it.is_some_and(|it| std::ptr::eq(it, column)));
    let (inside, hour) = (column.brackets().map(|(_, inside)| inside), periods.hour());
    match (per_in(column), inside) {
        (Some(per), _) => Ok((Values::Rates, in_model(per)?)),
        _ if periods.value.is_none() => Ok((Values::HourlyRates, hour)),
        (None, None) if is_one_of(GAP) => Ok((Values::Gaps(hour), hour)),
        (None, Some(inside)) if is_one_of(GAP) => match Unit::named(inside) {
            Some(written) => Ok((Values::Gaps(hour / in_model(written)?), hour)),
            None => refuse("the brackets must hold a unit such as `minutes`"),
        },
        (None, Some(_)) => refuse("the brackets must hold a unit such as `per hour`"),
        (None, None) if is_one_of(COUNT) => Ok((Values::Counts, hour)),
        (None, None) if periods.columns.count_hours() => Ok((Values::Rates, hour)),
        // In code such rates are per hour, and in other tables per unit.
        (None, None) if periods.days.is_some() && unit.is_some_and(|it| it != TimeUnit::Hours) => {
            refuse("say what these rates are per, as in `rate (per hour)`")
        }
        (None, None) => Ok((Values::Rates, 1.0)),
    }
}
