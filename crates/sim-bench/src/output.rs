//! How every suite prints its results.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

/// Writes `results` to standard output, as JSON or as text.
pub(crate) fn print(results: &(impl Display + Serialize), json: bool) -> anyhow::Result<()> {
    let text = if json { serde_json::to_string_pretty(results)? } else { results.to_string() };
    // In one write, so that a reader who leaves early, like `head`, causes no error.
    Ok(io::stdout().write_all((text + "\n").as_bytes())?)
}

/// A Markdown table with names in its first column and figures in the others.
pub(crate) fn table(
    header: impl IntoIterator<Item = impl Display>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> impl Display {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}
