//! What the rows and cells of a table share.

use std::cell::OnceCell;

use crate::dates::Evidence;
use crate::grid::{Grid, Kind};
use crate::marks::{self, Seen};
use crate::number::Mark;
use crate::{Column, Place};

/// The values below a header. A row is given by its index in the grid.
pub(crate) struct Body {
    pub(crate) place: Place,
    pub(crate) grid: Grid,
    pub(crate) columns: Vec<Column>,
    /// How many cells a row needs to reach the last column that is not for notes.
    pub(crate) width: u32,
    pub(crate) rows: Vec<u32>,
    /// The decimal mark that goes with the file's separator, if it has one.
    pub(crate) usual_mark: Option<Mark>,
    pub(crate) seen: OnceCell<Vec<Seen>>,
    /// For each column, the order of the numbers in its dates.
    pub(crate) orders: Vec<OnceCell<Evidence>>,
}

impl Body {
    pub(crate) fn column_at(&self, position: u32) -> Option<&Column> {
        let index = self.columns.binary_search_by_key(&position, |column| column.position);
        Some(&self.columns[index.ok()?])
    }

    pub(crate) fn place_of_row(&self, row: usize) -> Place {
        self.place.in_row(self.grid.row_number(row))
    }

    /// The text of a row's first cell that holds any, and that cell's column.
    pub(crate) fn first(&self, row: usize) -> (&str, Option<&Column>) {
        let entry = &self.grid.row(row)[0];
        (self.grid.text(entry), self.column_at(entry.column))
    }

    /// Whether a row starts with several words, or with a word in a table that it does not fill.
    pub(crate) fn may_be_a_note(&self, row: usize) -> bool {
        let (text, entries) = (self.first(row).0, self.grid.row(row));
        entries[0].kind == Kind::Text
            && text.contains(char::is_alphabetic)
            && !text.starts_with(char::is_numeric)
            && (text.contains(' ') || entries.len() < self.columns.len())
    }

    /// The decimal mark of a number in a column.
    pub(crate) fn mark(&self, column: &Column, text: &str) -> Option<Mark> {
        let entries = self.rows.iter().flat_map(|&row| self.grid.row(row as usize));
        let cells = entries
            .filter_map(|it| Some((self.column_at(it.column)?, it.kind, self.grid.text(it))));
        let seen = self.seen.get_or_init(|| marks::survey(self.columns.len(), cells));
        marks::of(text, seen[column.index], seen[self.columns.len()], self.usual_mark)
    }
}
