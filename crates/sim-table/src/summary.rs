//! Finds a row that sums up the others, and would pass for data.

use crate::error::excerpt;
use crate::layout::is_one_of;
use crate::{Column, FileError, Layout, Problem, Row, Table};

const TOTALS: &[&str] = &["total", "totals", "subtotal", "grand total", "sum"];
const AVERAGES: &[&str] = &["mean", "average", "avg", "median"];

/// So many numbers do not add up to the last row by chance, as 1 and 2 do to 3.
const BEYOND_CHANCE: usize = 8;

pub(crate) fn check(table: &Table, layout: Layout) -> Result<(), FileError> {
    for row in table.rows() {
        let (label, column) = row.first();
        let word = label.trim_end_matches([':', '.']);
        // A scenario may well be called "Average".
        let is_name = || column.is_some_and(|it| is_one_of(it.heading(), layout.names()));
        if label.starts_with(char::is_alphabetic)
            && (is_one_of(word, TOTALS) || is_one_of(word, AVERAGES) && !is_name())
        {
            return Err(row.place().error(Problem::Totals(excerpt(label))));
        }
    }
    match table.rows().next_back().filter(|&last| adds_up(table, last)) {
        Some(last) => Err(last.place().error(Problem::Sum)),
        None => Ok(()),
    }
}

/// Whether the last row holds only the sums of the rows above, perhaps after a label.
fn adds_up(table: &Table, last: Row) -> bool {
    let (label, first) = last.first();
    let is_first = |column: &Column| first.is_some_and(|first| std::ptr::eq(first, column));
    let mut terms = 0;
    for column in table.columns().iter().filter(|column| !last.cell(column).is_empty()) {
        match last.cell(column).number().map(|total| terms_of(total, table, column)) {
            Ok(Some(count @ 2..)) => terms += count,
            Err(_) if is_first(column) => {}
            _ => return false,
        }
    }
    let left = &table.columns()[0];
    let lacks_a_label = last.cell(left).is_empty()
        && table.rows().rev().skip(1).all(|row| !row.cell(left).is_empty());
    let says_so = label.split(|c: char| !c.is_alphabetic()).any(|word| is_one_of(word, TOTALS));
    terms >= BEYOND_CHANCE || terms > 0 && (lacks_a_label || says_so)
}

/// How many positive numbers above the last row add up to `total`, if they do.
fn terms_of(total: f64, table: &Table, column: &Column) -> Option<usize> {
    // A spreadsheet adds up more digits than it writes to a CSV file.
    let slack = 1e-3 * total;
    let (mut left, mut terms) = (total, 0);
    for cell in table.rows().rev().skip(1).map(|row| row.cell(column)) {
        let number = if cell.is_empty() { 0.0 } else { cell.number().ok()? };
        (left, terms) = (left - number, terms + usize::from(number > 0.0));
        if left < -slack {
            return None;
        }
    }
    (left <= slack).then_some(terms)
}
