//! A table of observed figures.
//!
//! It has a row for each figure, with the columns `output` and `value` and perhaps `date`, or else a
//! row for each `date` and a column for each output.

use std::path::Path;

use sim_analysis::Observed;
use sim_table::{Cell, FileError, Files, Layout, Table};

const OUTPUT: &[&str] = &["output", "outputs"];
const VALUE: &[&str] = &["value", "observed", "actual"];
const DATE: &[&str] = &["date", "day"];
const MOST_FIGURES: usize = 100_000;

pub(super) fn read(path: &Path) -> Result<Vec<Observed>, FileError> {
    // It is not one of the model's files: the same runs can be held against another history.
    let table =
        Files::default().enter(|| Table::read(path, Layout::With(&[OUTPUT, DATE].concat())))?;
    let (outputs, dates) = (table.find(OUTPUT)?, table.find(DATE)?);
    let columns = match outputs {
        Some(_) => vec![table.column(VALUE)?],
        None => Vec::from_iter(table.columns().iter().filter(|it| {
            let is_date = dates.is_some_and(|dates| dates.heading() == it.heading());
            !(is_date || it.heading().is_empty() || it.is_commented_out() || it.is_for_people())
        })),
    };
    let mut figures = Vec::new();
    for row in table.rows() {
        let date =
            dates.map(|it| row.cell(it)).filter(|it| !it.is_empty()).map(date).transpose()?;
        for &column in columns.iter().filter(|&&column| !row.cell(column).is_missing()) {
            let (name, place) = match outputs.map(|it| row.cell(it)) {
                Some(name) if name.is_empty() => return Err(name.expected("an output's name")),
                Some(name) => (name.text()?, name.place()),
                None => (column.heading(), row.cell(column).place()),
            };
            if figures.len() == MOST_FIGURES {
                return Err(
                    place.refuse(format_args!("a history can have {MOST_FIGURES} figures at most"))
                );
            }
            let output = date.as_ref().map_or(name.to_owned(), |date| format!("{name}[{date}]"));
            figures.push(Observed {
                output,
                value: row.cell(column).number()?,
                place: place.to_string(),
            });
        }
    }
    if figures.is_empty() {
        Err(table.place().refuse("it has no observed figure"))
    } else {
        Ok(figures)
    }
}

/// A date as the names of outputs have it. One that starts with the day or the month is refused,
/// since it could be either.
fn date(cell: Cell<'_>) -> Result<String, FileError> {
    let (day, time) = cell.raw().split_once([' ', 'T']).unwrap_or((cell.raw(), ""));
    let is_midnight = time.chars().all(|letter| "0:. ".contains(letter));
    match Vec::from_iter(day.split(['-', '/', '.']).map(str::parse::<u16>))[..] {
        [Ok(1000..), Ok(1..=12), Ok(1..=31)] if is_midnight => {
            Ok(cell.date_time()?.date().to_string())
        }
        _ => Err(cell.expected("a date that starts with its year, such as 2027-01-04")),
    }
}
