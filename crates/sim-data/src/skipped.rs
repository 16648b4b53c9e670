//! Refuses to skip a column that changes what its rows mean.

use sim_core::TimeUnit;
use sim_table::{Cell, Column, FileError, Table, is_one_of, names_a_day, same_name, words};

use crate::heading::Unit;

const CALENDAR: &[&str] = &["day", "weekday", "dow", "date", "week", "month", "season"];
const DAY: &str = "its row's day";
const UNITS: &[&str] = &["unit", "units", "uom"];
const COUNTS: &[&str] =
    &["count", "counts", "frequency", "freq", "occurrences", "probability", "prob"];

/// The columns of a table that its reader does not use, and that are not notes.
pub(crate) struct Skipped<'a> {
    table: &'a Table,
    columns: Vec<&'a Column>,
}

impl<'a> Skipped<'a> {
    pub(crate) fn beside(table: &'a Table, used: &[&Column]) -> Self {
        let is_used = |column: &Column| used.iter().any(|&it| std::ptr::eq(it, column));
        let columns = table.columns().iter().filter(|it| !is_used(it) && !it.is_for_people());
        Self { table, columns: columns.collect() }
    }

    fn filled(&self, column: &'a Column) -> impl Iterator<Item = Cell<'a>> {
        self.table.rows().map(move |row| row.cell(column)).filter(|cell| !cell.is_empty())
    }

    /// The cells that put their rows on some day, column by column. Columns whose headings say so
    /// come first, since a shift may only be called `Weekend`.
    fn days(&self, by_heading_only: bool) -> impl Iterator<Item = (&'a Column, Cell<'a>)> {
        let days = self.columns.iter().filter_map(|&column| {
            let heading = column.heading();
            // `visits per day` and `time of day` put no row on a day.
            let is_amount = has_word(heading, &["per"]) || same_name(heading, "time of day");
            let says_so = !is_amount && (has_word(heading, CALENDAR) || names_a_day(heading))
                || is_one_of(heading, &["days", "dates"]);
            let first = self.filled(column).find(|cell| says_so || names_a_day(cell.raw()));
            first.map(|cell| (says_so, (column, cell)))
        });
        let (headed, others): (Vec<_>, Vec<_>) = days.partition(|day| day.0);
        headed
            .into_iter()
            .chain(others.into_iter().filter(move |_| !by_heading_only))
            .map(|day| day.1)
    }

    /// For periods, which would all be laid on one day and then perhaps repeated on every other.
    /// Once a table has its column of days, only a heading such as `week` can add to that.
    pub(crate) fn check_no_days(&self, has_days: bool) -> Result<(), FileError> {
        let advice = "give weekdays and dates in one column called `day`";
        self.days(has_days).next().map_or(Ok(()), |(_, cell)| Err(refuse(cell, DAY, advice)))
    }

    /// For arrivals, whose log of a single day may well give its date.
    pub(crate) fn check_one_day(&self, advice: &str) -> Result<(), FileError> {
        let varies = |(column, first): (&'a Column, Cell<'a>)| {
            self.filled(column).find(|cell| cell.raw() != first.raw())
        };
        self.days(false).find_map(varies).map_or(Ok(()), |cell| Err(refuse(cell, DAY, advice)))
    }

    /// Refuses a column that says how often each row occurs. It may also go by one of `names`.
    pub(crate) fn check_no_counts(&self, names: &[&str]) -> Result<(), FileError> {
        let counts =
            |it: &Column| is_one_of(it.heading(), COUNTS) || is_one_of(it.heading(), names);
        let mut cells = self.columns.iter().filter(|it| counts(it)).flat_map(|it| self.filled(it));
        cells.find(|cell| cell.raw() != "1").map_or(Ok(()), |cell| {
            Err(refuse(cell, "how often its row occurs", "give each occurrence a row of its own"))
        })
    }

    /// Refuses a column of units, unless all of them are `unit`. `example` quotes a heading.
    pub(crate) fn check_units(
        &self,
        unit: Option<TimeUnit>,
        example: &str,
    ) -> Result<(), FileError> {
        let is_models = |cell: &Cell| {
            Unit::named(cell.raw()).zip(unit).is_some_and(|(written, unit)| written.is(unit))
        };
        let names_a_unit = |cell: Cell| {
            let text = cell.raw();
            // `Day` and `D` are more often a shift's name.
            text.len() > 1
                && !same_name(text, "day")
                && Unit::named(text).or_else(|| Unit::after_per(text)).is_some()
        };
        let holds_units = |column: &&&'a Column| {
            let last = words(column.heading()).next_back().unwrap_or_default();
            is_one_of(last, UNITS)
                || same_name(column.heading(), "per")
                || self.filled(column).all(names_a_unit)
        };
        let mut cells = self.columns.iter().filter(holds_units).flat_map(|it| self.filled(it));
        cells.find(|cell| !is_models(cell)).map_or(Ok(()), |cell| {
            let advice = format!(
                "write all rows in one unit, and name it in a heading such as {example} in \
                 place of this column"
            );
            Err(refuse(cell, "its row's unit", &advice))
        })
    }
}

fn has_word(heading: &str, names: &[&str]) -> bool {
    words(heading).any(|word| is_one_of(word, names))
}

fn refuse(cell: Cell, what: &str, advice: &str) -> FileError {
    cell.place().refuse(format_args!(
        "`{:.60}` seems to give {what}, which cannot be read; {advice}, or, if the column does not \
         matter, start its heading with `#`",
        cell.raw()
    ))
}
