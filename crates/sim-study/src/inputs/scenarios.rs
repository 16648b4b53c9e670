//! A table of scenarios.

use std::collections::HashSet;
use std::path::Path;

use sim_table::{Cell, Column, FileError, Layout, Row, Table, name_key, same_name};

use crate::model::Model;
use crate::parameters::{Assignment, Value, assign};
use crate::plan::MOST_SCENARIOS;
use crate::request::Variant;
use crate::{ParameterFault, StudyError};

const NAMES: &[&str] = &["scenario", "scenarios", "scenario_name"];
/// Headings of columns that are for people, unless the model has such a parameter.
const NOTES: &[&str] =
    &["note", "notes", "comment", "comments", "remark", "remarks", "description"];

/// A column that sets a parameter.
struct Setting<'a> {
    column: &'a Column,
    /// Whether the parameter is text, which is not to be read as a number.
    is_text: bool,
}

pub(super) fn table(path: &Path) -> Result<Table, FileError> {
    let table = Table::read(path, Layout::With(NAMES))?;
    if let Some(row) = table.rows().nth(MOST_SCENARIOS) {
        return Err(row.place().refuse(StudyError::TooManyScenarios { most: MOST_SCENARIOS }));
    }
    Ok(table)
}

/// A scenario for each row. `shared` is what all of them start from, on top of `defaults`.
pub(super) fn variants(
    table: &Table,
    model: &dyn Model,
    defaults: &Value,
    shared: &[Assignment],
) -> Result<Vec<Variant>, StudyError> {
    let names = table.column(NAMES)?;
    let (mut settings, mut keys) = (Vec::new(), HashSet::new());
    for column in table.columns() {
        if column.heading() == names.heading() || column.heading().starts_with('#') {
            continue;
        }
        let place = table.place_of_heading(column);
        if !keys.insert(String::from_iter(name_key(column.heading()))) {
            return Err(place.refuse("an earlier column sets the same parameter").into());
        }
        // Only text takes this and gives it back unchanged.
        const PROBE: &str = "01.50";
        let probe = Assignment::text(column.heading(), PROBE, place.to_string());
        let assignments = Vec::from_iter(shared.iter().chain([&probe]));
        let is_text = match assign(defaults, &assignments, "", |tree| model.case(tree)) {
            Ok((_, taken)) => taken.to_string().contains(&format!("{PROBE:?}")),
            Err(error) if matches!(error.fault, ParameterFault::UnknownKey { .. }) => {
                if NOTES.iter().any(|note| same_name(note, column.heading())) {
                    continue;
                }
                // A cell beside it may bring a nested key about, which only its row can show.
                if !column.heading().contains('.')
                    || table.rows().all(|row| row.cell(column).is_empty())
                {
                    return Err(error.into());
                }
                false
            }
            Err(_) => false,
        };
        settings.push(Setting { column, is_text });
    }
    // `service.mean` changes what `service` has set, wherever their columns stand.
    settings.sort_by_key(|setting| setting.column.heading().matches('.').count());
    let variants = table.rows().map(|row| variant(row, names, &settings));
    let variants = variants.collect::<Result<Vec<_>, _>>()?;
    match footnote(table, &variants) {
        Some(row) => {
            let why = "this changes nothing and stands apart, like a footnote; remove it, or move it up if it is a scenario";
            Err(row.place().refuse(why).into())
        }
        None => Ok(variants),
    }
}

/// A row below the table proper, which would pass for a scenario with the defaults.
fn footnote<'a>(table: &'a Table, variants: &[Variant]) -> Option<Row<'a>> {
    let last_change = variants.iter().rposition(|variant| !variant.assignments.is_empty())?;
    let rows = Vec::from_iter(table.rows());
    let gap = |at: usize| if at == 0 { 1 } else { rows[at].number() - rows[at - 1].number() };
    let is_apart =
        |&at: &usize| gap(at) > gap(at - 1) || !variants[at].name.contains(char::is_alphanumeric);
    (last_change + 1..rows.len()).find(is_apart).map(|at| rows[at])
}

fn variant(row: Row, names: &Column, settings: &[Setting]) -> Result<Variant, FileError> {
    let name = row.cell(names);
    if name.is_empty() {
        return Err(name.expected("the scenario's name"));
    }
    let assignment = |(setting, cell): (&Setting, Cell)| {
        let numeral = if setting.is_text { None } else { cell.numeral()? };
        let text = numeral.as_deref().map_or_else(|| cell.text(), Ok)?;
        Ok(Assignment::text(setting.column.heading(), text, cell.place().to_string()))
    };
    let cells = settings.iter().map(|setting| (setting, row.cell(setting.column)));
    Ok(Variant {
        name: Vec::from_iter(name.text()?.lines().map(str::trim)).join(" "),
        assignments: cells
            .filter(|(_, cell)| !cell.is_empty())
            .map(assignment)
            .collect::<Result<_, _>>()?,
        origin: row.place().to_string(),
    })
}
