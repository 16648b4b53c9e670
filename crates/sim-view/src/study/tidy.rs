//! Tidy data: the table with one row for each value.

use std::io::{self, Write};

use super::Results;
use super::export::period_label;
use crate::cell::as_text;

impl Results {
    /// Writes `scenario,replication,output,value`, with `batch` for batch means and `period` for
    /// a study that has periods. A value that is undefined has no row.
    pub fn write_replications_csv(&self, to: &mut impl Write) -> io::Result<()> {
        let batches = self.design().batches;
        let batch = if batches.is_some() { "batch," } else { "" };
        let period = if self.has_periods() { "period," } else { "" };
        writeln!(to, "scenario,replication,{batch}output,{period}value")?;
        // There may be a hundred million rows, so each name is quoted once and not in every row.
        let outputs = self.columns().map(|column| {
            let mut cells = cell(column.whole_name())?;
            if !period.is_empty() {
                write!(cells, "{},", period_label(column))?;
            }
            Ok((column.name(), cells))
        });
        let outputs = outputs.collect::<io::Result<Vec<_>>>()?;
        let (mut rows, mut digits) = (Vec::new(), zmij::Buffer::new());
        for scenario in self.scenarios() {
            let name = cell(scenario.name())?;
            let mut columns: Vec<_> =
                outputs.iter().map(|(output, cell)| (cell, scenario.values(output))).collect();
            for run in 0..scenario.replications() as usize * batches.unwrap_or(1) {
                let mut start = name.clone();
                match batches {
                    Some(batches) => write!(start, "{},{},", run / batches + 1, run % batches + 1)?,
                    None => write!(start, "{},", run + 1)?,
                }
                rows.clear();
                for (output, values) in &mut columns {
                    if let Some(value) = values.next().flatten() {
                        for part in [&start, *output, digits.format(value).as_bytes(), b"\n"] {
                            rows.extend_from_slice(part);
                        }
                    }
                }
                to.write_all(&rows)?;
            }
        }
        Ok(())
    }
}

/// A name as a cell, with the comma after it.
fn cell(name: &str) -> io::Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64).from_writer(Vec::new());
    csv.write_field(&*as_text(name))?;
    csv.write_field("")?;
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}
