//! A header and the rows below it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use crate::error::{excerpt, listed};
use crate::files::{decode, is_garbled, read_bytes};
use crate::grid::{Entry, Grid};
use crate::layout::{HEADER_WITHIN, is_one_of, qualifies};
use crate::marks::Seen;
use crate::number::Mark;
use crate::{Column, FileError, Layout, Place, Problem, Row, delimited, strays};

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
    pub(crate) grid: Grid,
    header: Header,
    columns: Vec<Column>,
    /// How many cells a row needs to reach the last column that is not for notes.
    pub(crate) width: u32,
    /// Indices into the grid.
    rows: Vec<u32>,
    /// The decimal mark that goes with the file's separator, if it has one.
    pub(crate) usual_mark: Option<Mark>,
    pub(crate) seen: OnceCell<Vec<Seen>>,
}

enum Header {
    /// An index into the grid.
    Row(usize),
    /// The table is a lone column, which goes by this name whatever its heading.
    List(String),
}

impl Table {
    /// Reads a file. `BOOK.xlsx#SHEET` chooses a sheet.
    pub fn read(path: &Path, layout: Layout) -> Result<Self, FileError> {
        let (path, sheet) = split_off_sheet(path);
        let (bytes, place) = (read_bytes(path)?, Place::file(path));
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(place.error(Problem::OldWorkbook));
        }
        if sheet.is_none() && !bytes.starts_with(b"PK\x03\x04") {
            let (grid, separator) = delimited::read(&decode(&bytes), layout, &place)?;
            return Self::new(place, grid, layout, Some(separator));
        }
        #[cfg(not(feature = "xlsx"))]
        return Err(place.error(Problem::NeedsXlsxFeature));
        #[cfg(feature = "xlsx")]
        Self::from_workbook(&bytes, sheet, layout, place)
    }

    #[cfg(feature = "xlsx")]
    fn from_workbook(
        bytes: &[u8],
        sheet: Option<&str>,
        layout: Layout,
        mut place: Place,
    ) -> Result<Self, FileError> {
        let sheet = crate::workbook::read(bytes, sheet, layout, &place)?;
        place.sheet = Some(sheet.name);
        let mut table = Self::new(place, sheet.grid, layout, None)?;
        for column in &mut table.columns {
            let number = column.position.saturating_add(1);
            column.is_hidden = sheet.hidden_columns.iter().any(|range| range.contains(&number));
        }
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
            let found = Vec::from_iter(widest.into_iter().flat_map(|index| grid.texts(index)));
            return Err(place.error(no_column(name, &found)));
        };
        if header.is_none()
            && first >= 2
            && grid.row_number(first - 2) + 1 == grid.row_number(first - 1)
        {
            let text = excerpt(grid.text(&grid.row(first - 1)[0]));
            let problem = Problem::HeadingOrValue { text, name: name.to_owned() };
            return Err(place.in_row(grid.row_number(first - 1)).error(problem));
        }
        // Tables that were joined end to end repeat their header.
        let is_header = |&i: &usize| header.is_some_and(|top| grid.texts(i).eq(grid.texts(top)));
        let rows = (first..grid.len()).filter(|i| !is_header(i)).map(|i| i as u32).collect();
        let columns = columns(&grid, header, first);
        let last = columns.iter().rfind(|column| !column.is_for_people());
        let table = Self {
            place,
            header: header.map_or_else(|| Header::List(name.to_owned()), Header::Row),
            width: last.map_or(0, |column| column.position.saturating_add(1)),
            usual_mark: match separator.filter(|_| columns.len() > 1) {
                Some(b';') => Some(Mark::Comma),
                Some(b',') => Some(Mark::Point),
                _ => None,
            },
            grid,
            columns,
            rows,
            seen: OnceCell::new(),
        };
        table.check_rows(layout)?;
        Ok(table)
    }

    fn check_rows(&self, layout: Layout) -> Result<(), FileError> {
        if self.rows.is_empty() {
            return Err(self.place.error(Problem::NoRows));
        }
        if let Some(row) = self.rows().find(|row| row.shape().is_hidden) {
            return Err(row.place().error(Problem::HiddenRow));
        }
        strays::check(self, layout)?;
        for row in self.rows() {
            let is_stray = |entry: &&Entry| self.column_at(entry.column).is_none();
            if let Some(entry) = row.entries().iter().find(is_stray) {
                let text = excerpt(self.grid.text(entry));
                let problem = Problem::NoHeading { text, may_be_a_note: row.may_be_a_note() };
                return Err(self.place_of(row.number(), entry.column).error(problem));
            }
        }
        Ok(())
    }

    pub(crate) fn is_header_spaced(&self) -> bool {
        matches!(self.header, Header::Row(index) if self.grid.shape(index).is_spaced)
    }

    fn header_row(&self) -> Option<u32> {
        if let Header::Row(index) = self.header { Some(self.grid.row_number(index)) } else { None }
    }

    pub(crate) fn column_at(&self, position: u32) -> Option<&Column> {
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
        Place { row: self.header_row(), column: Some(column.label()), ..self.place.clone() }
    }

    /// The columns, from the left.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column that has one of these names, if any has. Two such columns are an error.
    ///
    /// Failing that, it is the one with such a name before [brackets](Column::brackets).
    pub fn find(&self, names: &[&str]) -> Result<Option<&Column>, FileError> {
        if let Header::List(name) = &self.header {
            return Ok(self.columns.first().filter(|_| is_one_of(name, names)));
        }
        let fitting = |fits: fn(&str, &[&str]) -> bool| {
            Vec::from_iter(self.columns.iter().filter(|column| fits(&column.heading, names)))
        };
        let exact = fitting(is_one_of);
        let found = if exact.is_empty() { fitting(qualifies) } else { exact };
        match found[..] {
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
            let named = self.columns.iter().filter(|column| column.is_named);
            let found = Vec::from_iter(named.map(Column::heading));
            self.header_error(no_column(names.first().copied().unwrap_or_default(), &found))
        })
    }

    fn header_error(&self, problem: Problem) -> FileError {
        Place { row: self.header_row(), ..self.place.clone() }.error(problem)
    }

    /// The rows that are not blank. There is at least one.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        self.rows.iter().map(|&index| Row { table: self, index: index as usize })
    }
}

/// The columns under `header`, or else the one of a list. The values start in row `first`.
fn columns(grid: &Grid, header: Option<usize>, first: usize) -> Vec<Column> {
    let headings = match header {
        Some(header) => {
            let named = grid.row(header);
            let positions = (first..grid.len()).flat_map(|i| grid.row(i)).map(|it| it.column);
            let row_names = BTreeSet::from_iter(positions.filter(|&it| it < named[0].column));
            let row_names = row_names.into_iter().map(|position| (position, ""));
            Vec::from_iter(row_names.chain(named.iter().map(|it| (it.column, grid.text(it)))))
        }
        None => {
            let above = first.checked_sub(1).and_then(|index| grid.texts(index).next());
            vec![(grid.row(first)[0].column, above.unwrap_or_default())]
        }
    };
    let column = |(index, (position, heading)): (usize, (u32, &str))| Column {
        index,
        position,
        heading: heading.to_owned(),
        is_named: header.is_some() && !heading.is_empty(),
        is_hidden: false,
    };
    headings.into_iter().enumerate().map(column).collect()
}

fn no_column(name: &str, headings: &[&str]) -> Problem {
    let mut found = if headings.is_empty() { "an empty file".to_owned() } else { listed(headings) };
    if headings.iter().any(|heading| is_garbled(heading)) {
        found += &format!("; {}", Problem::Encoding);
    }
    Problem::NoColumn { expected: name.to_owned(), found }
}

fn split_off_sheet(path: &Path) -> (&Path, Option<&str>) {
    let split = path.to_str().and_then(|text| {
        let end = text.to_ascii_lowercase().rfind(".xlsx#")? + ".xlsx".len();
        Some((Path::new(&text[..end]), Some(&text[end + 1..])))
    });
    split.unwrap_or((path, None))
}
