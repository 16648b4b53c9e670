//! Prints results.

use std::io;

use clap::{Args, ValueEnum};
use sim_analysis::Column;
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
    /// Show this output in the text, or all that start with this name and a dot
    #[arg(long, value_name = "OUTPUT")]
    pub(super) show: Vec<String>,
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
                console
                    .note(format!("\n{more} more outputs are a flag away: --all, or --show NAME."));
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
        let mut shown = Vec::new();
        for name in &self.show {
            let (before, family) = (shown.len(), format!("{name}."));
            shown.extend(
                results.columns().filter(|it| it.name() == name || it.name().starts_with(&family)),
            );
            if shown.len() == before
                && let Err(error) = results.column(name)
            {
                console.note(format!("Warning: --show: {error}"));
            }
        }
        shown
    }
}
