//! A model's own logs, as CSV.

use std::collections::BTreeSet;
use std::io;

use serde_json::{Map, Value};

use super::Results;
use super::export::with_cause;
use crate::cell::as_text;

/// The columns that every log starts with.
const OWN: [&str; 2] = ["scenario", "replication"];

/// A row's scenario, its replication and its values.
type Row<'a> = (&'a str, u64, Map<String, Value>);

impl Results {
    /// The names of the model's logs, in alphabetical order.
    pub fn log_names(&self) -> impl Iterator<Item = &str> {
        let logs = self.scenarios().flat_map(|scenario| scenario.logs());
        BTreeSet::from_iter(logs.map(|(_, log)| &*log.name)).into_iter()
    }

    /// Writes `scenario,replication` and then the fields of each row of the log called `name`. The
    /// fields of a nested struct are columns such as `bed.ward`.
    pub fn write_log_csv(&self, name: &str, to: impl io::Write) -> io::Result<()> {
        let columns = self.log_columns(name, |_, _| Some(()))?;
        let mut csv = csv::Writer::from_writer(to);
        let headings = columns.iter().map(|it| as_text(&heading(&it.0)).into_owned());
        csv.write_record(OWN.map(str::to_owned).into_iter().chain(headings)).map_err(with_cause)?;
        for row in self.log_rows(name) {
            let (scenario, replication, cells) = row?;
            let fields = columns.iter().map(|(column, _)| match cells.get(column) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => as_text(text).into_owned(),
                Some(other) => other.to_string(),
            });
            let own = [as_text(scenario).into_owned(), replication.to_string()];
            csv.write_record(own.into_iter().chain(fields)).map_err(with_cause)?;
        }
        csv.flush()
    }

    pub(super) fn log_rows(&self, name: &str) -> impl Iterator<Item = io::Result<Row<'_>>> {
        self.scenarios().flat_map(move |scenario| {
            let logs = scenario.logs().filter(move |(_, log)| log.name == name);
            logs.flat_map(move |(replication, log)| {
                log.rows().map(move |row| Ok((scenario.name(), replication, cells(row?))))
            })
        })
    }

    /// A log's columns, each with what `fold` makes of its values. Rows may differ in their fields,
    /// as the variants of an enum do.
    pub(super) fn log_columns<T: Copy>(
        &self,
        name: &str,
        fold: impl Fn(Option<T>, &Value) -> Option<T>,
    ) -> io::Result<Vec<(String, Option<T>)>> {
        let (mut columns, mut places) = (Vec::new(), hashbrown::HashMap::new());
        for row in self.log_rows(name) {
            for (column, value) in row?.2 {
                let at = *places.entry(column).or_insert_with_key(|column| {
                    columns.push((column.clone(), None));
                    columns.len() - 1
                });
                columns[at].1 = fold(columns[at].1, &value);
            }
        }
        Ok(columns)
    }
}

/// The heading of a row's field, which must not be that of a column that every log has.
pub(super) fn heading(field: &str) -> String {
    if OWN.contains(&field) { format!("row.{field}") } else { field.to_owned() }
}

/// A row's values under their columns. A tuple's are numbered, and a lone value is `value`.
fn cells(row: Value) -> Map<String, Value> {
    let mut cells = Map::new();
    match row {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(key, it)| flatten(key, it, &mut cells))
        }
        Value::Array(items) => {
            (1..).zip(items).for_each(|(at, it)| flatten(format!("{at}"), it, &mut cells))
        }
        lone => flatten("value".to_owned(), lone, &mut cells),
    }
    cells
}

fn flatten(column: String, value: Value, cells: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(key, it)| flatten(format!("{column}.{key}"), it, cells))
        }
        value => _ = cells.insert(column, value),
    }
}
