//! Results for people: the answer in words, and tables.

use std::fmt::{self, Write};

use super::{Column, Direction, Estimate, Results, Scenario, ScenarioResults, WarningKind};
use crate::report::table::{Table, figure, paragraph, printable};

/// The most scenarios in a table, and warnings of one kind, unless all are asked for.
const MOST_ROWS: usize = 40;
const MOST_WARNINGS: usize = 3;
/// The most items that a sentence names.
const MOST_NAMED: usize = 8;

/// `a, b and c`, with a count in place of the end of a long list.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(items.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    match named.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

/// A stretch of time, with the scenario's unit if it has one.
pub(super) fn span(time: f64, scenario: &Scenario) -> String {
    let unit = scenario.time_unit.as_ref().map(|unit| format!(" {unit}"));
    figure(time) + &unit.unwrap_or_default()
}

/// What is shown of some [`Results`] as text. They print as their [`page`](Results::page).
#[derive(Clone)]
pub struct Page<'a> {
    results: &'a Results,
    /// The outputs to show.
    pub columns: Vec<&'a Column>,
    /// The decimals to show, if not those that each interval supports.
    pub decimals: Option<usize>,
    /// Whether long lists of scenarios and warnings are shown whole.
    pub is_whole: bool,
}

impl Results {
    /// The page that these results print as, to be changed.
    pub fn page(&self) -> Page<'_> {
        let (columns, decimals) = (self.lead().collect(), self.design().decimals);
        Page { results: self, columns, decimals, is_whole: false }
    }

    /// What was run, in a sentence.
    pub fn title(&self) -> String {
        let design = self.design();
        let first = &design.scenarios[0];
        let mut title = match design.scenarios.len() {
            1 => String::new(),
            count => format!("{count} scenarios, each with "),
        };
        title += &match (design.batches, self.replications()) {
            (Some(batches), _) => format!("{batches} batches of one run"),
            (None, 1) => "1 replication".to_owned(),
            (None, count) if design.antithetic => format!("{} antithetic pairs", count / 2),
            (None, count) => format!("{count} replications"),
        };
        if design.scenarios.iter().all(|it| (it.warm_up, it.until) == (first.warm_up, first.until))
        {
            let end = first.until.map_or("the last event".to_owned(), |until| span(until, first));
            title += &format!(", measured from {} to {end}", figure(first.warm_up));
        }
        if design.scenarios.iter().all(|scenario| scenario.seed == first.seed) {
            title += &format!(" (seed {})", first.seed);
        }
        title + if design.batches.is_some() { ". Counts are for one batch." } else { "." }
    }

    /// Which scenario is best, by how much and how surely, if the study has a goal.
    pub fn verdict(&self) -> Option<String> {
        let ranking = self.ranking()?;
        let output = &ranking.goal.output;
        let Some(best) = ranking.order.first().map(|&at| self.at(at)) else {
            return Some(format!("No scenario has a value for `{output}`, so none is best."));
        };
        let quote = |&at: &usize| format!("`{}`", self.at(at).name());
        let extreme = match ranking.goal.direction {
            Direction::Minimize => "lowest",
            Direction::Maximize => "highest",
        };
        let estimate = best.get(output)?;
        let is_clear = ranking.contenders.len() == 1;
        let mut text = format!(
            "{}: {} has the {extreme} {output}, {estimate}.",
            if is_clear { "Best" } else { "No clear best" },
            quote(&best.at),
        );

        let gap = |gap: Estimate, other: String| match gap {
            _ if is_nil(gap) => format!("exactly the same as {other}"),
            Estimate { mean, .. } => {
                let way = if mean < 0.0 { "lower" } else { "higher" };
                format!("{} {way} than {other}", Estimate { mean: mean.abs(), ..gap })
            }
        };
        let next = ranking.order.get(1);
        let from_first = best.difference(output).filter(|_| next != Some(&0));
        let from_next = ranking.margin.zip(next);
        let gaps = (from_first.map(|it| gap(it, quote(&0))).into_iter())
            .chain(from_next.map(|(it, next)| gap(it, format!("the next best, {}", quote(next)))));
        if let gaps @ [_, ..] = &*Vec::from_iter(gaps) {
            text += &format!(" That is {}.", gaps.join(", and "));
        }

        let (confidence, count) = (self.confidence(), ranking.order.len());
        let surely = format!("With {confidence} confidence, allowing for {count} scenarios");
        text += &match &ranking.contenders[..] {
            _ if count == 1 => String::new(),
            [_] => format!(" {surely}, no other could be the best."),
            _ if estimate.half_width.is_none() => " One value cannot tell them apart.".to_owned(),
            [_, _] if ranking.margin.is_some_and(is_nil) => {
                format!(" {surely}, no other could be better than these two.")
            }
            contenders => format!(
                " {surely}, the best is one of {}. More replications may tell them apart.",
                list(contenders.iter().map(quote))
            ),
        };
        if count < self.scenarios().len() {
            let unranked = self.scenarios().filter(|it| it.get(output).is_none());
            let unranked = list(unranked.map(|scenario| quote(&scenario.at)));
            text += &format!(" Not ranked, for want of a value: {unranked}.");
        }
        Some(text)
    }

    /// Whether the precision was reached and by which outputs, if one was asked for.
    pub fn precision_note(&self) -> Option<String> {
        let count = self.replications();
        if self.design().precision.is_empty() {
            return None;
        } else if self.shortfalls().is_empty() {
            let outputs = self.samples.precise_outputs().into_iter();
            let outputs = outputs.map(|(column, it)| format!("{} ± {}", column.name(), it.size()));
            return Some(match list(outputs) {
                none if none.is_empty() => "No output has a precision to reach.".to_owned(),
                outputs => format!("Precision reached with {count} replications: {outputs}."),
            });
        }
        let missed = self.shortfalls().iter().map(|it| {
            let reached = it.estimate.map_or("undefined".to_owned(), |it| it.to_string());
            let place = self.place(Some(&it.scenario));
            format!("{}{place} is {reached} (wanted ± {})", it.output, it.wanted)
        });
        let needed = self.shortfalls().iter().map(|it| it.replications_needed);
        let needed = needed.reduce(|a, b| Some(a?.max(b?))).flatten();
        Some(format!(
            "Precision NOT reached at the cap of {count} replications: {}.{}",
            list(missed),
            needed.map(|it| format!(" It would take about {it}.")).unwrap_or_default()
        ))
    }

    /// ` in NAME`, if there is more than one scenario.
    fn place(&self, scenario: Option<&str>) -> String {
        let scenario = scenario.filter(|_| self.scenarios().len() > 1);
        scenario.map(|name| format!(" in `{name}`")).unwrap_or_default()
    }

    fn confidence(&self) -> String {
        format!("{}%", (self.design().confidence * 1e8).round() / 1e6)
    }
}

/// Whether a difference is zero in every replication.
fn is_nil(difference: Estimate) -> bool {
    difference.mean == 0.0 && difference.half_width.is_none_or(|it| it == 0.0)
}

impl Page<'_> {
    /// The warnings, and any precision that was not reached, as lines of text.
    pub fn cautions(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let results = self.results;
            let most = if self.is_whole { usize::MAX } else { MOST_WARNINGS };
            for alike in results.warnings().chunk_by(|a, b| a.kind == b.kind) {
                let is_per_scenario = alike[0].kind != WarningKind::NoValue;
                let (shown, rest) = alike.split_at(if is_per_scenario {
                    most.min(alike.len())
                } else {
                    alike.len()
                });
                for warning in shown {
                    let place = results.place(warning.scenario.as_deref());
                    paragraph(f, &format!("Warning{place}: {}", warning.message))?;
                }
                if !rest.is_empty() {
                    let names = rest.iter().flat_map(|it| &it.scenario).map(|it| format!("`{it}`"));
                    paragraph(f, &format!("Warning: the like in {}.", list(names)))?;
                }
            }
            let missed = results.precision_note().filter(|_| !results.shortfalls().is_empty());
            missed.iter().try_for_each(|note| paragraph(f, note))
        })
    }

    fn cells(&self, estimate: Option<Estimate>) -> [String; 2] {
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

    /// The scenarios to show: all of them, or the first and then the best or the next.
    fn rows(&self) -> Vec<ScenarioResults<'_>> {
        let results = self.results;
        let mut rows: Vec<_> = (0..results.scenarios().len()).collect();
        if !self.is_whole && rows.len() > MOST_ROWS {
            if let Some(ranking) = results.ranking() {
                rows.splice(1.., ranking.order.iter().copied().filter(|&at| at != 0));
            }
            rows.truncate(MOST_ROWS);
            rows.sort_unstable();
        }
        rows.into_iter().map(|at| results.at(at)).collect()
    }

    fn comparison(&self, out: &mut String, interval: &str) -> fmt::Result {
        let (results, rows) = (self.results, self.rows());
        for column in &self.columns {
            let headings = ["mean", interval, "n", "difference", interval, "", ""];
            let mut table = Table::new(&printable(column.name()), headings);
            let ranking = results.ranking().filter(|it| it.goal.output == column.name());
            let contenders = ranking.map_or(&[][..], |ranking| &ranking.contenders);
            for scenario in &rows {
                let mut cells = self.estimate_cells(scenario.estimate(column));
                let difference = scenario.paired(column);
                let [mean, half_width] =
                    difference.map(|it| self.cells(Some(it))).unwrap_or_default();
                let (sign, way) = match difference {
                    None => ("", ""),
                    Some(it) if is_nil(it) => ("", "same"),
                    Some(it) if it.mean > 0.0 && it.is_clear_of_zero() => ("+", "higher"),
                    Some(it) if it.is_clear_of_zero() => ("", "lower"),
                    Some(it) => (if it.mean > 0.0 { "+" } else { "" }, "unclear"),
                };
                let standing = match contenders {
                    _ if !contenders.contains(&scenario.at) => "",
                    [_] => "best",
                    _ => "could be best",
                };
                cells.extend([sign.to_owned() + &mean, half_width, way.into(), standing.into()]);
                table.row(&format!("  {}", scenario.name()), cells);
            }
            write!(out, "{table}")?;
        }
        let mut note = format!(
            "Differences are from `{}`, replication by replication, on {} random numbers.",
            results.at(0).name(),
            if results.design().independent { "independent" } else { "common" }
        );
        if rows.len() < results.scenarios().len() {
            let which = if results.ranking().is_some() { "best" } else { "first" };
            write!(note, " Only the {which} {} scenarios are shown.", rows.len())?;
        }
        writeln!(out)?;
        paragraph(out, &note)
    }

    /// What MSER-5 suggests, unless a warning says so.
    fn warm_up_note(&self) -> Option<String> {
        let results = self.results;
        let suggestions = results.scenarios().filter_map(|it| Some((it.suggested_warm_up()?, it)));
        let (time, scenario) = suggestions.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let rest = match scenario.design().warm_up {
            _ if results.warnings().iter().any(|it| it.kind == WarningKind::WarmUp) => return None,
            used if used < time => format!(", but {} shows no clear bias", figure(used)),
            _ => String::new(),
        };
        Some(format!("MSER-5 suggests a warm-up of {}{rest}.", span(time, scenario.design())))
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (results, mut out) = (self.results, String::new());
        for part in [results.verdict().unwrap_or_default(), self.cautions().to_string()] {
            if !part.is_empty() {
                paragraph(&mut out, &part)?;
                writeln!(out)?;
            }
        }
        paragraph(&mut out, &results.title())?;
        let reached = results.precision_note().filter(|_| results.shortfalls().is_empty());
        for note in reached.into_iter().chain(self.warm_up_note()) {
            paragraph(&mut out, &note)?;
        }
        let interval = format!("±{}", results.confidence());
        match results.scenarios().len() {
            1 => self.single(&mut out, &interval)?,
            _ => self.comparison(&mut out, &interval)?,
        }
        f.write_str(out.trim_end())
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
