//! One row below the header.

use crate::body::Body;
use crate::grid::{Entry, Kind, Shape};
use crate::{Cell, Column, Place};

/// A row of a [`Table`](crate::Table).
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) body: &'a Body,
    /// Its index in the grid.
    pub(crate) index: usize,
}

impl<'a> Row<'a> {
    /// Its number in the file, from 1.
    pub fn number(&self) -> u32 {
        self.body.grid.row_number(self.index)
    }

    /// The file and row.
    pub fn place(&self) -> Place {
        self.body.place_of_row(self.index)
    }

    /// Its cell in a column of the same table.
    pub fn cell(&self, column: &'a Column) -> Cell<'a> {
        let entries = self.entries();
        let found = entries.binary_search_by_key(&column.position, |entry| entry.column);
        let (kind, text) = match found {
            Ok(index) => (entries[index].kind, self.body.grid.text(&entries[index])),
            Err(_) => (Kind::Text, ""),
        };
        Cell { body: self.body, row: self.index, column, kind, text }
    }

    pub(crate) fn first(&self) -> (&'a str, Option<&'a Column>) {
        self.body.first(self.index)
    }

    /// Whether it is a line of text that ends before the header does, notes aside.
    pub fn is_short(&self) -> bool {
        self.shape().cells < self.body.width
    }

    pub(crate) fn shape(&self) -> Shape {
        self.body.grid.shape(self.index)
    }

    pub(crate) fn entries(&self) -> &'a [Entry] {
        self.body.grid.row(self.index)
    }
}
