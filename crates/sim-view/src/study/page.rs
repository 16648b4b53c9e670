//! Results as a page of text.

use std::fmt::{self, Write};

use sim_analysis::{Change, Column, Estimate, Ranking, ScenarioResults, Verdict};
use sim_stats::{Table, paragraph, printable};

use super::phrases::{from_to, list};
use super::verdict::{open_interval, verdict_in_words};
use super::voice::Voice;
use super::{Results, WarningKind, findings};

/// The lines of tables that fit a screen, unless more are asked for.
const SCREEN: usize = 44;
/// The fewest scenarios that a table is cut down to.
const FEWEST_ROWS: usize = 12;
/// The most warnings of one kind, unless all are asked for.
const MOST_WARNINGS: usize = 3;

/// What is shown of some [`Results`] as text. They print as their [`page`](Results::page).
#[derive(Clone)]
pub struct Page<'a> {
    pub(super) results: &'a Results,
    /// The outputs to show.
    pub columns: Vec<&'a Column>,
    /// The decimals to show, if not those that each interval supports.
    pub decimals: Option<usize>,
    /// Whether long lists of scenarios and warnings are shown whole.
    pub is_whole: bool,
}

impl Results {
    /// The page that these results print as, to be changed. It has the outputs that fit a screen.
    pub fn page(&self) -> Page<'_> {
        let (varied, scenarios) = (self.design().questions.varied.len(), self.scenarios().len());
        let lines = match scenarios {
            1 => 1,
            _ if varied > 0 => 2 + varied,
            _ => 2 + scenarios.min(self.most_rows()),
        };
        let shares = self.conclusions().shares.first().map_or(0, |it| 3 + it.inputs.len());
        let room = if self.has_periods() { SCREEN / 2 } else { SCREEN };
        let columns = self.most_telling((room / (lines + shares)).max(1));
        Page { results: self, columns, decimals: self.decimals, is_whole: false }
    }

    /// The most scenarios in a table, if every output that was asked about is to fit a screen.
    fn most_rows(&self) -> usize {
        let asked = self.lead().filter(|it| self.is_asked(it)).count();
        (SCREEN / asked.max(1)).saturating_sub(4).max(FEWEST_ROWS)
    }
}

impl Page<'_> {
    /// The warnings, and any precision that was not reached, as lines of text.
    pub fn cautions(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let results = self.results;
            for alike in results.warnings().chunk_by(|a, b| a.kind == b.kind) {
                // Scenarios tend to share their faults, so each is shown once.
                let mut told = Vec::new();
                let (shown, rest): (Vec<_>, Vec<_>) = alike.iter().partition(|warning| {
                    let is_news = told.len() < MOST_WARNINGS && !told.contains(&&warning.subjects);
                    told.extend(is_news.then_some(&warning.subjects));
                    is_news || self.is_whole || warning.scenario.is_none()
                });
                for warning in shown {
                    let place = results.place(warning.scenario.as_deref());
                    paragraph(f, &format!("Warning{place}: {}", warning.message))?;
                }
                if !rest.is_empty() {
                    let names = rest.iter().flat_map(|it| &it.scenario).map(|it| format!("`{it}`"));
                    paragraph(f, &format!("There is a similar warning for {}.", list(names)))?;
                }
            }
            let missed = results.precision_note().filter(|_| !results.shortfalls().is_empty());
            missed.iter().try_for_each(|note| paragraph(f, note))
        })
    }

    pub(super) fn cells(&self, estimate: Option<Estimate>) -> [String; 2] {
        let (mean, half_width) =
            estimate.map_or(("-".into(), None), |it| it.rounded(self.decimals));
        [mean, half_width.unwrap_or_default()]
    }

    fn estimate_cells(&self, estimate: Option<Estimate>) -> Vec<String> {
        let n = estimate.map_or(0, |estimate| estimate.n).to_string();
        self.cells(estimate).into_iter().chain([n]).collect()
    }

    fn single(&self, out: &mut String, interval: &str) -> fmt::Result {
        let scenario = self.results.at(0);
        let mut table = Table::new("Output", ["mean", interval, "n"]);
        for column in &self.columns {
            table.row(column.name(), self.estimate_cells(scenario.estimate(column)));
        }
        write!(out, "{table}")
    }

    fn ranking(&self) -> Option<&Ranking> {
        self.results.ranking().filter(|ranking| !ranking.order.is_empty())
    }

    /// The scenarios to show: all of them, or the first and then the best or the next.
    fn rows(&self) -> Vec<ScenarioResults<'_>> {
        let results = self.results;
        let mut rows: Vec<_> = (0..results.scenarios().len()).collect();
        if !self.is_whole && rows.len() > results.most_rows() {
            if let Some(ranking) = self.ranking() {
                rows.splice(1.., ranking.leaders().filter(|&at| at != 0));
            }
            rows.truncate(results.most_rows());
            rows.sort_unstable();
        }
        rows.into_iter().map(|at| results.at(at)).collect()
    }

    fn comparison(&self, out: &mut String, interval: &str) -> fmt::Result {
        let (results, rows) = (self.results, self.rows());
        let ranking =
            |column: &Column| results.ranking().filter(|it| it.goal.output == column.name());
        let mut columns = self.columns.clone();
        columns.sort_by_key(|column| ranking(column).is_none());
        let mut has_open_interval = false;
        for column in columns {
            let headings = ["mean", interval, "n", "difference", interval, "", "", "could be", ""];
            let bounds = || results.requirements().iter().filter(|it| it.figure == column.name());
            let mut table = Table::new(&printable(column.name()), headings);
            for scenario in &rows {
                let mut cells = self.estimate_cells(scenario.estimate(column));
                let difference = scenario.paired(column);
                let [mean, half_width] =
                    difference.map(|it| self.cells(Some(it))).unwrap_or_default();
                let sign = if difference.is_some_and(|it| it.mean > 0.0) { "+" } else { "" };
                let way = match scenario.change(column.name()) {
                    None => "",
                    Some(Change::Lower) => "lower",
                    Some(Change::Higher) => "higher",
                    Some(Change::Unclear) => "unclear",
                    Some(Change::Same) => "same",
                    Some(Change::Partial) => "partial",
                };
                let verdict = bounds().map(|it| it.verdicts[scenario.place()]).max();
                let standing = ranking(column).and_then(|_| results.standing(scenario.place()));
                let open = bounds().find_map(|it| open_interval(it, scenario.place()));
                let open = open.filter(|_| verdict == Some(Verdict::TooCloseToTell)).map(from_to);
                has_open_interval |= open.is_some();
                let words = [Some(way), verdict.map(verdict_in_words), open.as_deref(), standing];
                cells.extend([sign.to_owned() + &mean, half_width]);
                cells.extend(words.map(|word| word.unwrap_or_default().to_owned()));
                table.row(&format!("  {}", scenario.name()), cells);
            }
            write!(out, "{table}")?;
        }
        let mut note = format!(
            "Differences are from `{}`, replication by replication, on {} random numbers.",
            results.at(0).name(),
            if results.design().independent { "independent" } else { "common" }
        );
        if has_open_interval {
            note += " Under `could be` is the interval that a verdict rests on, which is wider than the ±.";
        }
        if rows.len() < results.scenarios().len() {
            let which = if self.ranking().is_some() { "best" } else { "first" };
            write!(note, " Only the {which} {} scenarios are shown.", rows.len())?;
        }
        writeln!(out)?;
        paragraph(out, &note)
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (results, mut out) = (self.results, String::new());
        let voice = Voice::exact(results);
        let answers = voice.verdict().into_iter().chain(voice.findings(&self.columns));
        for part in answers.chain([self.cautions().to_string()]) {
            if !part.is_empty() {
                paragraph(&mut out, &part)?;
                writeln!(out)?;
            }
        }
        paragraph(&mut out, &results.title())?;
        let reached = results.precision_note().filter(|_| results.shortfalls().is_empty());
        let is_growing = results.warnings().iter().any(|it| it.kind == WarningKind::Growing);
        let warm_up = results.warm_up_note(results.scenarios()).filter(|_| !is_growing);
        let of_table = results.table_notes(&self.rows(), &self.columns);
        for note in reached.into_iter().chain(warm_up).chain(of_table) {
            paragraph(&mut out, &note)?;
        }
        let interval = format!("±{}", results.confidence());
        match results.scenarios().len() {
            1 => self.single(&mut out, &interval)?,
            _ if !results.design().questions.varied.is_empty() => {
                findings::tornadoes(&mut out, results, &self.columns, |it| self.cells(it))?;
            }
            _ => self.comparison(&mut out, &interval)?,
        }
        self.by_period(&mut out)?;
        findings::shares(&mut out, results, &self.columns)?;
        if let Some(history) = results.history() {
            findings::history(&mut out, &history, self.is_whole)?;
        }
        f.write_str(&Vec::from_iter(out.trim_end().lines().map(str::trim_end)).join("\n"))
    }
}

impl fmt::Debug for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.page().fmt(f)
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
