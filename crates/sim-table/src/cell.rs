//! One cell, and the values that it can be read as.

use crate::body::Body;
use crate::error::quoted;
use crate::files::is_garbled;
use crate::grid::Kind;
use crate::layout::is_one_of;
use crate::number::{self, Reading};
use crate::{Column, FileError, Place, Problem, Time};

const MISSING: &[&str] = &["na", "n/a", "nan", "null"];

/// A cell of a [`Table`](crate::Table), which may be empty.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub(crate) body: &'a Body,
    /// An index into the grid.
    pub(crate) row: usize,
    pub(crate) column: &'a Column,
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
}

impl<'a> Cell<'a> {
    /// The file, row and column.
    pub fn place(&self) -> Place {
        Place { column: Some(self.column.label()), ..self.body.place_of_row(self.row) }
    }

    /// Whether it holds nothing but spaces.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether it is empty, or holds what programs write for no value, such as `NA`.
    pub fn is_missing(&self) -> bool {
        self.is_empty() || self.text.starts_with(['n', 'N']) && is_one_of(self.text, MISSING)
    }

    /// Whether it ends in `%`, or is a workbook's number that is shown so.
    pub fn is_percentage(&self) -> bool {
        self.text.ends_with('%')
    }

    /// What it holds, usable or not. A workbook's date is written as `2027-01-04`.
    pub fn raw(&self) -> &'a str {
        self.text
    }

    /// An error that says what was expected here, and what was found.
    pub fn expected(&self, expected: &'static str) -> FileError {
        let found = match self.kind {
            _ if self.is_empty() => "an empty cell".to_owned(),
            _ if is_garbled(self.text) => return self.place().error(Problem::Encoding),
            Kind::Date => format!("a cell formatted as a date ({})", self.text),
            Kind::Unusable => self.text.to_owned(),
            Kind::Text | Kind::Number => quoted(self.text),
        };
        let may_be_a_note = self.body.may_be_a_note(self.row);
        self.place().error(Problem::Expected { expected, found, may_be_a_note })
    }

    /// What it holds, without spaces at either end. A workbook's date or error is refused, and so
    /// is text in another encoding.
    pub fn text(&self) -> Result<&'a str, FileError> {
        match self.kind {
            Kind::Text | Kind::Number if !is_garbled(self.text) => Ok(self.text),
            _ => Err(self.expected("a value")),
        }
    }

    /// Its number as Rust spells it, with every digit kept, or `None` if it holds no number.
    /// `25%` is `25e-2`.
    ///
    /// A number such as `1,234` is an error unless the table shows which mark it uses.
    pub fn numeral(&self) -> Result<Option<String>, FileError> {
        let reading = match self.kind {
            Kind::Text => number::read(self.text),
            Kind::Number => Reading::Unambiguous(self.text.replace('%', "e-2")),
            Kind::Date | Kind::Unusable => Reading::NoNumber,
        };
        match reading {
            Reading::NoNumber => Ok(None),
            Reading::Unambiguous(number) | Reading::Only(_, number) => Ok(Some(number)),
            Reading::Either { mark, fraction, whole } => {
                match self.body.mark(self.column, self.text) {
                    Some(used) if used == mark => Ok(Some(fraction)),
                    Some(_) => Ok(Some(whole)),
                    None => {
                        let text = self.text.to_owned();
                        Err(self.place().error(Problem::Ambiguous { text, whole, fraction }))
                    }
                }
            }
        }
    }

    fn finite(&self, expected: &'static str) -> Result<f64, FileError> {
        // Most numbers are plain digits, and only three of those after a point can be ambiguous.
        let bytes = self.text.as_bytes();
        if self.kind == Kind::Text
            && bytes.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.')
            && bytes.iter().rev().nth(3) != Some(&b'.')
            && let Some(number) = self.text.parse().ok().filter(|number: &f64| number.is_finite())
        {
            return Ok(number);
        }
        let number = self.numeral()?.and_then(|numeral| numeral.parse().ok());
        number.filter(|number: &f64| number.is_finite()).ok_or_else(|| self.expected(expected))
    }

    /// A finite number.
    pub fn number(&self) -> Result<f64, FileError> {
        self.finite("a number")
    }

    /// A whole number, 0 or more.
    pub fn count(&self) -> Result<usize, FileError> {
        let expected = "a whole number, 0 or more";
        let number = self.finite(expected)?;
        let count = number as usize;
        if count as f64 == number && !self.is_percentage() {
            Ok(count)
        } else {
            Err(self.expected(expected))
        }
    }

    /// The two ends of a period such as `6AM-7AM`, `6-7 PM`, `06:00 to 07:00` or `6-7`.
    pub fn period(&self) -> Option<(Time, Time)> {
        number::period(self.text).filter(|_| self.kind == Kind::Text)
    }

    /// A finite number or a clock time.
    pub fn time(&self) -> Result<Time, FileError> {
        match self.text.contains([':', 'm', 'M']).then(|| number::clock(self.text)).flatten() {
            Some(time) => Ok(time),
            None => self.finite("a number, or a time such as 08:30").map(Time::Number),
        }
    }
}
