//! Plain-text tables that fit a terminal.

use std::fmt::{self, Write};

use textwrap::core::display_width;

use crate::{Number, Output};

const WIDTH: usize = 100;
const GAP: usize = 2;
/// A name that is wider than this, and than the figures leave room for, moves only its own along.
const WIDEST_NAME: usize = 48;

/// `value` in full if it is whole, and otherwise to four significant digits.
pub fn figure(value: f64) -> String {
    let size = value.abs();
    if value.fract() == 0.0 && size < 1e10 {
        format!("{value}")
    } else if (1e-3..1e7).contains(&size) {
        let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.2e}")
    }
}

/// An output as it is printed. A count of mishaps is left blank if there were none.
pub(crate) fn cell(output: Output, value: Option<f64>) -> String {
    use Number::*;
    match (output, value) {
        (_, None) => "-".to_owned(),
        (Output::Number(Abandoned | Balked | Unfinished | Preemptions), Some(0.0)) => String::new(),
        (
            Output::Number(
                Utilization | WithinTarget | ShareWaited | ShareFull | Availability | Share,
            ),
            Some(share),
        ) => {
            // Nearly all, or nearly none, must not read as all or none.
            let percent = if share % 1.0 == 0.0 { share } else { share.clamp(1e-3, 0.999) } * 100.0;
            let sign = match share {
                _ if share > 0.9995 && share < 1.0 => ">",
                _ if share > 0.0 && share < 0.0005 => "<",
                _ => "",
            };
            format!("{sign}{percent:.1}%")
        }
        (_, Some(value)) => figure(value),
    }
}

/// `text` with whatever would move a terminal's cursor, or reorder its line, spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        if letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// Writes lines of `text`, and breaks those that are too wide.
pub fn paragraph(out: &mut impl Write, text: &str) -> fmt::Result {
    let options = textwrap::Options::new(WIDTH).subsequent_indent("    ");
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    for line in text.lines().map(printable) {
        textwrap::wrap(&line, &options).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}

/// Names on the left, and figures on the right. A row is always one line, so that `grep` finds it whole.
#[derive(Debug)]
pub struct Table {
    /// The first is the heading.
    rows: Vec<(String, Vec<String>)>,
}

impl Table {
    /// A table with no rows yet. `title` heads the names.
    pub fn new<'a>(title: &str, headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { rows: vec![(title.to_owned(), headings.into_iter().map(str::to_owned).collect())] }
    }

    /// Adds a row. A column whose cells are all empty is not shown.
    pub fn row(&mut self, name: &str, cells: Vec<String>) {
        self.rows.push((printable(name), cells));
    }
}

/// Writes an empty line and the table, or nothing if it has no rows.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |column: usize| self.rows.iter().map(move |row| row.1[column].len());
        let shown = (0..self.rows[0].1.len()).filter(|&at| cells(at).skip(1).any(|len| len > 0));
        let columns: Vec<_> = shown.map(|at| (at, GAP + cells(at).max().unwrap_or(0))).collect();
        if columns.is_empty() {
            return Ok(());
        }
        let room =
            WIDTH.saturating_sub(columns.iter().map(|column| column.1).sum()).max(WIDEST_NAME);
        let widths = self.rows.iter().map(|row| display_width(&row.0));
        let names = widths.filter(|&width| width <= room).max().unwrap_or(0);
        writeln!(f)?;
        for (name, cells) in &self.rows {
            let spare = names.saturating_sub(display_width(name));
            let mut line = format!("{name}{:spare$}", "");
            columns.iter().try_for_each(|&(at, width)| write!(line, "{:>width$}", cells[at]))?;
            if !line.trim_end().is_empty() {
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        Ok(())
    }
}
