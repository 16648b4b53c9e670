//! A model's own logs, as CSV.

use std::collections::BTreeSet;
use std::io;

use serde_json::{Map, Value};

use super::Results;
use super::export::with_cause;
use crate::cell::as_text;

/// The columns that every log starts with.
const OWN: [&str; 2] = ["scenario", "replication"];

impl Results {
    /// The names of the model's logs, in alphabetical order.
    pub fn log_names(&self) -> impl Iterator<Item = &str> {
        let logs = self.scenarios().flat_map(|scenario| scenario.logs());
        BTreeSet::from_iter(logs.map(|(_, log)| &*log.name)).into_iter()
    }

    /// Writes `scenario,replication` and then the fields of each row of the log called `name`. The
    /// fields of a nested struct are columns such as `bed.ward`.
    pub fn write_log_csv(&self, name: &str, to: impl io::Write) -> io::Result<()> {
        let rows = || {
            self.scenarios().flat_map(|scenario| {
                let logs = scenario.logs().filter(|(_, log)| log.name == name);
                logs.flat_map(move |(replication, log)| {
                    log.rows()
                        .map(move |row| row.map(|row| (scenario.name(), replication, cells(row))))
                })
            })
        };
        // Rows may differ in their fields, as the variants of an enum do.
        let mut columns = Map::new();
        for row in rows() {
            let (_, _, cells) = row?;
            columns.extend(cells.into_iter().map(|(column, _)| (column, Value::Null)));
        }

        let mut csv = csv::Writer::from_writer(to);
        let heading = |column: &String| match OWN.contains(&&**column) {
            true => format!("row.{column}"),
            false => as_text(column).into_owned(),
        };
        let headings = OWN.map(str::to_owned).into_iter().chain(columns.keys().map(heading));
        csv.write_record(headings).map_err(with_cause)?;
        for row in rows() {
            let (scenario, replication, cells) = row?;
            let fields = columns.keys().map(|column| match cells.get(column) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => as_text(text).into_owned(),
                Some(other) => other.to_string(),
            });
            let own = [as_text(scenario).into_owned(), replication.to_string()];
            csv.write_record(own.into_iter().chain(fields)).map_err(with_cause)?;
        }
        csv.flush()
    }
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
