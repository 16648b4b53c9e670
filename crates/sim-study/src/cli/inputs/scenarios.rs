//! A table of scenarios.

use std::collections::HashSet;
use std::path::Path;

use sim_table::{
    Cell, Column, FileError, Layout, Problem, Row, Table, is_garbled, is_one_of, name_key, words,
};

use crate::model::Model;
use crate::parameters::{Assignment, Value, assign};
use crate::request::Variant;
use crate::sweep::MOST_SCENARIOS;
use crate::{ParameterFault, StudyError};

const NAMES: &[&str] = &["scenario", "scenarios", "scenario_name"];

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
        if ["", names.heading()].contains(&column.heading()) || column.is_commented_out() {
            continue;
        }
        let place = table.place_of_heading(column);
        if is_garbled(column.heading()) {
            return Err(place.error(Problem::Encoding).into());
        }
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
                if column.is_for_people() {
                    continue;
                }
                // Another cell of a row may create a nested key, so that is checked row by row.
                if !column.heading().contains('.')
                    || table.rows().all(|row| row.cell(column).is_empty())
                {
                    return Err(error.into());
                }
                false
            }
            Err(_) => false,
        };
        if column.is_hidden() && table.rows().any(|row| !row.cell(column).is_empty()) {
            let why = "this column is hidden, so it may or may not be meant; to use it, unhide it, \
                       and to leave it out, delete it or start its heading with `#`";
            return Err(place.refuse(why).into());
        }
        settings.push(Setting { column, is_text });
    }
    // `service.mean` changes what `service` has set, wherever their columns stand.
    settings.sort_by_key(|setting| setting.column.heading().matches('.').count());
    let checked = |(at, row): (usize, Row)| {
        let variant = variant(row, names, &settings)?;
        // A later row of this kind cannot be told from a footnote or a subheading.
        let may_be_a_note = || at > 0 || row.is_short() || names_a_group(&variant.name);
        if variant.assignments.is_empty() && may_be_a_note() {
            return Err(row.place().refuse(format_args!(
                "`{:.60}` sets no parameter, like a note; remove the row, or, if it is a scenario \
                 with the defaults, write a default in one of its cells",
                variant.name
            )));
        }
        Ok(variant)
    };
    Ok(table.rows().enumerate().map(checked).collect::<Result<_, _>>()?)
}

/// Whether it is worded as a subtitle is, like `Night options`.
fn names_a_group(name: &str) -> bool {
    const GROUPS: [&str; 5] = ["scenarios", "options", "alternatives", "variants", "plans"];
    words(name).any(|word| is_one_of(word, &GROUPS))
}

fn variant(row: Row, names: &Column, settings: &[Setting]) -> Result<Variant, FileError> {
    let name = row.cell(names);
    if name.is_empty() {
        return Err(name.expected("the scenario's name"));
    }
    let assignment = |(setting, cell): (&Setting, Cell)| {
        let numeral = if setting.is_text { None } else { cell.numeral()? };
        // The parameter decides whether it takes a percentage, as with `--set`.
        let numeral =
            numeral.map(|it| if cell.is_percentage() { it.replace("e-2", "%") } else { it });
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
