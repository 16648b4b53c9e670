//! The summary as an Excel workbook. Every name is written as a string, so none is ever a formula.

use std::io;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use serde_json::Value;
use sim_analysis::{Column, Estimate};

use super::Results;
use super::export::period_label;
use super::terms::Term;
use super::verdict::verdict_in_words;
use super::voice::Voice;
use crate::clip::clip_to;

/// The most rows of outputs. A sheet could hold ten times as many, but would be slow to write and open.
const MOST_ROWS: usize = 100_000;
/// A cell holds 32,767 units of UTF-16, of which a letter may take two.
const MOST_LETTERS: usize = 16_000;
const MOST_PARAMETERS: usize = 1_000;

enum Cell<'a> {
    Text(&'a str),
    Number(Option<f64>),
    Share(Option<f64>),
}

/// A sheet that is filled row by row.
struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    rows: u32,
    percent: Format,
}

impl<'a> Sheet<'a> {
    /// A sheet with these headings, each with the width of its column.
    fn new(book: &'a mut Workbook, name: &str, columns: &[(&str, f64)]) -> Result<Self, XlsxError> {
        let (sheet, bold) = (book.add_worksheet().set_name(name)?, Format::new().set_bold());
        for (at, &(heading, width)) in (0..).zip(columns) {
            sheet.write_string_with_format(0, at, clip_to(heading, MOST_LETTERS), &bold)?;
            sheet.set_column_width(at, width)?;
        }
        sheet.set_freeze_panes(1, 0)?;
        Ok(Self { sheet, rows: 1, percent: Format::new().set_num_format("0.0%") })
    }

    fn row<'c>(&mut self, cells: impl IntoIterator<Item = Cell<'c>>) -> Result<(), XlsxError> {
        let Self { sheet, rows, percent } = self;
        for (at, cell) in (0..).zip(cells) {
            match cell {
                Cell::Text(text) => sheet.write_string(*rows, at, clip_to(text, MOST_LETTERS))?,
                Cell::Number(Some(value)) => sheet.write_number(*rows, at, value)?,
                Cell::Share(Some(value)) => {
                    sheet.write_number_with_format(*rows, at, value, percent)?
                }
                Cell::Number(None) | Cell::Share(None) => sheet,
            };
        }
        *rows += 1;
        Ok(())
    }
}

impl Results {
    /// Writes a workbook with the answer, each scenario's parameters, and the rows of
    /// [`write_csv`](Self::write_csv). Of over 100,000 rows it keeps those of the leading outputs.
    pub fn write_xlsx(&self, mut to: impl io::Write) -> io::Result<()> {
        to.write_all(&self.workbook().map_err(io::Error::other)?)
    }

    fn workbook(&self) -> Result<Vec<u8>, XlsxError> {
        let mut book = Workbook::new();
        // With today's date, the same results would not give the same file.
        let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
        book.set_properties(&DocProperties::new().set_creation_datetime(&created));
        let room = (MOST_ROWS / self.scenarios().len()).max(1);
        let is_whole = self.columns().len() <= room;
        let columns = if is_whole { self.columns().collect() } else { self.most_telling(room) };
        self.answer_sheet(&mut book, (!is_whole).then_some(columns.len()))?;
        self.summary_sheet(&mut book, &columns)?;
        self.scenario_sheet(&mut book)?;
        book.save_to_buffer()
    }

    /// `kept` is how many outputs the summary has, if it cannot have all.
    fn answer_sheet(&self, book: &mut Workbook, kept: Option<usize>) -> Result<(), XlsxError> {
        let (voice, mut sheet) =
            (Voice::plain(self), Sheet::new(book, "Answer", &[("The answer", 120.0)])?);
        sheet.sheet.set_column_format(0, &Format::new().set_text_wrap())?;
        let cautions = self.page().cautions().to_string().replace("\n    ", " ");
        let notes = [
            self.title(),
            format!(
                "Each half_width gives a {} confidence interval, and each difference is from the first scenario.",
                self.confidence()
            ),
        ];
        let left_out = kept.map(|it| {
            format!(
                "The summary has {it} of {} outputs, and summary.csv has them all.",
                self.columns().len()
            )
        });
        let answers =
            voice.verdict().into_iter().chain(voice.findings(&Vec::from_iter(self.lead())));
        let mut lines =
            answers.chain(cautions.lines().map(str::to_owned)).chain(notes).chain(left_out);
        lines.try_for_each(|line| sheet.row([Cell::Text(&line)]))
    }

    fn summary_sheet(&self, book: &mut Workbook, columns: &[&Column]) -> Result<(), XlsxError> {
        let names = [
            ("scenario", 22.0),
            ("output", 32.0),
            ("period", 11.0),
            ("meaning", 44.0),
            ("unit", 12.0),
        ];
        let figures =
            ["mean", "half_width", "n", "difference", "difference_half_width", "difference_n"];
        let headings =
            [&names[..], &figures.map(|it| (it, it.len().max(10) as f64 + 3.0))].concat();
        let mut sheet = Sheet::new(book, "Summary", &headings)?;
        sheet.sheet.set_column_width(2, if self.has_periods() { 11 } else { 0 })?;
        let terms = Vec::from_iter(columns.iter().map(|column| Term::of(self, column)));
        for scenario in self.scenarios() {
            // Times stay in the model's unit, so that they agree with the other files.
            let time_unit = scenario.design().time_unit.as_deref().unwrap_or("time units");
            for (column, term) in columns.iter().zip(&terms) {
                let Some(estimate) = scenario.estimate(column) else { continue };
                let number = if term.is_share() { Cell::Share } else { Cell::Number };
                let cells = |it: Option<Estimate>| {
                    let n = Cell::Number(it.map(|it| it.n as f64));
                    [number(it.map(|it| it.mean)), number(it.and_then(|it| it.half_width)), n]
                };
                let unit =
                    if term.scale == 1.0 || term.is_share() { &term.unit } else { time_unit };
                let names =
                    [scenario.name(), column.whole_name(), period_label(column), &term.words, unit];
                let figures = [Some(estimate), scenario.paired(column)].into_iter().flat_map(cells);
                sheet.row(names.map(Cell::Text).into_iter().chain(figures))?;
            }
        }
        sheet.sheet.autofilter(0, 0, sheet.rows - 1, headings.len() as u16 - 1).map(drop)
    }

    fn scenario_sheet(&self, book: &mut Workbook) -> Result<(), XlsxError> {
        let design = self.design();
        let keys = design.scenarios.iter().flat_map(|it| it.changes.keys());
        let keys = Vec::from_iter(
            std::collections::BTreeSet::from_iter(keys).into_iter().take(MOST_PARAMETERS),
        );
        let own = ["scenario", "standing", "requirements", "replications"].into_iter();
        let headings =
            Vec::from_iter(own.chain(keys.iter().map(|key| &***key)).map(|it| (it, 20.0)));
        let mut sheet = Sheet::new(book, "Scenarios", &headings)?;
        for scenario in self.scenarios() {
            let verdict =
                (!self.requirements().is_empty()).then(|| verdict_in_words(scenario.verdict()));
            let words = [Some(scenario.name()), self.standing(scenario.place()), verdict];
            let values = keys.iter().map(|key| {
                let unchanged = || key.split('.').fold(&design.parameters, |it, word| &it[word]);
                let value = scenario.design().changes.get(*key).unwrap_or_else(unchanged);
                (value, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            });
            let values = Vec::from_iter(values);
            let values = values.iter().map(|(value, text)| match value {
                Value::Number(number) => Cell::Number(number.as_f64()),
                _ => Cell::Text(text),
            });
            let count = Cell::Number(Some(scenario.replications() as f64));
            let words = words.map(|it| Cell::Text(it.unwrap_or_default()));
            sheet.row(words.into_iter().chain([count]).chain(values))?;
        }
        Ok(())
    }
}
