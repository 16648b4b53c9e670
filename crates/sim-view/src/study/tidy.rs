//! Tidy data: the table with one row for each value.

use std::io::{self, Write};

use super::Results;
use crate::cell::as_text;

impl Results {
    /// Writes `scenario,replication,output,value`, and `batch` too for batch means. A value
    /// that is undefined has no row.
    pub fn write_replications_csv(&self, to: &mut impl Write) -> io::Result<()> {
        let batches = self.design().batches;
        let batch = if batches.is_some() { "batch," } else { "" };
        writeln!(to, "scenario,replication,{batch}output,value")?;
        // There may be a hundred million rows, so each name is quoted once and not in every row.
        let outputs = self.columns().map(|column| Ok((column.name(), cell(column.name())?)));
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
