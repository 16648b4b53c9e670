//! A TOML file of parameters.

use std::path::Path;

use serde::Deserialize;
use sim_table::{FileError, Place, Problem, is_garbled, read_text};
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::parameters::{self, Assignment, Table, Value};

/// What the file sets. `defaults` shows which of its tables are groups of parameters.
pub(super) fn assignments(path: &Path, defaults: &Value) -> Result<Vec<Assignment>, FileError> {
    // TOML knows no lone carriage return.
    let text = read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(Place::file(path).refuse("the file is empty"));
    }
    let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let mut file = File { path, line_starts, assignments: Vec::new() };
    let table = DeTable::parse(&text).map_err(|error| {
        let Some(span) = error.span() else { return Place::file(path).refuse(error.message()) };
        let place = file.place(span.start);
        let line = text.lines().nth(file.line(span.start)).unwrap_or_default().trim();
        if is_garbled(line) {
            return place.error(Problem::Encoding);
        }
        let cause = match text.get(span.start..) {
            Some(rest) if rest.starts_with('\u{a0}') => "TOML takes no no-break space here",
            _ => error.message(),
        };
        place.refuse(format_args!("{cause}, in `{line:.80}`"))
    })?;
    file.add(None, table.into_inner(), defaults)?;
    Ok(file.assignments)
}

struct File<'a> {
    path: &'a Path,
    /// Of every line but the first.
    line_starts: Vec<usize>,
    assignments: Vec<Assignment>,
}

impl File<'_> {
    /// From 0.
    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn place(&self, offset: usize) -> Place {
        Place { line: Some(self.line(offset) as u32 + 1), ..Place::file(self.path) }
    }

    /// Takes a group apart key by key, so that an error can name the very line.
    fn add(
        &mut self,
        group: Option<&str>,
        table: DeTable,
        defaults: &Value,
    ) -> Result<(), FileError> {
        let known = if let Value::Table(known) = defaults { known } else { &Table::default() };
        let mut entries = Vec::from_iter(table);
        entries.sort_by_key(|(name, _)| name.span().start);
        let mut taken = vec![false; known.len()];
        for (name, value) in entries {
            let (place, name) = (self.place(name.span().start), name.into_inner());
            let at = parameters::place(known, &name);
            let key = group.map_or_else(|| name.to_string(), |group| format!("{group}.{name}"));
            if at.is_some_and(|at| std::mem::replace(&mut taken[at], true)) {
                return Err(place.refuse(format_args!("`{key}` is set twice")));
            }
            let at = at.filter(|_| !name.contains('.'));
            // A table with one key may be a variant of an enum, which is replaced whole.
            if let Some(inner @ Value::Table(fields)) = at.map(|at| &known[at])
                && let (2.., DeValue::Table(table)) = (fields.len(), value.get_ref())
            {
                self.add(Some(&key), table.clone(), inner)?;
                continue;
            }
            let value = Value::deserialize(ValueDeserializer::from(value));
            let value = value.map_err(|error| place.refuse(error.message()))?;
            if is_garbled(&name) || is_garbled(&value.to_string()) {
                return Err(place.error(Problem::Encoding));
            }
            // A key that the defaults lack may be a new entry in a map.
            let (key, value) = match (group, at) {
                (Some(group), None) => {
                    (group.to_owned(), Value::Table(Table::of(name.into_owned(), value)))
                }
                _ => (key, value),
            };
            self.assignments.push(Assignment { key, value, origin: place.to_string().into() });
        }
        Ok(())
    }
}
