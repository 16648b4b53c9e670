//! Prints results.

use std::collections::HashSet;
use std::io;
use std::num::NonZeroUsize;

use clap::{Args, ValueEnum};
use sim_analysis::{Column, Direction};
use sim_stats::{Extras, Statistic, printable};
use sim_view::Results;

use super::console::Console;
use super::error::CommandError;
use crate::plan::MOST_DECIMALS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// The flags that say how results are shown. They change no result.
#[derive(Clone, Debug, Default, Args)]
#[command(about = None, long_about = None, next_help_heading = "Output")]
pub(crate) struct PrintArgs {
    /// JSON and CSV have every output, at full precision
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show these outputs in the text: a name, its start, or a pattern such as "*.wait.sum"
    #[arg(long, value_name = "PATTERN")]
    pub(super) show: Vec<String>,
    /// Rank the outputs of each --show and keep the N greatest; by itself, the N most telling
    #[arg(long, value_name = "N", conflicts_with = "bottom")]
    top: Option<NonZeroUsize>,
    /// Rank the outputs of each --show and keep the N least
    #[arg(long, value_name = "N", requires = "show")]
    bottom: Option<NonZeroUsize>,
    /// Show every output, scenario and warning in the text
    #[arg(long)]
    all: bool,
    /// Decimals in the text [default: those that each interval supports]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=MOST_DECIMALS as i64))]
    decimals: Option<u8>,
}

impl PrintArgs {
    pub(crate) fn print(
        &self,
        results: &Results,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        let mut page = results.page();
        page.decimals = self.decimals.map(usize::from).or(page.decimals);
        page.is_whole = self.all;
        let shown = self.shown(results, console);
        if !shown.is_empty() {
            page.columns = shown;
        } else if let Some(count) = self.top {
            page.columns = results.most_telling(count.get());
        } else if self.all {
            page.columns = results.columns().collect();
        }

        if self.format != Format::Text {
            console.note(page.cautions().to_string().trim_end());
        }
        console.print(|out| match self.format {
            Format::Text => writeln!(out, "{page}"),
            Format::Json => serde_json::to_writer_pretty(&mut *out, results)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out)),
            Format::Csv => results.write_csv(out),
        })?;

        if self.format == Format::Text {
            let more = results.columns().len().saturating_sub(page.columns.len());
            if more > 0 && self.show.is_empty() {
                console.note(format!(
                    "\nFor the other {more} outputs, add --all, or a pattern such as --show \"*.wait.sum\" --top 10."
                ));
            }
            let design = results.design();
            if design.scenarios.len() > 1
                && design.goal.is_none()
                && design.questions.varied.is_empty()
            {
                console
                    .note("To name the best scenario, add --minimize OUTPUT or --maximize OUTPUT.");
            }
        }
        Ok(())
    }

    /// The outputs that `--show` names. A wrong name is no reason to lose a study's results.
    fn shown<'a>(&self, results: &'a Results, console: &mut Console<'_>) -> Vec<&'a Column> {
        let ranking = (self.top.map(|count| (count, Direction::Maximize)))
            .or(self.bottom.map(|count| (count, Direction::Minimize)));
        let mut shown = Vec::new();
        for pattern in &self.show {
            let mut found = results.matching(pattern);
            if let Some(statistic) = unkept(results, pattern).filter(|_| found.is_empty()) {
                let word = statistic.as_str();
                console.note(format!(
                    "Warning: --show: the runs did not keep `{word}`; to have it, run the study \
                     again with `--statistics {word}` and another folder"
                ));
            } else if found.is_empty() && pattern.contains('*') {
                console.note(format!("Warning: --show: no output fits `{}`", printable(pattern)));
            } else if found.is_empty()
                && let Err(error) = results.column(pattern)
            {
                console.note(format!("Warning: --show: {error}"));
            }
            if let Some((count, direction)) = ranking {
                results.rank(&mut found, direction);
                found.truncate(count.get());
            }
            shown.extend(found);
        }
        let mut seen = HashSet::new();
        shown.retain(|column| seen.insert(column.name()));
        shown
    }
}

/// A statistic that `pattern` names, and that a saved study was not asked to keep.
fn unkept(results: &Results, pattern: &str) -> Option<Statistic> {
    let mut named = Extras::default();
    named.add_named_in(pattern);
    named.statistics.into_iter().find(|it| !results.design().extras.statistics.contains(it))
}
