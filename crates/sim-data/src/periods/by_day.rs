//! Tables whose rows or columns are for weekdays or dates.

use std::ops::Range;

use sim_core::timetable::{Days, Hours};
use sim_core::{Date, Schedule, TimeUnit};
use sim_table::{Cell, Column, FileError, Row, Table};

use super::spans::{Columns, Line};
use super::{Values, check_no_overlap};
use crate::times::Meaning;

const DAY: &[&str] = &["day", "days", "weekday", "weekdays", "day_of_week", "dow"];
const DATE: &[&str] = &["date", "dates", "shift_date"];
const LIKE: &[&str] = &["like", "same_as"];
const SECONDS_A_DAY: f64 = 86_400.0;

/// The columns that say which days a value is for.
pub(super) struct DayColumns<'a> {
    day: Option<&'a Column>,
    date: Option<&'a Column>,
    like: Option<&'a Column>,
    /// The columns of a grid, each with its days.
    grid: Vec<(&'a Column, Days)>,
}

impl<'a> DayColumns<'a> {
    /// With no `value` column, the table may be a grid.
    pub(super) fn find(
        table: &'a Table,
        value: Option<&Column>,
    ) -> Result<Option<Self>, FileError> {
        let headed = table.columns().iter().filter_map(|it| Some((it, it.heading().parse().ok()?)));
        let grid = Vec::from_iter(headed.filter(|_| value.is_none()));
        if grid.len() > 1 {
            return Ok(Some(Self { day: None, date: None, like: None, grid }));
        }
        let (day, date, like) = (table.find(DAY)?, table.find(DATE)?, table.find(LIKE)?);
        Ok(day.or(date).map(|_| Self { day, date, like, grid: Vec::new() }))
    }

    pub(super) fn is_grid(&self) -> bool {
        !self.grid.is_empty()
    }

    pub(super) fn used(&self) -> impl Iterator<Item = &'a Column> {
        let grid = self.grid.iter().map(|it| it.0);
        [self.day, self.date, self.like].into_iter().flatten().chain(grid)
    }

    fn days_of(&self, row: Row<'a>) -> Result<Days, FileError> {
        let [day, date] = [self.day, self.date].map(|column| column.map(|it| row.cell(it)));
        let (day, date) = match (day, date) {
            (Some(day), Some(date)) if !day.is_empty() && !date.is_empty() => (day, date),
            (Some(day), Some(date)) => return days_in(if day.is_empty() { date } else { day }),
            _ => return days_in(day.or(date).expect("a table by day has one of these")),
        };
        match (days_in(day)?, days_in(date)?) {
            (named, Days::Dates(first, last))
                if first == last && named.weekday().is_some_and(|it| it != first.weekday()) =>
            {
                Err(day.place().refuse(format_args!("{first} is a {:?}", first.weekday())))
            }
            (_, dates) => Ok(dates),
        }
    }

    /// Reads the table, whose values are in `value` unless it is a grid.
    pub(super) fn read(
        &self,
        table: &'a Table,
        columns: Columns<'a>,
        value: Option<&'a Column>,
        values: Values,
    ) -> Result<Schedule, FileError> {
        let (mut schedule, mut cells) = (Schedule::new(), Vec::new());
        for &(column, days) in &self.grid {
            cells.extend(table.rows().map(|row| (days, row, row.cell(column))));
        }
        for (row, value) in
            value.into_iter().flat_map(|it| table.rows().map(move |row| (row, row.cell(it))))
        {
            let days = self.days_of(row)?;
            match self.like.map(|column| row.cell(column)).filter(|cell| !cell.is_empty()) {
                None => cells.push((days, row, value)),
                Some(_) if !value.is_empty() => {
                    return Err(value.expected("an empty cell, since the day is like another"));
                }
                Some(like) => schedule = add_like(schedule, days, like)?,
            }
        }
        if cells.is_empty() {
            return Err(table.place().refuse("no row gives a value"));
        }

        // Rows for the same days are read together, since a period may last until the next starts.
        cells.sort_by_cached_key(|cell| cell.0.to_string());
        let mut on_one_line = Vec::new();
        for cells in cells.chunk_by(|a, b| a.0 == b.0) {
            let is_zero = |cell: Cell| cell.is_empty() || cell.number().is_ok_and(|it| it == 0.0);
            let lines: Vec<Line> =
                cells.iter().map(|&(_, row, cell)| (row, is_zero(cell))).collect();
            let spans = columns.read(table, &lines, Some(TimeUnit::Seconds), Meaning::Moment)?;
            for (&(days, row, cell), span) in cells.iter().zip(spans.ranges) {
                let why = "a period on a given day starts before 24:00 and lasts at most 24 hours, \
                           and its plain numbers are hours";
                let hours =
                    Hours::new(span.start, span.end).ok_or_else(|| columns.refuse(row, why))?;
                if values == Values::HourlyRates && span.end - span.start != 3600.0 {
                    let why = "these rates may be per hour or per period; end the heading of this \
                               column with `(per hour)`";
                    return Err(columns.refuse(row, why));
                }
                if values != Values::Capacities {
                    on_one_line.extend(place_on_line(days, &span).map(|span| (span, row)));
                }
                let is_off = self.is_grid() && cell.is_empty() && values == Values::Capacities;
                let value =
                    if is_off { 0.0 } else { values.read(cell, span.end - span.start, 3600.0)? };
                schedule.push(days, hours, value);
            }
        }
        check_no_overlap(&mut on_one_line, columns)?;
        Ok(schedule)
    }
}

fn days_in(cell: Cell) -> Result<Days, FileError> {
    if cell.is_date() {
        let date = cell.date_time()?.date();
        return Ok(Days::Dates(date, date));
    }
    let expected = "days such as `Mon-Fri` or `Sat, Sun`, or a date with its year";
    cell.raw().parse().map_err(|_| cell.expected(expected))
}

fn add_like(schedule: Schedule, days: Days, like: Cell) -> Result<Schedule, FileError> {
    let weekday = like.raw().parse().ok().and_then(Days::weekday);
    match (days, weekday) {
        (Days::Dates(date, last), _) if date != last => Err(like.place().refuse(ONE_DATE)),
        (Days::Dates(date, _), Some(weekday)) => Ok(schedule.like(date, weekday)),
        (Days::Dates(date, _), None) if like.raw().parse() == Ok(Days::HOLIDAYS) => {
            Ok(schedule.holidays([date]))
        }
        (Days::Dates(..), None) => Err(like.expected("one weekday, or `holiday`")),
        (Days::Weekly(_), _) => Err(like.place().refuse(ONE_DATE)),
    }
}

const ONE_DATE: &str = "only a single date can be like another day";

/// Lays weekdays, holidays and dates out apart on one line, where periods meet only if they overlap.
fn place_on_line(days: Days, span: &Range<f64>) -> impl Iterator<Item = Range<f64>> {
    let numbers: Vec<i64> = match days {
        // Sunday is also the day before Monday, and holidays stand apart.
        Days::Weekly(bits) => {
            [(6, -1), (0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 9)]
                .into_iter()
                .filter_map(|(bit, number)| (bits >> bit & 1 == 1).then_some(number))
                .collect()
        }
        Days::Dates(first, last) => {
            let number = |date: Date| 20 + date.duration_since(Date::MIN).as_hours() / 24;
            (number(first)..=number(last)).take(400).collect()
        }
    };
    let at = |number: i64, seconds: f64| number as f64 * SECONDS_A_DAY + seconds;
    numbers.into_iter().map(move |number| at(number, span.start)..at(number, span.end))
}
