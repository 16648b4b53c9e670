//! Works out which decimal mark a column uses, for numbers such as `1,234`.

use crate::Column;
use crate::grid::Kind;
use crate::number::{self, Mark, Reading};

/// What the numbers of a column, or of a whole table, show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seen {
    /// Whether a decimal point was seen, and whether a decimal comma was.
    marks: [bool; 2],
    /// A whole number from 1 to 999, which suggests that `1.234` in the same column may mean 1234.
    small_whole: bool,
}

/// What each column shows, followed by what the whole table does.
pub(crate) fn survey<'a>(
    columns: usize,
    cells: impl Iterator<Item = (&'a Column, Kind, &'a str)>,
) -> Vec<Seen> {
    let mut seen = vec![Seen::default(); columns + 1];
    for (column, kind, text) in cells {
        if matches!(text.parse(), Ok(1..=999_u16)) {
            seen[column.index].small_whole = true;
        } else if kind == Kind::Text
            && !column.is_for_people()
            && let Reading::Only(mark, _) = number::read(text)
        {
            seen[column.index].marks[mark as usize] = true;
            seen[columns].marks[mark as usize] = true;
        }
    }
    seen
}

/// The decimal mark of a cell: by its column's numbers, or else by the table's and its separator.
pub(crate) fn of(text: &str, column: Seen, all: Seen, usual: Option<Mark>) -> Option<Mark> {
    let has_point = text.contains('.');
    match (column.marks, all.marks, usual) {
        ([true, false], ..) => Some(Mark::Point),
        ([false, true], ..) => Some(Mark::Comma),
        (_, [true, false], None | Some(Mark::Point)) => Some(Mark::Point),
        (_, [false, true], None | Some(Mark::Comma)) => Some(Mark::Comma),
        (_, [false, false], Some(Mark::Point)) if has_point => Some(Mark::Point),
        (_, [false, false], None) if has_point && !column.small_whole => Some(Mark::Point),
        _ => None,
    }
}
