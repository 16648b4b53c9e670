//! A header and the rows below it.

use crate::body::Body;
use crate::error::listed;
use crate::files::is_garbled;
use crate::layout::{is_one_of, qualifies};
use crate::{Column, FileError, Place, Problem, Row};

/// A table from a CSV file or an XLSX workbook.
///
/// ```no_run
/// # use sim_table::*;
/// let table = Table::read("wards.xlsx".as_ref(), Layout::With(&["beds"]))?;
/// let beds = table.column(&["beds"])?;
/// let total = table.rows().map(|row| row.cell(beds).count()).sum::<Result<usize, _>>()?;
/// # Ok::<(), FileError>(())
/// ```
pub struct Table {
    pub(crate) header: Header,
    pub(crate) body: Body,
}

pub(crate) enum Header {
    /// An index into the grid.
    Row(usize),
    /// The table is a lone column, which goes by this name whatever its heading.
    List(String),
}

impl Table {
    pub(crate) fn is_header_spaced(&self) -> bool {
        matches!(self.header, Header::Row(index) if self.body.grid.shape(index).is_spaced)
    }

    fn header_row(&self) -> Option<u32> {
        if let Header::Row(index) = self.header {
            Some(self.body.grid.row_number(index))
        } else {
            None
        }
    }

    /// The file and sheet.
    pub fn place(&self) -> &Place {
        &self.body.place
    }

    /// Where a column's heading stands.
    pub fn place_of_heading(&self, column: &Column) -> Place {
        Place { row: self.header_row(), column: Some(column.label()), ..self.body.place.clone() }
    }

    /// The columns, from the left.
    pub fn columns(&self) -> &[Column] {
        &self.body.columns
    }

    /// The column that has one of these names, if any has. Two such columns are an error.
    ///
    /// Failing that, it is the one with such a name before [brackets](Column::brackets).
    pub fn find(&self, names: &[&str]) -> Result<Option<&Column>, FileError> {
        if let Header::List(name) = &self.header {
            return Ok(self.body.columns.first().filter(|_| is_one_of(name, names)));
        }
        let fitting = |fits: fn(&str, &[&str]) -> bool| {
            Vec::from_iter(self.body.columns.iter().filter(|column| fits(&column.heading, names)))
        };
        let exact = fitting(is_one_of);
        let found = if exact.is_empty() { fitting(qualifies) } else { exact };
        match found[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            ref several => Err(self.several_columns(several)),
        }
    }

    pub(crate) fn several_columns(&self, columns: &[&Column]) -> FileError {
        let headings = columns.iter().map(|column| column.heading.clone()).collect();
        self.header_error(Problem::SeveralColumns(headings))
    }

    /// The one column that has one of these names. An error asks for the first.
    pub fn column(&self, names: &[&str]) -> Result<&Column, FileError> {
        self.find(names)?.ok_or_else(|| self.no_column(names.first().copied().unwrap_or_default()))
    }

    pub(crate) fn no_column(&self, name: &str) -> FileError {
        let named = self.body.columns.iter().filter(|column| column.is_named);
        self.header_error(no_column(name, &Vec::from_iter(named.map(Column::heading))))
    }

    fn header_error(&self, problem: Problem) -> FileError {
        Place { row: self.header_row(), ..self.body.place.clone() }.error(problem)
    }

    /// The rows that are not blank. There is at least one.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        self.body.rows.iter().map(|&index| Row { body: &self.body, index: index as usize })
    }
}

pub(crate) fn no_column(name: &str, headings: &[&str]) -> Problem {
    let mut found = if headings.is_empty() { "an empty file".to_owned() } else { listed(headings) };
    if headings.iter().any(|heading| is_garbled(heading)) {
        found += &format!("; {}", Problem::Encoding);
    }
    Problem::NoColumn { expected: name.to_owned(), found }
}
