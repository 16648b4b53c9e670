//! Finds the rows that look like data but are not: totals, footnotes and subtitles.

use crate::error::excerpt;
use crate::grid::Kind;
use crate::layout::{is_one_of, words};
use crate::{FileError, Layout, Problem, Row, Table};

const TOTALS: &[&str] = &["total", "totals", "subtotal", "grand total", "sum"];
const AVERAGES: &[&str] = &["mean", "average", "avg", "median"];
/// Words that begin a note, if a colon follows.
const NOTE_WORDS: &[&str] = &[
    "source",
    "sources",
    "note",
    "notes",
    "nb",
    "updated",
    "last",
    "date",
    "author",
    "prepared",
    "exported",
    "generated",
    "printed",
];

pub(crate) fn check(table: &Table, layout: Layout) -> Result<(), FileError> {
    for row in table.rows() {
        let (label, column) = row.first();
        // A scenario may well be called "Average".
        let is_name = || column.is_some_and(|it| is_one_of(it.heading(), layout.names()));
        let is_average = || is_one_of(label.trim_end_matches([':', '.']), AVERAGES) && !is_name();
        if label.starts_with(char::is_alphabetic) && (says_total(label) || is_average()) {
            return Err(row.place().error(Problem::Totals(excerpt(label))));
        }
    }
    check_last_label(table)?;
    check_notes(table)
}

/// `Total`, `Ward total` and `Total (all wards)` do, but `Total hip replacement` does not.
fn says_total(label: &str) -> bool {
    let is_total = |word: &str| is_one_of(word, &["total", "totals", "subtotal"]);
    let (first, rest) = label.split_once(|c: char| !c.is_alphabetic()).unwrap_or((label, ""));
    let goes_on = rest.starts_with(char::is_alphanumeric)
        && !words(rest).next().is_some_and(|word| is_one_of(word, &["of", "for", "all"]));
    is_one_of(label.trim_end_matches([':', '.']), TOTALS)
        || is_total(first) && !goes_on
        || words(label).next_back().is_some_and(is_total)
}

/// Where every other row starts with a name, a last row with none is most likely their total.
fn check_last_label(table: &Table) -> Result<(), FileError> {
    let left = &table.columns()[0];
    let is_named = |row: Row| {
        let cell = row.cell(left);
        cell.kind == Kind::Text && cell.text.starts_with(char::is_alphabetic) && !cell.is_missing()
    };
    let mut rows = table.rows();
    if let Some(last) = rows.next_back().map(|row| row.cell(left))
        && last.is_empty()
        && !left.is_for_people()
        && rows.len() >= 2
        && rows.all(is_named)
    {
        return Err(last.place().error(Problem::NoLabel));
    }
    Ok(())
}

/// A trait that most rows share is the style of the file, and does not mark a row as a note.
fn check_notes(table: &Table) -> Result<(), FileError> {
    let is_rare = |has_sign: &dyn Fn(Row) -> bool| {
        2 * table.rows().filter(|&row| has_sign(row)).count() <= table.rows().len()
    };
    let refuse = |row: Row, sign| {
        Err(row.place().error(Problem::Note { text: excerpt(row.first().0), sign }))
    };
    if let Some(row) = table.rows().find(|&row| starts_like_a_note(row))
        && is_rare(&starts_like_a_note)
    {
        return refuse(row, "by how it is worded; remove the row, or give it another name");
    }
    let is_spaced = |row: Row| row.shape().is_spaced && !table.is_header_spaced();
    // A comma in a subtitle or a footnote splits it into cells.
    for row in table.rows().take(1).chain(table.rows().next_back()) {
        let text = row.first().0;
        if !(text.starts_with(char::is_alphabetic) && text.contains(' ')) {
            continue;
        }
        if row.is_short() && is_rare(&|row| row.is_short()) {
            return refuse(
                row,
                "since its row has fewer cells than the header; remove the row, or end it with a \
                 separator for each empty cell",
            );
        }
        if is_spaced(row) && is_rare(&is_spaced) {
            return refuse(
                row,
                "since a space follows its separator, as in a sentence; remove the row, or that \
                 space",
            );
        }
    }
    Ok(())
}

fn starts_like_a_note(row: Row) -> bool {
    let (text, column) = row.first();
    let begins = || words(text).next().is_some_and(|word| is_one_of(word, NOTE_WORDS));
    let is_starred = text.starts_with('*') && !text.ends_with('*');
    let is_marked = is_starred || text.starts_with(['†', '©']) || text.starts_with("# ");
    column.is_some_and(|column| !column.is_for_people())
        && (is_marked
            || text.ends_with(':')
            || text.contains(':') && begins()
            || is_one_of(text, &["source", "note"]))
}
