//! Makes a table of a file, and checks its rows.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use crate::body::Body;
use crate::error::excerpt;
use crate::files::{decode, read_bytes};
use crate::grid::{Entry, Grid};
use crate::layout::HEADER_WITHIN;
use crate::number::Mark;
use crate::table::{Header, no_column};
use crate::{Column, FileError, Layout, Place, Problem, Table, delimited, strays};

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
        for column in &mut table.body.columns {
            let number = column.position.saturating_add(1);
            column.is_hidden = sheet.hidden_columns.iter().any(|range| range.contains(&number));
        }
        // All but the first of merged cells are empty, which is not how they look.
        let row_number = |index: &u32| table.body.grid.row_number(*index as usize);
        let reaches_a_row = |first: u32, last: u32| {
            let next = table.body.rows.partition_point(|index| row_number(index) <= first);
            table.body.rows.get(next).is_some_and(|index| row_number(index) - 1 <= last)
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
        let body = Body {
            place,
            width: last.map_or(0, |column| column.position.saturating_add(1)),
            usual_mark: match separator.filter(|_| columns.len() > 1) {
                Some(b';') => Some(Mark::Comma),
                Some(b',') => Some(Mark::Point),
                _ => None,
            },
            orders: vec![OnceCell::new(); columns.len()],
            grid,
            columns,
            rows,
            seen: OnceCell::new(),
        };
        let table = Self {
            header: header.map_or_else(|| Header::List(name.to_owned()), Header::Row),
            body,
        };
        table.check_rows(layout)?;
        Ok(table)
    }

    fn check_rows(&self, layout: Layout) -> Result<(), FileError> {
        if self.body.rows.is_empty() {
            return Err(self.body.place.error(Problem::NoRows));
        }
        if let Some(row) = self.rows().find(|row| row.shape().is_hidden) {
            return Err(row.place().error(Problem::HiddenRow));
        }
        strays::check(self, layout)?;
        for row in self.rows() {
            let is_stray = |entry: &&Entry| self.body.column_at(entry.column).is_none();
            if let Some(entry) = row.entries().iter().find(is_stray) {
                let text = excerpt(self.body.grid.text(entry));
                let problem =
                    Problem::NoHeading { text, may_be_a_note: self.body.may_be_a_note(row.index) };
                return Err(self.place_of(row.number(), entry.column).error(problem));
            }
        }
        Ok(())
    }

    fn place_of(&self, row: u32, position: u32) -> Place {
        let number = || (u64::from(position) + 1).to_string();
        let column = self.body.column_at(position).map_or_else(number, Column::label);
        Place { column: Some(column), ..self.body.place.in_row(row) }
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

fn split_off_sheet(path: &Path) -> (&Path, Option<&str>) {
    let split = path.to_str().and_then(|text| {
        let end = text.to_ascii_lowercase().rfind(".xlsx#")? + ".xlsx".len();
        Some((Path::new(&text[..end]), Some(&text[end + 1..])))
    });
    split.unwrap_or((path, None))
}
