//! Samples and timestamps from a raw extract, for fitting.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use sim_core::{DateTime, TimeBase, TimeUnit, Weekday, When};
use sim_fit::Sample;
use sim_table::{Cell, Column, FileError, Layout, Row, Table, Time, is_one_of, words};

use crate::heading::{Format, Unit};
use crate::skipped::Skipped;
use crate::times::{Meaning, Times};

const MOST_GROUPS: usize = 200;
/// A stay that is longer than this many seconds ends on a date that stands for "not yet".
const CENTURY: f64 = 3.2e9;
/// The numbers that spreadsheets keep for the years 1990 to 2049.
const SERIAL_DATES: Range<f64> = 32_874.0..54_789.0;
/// Words in a heading that say its whole numbers are rounded times, and not counts.
const TIME_WORDS: &[&str] = &["time", "duration", "stay", "los", "length", "wait", "gap", "delay"];

/// A table of what happened, with a row for each case.
///
/// ```no_run
/// # use sim_data::*;
/// let extract = Extract::read("admissions.csv")?.by("ward")?;
/// for (ward, stays) in extract.between("admitted", "discharged", None)?.groups {
///     println!("{ward} = \"{}\"", stays.best()?);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Extract {
    table: Table,
    by: Option<String>,
    unit: Option<TimeUnit>,
}

/// What an [`Extract`] gives for each group.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// In order of name. Without [`Extract::by`] there is one, whose name is empty.
    pub groups: Vec<(String, T)>,
    /// The unit of the values, unless they are the file's own numbers.
    pub unit: Option<TimeUnit>,
    /// How many rows had no value, or began after the extract was taken.
    pub left_out: usize,
    /// When the extract was taken, if that matters because some stays were not over.
    pub as_of: Option<When>,
}

/// The points in time of a column, in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Timestamps {
    /// They are dates, with any times of day.
    Dates(Vec<DateTime>),
    /// They are plain numbers or clock times.
    Times(Vec<f64>),
}

/// Reads the points in time of some columns as numbers: dates as seconds, and others as they are.
struct Moments<'a> {
    /// Seconds count from the first date, if there are dates.
    origin: Option<DateTime>,
    times: Times<'a>,
    format: Option<Format>,
    unit: Option<TimeUnit>,
}

impl Extract {
    /// Reads a CSV file or a workbook. Times come out in the run's unit, or else in hours.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::read_with(path, &[])
    }

    /// [`read`](Self::read), from the header or the sheet that has one of these headings.
    pub fn read_with(path: impl AsRef<Path>, headings: &[&str]) -> Result<Self, FileError> {
        let read = |layout| Table::read(path.as_ref(), layout);
        let table = read(if headings.is_empty() { Layout::Any } else { Layout::With(headings) })?;
        Ok(Self { table, by: None, unit: TimeBase::current().unit })
    }

    /// Splits the rows by what they have in this column.
    pub fn by(self, heading: &str) -> Result<Self, FileError> {
        self.table.column(&[heading])?;
        Ok(Self { by: Some(heading.to_owned()), ..self })
    }

    /// Gives times in this unit. Plain numbers are converted if their heading names their own.
    #[must_use]
    pub fn unit(self, unit: TimeUnit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// The values of a column, or with `None` of the only one. Blanks are left out.
    ///
    /// `unfinished` is a column that says yes of the values that are not over. Small whole numbers
    /// are taken for counts, unless the heading speaks of time.
    pub fn column(
        &self,
        heading: Option<&str>,
        unfinished: Option<&str>,
    ) -> Result<Extracted<Sample>, FileError> {
        let column = heading.map_or_else(|| self.only_column(), |it| self.find(it))?;
        let unfinished = unfinished.map(|heading| self.find(heading)).transpose()?;
        let by = self.by.as_deref().map(|heading| self.find(heading)).transpose()?;
        if heading.is_none() {
            let used = Vec::from_iter([column].into_iter().chain(by));
            Skipped::beside(&self.table, &used).check_no_counts(&[])?;
        }
        if let Some(cell) = self.first_value(column).filter(Cell::is_date) {
            let why = "these are dates; fit the time between two columns, or their rates or gaps";
            return Err(cell.place().refuse(why));
        }
        let (format, unit) = self.format_and_unit(column);
        let mut times = Times::new(&self.table, unit, Meaning::Observation);
        let extracted = self.grouped(unit, |row| {
            let cell = row.cell(column);
            if cell.is_missing() {
                return Ok(None);
            }
            let is_unfinished = unfinished.map(|it| row.cell(it)).filter(|cell| !cell.is_empty());
            let is_unfinished = is_unfinished.map_or(Ok(false), |cell| cell.truth())?;
            Ok(Some((times.read(cell, format)?, !is_unfinished)))
        })?;
        times.check(&[column], format, self.table.rows())?;

        let speaks_of_time = words(column.heading()).any(|word| is_one_of(word, TIME_WORDS));
        let values = || extracted.groups.iter().flat_map(|group| &group.1).map(|it| it.0);
        let is_counts = !(speaks_of_time || format.is_some() || unit.is_some())
            && values().all(|value| value >= 0.0 && value.fract() == 0.0)
            && 2 * values().filter(|&value| value < 20.0).count() > values().count();
        Ok(extracted.map(|values| match Sample::censored(values) {
            sample if is_counts => sample.counts(),
            sample => sample,
        }))
    }

    /// The time from one column to another. A row with no end is a stay that is not over, and one
    /// with neither time has not begun, and is left out.
    ///
    /// It has lasted until `as_of`, which is otherwise the latest time in either column.
    pub fn between(
        &self,
        from: &str,
        to: &str,
        as_of: Option<When>,
    ) -> Result<Extracted<Sample>, FileError> {
        let (from, to) = (self.find(from)?, self.find(to)?);
        let mut moments = self.moments(from)?;
        let limit = as_of.map(|when| {
            moments.of(when).ok_or_else(|| {
                self.table
                    .place_of_heading(from)
                    .refuse(format_args!("`{when}` is not written as these times are"))
            })
        });
        let (limit, mut latest) = (limit.transpose()?, f64::NEG_INFINITY);
        let mut extracted = self.grouped(moments.unit, |row| {
            if row.cell(from).is_missing() && row.cell(to).is_missing() {
                return Ok(None);
            }
            let ((start, weekday), cell) = (moments.read(row.cell(from))?, row.cell(to));
            let end = if cell.is_missing() { f64::INFINITY } else { moments.read(cell)?.0 };
            if end < start {
                return Err(cell.expected("a time that is not before the start"));
            }
            if weekday.is_some() && limit.is_none() && end.is_finite() && end - start > CENTURY {
                return Err(
                    cell.expected("a real date, or an empty cell for a stay that is not over")
                );
            }
            latest = latest.max(if end.is_finite() { end } else { start });
            Ok(limit.is_none_or(|limit| start <= limit).then_some((start, end, weekday)))
        })?;
        let limit = limit.unwrap_or(latest);
        let is_any_open = extracted.groups.iter().flat_map(|group| &group.1).any(|it| it.1 > limit);
        extracted.as_of = is_any_open.then(|| moments.when(limit));
        Ok(extracted.map(|mut stays| {
            stays.sort_by(|a, b| a.0.total_cmp(&b.0));
            let length = |&(start, end, _): &(f64, f64, _)| {
                (moments.length(end.min(limit) - start), end <= limit)
            };
            Sample::censored(stays.iter().map(length))
                .starting_on(stays.iter().filter_map(|it| it.2))
        }))
    }

    /// The gaps between the times of a column, once those are in order.
    pub fn gaps(&self, heading: &str) -> Result<Extracted<Sample>, FileError> {
        let (moments, extracted) = self.sorted_moments(heading)?;
        Ok(extracted
            .map(|times| Sample::new(times.windows(2).map(|it| moments.length(it[1] - it[0])))))
    }

    /// The dates or times of a column, of which none may be missing.
    pub fn timestamps(&self, heading: &str) -> Result<Extracted<Timestamps>, FileError> {
        let (moments, extracted) = self.sorted_moments(heading)?;
        Ok(extracted.map(|times| match moments.origin {
            Some(origin) => {
                Timestamps::Dates(times.iter().map(|&it| date_at(origin, it)).collect())
            }
            None => Timestamps::Times(times),
        }))
    }

    fn sorted_moments(
        &self,
        heading: &str,
    ) -> Result<(Moments<'_>, Extracted<Vec<f64>>), FileError> {
        let column = self.find(heading)?;
        let mut moments = self.moments(column)?;
        let mut extracted =
            self.grouped(moments.unit, |row| Ok(Some(moments.read(row.cell(column))?.0)))?;
        extracted.groups.iter_mut().for_each(|group| group.1.sort_by(f64::total_cmp));
        Ok((moments, extracted))
    }

    fn find(&self, heading: &str) -> Result<&Column, FileError> {
        match self.table.columns() {
            [only] if sim_table::same_name(only.heading(), heading) => Ok(only),
            _ => self.table.column(&[heading]),
        }
    }

    fn only_column(&self) -> Result<&Column, FileError> {
        let is_by =
            |it: &Column| self.by.as_deref().is_some_and(|by| is_one_of(it.heading(), &[by]));
        let is_candidate =
            |it: &&Column| !(it.heading().is_empty() || it.is_for_people() || is_by(it));
        match (
            self.table.columns(),
            &Vec::from_iter(self.table.columns().iter().filter(is_candidate))[..],
        ) {
            ([only], _) | (_, &[only]) => Ok(only),
            (_, several) => Err(self.table.place().refuse(format_args!(
                "say which column to fit: {}",
                Vec::from_iter(several.iter().take(30).map(|it| format!("`{:.60}`", it.heading())))
                    .join(", ")
            ))),
        }
    }

    fn first_value<'a>(&'a self, column: &'a Column) -> Option<Cell<'a>> {
        self.table
            .rows()
            .map(|row| row.cell(column))
            .find(|cell| !cell.is_missing() && cell.raw() != "0")
    }

    /// How a column's times are written, and the unit that they come out in if they are converted.
    fn format_and_unit(&self, column: &Column) -> (Option<Format>, Option<TimeUnit>) {
        let format = Format::of(column).or(Unit::mentioned(column.heading()).map(Format::Counts));
        let is_clock = |cell: Cell| {
            cell.is_date() || matches!(cell.time(), Ok(Time::Clock(_) | Time::Pair(_)))
        };
        match self.first_value(column).is_some_and(is_clock) {
            true => (format, self.unit.or(Some(TimeUnit::Hours))),
            false => (format, self.unit.filter(|_| format.is_some())),
        }
    }

    fn moments<'a>(&'a self, column: &'a Column) -> Result<Moments<'a>, FileError> {
        let origin = self.first_value(column).filter(Cell::is_date).map(|cell| cell.date_time());
        let (format, unit) = self.format_and_unit(column);
        if origin.is_none() && unit.is_some() {
            // Times of day from several days would all be laid on one.
            Skipped::beside(&self.table, &[column])
                .check_one_day("write the date and the time in one cell")?;
        }
        let is_serial =
            |row: Row| row.cell(column).number().is_ok_and(|it| SERIAL_DATES.contains(&it));
        if origin.is_none() && format.is_none() && self.table.rows().all(is_serial) {
            return Err(self.table.place_of_heading(column).refuse(
                "these numbers look like a spreadsheet's dates; format them as dates, or end the \
                 heading with their unit, such as `(days)`",
            ));
        }
        let times = Times::new(&self.table, unit, Meaning::Moment);
        Ok(Moments { origin: origin.transpose()?, times, format, unit })
    }

    /// What `read` makes of each row, by group.
    fn grouped<'a, T>(
        &'a self,
        unit: Option<TimeUnit>,
        mut read: impl FnMut(Row<'a>) -> Result<Option<T>, FileError>,
    ) -> Result<Extracted<Vec<T>>, FileError> {
        let by = self.by.as_deref().map(|heading| self.find(heading)).transpose()?;
        let (mut groups, mut left_out) = (BTreeMap::<&str, Vec<T>>::new(), 0);
        for row in self.table.rows() {
            let name = match by.map(|column| row.cell(column)) {
                None => "",
                Some(cell) if cell.is_empty() => "(blank)",
                Some(cell) if cell.is_date() => cell.raw(),
                Some(cell) => cell.text()?,
            };
            let values = groups.entry(name).or_default();
            match read(row)? {
                Some(value) => values.push(value),
                None => left_out += 1,
            }
            if let Some(by) = by.filter(|_| groups.len() > MOST_GROUPS) {
                let why = format!("this column makes more than the limit of {MOST_GROUPS} groups");
                return Err(self.table.place_of_heading(by).refuse(why));
            }
        }
        let groups = groups.into_iter().map(|(name, values)| (name.to_owned(), values)).collect();
        Ok(Extracted { groups, unit, left_out, as_of: None })
    }
}

impl<T> Extracted<T> {
    fn map<U>(self, mut change: impl FnMut(T) -> U) -> Extracted<U> {
        let Self { groups, unit, left_out, as_of } = self;
        let groups = groups.into_iter().map(|(name, values)| (name, change(values))).collect();
        Extracted { groups, unit, left_out, as_of }
    }
}

impl Moments<'_> {
    /// With the weekday of a date.
    fn read(&mut self, cell: Cell) -> Result<(f64, Option<Weekday>), FileError> {
        match self.origin {
            Some(origin) => {
                let date = cell.date_time()?;
                Ok((date.duration_since(origin).as_secs_f64(), Some(date.weekday())))
            }
            None => Ok((self.times.read(cell, self.format)?, None)),
        }
    }

    fn of(&self, when: When) -> Option<f64> {
        match (when, self.origin) {
            (When::Date(date), Some(origin)) => Some(date.duration_since(origin).as_secs_f64()),
            (When::Time(time), None) => Some(time),
            _ => None,
        }
    }

    fn when(&self, time: f64) -> When {
        self.origin.map_or(When::Time(time), |origin| When::Date(date_at(origin, time)))
    }

    /// A difference of two of them, in the unit that was asked for.
    fn length(&self, difference: f64) -> f64 {
        let unit = self.unit.filter(|_| self.origin.is_some());
        unit.map_or(difference, |unit| TimeUnit::Seconds.to(unit, difference))
    }
}

fn date_at(origin: DateTime, seconds: f64) -> DateTime {
    let base = TimeBase { unit: Some(TimeUnit::Seconds), starts: Some(origin) };
    base.date_time_at(seconds).unwrap_or(DateTime::MAX)
}
