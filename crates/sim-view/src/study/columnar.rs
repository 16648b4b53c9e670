//! The table with one row for each value, as Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;

use super::Results;
use super::export::period_label;

/// The rows that are held in memory and written together.
const GROUP: usize = 1 << 19;

/// A value, with its scenario's place, its run or batch from 0, and its output's place.
struct Row {
    scenario: usize,
    run: usize,
    output: usize,
    value: f64,
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    values: impl Iterator<Item = T::T>,
) -> Result<(), ParquetError> {
    let mut column = group.next_column()?.expect("the schema has each column that is written");
    column.typed::<T>().write_batch(&Vec::from_iter(values), None, None)?;
    column.close()
}

impl Results {
    /// Writes the columns of [`write_replications_csv`](Self::write_replications_csv) as Parquet.
    /// The rows go output by output within each scenario, and names are as the model has them.
    pub fn write_replications_parquet(&self, to: impl Write + Send) -> io::Result<()> {
        Ok(self.write_groups(to)?)
    }

    fn write_groups(&self, to: impl Write + Send) -> Result<(), ParquetError> {
        let (batches, has_periods) = (self.design().batches, self.has_periods());
        let schema = parse_message_type(&format!(
            "message replications {{ required binary scenario (STRING); required int64 replication; \
             {} required binary output (STRING); {} required double value; }}",
            if batches.is_some() { "required int64 batch;" } else { "" },
            if has_periods { "required binary period (STRING);" } else { "" },
        ))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_column_dictionary_enabled(ColumnPath::from("value"), false);
        let mut file =
            SerializedFileWriter::new(to, Arc::new(schema), Arc::new(properties.build()))?;

        let scenarios = Vec::from_iter(self.scenarios().map(|it| ByteArray::from(it.name())));
        let outputs = Vec::from_iter(self.columns().map(|it| ByteArray::from(it.whole_name())));
        let periods = Vec::from_iter(self.columns().map(|it| ByteArray::from(period_label(it))));
        let mut rows = self.scenarios().flat_map(|scenario| {
            self.columns().enumerate().flat_map(move |(output, column)| {
                let values = scenario.values(column.name()).enumerate();
                values.filter_map(move |(run, it)| {
                    Some(Row { scenario: scenario.place(), run, output, value: it? })
                })
            })
        });
        loop {
            let chunk = Vec::from_iter(rows.by_ref().take(GROUP));
            if chunk.is_empty() {
                return file.close().map(drop);
            }
            let (mut group, rows, each) =
                (file.next_row_group()?, || chunk.iter(), batches.unwrap_or(1));
            write_column::<ByteArrayType>(
                &mut group,
                rows().map(|it| scenarios[it.scenario].clone()),
            )?;
            write_column::<Int64Type>(&mut group, rows().map(|it| (it.run / each + 1) as i64))?;
            if batches.is_some() {
                write_column::<Int64Type>(&mut group, rows().map(|it| (it.run % each + 1) as i64))?;
            }
            write_column::<ByteArrayType>(&mut group, rows().map(|it| outputs[it.output].clone()))?;
            if has_periods {
                write_column::<ByteArrayType>(
                    &mut group,
                    rows().map(|it| periods[it.output].clone()),
                )?;
            }
            write_column::<DoubleType>(&mut group, rows().map(|it| it.value))?;
            group.close()?;
        }
    }
}
