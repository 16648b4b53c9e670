//! What can be wrong with an input file, and where.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use thiserror::Error;

/// An input file that cannot be used.
#[derive(Debug, Error)]
#[error("{}: {}", .0.0, .0.1)]
pub struct FileError(Box<(Place, Problem)>);

impl FileError {
    /// Where the problem is.
    pub fn place(&self) -> &Place {
        &self.0.0
    }

    /// What the problem is.
    pub fn problem(&self) -> &Problem {
        &self.0.1
    }
}

/// A file, or a place in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file, as it was named.
    pub path: PathBuf,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The line of a text, from 1.
    pub line: Option<u32>,
    /// The row of a table, from 1. In a CSV file it is the line on which the row starts.
    pub row: Option<u32>,
    /// The column's heading, or its number from 1 if it has none.
    pub column: Option<String>,
}

impl Place {
    /// A whole file.
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// An error at this place.
    pub fn error(&self, problem: Problem) -> FileError {
        FileError(Box::new((self.clone(), problem)))
    }

    /// An error at this place, for a value that its user cannot take.
    pub fn refuse(&self, why: impl fmt::Display) -> FileError {
        self.error(Problem::Refused(why.to_string()))
    }

    pub(crate) fn in_row(&self, row: u32) -> Self {
        Self { row: Some(row), ..self.clone() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.sheet.iter().try_for_each(|sheet| write!(f, ", sheet `{sheet}`"))?;
        self.line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
        self.row.iter().try_for_each(|row| write!(f, ", row {row}"))?;
        self.column.iter().try_for_each(|column| write!(f, ", column {column}"))
    }
}

/// What is wrong with an input file. Each message says it in full.
#[derive(Debug, Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Problem {
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),
    #[error("there is no such file (looked for {})", .0.display())]
    NotFound(PathBuf),
    #[error("it is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("it unpacks to more than the limit of {} MiB", .0 >> 20)]
    UnpacksTooLarge(u64),
    #[error("it was changed while the study was running")]
    Changed,
    #[error("this is not UTF-8 text; save the file as UTF-8 (in Excel, as \"CSV UTF-8\")")]
    Encoding,
    #[error(
        "it is an old .xls workbook, or has a password; save it as .xlsx with no password, or as CSV"
    )]
    OldWorkbook,
    #[error("reading an .xlsx workbook needs dwell's feature `xlsx`; turn it on, or save as CSV")]
    NeedsXlsxFeature,
    #[error("cannot read it as an .xlsx workbook: {0}")]
    Workbook(String),
    #[error("there is no sheet `{name}`; the sheets are {}", listed(sheets))]
    NoSheet { name: String, sheets: Vec<String> },
    #[error(
        "the sheets {} all hold such a table; choose one by adding `#{}` to the path",
        listed(.0),
        .0[0]
    )]
    SeveralSheets(Vec<String>),
    #[error("cells are merged here; give each cell its own value")]
    Merged,
    #[error("a quote opens here and is not closed on its row")]
    OpenQuote,
    #[error("expected a header row with a column `{expected}`, found {found}")]
    NoColumn { expected: String, found: String },
    #[error("the columns {} stand for the same thing; keep one", listed(.0))]
    SeveralColumns(Vec<String>),
    #[error("`{text}` may be the heading or a bad value; if it is the heading, call it `{name}`")]
    HeadingOrValue { text: String, name: String },
    #[error(
        "`{0}` looks like a summary of the other rows; remove the row, or give it another name"
    )]
    Totals(String),
    #[error("this row alone has no name, like a total; remove the row, or give it a name")]
    NoLabel,
    #[error("`{text}` looks like a note, {sign}")]
    Note { text: String, sign: &'static str },
    #[error(
        "this row is hidden, so it may or may not be meant; to use it, clear the filter or unhide \
         it, and to leave it out, delete it"
    )]
    HiddenRow,
    #[error("there are no rows below the header")]
    NoRows,
    #[error(
        "`{text}` has no heading above it; in a CSV file, a value that holds the separator, \
         such as a decimal comma or a distribution, needs \"quotes\"{}",
        note_advice(*may_be_a_note)
    )]
    NoHeading { text: String, may_be_a_note: bool },
    #[error("expected {expected}, found {found}{}", note_advice(*may_be_a_note))]
    Expected { expected: &'static str, found: String, may_be_a_note: bool },
    #[error("`{text}` may mean {whole} or {fraction}; write {whole} or {text}0")]
    Ambiguous { text: String, whole: String, fraction: String },
    #[error(
        "`{0:.60}` may have the day or the month first, and no date in its column shows which; \
         write dates as 2027-04-03, or end the heading with `(dd/mm/yyyy)` or `(mm/dd/yyyy)`"
    )]
    AmbiguousDate(String),
    #[error(
        "`{0:.60}` is in a column whose dates are written in more than one order, as when a \
         spreadsheet has converted only some; export them again, all as 2027-04-03"
    )]
    MixedDates(String),
    #[error("{0}")]
    Refused(String),
}

fn note_advice(may_be_a_note: bool) -> &'static str {
    if may_be_a_note {
        "; if this row is a note, remove it or move it above the header"
    } else {
        ""
    }
}

pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 12;
    let shown: Vec<_> = names.iter().take(MOST).map(|name| quoted(name.as_ref())).collect();
    shown.join(", ") + if names.len() > MOST { ", …" } else { "" }
}

/// Enough of a text to find it by, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", excerpt(text))
}
