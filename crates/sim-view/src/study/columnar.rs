//! The large tables as Parquet: each replication's values, and the model's logs.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;
use serde_json::Value;

use super::Results;
use super::export::period_label;
use super::logs::heading;

/// The rows that are held in memory and written together.
const GROUP: usize = 1 << 17;
const TEXT: Physical = Physical::BYTE_ARRAY;

/// Writes a table of these columns. `write` gives each of them in turn for some of the rows.
fn write_table<W: Write + Send, Row>(
    to: W,
    columns: &[(&str, Physical)],
    mut rows: impl Iterator<Item = io::Result<Row>>,
    write: impl Fn(&mut SerializedRowGroupWriter<'_, W>, &[Row]) -> Result<(), ParquetError>,
) -> io::Result<()> {
    let field = |&(name, physical): &(&str, Physical)| {
        let field =
            Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
        field
            .with_logical_type((physical == TEXT).then_some(LogicalType::String))
            .build()
            .map(Arc::new)
    };
    let fields = columns.iter().map(field).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(to, Arc::new(schema), Arc::new(properties))?;
    loop {
        let chunk = rows.by_ref().take(GROUP).collect::<io::Result<Vec<_>>>()?;
        if chunk.is_empty() {
            return Ok(file.close().map(drop)?);
        }
        let mut group = file.next_row_group()?;
        write(&mut group, &chunk)?;
        group.close()?;
    }
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<(), ParquetError> {
    let mut is_there = Vec::new();
    let values =
        Vec::from_iter(cells.inspect(|cell| is_there.push(cell.is_some().into())).flatten());
    let mut column = group.next_column()?.expect("the schema has each column that is written");
    column.typed::<T>().write_batch(&values, Some(&is_there), None)?;
    column.close()
}

/// The narrowest type that holds `value` and the values of a column so far.
fn widened(so_far: Option<Physical>, value: &Value) -> Option<Physical> {
    let own = match value {
        Value::Null => return so_far,
        Value::Bool(_) => Physical::BOOLEAN,
        _ if value.is_i64() => Physical::INT64,
        // A whole number past those of 64 bits with a sign would lose digits as a double.
        _ if value.is_f64() => Physical::DOUBLE,
        _ => TEXT,
    };
    Some(match (so_far.unwrap_or(own), own) {
        (before, own) if before == own => own,
        (Physical::INT64 | Physical::DOUBLE, Physical::INT64 | Physical::DOUBLE) => {
            Physical::DOUBLE
        }
        _ => TEXT,
    })
}

impl Results {
    /// Writes the columns of [`write_replications_csv`](Self::write_replications_csv) as Parquet.
    /// The rows go output by output within each scenario, and names are as the model has them.
    pub fn write_replications_parquet(&self, to: impl Write + Send) -> io::Result<()> {
        let (batches, has_periods) = (self.design().batches, self.has_periods());
        let mut columns = vec![("scenario", TEXT), ("replication", Physical::INT64)];
        columns.extend(batches.map(|_| ("batch", Physical::INT64)));
        columns.push(("output", TEXT));
        columns.extend(has_periods.then_some(("period", TEXT)));
        columns.push(("value", Physical::DOUBLE));

        let scenarios = Vec::from_iter(self.scenarios().map(|it| ByteArray::from(it.name())));
        let outputs = Vec::from_iter(self.columns().map(|it| ByteArray::from(it.whole_name())));
        let periods =
            self.columns().map(|it| it.period().map(|_| ByteArray::from(period_label(it))));
        let periods = Vec::from_iter(periods);
        // A scenario's place, a run or batch from 0, an output's place, and the value.
        let rows = self.scenarios().flat_map(|scenario| {
            self.columns().enumerate().flat_map(move |(output, column)| {
                let values = scenario.values(column.name()).enumerate();
                values.filter_map(move |(run, it)| {
                    Some(Ok((scenario.place(), run as i64, output, it?)))
                })
            })
        });
        let each = batches.unwrap_or(1) as i64;
        write_table(to, &columns, rows, |group, rows| {
            write_column::<ByteArrayType>(
                group,
                rows.iter().map(|it| Some(scenarios[it.0].clone())),
            )?;
            write_column::<Int64Type>(group, rows.iter().map(|it| Some(it.1 / each + 1)))?;
            if batches.is_some() {
                write_column::<Int64Type>(group, rows.iter().map(|it| Some(it.1 % each + 1)))?;
            }
            write_column::<ByteArrayType>(
                group,
                rows.iter().map(|it| Some(outputs[it.2].clone())),
            )?;
            if has_periods {
                write_column::<ByteArrayType>(group, rows.iter().map(|it| periods[it.2].clone()))?;
            }
            write_column::<DoubleType>(group, rows.iter().map(|it| Some(it.3)))
        })
    }

    /// Writes the table of [`write_log_csv`](Self::write_log_csv) as Parquet. A column is of
    /// booleans, whole numbers or doubles if all its values are, and otherwise of text.
    pub fn write_log_parquet(&self, name: &str, to: impl Write + Send) -> io::Result<()> {
        let fields = self.log_columns(name, widened)?;
        let headings = Vec::from_iter(fields.iter().map(|it| heading(&it.0)));
        let mut columns = vec![("scenario", TEXT), ("replication", Physical::INT64)];
        columns
            .extend(headings.iter().zip(&fields).map(|(name, it)| (&**name, it.1.unwrap_or(TEXT))));
        write_table(to, &columns, self.log_rows(name), |group, rows| {
            write_column::<ByteArrayType>(group, rows.iter().map(|it| Some(it.0.into())))?;
            write_column::<Int64Type>(group, rows.iter().map(|it| Some(it.1 as i64)))?;
            fields.iter().try_for_each(|(field, physical)| {
                let cells = rows.iter().map(|it| it.2.get(field).filter(|it| !it.is_null()));
                let text = |it: &Value| {
                    it.as_str().map_or_else(|| it.to_string().into_bytes().into(), ByteArray::from)
                };
                match physical {
                    Some(Physical::BOOLEAN) => {
                        write_column::<BoolType>(group, cells.map(|it| it?.as_bool()))
                    }
                    Some(Physical::INT64) => {
                        write_column::<Int64Type>(group, cells.map(|it| it?.as_i64()))
                    }
                    Some(Physical::DOUBLE) => {
                        write_column::<DoubleType>(group, cells.map(|it| it?.as_f64()))
                    }
                    _ => write_column::<ByteArrayType>(group, cells.map(|it| it.map(text))),
                }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use serde_json::json;
    use sim_analysis::Analysis;
    use sim_stats::{Counter, Log, Simulation};

    use super::*;

    fn rows(write: impl FnOnce(&std::fs::File) -> io::Result<()>) -> Vec<String> {
        let file = tempfile::tempfile().unwrap();
        write(&file).unwrap();
        let reader = SerializedFileReader::new(file).unwrap();
        reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect()
    }

    #[test]
    fn values_and_logs_read_back_with_their_types() {
        let simulation = Simulation::new();
        let report = simulation.run(async {
            Counter::new("=sales").add(3);
            let log = Log::new("cases");
            log.push(json!({ "age": 7, "cost": 1, "is_new": true, "ward": "a" }));
            log.push(json!({ "cost": 2.5, "ward": 4 }));
        });
        let results = Results::new(Analysis::of_run(simulation.settings(), &report.unwrap()), None);
        let values = rows(|to| results.write_replications_parquet(to));
        assert_eq!(values[0], r#"{scenario: "", replication: 1, output: "=sales", value: 3.0}"#);
        let cases = [
            r#"{scenario: "", replication: 1, age: 7, cost: 1.0, is_new: true, ward: "a"}"#,
            r#"{scenario: "", replication: 1, age: null, cost: 2.5, is_new: null, ward: "4"}"#,
        ];
        assert_eq!(rows(|to| results.write_log_parquet("cases", to)), cases);
    }
}
