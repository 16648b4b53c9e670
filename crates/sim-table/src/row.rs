//! One row below the header.

use crate::grid::{Entry, Kind, Shape};
use crate::{Cell, Column, Place, Table};

/// A row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) table: &'a Table,
    /// Its index in the grid.
    pub(crate) index: usize,
}

impl<'a> Row<'a> {
    /// Its number in the file, from 1.
    pub fn number(&self) -> u32 {
        self.table.grid.row_number(self.index)
    }

    /// The file and row.
    pub fn place(&self) -> Place {
        self.table.place().in_row(self.number())
    }

    /// Its cell in a column of the same table.
    pub fn cell(&self, column: &'a Column) -> Cell<'a> {
        let entries = self.entries();
        let found = entries.binary_search_by_key(&column.position, |entry| entry.column);
        let (kind, text) = match found {
            Ok(index) => (entries[index].kind, self.table.grid.text(&entries[index])),
            Err(_) => (Kind::Text, ""),
        };
        Cell { row: *self, column, kind, text }
    }

    /// The text of its first cell that holds any, and that cell's column.
    pub(crate) fn first(&self) -> (&'a str, Option<&'a Column>) {
        let entry = &self.entries()[0];
        (self.table.grid.text(entry), self.table.column_at(entry.column))
    }

    /// Whether it starts with several words, or with a word in a table that it does not fill.
    pub(crate) fn may_be_a_note(&self) -> bool {
        let (text, entries) = (self.first().0, self.entries());
        entries[0].kind == Kind::Text
            && text.contains(char::is_alphabetic)
            && !text.starts_with(char::is_numeric)
            && (text.contains(' ') || entries.len() < self.table.columns().len())
    }

    /// Whether it is a line of text that ends before the header does, notes aside.
    pub fn is_short(&self) -> bool {
        self.shape().cells < self.table.width
    }

    pub(crate) fn shape(&self) -> Shape {
        self.table.grid.shape(self.index)
    }

    pub(crate) fn entries(&self) -> &'a [Entry] {
        self.table.grid.row(self.index)
    }
}
