//! Networks from tables of links or of distances.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use sim_core::TimeBase;
use sim_move::{Network, NetworkError};
use sim_table::{Cell, Column, FileError, Layout, Problem, Row, Table};

use crate::FromFile;

const FROM: &[&str] = &["from", "origin"];
const TO: &[&str] = &["to", "destination"];

/// Reads a row for each link, a row for each distance, or a square table of distances.
impl FromFile for Network {
    fn read(path: &Path, _: TimeBase) -> Result<Self, FileError> {
        let table = match Table::read(path, Layout::With(TO)) {
            Ok(table) => table,
            Err(error) if has_no_header(&error) => {
                let table = Table::read(path, Layout::Any);
                let table =
                    table.map_err(|other| if has_no_header(&other) { error } else { other })?;
                let why = "expected the columns `from`, `to` and `length` or `distance`, or else a \
                           square table whose rows and columns have the names of the places";
                return square(&table, row_names(&table).ok_or_else(|| table.place().refuse(why))?);
            }
            Err(error) => return Err(error),
        };
        let ends = (table.column(FROM)?, table.column(TO)?);
        match (table.find(&["length"])?, table.find(&["distance"])?) {
            (None, Some(distance)) => pairs(&table, ends, distance),
            _ => links(&table, ends),
        }
    }

    const NEEDS_TIME_BASE: bool = false;
}

fn has_no_header(error: &FileError) -> bool {
    matches!(error.problem(), Problem::NoColumn { .. })
}

/// The places that a file has named, by their names in small letters.
#[derive(Default)]
struct Names<'a>(HashMap<String, &'a str>);

impl<'a> Names<'a> {
    /// The place in a cell. Two spellings would silently be two places.
    fn read(&mut self, cell: Cell<'a>) -> Result<&'a str, FileError> {
        let name = Some(cell.text()?).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| cell.expected("the name of a place"))?;
        match *self.0.entry(name.to_lowercase()).or_insert(name) {
            other if other == name => Ok(name),
            other => Err(cell.place().refuse(format_args!("`{name}` is also spelled `{other}`"))),
        }
    }
}

/// A row's cell in a column that the table may not have, unless that holds no value.
fn given<'a>(row: Row<'a>, column: Option<&'a Column>) -> Option<Cell<'a>> {
    column.map(|column| row.cell(column)).filter(|cell| !cell.is_missing())
}

/// Refuses any other column, since a mistyped `capacity` or `one_way` would change the results.
fn only(table: &Table, known: &[Option<&Column>], names: &str) -> Result<(), FileError> {
    let is_known = |column: &Column| known.iter().flatten().any(|it| std::ptr::eq(*it, column));
    let is_skipped = |column: &Column| column.is_for_people() || column.heading().is_empty();
    match table.columns().iter().find(|column| !is_known(column) && !is_skipped(column)) {
        None => Ok(()),
        Some(column) => Err(table.place_of_heading(column).refuse(format_args!(
            "the columns of this table are {names}; start a heading with `#` to skip its column"
        ))),
    }
}

/// A row with no `to` describes the place `from`.
fn links(table: &Table, (from, to): (&Column, &Column)) -> Result<Network, FileError> {
    let (length, one_way) = (table.column(&["length"])?, table.find(&["one_way", "oneway"])?);
    let (capacity, x, y) = (table.find(&["capacity"])?, table.find(&["x"])?, table.find(&["y"])?);
    let known = [Some(from), Some(to), Some(length), one_way, capacity, x, y];
    only(table, &known, "`from`, `to`, `length`, `one_way`, `capacity`, `x` and `y`")?;

    let (mut network, mut names) = (Network::new(), Names::default());
    let is_place =
        |row: &Row| given(*row, Some(to)).is_none() && given(*row, Some(length)).is_none();
    let (places, links): (Vec<_>, Vec<_>) = table.rows().partition(is_place);
    for row in links {
        let refuse = |error| row.place().refuse(error);
        let (from, to) = (names.read(row.cell(from))?, names.read(row.cell(to))?);
        let is_one_way = given(row, one_way).map_or(Ok(false), |cell| cell.truth())?;
        network.try_link(from, to, row.cell(length).number()?, is_one_way).map_err(refuse)?;
        if let Some(cell) = given(row, capacity) {
            network.try_link_capacity(from, to, cell.count()?).map_err(refuse)?;
        }
        if let Some(cell) = given(row, x).or(given(row, y)) {
            return Err(cell
                .place()
                .refuse("a position belongs in a row of its own, with no `to`"));
        }
    }
    let mut rows = HashMap::new();
    for row in places {
        let (place, refuse) = (names.read(row.cell(from))?, |error| row.place().refuse(error));
        if let Some(first) = rows.insert(place, row.number()) {
            return Err(row
                .place()
                .refuse(format_args!("row {first} describes `{place}` already")));
        }
        let (capacity, has_position) =
            (given(row, capacity), given(row, x).or(given(row, y)).is_some());
        if let Some(cell) = capacity {
            network.try_place_capacity(place, cell.count()?).map_err(refuse)?;
        } else if !has_position {
            return Err(row.cell(to).expected("the name of a place"));
        }
        if has_position {
            let [x, y] = [&["x"], &["y"]].map(|name| row.cell(table.column(name)?).number());
            network.try_position(place, x?, y?).map_err(refuse)?;
        }
    }
    Ok(network)
}

fn pairs(
    table: &Table,
    (from, to): (&Column, &Column),
    distance: &Column,
) -> Result<Network, FileError> {
    let names = "`from`, `to` and `distance`, or for links `length` in the place of `distance`";
    only(table, &[Some(from), Some(to), Some(distance)], names)?;
    let (mut names, mut cells) = (Names::default(), Vec::new());
    for row in table.rows() {
        cells.push((names.read(row.cell(from))?, names.read(row.cell(to))?, row.cell(distance)));
    }
    distances(table, &cells, "; if the rows are links, call the column `length`")
}

/// The column that names the rows of a square table: some of its cells are headings too.
fn row_names(table: &Table) -> Option<&Column> {
    let headings =
        HashSet::<String>::from_iter(table.columns().iter().map(|it| it.heading().to_lowercase()));
    let is_heading = |cell: Cell| !cell.is_empty() && headings.contains(&cell.raw().to_lowercase());
    let count = |column: &&Column| table.rows().filter(|row| is_heading(row.cell(column))).count();
    // Places may be numbered, and then some distances look like them.
    table.columns().iter().rev().max_by_key(count).filter(|column| count(column) > 0)
}

fn square(table: &Table, row_names: &Column) -> Result<Network, FileError> {
    let (mut names, mut cells) = (Names::default(), Vec::new());
    let rows = table.rows().map(|row| Ok((names.read(row.cell(row_names))?, row)));
    let rows = rows.collect::<Result<Vec<_>, FileError>>()?;
    let is_place = |it: &&Column| !std::ptr::eq(*it, row_names) && !it.is_for_people();
    let spelled = |heading| names.0.get(&str::to_lowercase(heading)).copied().unwrap_or(heading);
    let columns = Vec::from_iter(
        table.columns().iter().filter(is_place).map(|it| (spelled(it.heading()), it)),
    );
    for (from, row) in rows {
        let all = columns.iter().map(|&(to, column)| (from, to, row.cell(column)));
        cells.extend(all.filter(|(.., cell)| !cell.is_missing() && cell.raw() != "-"));
    }
    distances(table, &cells, "")
}

/// A network from the cell of each pair. `advice` is for a table that lacks one.
fn distances(
    table: &Table,
    cells: &[(&str, &str, Cell)],
    advice: &str,
) -> Result<Network, FileError> {
    let number = |&(from, to, cell): &(_, _, Cell)| Ok((from, to, cell.number()?));
    let pairs = cells.iter().map(number).collect::<Result<Vec<(&str, &str, f64)>, FileError>>()?;
    // A fault in a pair is found as that pair is taken.
    let mut taken = 0;
    match Network::try_distances(pairs.into_iter().inspect(|_| taken += 1)) {
        Ok(network) => Ok(network),
        Err(error @ NetworkError::MissingDistance { .. }) => {
            Err(table.place().refuse(format_args!("{error}{advice}")))
        }
        Err(error) => Err(cells[taken - 1].2.place().refuse(error)),
    }
}
