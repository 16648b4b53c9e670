//! Takes the cells out of an XLSX workbook.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use crate::grid::{Grid, Kind};
use crate::layout::HEADER_WITHIN;
use crate::{FileError, Layout, Place, Problem, same_name};

/// The most that an XLSX workbook may unpack to.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

pub(crate) struct Sheet {
    pub(crate) name: String,
    pub(crate) grid: Grid,
    pub(crate) merged: Vec<Dimensions>,
}

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The sheet of that name, or else the one visible sheet that holds such a table.
pub(crate) fn read(
    bytes: &[u8],
    name: Option<&str>,
    layout: Layout,
    place: &Place,
) -> Result<Sheet, FileError> {
    let read = || {
        check_size(bytes)?;
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let name = match name {
            Some(name) => named(&workbook, name)?,
            None => choose(&mut workbook, layout)?,
        };
        let grid = cells(&mut workbook, &name, usize::MAX)?;
        let merged = workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?;
        Ok(Sheet { name, grid, merged })
    };
    read().map_err(|problem| place.error(problem))
}

fn damaged(error: impl Display) -> Problem {
    Problem::Workbook(error.to_string())
}

fn check_size(bytes: &[u8]) -> Result<(), Problem> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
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

fn choose(workbook: &mut Workbook, layout: Layout) -> Result<String, Problem> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible);
    let (mut fitting, mut first_filled) = (Vec::new(), None);
    for sheet in sheets {
        let start = cells(workbook, &sheet.name, HEADER_WITHIN)?;
        if layout.start(&start).is_some() {
            fitting.push(sheet.name);
        } else if start.len() > 0 {
            first_filled.get_or_insert(sheet.name);
        }
    }
    if fitting.len() > 1 {
        return Err(Problem::SeveralSheets(fitting));
    }
    // A sheet that does not fit is still the best place to say what is missing.
    fitting.pop().or(first_filled).ok_or_else(|| damaged("no visible sheet holds anything"))
}

/// Goes cell by cell, since a range would take memory for every empty cell up to the farthest.
fn cells(workbook: &mut Workbook, sheet: &str, most_rows: usize) -> Result<Grid, Problem> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut grid, mut last) = (Grid::default(), None);
    while grid.len() <= most_rows
        && let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)?
    {
        if last.replace(cell.pos) >= Some(cell.pos) {
            return Err(damaged("its cells are out of order"));
        }
        let (kind, text) = written(cell.value, cell.formula.is_some());
        grid.push(cell.pos.0.saturating_add(1), cell.pos.1, kind, &text);
        // One shared string may stand in any number of cells.
        if grid.bytes_of_text() > MAX_UNPACKED_BYTES {
            return Err(Problem::UnpacksTooLarge(MAX_UNPACKED_BYTES));
        }
    }
    Ok(grid)
}

fn written(value: DataRef, is_formula: bool) -> (Kind, String) {
    match value {
        DataRef::Int(number) => (Kind::Number, number.to_string()),
        DataRef::Float(number) => (Kind::Number, shown(number).to_string()),
        DataRef::Bool(truth) => (Kind::Text, truth.to_string()),
        DataRef::SharedString(text) => (Kind::Text, text.to_owned()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            (Kind::Text, text)
        }
        DataRef::DateTime(time) if time.as_f64() < 0.0 => {
            (Kind::Unusable, "a negative time".to_owned())
        }
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 2.0 => {
            let milliseconds = (time.as_f64() * 86_400_000.0).round() as u64;
            let (minutes, seconds) = (milliseconds / 60_000, (milliseconds % 60_000) as f64 / 1e3);
            let zero = if seconds < 10.0 { "0" } else { "" };
            (Kind::Text, format!("{}:{:02}:{zero}{seconds}", minutes / 60, minutes % 60))
        }
        DataRef::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            (Kind::Unusable, format!("a cell formatted as a date ({year}-{month:02}-{day:02})"))
        }
        DataRef::Error(error) => (Kind::Unusable, format!("the spreadsheet error {error}")),
        DataRef::Empty if is_formula => {
            let text = "a formula with no saved result; open the workbook and save it again";
            (Kind::Unusable, text.to_owned())
        }
        DataRef::Empty => (Kind::Text, String::new()),
    }
}

/// A formula such as `=0.1*3*10` shows 3 and saves 3.0000000000000004, which is no count.
fn shown(number: f64) -> f64 {
    let whole = number.round();
    if (number - whole).abs() <= 4.0 * f64::EPSILON * whole.abs() { whole } else { number }
}
