//! Takes the cells out of an XLSX workbook.

mod markup;
mod value;

use std::io::{self, Cursor, Read};
use std::ops::RangeInclusive;

use calamine::{Dimensions, Reader, SheetType, SheetVisible, Xlsx};

use self::markup::{Archive, Markup, damaged};
use crate::grid::{Grid, Shape};
use crate::layout::HEADER_WITHIN;
use crate::{FileError, Layout, Place, Problem, same_name};

/// The most that an XLSX workbook may unpack to.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

pub(crate) struct Sheet {
    pub(crate) name: String,
    pub(crate) grid: Grid,
    pub(crate) merged: Vec<Dimensions>,
    /// Counted from 1.
    pub(crate) hidden_columns: Vec<RangeInclusive<u32>>,
}

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// One file, open for calamine and for [`Markup`].
struct Book<'a> {
    workbook: Workbook<'a>,
    archive: Archive<'a>,
}

/// The sheet of that name, or else the one visible sheet that holds such a table.
pub(crate) fn read(
    bytes: &[u8],
    name: Option<&str>,
    layout: Layout,
    place: &Place,
) -> Result<Sheet, FileError> {
    let read = || {
        let mut archive = Archive::new(Cursor::new(bytes)).map_err(damaged)?;
        check_size(&mut archive)?;
        let mut book = Book { workbook: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, archive };
        let name = match name {
            Some(name) => named(&book.workbook, name)?,
            None => choose(&mut book, layout)?,
        };
        let merged = book.workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?;
        Ok(Sheet { merged, ..cells(&mut book, name, usize::MAX)? })
    };
    read().map_err(|problem| place.error(problem))
}

fn check_size(archive: &mut Archive) -> Result<(), Problem> {
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        // The stated size refuses at once, but it may be false.
        let size = match part.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(damaged)?,
        };
        room = room.checked_sub(size).ok_or(Problem::UnpacksTooLarge(MAX_UNPACKED_BYTES))?;
    }
    Ok(())
}

fn named(workbook: &Workbook, name: &str) -> Result<String, Problem> {
    let sheets = workbook.sheet_names();
    let exact = sheets.iter().find(|sheet| *sheet == name);
    let found = exact.or_else(|| sheets.iter().find(|sheet| same_name(sheet, name))).cloned();
    found.ok_or_else(|| Problem::NoSheet { name: name.to_owned(), sheets })
}

fn choose(book: &mut Book, layout: Layout) -> Result<String, Problem> {
    let mut sheets = book.workbook.sheets_metadata().to_vec();
    sheets.retain(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible);
    let (mut fitting, mut first_filled) = (Vec::new(), None);
    for sheet in sheets {
        let Sheet { name, grid: start, .. } = cells(book, sheet.name, HEADER_WITHIN)?;
        if layout.start(&start).is_some() {
            fitting.push(name);
        } else if start.len() > 0 {
            first_filled.get_or_insert(name);
        }
    }
    if fitting.len() > 1 {
        return Err(Problem::SeveralSheets(fitting));
    }
    // A sheet that does not fit is still the best place to say what is missing.
    fitting.pop().or(first_filled).ok_or_else(|| damaged("no visible sheet holds anything"))
}

/// Goes cell by cell, since a range would take memory for every empty cell up to the farthest.
fn cells(book: &mut Book, name: String, most_rows: usize) -> Result<Sheet, Problem> {
    let mut reader = book.workbook.worksheet_cells_reader(&name).map_err(damaged)?;
    let mut markup = Markup::of_sheet(&mut book.archive, &name)?;
    let percentages = Vec::from_iter(reader.styles().iter().map(value::shows_a_percentage));
    let (mut grid, mut last) = (Grid::default(), None);
    while grid.len() <= most_rows
        && let Some(cell) = reader.next_cell_with_formula().map_err(damaged)?
    {
        if last.replace(cell.pos) >= Some(cell.pos) {
            return Err(damaged("its cells are out of order"));
        }
        let (row, column) = (cell.pos.0.saturating_add(1), cell.pos.1);
        let is_percentage = percentages.get(markup.next_cell()?) == Some(&true);
        let (kind, text) = value::written(cell, is_percentage, markup.awaits_calculation);
        let shape = Shape { cells: u32::MAX, is_spaced: false, is_hidden: markup.is_row_hidden };
        grid.push(row, shape, column, kind, &text);
        // One shared string may stand in any number of cells.
        if grid.bytes_of_text() > MAX_UNPACKED_BYTES {
            return Err(Problem::UnpacksTooLarge(MAX_UNPACKED_BYTES));
        }
    }
    Ok(Sheet { name, grid, merged: Vec::new(), hidden_columns: markup.hidden_columns })
}
