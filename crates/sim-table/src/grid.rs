//! The cells of a file that hold something, before any is taken for a heading.

use std::ops::Range;

/// All texts share one string, and empty cells take no room, so memory follows the file's size.
#[derive(Default)]
pub(crate) struct Grid {
    text: String,
    entries: Vec<Entry>,
    rows: Vec<Line>,
}

struct Line {
    /// Its number in the file, from 1.
    number: u32,
    first_entry: u32,
    shape: Shape,
}

/// How a row was written, beyond what its cells hold.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// How many cells it has, with the empty ones. A workbook's rows have no end.
    pub(crate) cells: u32,
    /// Whether a space follows its first separator.
    pub(crate) is_spaced: bool,
    pub(crate) is_hidden: bool,
}

pub(crate) struct Entry {
    pub(crate) column: u32,
    pub(crate) kind: Kind,
    text: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "xlsx"), expect(dead_code, reason = "a CSV file has only text"))]
pub(crate) enum Kind {
    /// As someone typed it.
    Text,
    /// A workbook's number, written with a decimal point and perhaps as a percentage.
    Number,
    /// A workbook's date, written as `2027-01-04` or `2027-01-04 08:30:00`.
    Date,
    /// Nothing that can be used. The text says what it is.
    Unusable,
}

impl Grid {
    /// Adds a cell after all others, unless it is blank.
    pub(crate) fn push(&mut self, row: u32, shape: Shape, column: u32, kind: Kind, text: &str) {
        let text = trim(text);
        if text.is_empty() {
            return;
        }
        if self.rows.last().is_none_or(|last| last.number != row) {
            self.rows.push(Line { number: row, first_entry: self.entries.len() as u32, shape });
        }
        let start = self.text.len() as u32;
        self.text.push_str(text);
        self.entries.push(Entry { column, kind, text: start..self.text.len() as u32 });
    }

    #[cfg(feature = "xlsx")]
    pub(crate) fn bytes_of_text(&self) -> u64 {
        self.text.len() as u64
    }

    /// The number of rows that are not blank.
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn row_number(&self, index: usize) -> u32 {
        self.rows[index].number
    }

    pub(crate) fn shape(&self, index: usize) -> Shape {
        self.rows[index].shape
    }

    /// One entry or more.
    pub(crate) fn row(&self, index: usize) -> &[Entry] {
        let end =
            self.rows.get(index + 1).map_or(self.entries.len(), |next| next.first_entry as usize);
        &self.entries[self.rows[index].first_entry as usize..end]
    }

    pub(crate) fn text(&self, entry: &Entry) -> &str {
        &self.text[entry.text.start as usize..entry.text.end as usize]
    }

    pub(crate) fn texts(&self, index: usize) -> impl Iterator<Item = &str> {
        self.row(index).iter().map(|entry| self.text(entry))
    }
}

/// Drops what cannot be seen from both ends: spaces, zero-width marks and DOS's end of file.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{1a}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
    })
}
