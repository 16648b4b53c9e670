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
    let checked = |(at, row): (usize, Row)| {
        let variant = variant(row, names, &settings)?;
        // Nothing tells such a row from a footnote or a subheading.
        if at > 0 && variant.assignments.is_empty() {
            return Err(row.place().refuse(format_args!(
                "`{:.60}` sets no parameter, like a note; remove the row, or, if it is a scenario \
                 with the defaults, make it the first or write a default in one of its cells",
                variant.name
            )));
        }
        Ok(variant)
    };
    Ok(table.rows().enumerate().map(checked).collect::<Result<_, _>>()?)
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
