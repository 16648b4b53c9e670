//! Turns the times in a table into model time, or says why they could be misread.

use sim_core::TimeUnit;
use sim_table::{Cell, Column, FileError, Row, Table, Time, is_one_of};

use crate::heading::{Format, Unit};

/// What a column's values are, which settles how far they can be taken as they stand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    /// Points in time, so that `08:30` is a time of day.
    Moment,
    /// The lengths of shifts, so that `8:00` is eight hours.
    Shift,
    /// Other lengths of time, so that `15:00` may be hours or minutes.
    Length,
    /// Lengths of time, or numbers of any other kind.
    Observation,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Number,
    Clock,
    Percentage,
}

/// Reads the times of one table, which are all written in one style.
pub(crate) struct Times<'a> {
    table: &'a Table,
    unit: Option<TimeUnit>,
    meaning: Meaning,
    /// Unknown while every time has been 0.
    style: Option<Style>,
}

impl<'a> Times<'a> {
    pub(crate) fn new(table: &'a Table, unit: Option<TimeUnit>, meaning: Meaning) -> Self {
        Self { table, unit, meaning, style: None }
    }

    /// What the heading of a column that was found by `names` says of its times.
    pub(crate) fn format(
        &self,
        column: &Column,
        names: &[&str],
    ) -> Result<Option<Format>, FileError> {
        let is_qualified = column.brackets().is_some_and(|(name, _)| is_one_of(name, names));
        match Format::of(column) {
            None if is_qualified && self.table.columns().len() > 1 => {
                Err(self.table.place_of_heading(column).refuse(
                    "the brackets must hold a unit of time such as `hours`, or `h:mm` or `mm:ss`",
                ))
            }
            // A model that knows its observations to be in hours may convert them for itself.
            Some(Format::Counts(_)) if self.meaning == Meaning::Observation && !is_qualified => {
                Ok(None)
            }
            format => Ok(format),
        }
    }

    pub(crate) fn read(&mut self, cell: Cell, format: Option<Format>) -> Result<f64, FileError> {
        self.convert(cell, cell.time()?, format)
    }

    /// The model time of something that is written in `cell`.
    pub(crate) fn convert(
        &mut self,
        cell: Cell,
        time: Time,
        format: Option<Format>,
    ) -> Result<f64, FileError> {
        self.check_style(cell, time, format)?;
        let (written_in, amount) = match (time, format, self.unit) {
            (Time::Number(number), Some(Format::Counts(written)), Some(unit)) => {
                return Ok(written.to(unit, number));
            }
            (Time::Number(number), ..) => return Ok(number),
            (Time::Clock(seconds), ..) | (Time::Pair(seconds), Some(Format::MinutesSeconds), _) => {
                (TimeUnit::Seconds, seconds)
            }
            (Time::Pair(minutes), ..) => {
                let is_clear = match format {
                    Some(Format::HoursMinutes) => true,
                    Some(Format::Counts(written)) => written.is(TimeUnit::Hours),
                    _ => matches!(self.meaning, Meaning::Moment | Meaning::Shift),
                };
                if minutes.fract() != 0.0 || !is_clear && minutes != 0.0 {
                    return Err(cell.place().refuse(format_args!(
                        "`{:.60}` may be hours and minutes, or minutes and seconds; end the \
                         column's heading with `(h:mm)` or `(mm:ss)`, or write its times as h:mm:ss",
                        cell.raw()
                    )));
                }
                (TimeUnit::Minutes, minutes)
            }
        };
        match self.unit {
            Some(unit) => Ok(written_in.to(unit, amount)),
            None => Err(cell.expected("a plain number, since the model sets no `time_unit`")),
        }
    }

    /// A plain 9 among clock times might be nine o'clock, or nine minutes.
    fn check_style(
        &mut self,
        cell: Cell,
        time: Time,
        format: Option<Format>,
    ) -> Result<(), FileError> {
        let style = match time {
            Time::Number(0.0) => return Ok(()),
            Time::Number(_) if cell.is_percentage() => Style::Percentage,
            Time::Number(_) => Style::Number,
            Time::Clock(_) | Time::Pair(_) => Style::Clock,
        };
        let needs_colon = !matches!(format, None | Some(Format::Counts(_)));
        let is_time = self.meaning != Meaning::Observation || format.is_some();
        let expected = match *self.style.get_or_insert(style) {
            _ if style == Style::Percentage && is_time => "a time",
            _ if style != Style::Clock && needs_colon => "a time with a colon, as the heading says",
            first if first == style => return Ok(()),
            Style::Number => "a plain number, like those before it",
            Style::Clock => "a time such as 08:30, like those before it",
            Style::Percentage => "a percentage, like those before it",
        };
        Err(cell.expected(expected))
    }

    /// Whether the times that were read are clock times.
    pub(crate) fn are_clock_times(&self) -> bool {
        self.style == Some(Style::Clock)
    }

    /// Makes the checks that need whole columns, once those have been read in this format.
    pub(crate) fn check(
        &self,
        columns: &[&'a Column],
        format: Option<Format>,
        rows: impl Iterator<Item = Row<'a>>,
    ) -> Result<(), FileError> {
        let cells = rows.flat_map(|row| columns.iter().map(move |it| row.cell(it)));
        let cells = cells.filter(|cell| !cell.is_missing());
        match (format, self.style) {
            (Some(Format::MinutesSeconds), _) => check_not_shifted(cells),
            (None, Some(Style::Number)) if self.meaning == Meaning::Moment => {
                check_no_colon_is_lost(cells)
            }
            _ => Ok(()),
        }
    }

    /// Refuses plain numbers whose heading has a word for another unit than the model's.
    pub(crate) fn check_unit(&self, column: &Column, name: &str) -> Result<(), FileError> {
        match (Unit::mentioned(column.heading()), self.unit, self.style) {
            (Some(written), Some(unit), Some(Style::Number)) if !written.is(unit) => {
                Err(self.table.place_of_heading(column).refuse(format_args!(
                    "the heading says {0}, but the model counts {unit}; call the column \
                     `{name} ({0})` to have its numbers converted, or `{name} ({unit})` to take \
                     them as they are",
                    written.name
                )))
            }
            _ => Ok(()),
        }
    }
}

/// A spreadsheet takes a typed `03:45` for hours and minutes, and saves it as `3:45:00`.
fn check_not_shifted<'a>(cells: impl Iterator<Item = Cell<'a>>) -> Result<(), FileError> {
    let mut suspect = None;
    for cell in cells {
        match cell.time()? {
            Time::Clock(seconds) if seconds % 60.0 != 0.0 => return Ok(()),
            Time::Clock(3600.0..) => _ = suspect.get_or_insert(cell),
            _ => {}
        }
    }
    suspect.map_or(Ok(()), |cell| {
        Err(cell.place().refuse(format_args!(
            "the heading says mm:ss, but this cell holds `{}`, in hours and minutes; write 3 \
             minutes 45 as 0:03:45, or take mm:ss out of the heading",
            cell.raw()
        )))
    })
}

/// Refuses plain numbers that read as times of day, such as `8.30` or `0830`.
fn check_no_colon_is_lost<'a>(cells: impl Iterator<Item = Cell<'a>>) -> Result<(), FileError> {
    /// Times of day seldom begin before this hour, while times since a run began start near 0.
    const MORNING: f64 = 5.0;
    let refuse = |cell: Cell| {
        Err(cell.place().refuse(format_args!(
            "`{}` may be a plain number or a time of day; write times of day with a colon, as in \
             08:30, or end the heading with the numbers' unit, such as `(hours)`",
            cell.raw()
        )))
    };
    let (mut suspect, mut first, mut all_fit, mut all_padded) = (None, None, true, true);
    for cell in cells {
        let number = cell.number()?;
        let (whole, fraction) = cell.raw().split_once(['.', ',']).unwrap_or((cell.raw(), ""));
        if whole.len() == 4 && whole.starts_with('0') && number >= 100.0 {
            return refuse(cell);
        }
        all_fit &= number <= 24.0 && fraction.len() <= 2 && fraction < "6";
        all_padded &= fraction.len() != 1;
        if number > 0.0 {
            first.get_or_insert(number);
        }
        // Halves and quarters are how people write decimal hours.
        if number >= 1.0 && !matches!(fraction, "" | "0" | "00" | "5" | "25") {
            suspect.get_or_insert(cell);
        }
    }
    suspect.filter(|_| all_fit && (all_padded || first >= Some(MORNING))).map_or(Ok(()), refuse)
}
