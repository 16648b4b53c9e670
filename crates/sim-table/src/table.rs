//! A header and the rows below it.

use std::cell::OnceCell;
use std::path::Path;

use crate::error::{excerpt, listed, quoted};
use crate::files::{decode, read_bytes};
use crate::grid::{Entry, Grid, Kind};
use crate::layout::{HEADER_WITHIN, is_one_of};
use crate::number::{self, Mark, Reading};
use crate::{Cell, FileError, Layout, Place, Problem, delimited, summary, workbook};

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
    place: Place,
    grid: Grid,
    header_row: Option<u32>,
    columns: Vec<Column>,
    /// Indices into the grid.
    rows: Vec<u32>,
    /// The decimal mark that goes with the file's separator, if it has one.
    custom: Option<Mark>,
    marks: OnceCell<Vec<Marks>>,
}

/// A column of a [`Table`] that has a heading.
///
/// ```
/// # use sim_table::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("table.csv");
/// std::fs::write(&path, "Ward,Open Beds\nnorth,12")?;
/// let table = Table::read(&path, Layout::With(&["ward"]))?;
/// assert_eq!(table.column(&["open_beds"])?.heading(), "Open Beds");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Column {
    index: usize,
    position: u32,
    heading: String,
    is_named: bool,
}

impl Column {
    /// The heading, as it was written.
    pub fn heading(&self) -> &str {
        &self.heading
    }

    pub(crate) fn label(&self) -> String {
        if self.is_named { quoted(&self.heading) } else { (self.position + 1).to_string() }
    }
}

/// Whether a decimal point was seen, and whether a decimal comma was.
type Marks = [bool; 2];

impl Table {
    /// Reads a file. `BOOK.xlsx#SHEET` chooses a sheet.
    pub fn read(path: &Path, layout: Layout) -> Result<Self, FileError> {
        let (path, sheet) = split_off_sheet(path);
        let (bytes, mut place) = (read_bytes(path)?, Place::file(path));
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(place.error(Problem::OldWorkbook));
        }
        if sheet.is_none() && !bytes.starts_with(b"PK\x03\x04") {
            let (grid, separator) = delimited::read(&decode(&bytes, &place)?, layout, &place)?;
            return Self::new(place, grid, layout, Some(separator));
        }
        let sheet = workbook::read(&bytes, sheet, layout, &place)?;
        place.sheet = Some(sheet.name);
        let table = Self::new(place, sheet.grid, layout, None)?;
        // All but the first of merged cells are empty, which is not how they look.
        let row_number = |index: &u32| table.grid.row_number(*index as usize);
        let reaches_a_row = |first: u32, last: u32| {
            let next = table.rows.partition_point(|index| row_number(index) <= first);
            table.rows.get(next).is_some_and(|index| row_number(index) - 1 <= last)
        };
        match sheet.merged.iter().find(|area| reaches_a_row(area.start.0, area.end.0)) {
            Some(area) => {
                Err(table.place_of(area.start.0 + 1, area.start.1).error(Problem::Merged))
            }
            None => Ok(table),
        }
    }

    fn new(
        place: Place,
        grid: Grid,
        layout: Layout,
        separator: Option<u8>,
    ) -> Result<Self, FileError> {
        let name = layout.names().first().copied().unwrap_or_default();
        let Some((header, first)) = layout.start(&grid) else {
            let widest =
                (0..grid.len().min(HEADER_WITHIN)).rev().max_by_key(|&i| grid.row(i).len());
            let found = widest.map(|index| listed(&grid.texts(index).collect::<Vec<_>>()));
            let found = found.unwrap_or_else(|| "an empty file".to_owned());
            return Err(place.error(Problem::NoColumn { expected: name.to_owned(), found }));
        };
        if header.is_none()
            && first >= 2
            && grid.row_number(first - 2) + 1 == grid.row_number(first - 1)
        {
            let text = excerpt(grid.text(&grid.row(first - 1)[0]));
            let problem = Problem::HeadingOrValue { text, name: name.to_owned() };
            return Err(place.in_row(grid.row_number(first - 1)).error(problem));
        }
        let column = |(index, entry): (usize, &Entry)| Column {
            index,
            position: entry.column,
            heading: header.map_or(name, |_| grid.text(entry)).to_owned(),
            is_named: header.is_some(),
        };
        let columns: Vec<_> =
            grid.row(header.unwrap_or(first)).iter().enumerate().map(column).collect();
        // Tables that were joined end to end repeat their header.
        let is_header = |&i: &usize| header.is_some_and(|top| grid.texts(i).eq(grid.texts(top)));
        let rows = (first..grid.len()).filter(|i| !is_header(i)).map(|i| i as u32).collect();
        let custom = match separator.filter(|_| columns.len() > 1) {
            Some(b';') => Some(Mark::Comma),
            Some(b',') => Some(Mark::Point),
            _ => None,
        };
        let header_row = header.map(|index| grid.row_number(index));
        let table = Self { place, grid, header_row, columns, rows, custom, marks: OnceCell::new() };
        table.check_rows(layout)?;
        Ok(table)
    }

    fn check_rows(&self, layout: Layout) -> Result<(), FileError> {
        if self.rows.is_empty() {
            return Err(self.place.error(Problem::NoRows));
        }
        summary::check(self, layout)?;
        for row in self.rows() {
            // Left of the first heading stand row numbers, as pandas and R write them.
            let is_stray = |entry: &&Entry| {
                self.column_at(entry.column).is_none()
                    && (entry.column > self.columns[0].position || self.header_row.is_none())
            };
            if let Some(entry) = row.entries().iter().find(is_stray) {
                let text = excerpt(self.grid.text(entry));
                let problem = Problem::NoHeading { text, may_be_a_note: row.may_be_a_note() };
                return Err(self.place_of(row.number(), entry.column).error(problem));
            }
        }
        Ok(())
    }

    fn column_at(&self, position: u32) -> Option<&Column> {
        let index = self.columns.binary_search_by_key(&position, |column| column.position);
        Some(&self.columns[index.ok()?])
    }

    fn place_of(&self, row: u32, position: u32) -> Place {
        let number = || (u64::from(position) + 1).to_string();
        let column = self.column_at(position).map_or_else(number, Column::label);
        Place { column: Some(column), ..self.place.in_row(row) }
    }

    /// The file and sheet.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Where a column's heading stands.
    pub fn place_of_heading(&self, column: &Column) -> Place {
        Place { row: self.header_row, column: Some(column.label()), ..self.place.clone() }
    }

    /// The columns, from the left.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column that has one of these names, if any has. Two such columns are an error.
    pub fn find(&self, names: &[&str]) -> Result<Option<&Column>, FileError> {
        let fits = |column: &&Column| is_one_of(&column.heading, names);
        match self.columns.iter().filter(fits).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            ref several => {
                let headings = several.iter().map(|column| column.heading.clone()).collect();
                Err(self.header_error(Problem::SeveralColumns(headings)))
            }
        }
    }

    /// The one column that has one of these names. An error asks for the first.
    pub fn column(&self, names: &[&str]) -> Result<&Column, FileError> {
        self.find(names)?.ok_or_else(|| {
            let found = listed(&self.columns.iter().map(Column::heading).collect::<Vec<_>>());
            let expected = names.first().copied().unwrap_or_default().to_owned();
            self.header_error(Problem::NoColumn { expected, found })
        })
    }

    fn header_error(&self, problem: Problem) -> FileError {
        Place { row: self.header_row, ..self.place.clone() }.error(problem)
    }

    /// The rows that are not blank. There is at least one.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        self.rows.iter().map(|&index| Row { table: self, index: index as usize })
    }

    /// The decimal marks in each column, and last those in the whole table.
    fn survey_marks(&self) -> Vec<Marks> {
        let mut seen = vec![Marks::default(); self.columns.len() + 1];
        for entry in self.rows().flat_map(|row| row.entries()).filter(|e| e.kind == Kind::Text) {
            if let Some(column) = self.column_at(entry.column)
                && let Reading::Only(mark, _) = number::read(self.grid.text(entry))
            {
                seen[column.index][mark as usize] = true;
                seen[self.columns.len()][mark as usize] = true;
            }
        }
        seen
    }
}

fn split_off_sheet(path: &Path) -> (&Path, Option<&str>) {
    let split = path.to_str().and_then(|text| {
        let end = text.to_ascii_lowercase().rfind(".xlsx#")? + ".xlsx".len();
        Some((Path::new(&text[..end]), Some(&text[end + 1..])))
    });
    split.unwrap_or((path, None))
}

/// A row of a [`Table`].
///
/// ```
/// # use sim_table::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("table.csv");
/// std::fs::write(&path, "ward,beds\nnorth,12")?;
/// let table = Table::read(&path, Layout::With(&["beds"]))?;
/// let row = table.rows().next().unwrap();
/// assert_eq!((row.number(), row.cell(table.column(&["beds"])?).count()?), (2, 12));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Row<'a> {
    /// Its number in the file, from 1.
    pub fn number(&self) -> u32 {
        self.table.grid.row_number(self.index)
    }

    /// The file and row.
    pub fn place(&self) -> Place {
        self.table.place.in_row(self.number())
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
            && (text.contains(' ') || entries.len() < self.table.columns.len())
    }

    fn entries(&self) -> &'a [Entry] {
        self.table.grid.row(self.index)
    }

    /// The decimal mark of a column: by its own numbers, or else by the table's and its separator.
    pub(crate) fn mark_in(&self, column: &Column) -> Option<Mark> {
        let table = self.table;
        let seen = table.marks.get_or_init(|| table.survey_marks());
        match (seen[column.index], seen[table.columns.len()], table.custom) {
            ([true, false], ..) => Some(Mark::Point),
            ([false, true], ..) => Some(Mark::Comma),
            (_, [true, false], None | Some(Mark::Point)) => Some(Mark::Point),
            (_, [false, true], None | Some(Mark::Comma)) => Some(Mark::Comma),
            // With nothing to go by, `1.234` is a fraction unless semicolons suggest otherwise.
            (_, [false, false], None | Some(Mark::Point))
                if self.cell(column).text.contains('.') =>
            {
                Some(Mark::Point)
            }
            _ => None,
        }
    }
}
