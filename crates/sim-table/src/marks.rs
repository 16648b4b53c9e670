//! Works out which decimal mark a column uses, for numbers such as `1,234`.

use crate::grid::Kind;
use crate::number::{self, Mark, Reading};
use crate::{Cell, Table};

/// What the numbers of a column, or of a whole table, show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seen {
    /// Whether a decimal point was seen, and whether a decimal comma was.
    marks: [bool; 2],
    /// A whole number from 1 to 999, which suggests that `1.234` in the same column may mean 1234.
    small_whole: bool,
}

/// What each column shows, followed by what the whole table does.
fn survey(table: &Table) -> Vec<Seen> {
    let all = table.columns().len();
    let mut seen = vec![Seen::default(); all + 1];
    for entry in table.rows().flat_map(|row| row.entries()) {
        let Some(column) = table.column_at(entry.column) else { continue };
        let text = table.grid.text(entry);
        if matches!(text.parse(), Ok(1..=999_u16)) {
            seen[column.index].small_whole = true;
        } else if entry.kind == Kind::Text
            && !column.is_for_people()
            && let Reading::Only(mark, _) = number::read(text)
        {
            seen[column.index].marks[mark as usize] = true;
            seen[all].marks[mark as usize] = true;
        }
    }
    seen
}

/// The decimal mark of a cell: by its column's numbers, or else by the table's and its separator.
pub(crate) fn of(cell: &Cell) -> Option<Mark> {
    let table = cell.row.table;
    let seen = table.seen.get_or_init(|| survey(table));
    let (column, all) = (seen[cell.column.index], seen[table.columns().len()]);
    let has_point = cell.text.contains('.');
    match (column.marks, all.marks, table.usual_mark) {
        ([true, false], ..) => Some(Mark::Point),
        ([false, true], ..) => Some(Mark::Comma),
        (_, [true, false], None | Some(Mark::Point)) => Some(Mark::Point),
        (_, [false, true], None | Some(Mark::Comma)) => Some(Mark::Comma),
        (_, [false, false], Some(Mark::Point)) if has_point => Some(Mark::Point),
        (_, [false, false], None) if has_point && !column.small_whole => Some(Mark::Point),
        _ => None,
    }
}
