//! `dwell fit`: from a file to text that a parameter file accepts.

mod drawing;
mod json;
mod text;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, ValueEnum};
use dwell::core::{DateTime, TimeBase, TimeUnit, When};
use dwell::fit::{Cycle, Extract, Extracted, FitError, Fits, RateFit, Sample, Timestamps};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").args(["column", "from", "gaps", "arrivals"]))]
pub(crate) struct Args {
    /// A CSV file or an XLSX workbook, or BOOK.xlsx#SHEET
    file: PathBuf,
    /// Fit this column, which need not be named if it is the only one
    #[arg(long, value_name = "HEADING")]
    column: Option<String>,
    /// The column that says yes of the values that are not over yet
    #[arg(long, value_name = "HEADING", conflicts_with_all = ["from", "gaps", "arrivals"])]
    unfinished: Option<String>,
    /// Fit the time from this column to that of --to
    #[arg(long, value_name = "HEADING", requires = "to")]
    from: Option<String>,
    /// The column of ends, where a blank is a stay that is not over
    #[arg(long, value_name = "HEADING", requires = "from")]
    to: Option<String>,
    /// When the extract was taken [default: the latest time in it]
    #[arg(long, value_name = "DATE", requires = "from")]
    as_of: Option<When>,
    /// Fit the gaps between the times in this column
    #[arg(long, value_name = "HEADING")]
    gaps: Option<String>,
    /// Make a rate table from the times in this column
    #[arg(long, value_name = "HEADING")]
    arrivals: Option<String>,
    /// When arrivals were recorded, up to but not including END [default: the days that have any]
    #[arg(long, num_args = 2, value_names = ["START", "END"], requires = "arrivals")]
    window: Option<Vec<When>>,
    /// The length of each rate's period, such as 30min [default: 1h]
    #[arg(long, value_name = "LENGTH", requires = "arrivals")]
    period: Option<When>,
    /// How often the rates of dated arrivals repeat [default: week]
    #[arg(long, requires = "arrivals")]
    every: Option<Every>,
    /// Fit each group of this column apart
    #[arg(long, value_name = "HEADING")]
    by: Option<String>,
    /// Your model's unit, which dates and clock times are turned into [default: hours]
    #[arg(long)]
    unit: Option<Unit>,
    /// Take values as rounded to this step, or with 0 as exact [default: as they show]
    #[arg(long, value_name = "STEP", conflicts_with = "arrivals")]
    rounded: Option<f64>,
    /// Take values as counts
    #[arg(long, conflicts_with_all = ["arrivals", "rounded"])]
    counts: bool,
    /// The least possible value; what lies above it is fitted
    #[arg(long, value_name = "VALUE", conflicts_with = "arrivals", allow_negative_numbers = true)]
    shift: Option<f64>,
    /// Draw the fits over the data, in this file
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<PathBuf>,
    /// Text is for people, and is also a parameter file
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Every {
    Day,
    Week,
}

#[derive(Clone, Copy, ValueEnum)]
enum Unit {
    Seconds,
    Minutes,
    Hours,
    Days,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// What was found for each group of rows.
struct Findings {
    /// What the parameter is called.
    name: String,
    /// How the file was read, where that is not plain from the command.
    notes: Vec<String>,
    unit: Option<TimeUnit>,
    groups: Vec<Group>,
}

struct Group {
    /// There is none without `--by`.
    name: Option<String>,
    found: Result<Found, FitError>,
}

enum Found {
    Fits(Box<Fits>),
    Rates(RateFit),
}

pub(crate) fn run(args: &Args) -> Result<String> {
    if let Some(path) = &args.draw {
        check_drawing(path)?;
    }
    let named = [&args.column, &args.from, &args.gaps, &args.arrivals];
    let heading = named.into_iter().find_map(Option::as_deref);
    let mut extract = Extract::read_with(&args.file, heading.as_slice())?;
    if let Some(by) = &args.by {
        extract = extract.by(by)?;
    }
    if let Some(unit) = args.unit {
        extract = extract.unit(match unit {
            Unit::Seconds => TimeUnit::Seconds,
            Unit::Minutes => TimeUnit::Minutes,
            Unit::Hours => TimeUnit::Hours,
            Unit::Days => TimeUnit::Days,
        });
    }
    let findings = match (&args.arrivals, &args.gaps, args.from.as_ref().zip(args.to.as_ref())) {
        (Some(arrivals), ..) => args.rates(extract.timestamps(arrivals)?)?,
        (_, Some(gaps), _) => args.fits("gap", extract.gaps(gaps)?),
        (.., Some((from, to))) => args.fits("duration", extract.between(from, to, args.as_of)?),
        _ => args
            .fits(heading.unwrap_or("value"), extract.column(heading, args.unfinished.as_deref())?),
    };
    if findings.groups.iter().all(|group| group.found.is_err())
        && let Some(Group { found: Err(error), .. }) = findings.groups.first()
    {
        bail!("{}: {error}", args.file.display());
    }
    if let Some(path) = &args.draw {
        let drawing = drawing::draw(&findings)?;
        fs::write(path, drawing).with_context(|| format!("cannot write {}", path.display()))?;
    }
    match args.format {
        Format::Text => text::write(&findings),
        Format::Json => Ok(format!("{:#}\n", json::of(&findings))),
    }
}

/// A slip of the keyboard must not write a picture over the data.
fn check_drawing(path: &Path) -> Result<()> {
    let is_svg = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "the drawing is an SVG file, so {} must end in .svg", path.display());
    Ok(())
}

impl Args {
    fn fits(&self, name: &str, samples: Extracted<Sample>) -> Findings {
        let mut findings = self.findings(name, samples, |mut sample| {
            sample = self.rounded.into_iter().fold(sample, Sample::rounded_to);
            sample = self.shift.into_iter().fold(sample, Sample::starting_from);
            let fits = if self.counts { sample.counts() } else { sample }.fit()?;
            Ok(Found::Fits(Box::new(fits)))
        });
        if self.unit.is_some() && findings.unit.is_none() {
            findings
                .notes
                .push("The heading names no unit, so the numbers are as they stand.".into());
        }
        findings
    }

    fn rates(&self, timestamps: Extracted<Timestamps>) -> Result<Findings> {
        let (first, end) = match self.window.as_deref() {
            Some(&[first, end]) => (first, end),
            Some(_) => bail!("give --window once"),
            None => span_of(&timestamps)?,
        };
        let all = || timestamps.groups.iter().map(|group| &group.1);
        let mut findings = match (first, end, all().next()) {
            (When::Date(first), When::Date(end), Some(Timestamps::Dates(_))) => {
                let has_times = all().flat_map(dates).any(|date| *date != date.start_of_day());
                let minutes =
                    self.period.map_or(Ok(if has_times { 60 } else { 1440 }), minutes_in)?;
                let cycle =
                    if let Some(Every::Day) = self.every { Cycle::Day } else { Cycle::Week };
                let fit = |it| {
                    RateFit::of_dates(dates(&it), first..end, cycle, minutes).map(Found::Rates)
                };
                Findings {
                    unit: Some(TimeUnit::Hours),
                    ..self.findings("arrivals", timestamps, fit)
                }
            }
            (When::Time(first), When::Time(end), Some(Timestamps::Times(_))) => {
                ensure!(self.every.is_none(), "--every needs dates, and these times are numbers");
                let count = all().flat_map(times).count();
                let base = TimeBase { unit: timestamps.unit, starts: None };
                let length = match self.period {
                    Some(period @ When::Time(_)) => base.time_of(period)?,
                    Some(period) => {
                        base.time_of(period).context("give --period as a plain number")?
                    }
                    // About 30 arrivals give a rate to within a third.
                    None => (end - first) / (count / 30).clamp(1, 24) as f64,
                };
                let fit = |it| RateFit::of_times(times(&it), first..end, length).map(Found::Rates);
                let mut findings = self.findings("arrivals", timestamps, fit);
                findings.notes.push(format!("Time 0 of the table is {first}."));
                findings
            }
            _ => bail!("--window must be two dates for dated arrivals, and otherwise two numbers"),
        };
        if self.window.is_none() {
            let note = format!(
                "Arrivals are taken to be recorded from {first} until {end}; if not, give --window."
            );
            findings.notes.push(note);
        }
        Ok(findings)
    }

    fn findings<T>(
        &self,
        name: &str,
        extracted: Extracted<T>,
        fit: impl Fn(T) -> Result<Found, FitError>,
    ) -> Findings {
        let mut notes = Vec::new();
        if extracted.left_out > 0 {
            notes.push(format!("Rows left out, as blank or too late: {}.", extracted.left_out));
        }
        if let Some(as_of) = extracted.as_of {
            notes.push(format!("Stays that are not over have lasted until {as_of} (--as-of)."));
        }
        let group = |(name, data)| Group { name: self.by.as_ref().map(|_| name), found: fit(data) };
        let groups = extracted.groups.into_iter().map(group).collect();
        Findings { name: name.to_owned(), notes, unit: extracted.unit, groups }
    }
}

fn dates(timestamps: &Timestamps) -> &[DateTime] {
    if let Timestamps::Dates(dates) = timestamps { dates } else { &[] }
}

fn times(timestamps: &Timestamps) -> &[f64] {
    if let Timestamps::Times(times) = timestamps { times } else { &[] }
}

/// The whole days that have arrivals, or for plain numbers from the first to just after the last.
fn span_of(timestamps: &Extracted<Timestamps>) -> Result<(When, When)> {
    let all = || timestamps.groups.iter().map(|group| &group.1);
    if let Some((first, last)) = all().flat_map(dates).min().zip(all().flat_map(dates).max()) {
        return Ok((When::Date(first.start_of_day()), When::Date(last.start_of_day().tomorrow()?)));
    }
    let times = || all().flat_map(times).copied();
    let (first, last) =
        (times().fold(f64::INFINITY, f64::min), times().fold(f64::NEG_INFINITY, f64::max));
    // Half a mean gap after the last arrival keeps that one within the window.
    Ok((When::Time(first), When::Time(last + (last - first) / 2.0 / times().count() as f64)))
}

fn minutes_in(period: When) -> Result<u32> {
    ensure!(matches!(period, When::Length(_)), "--period must be a length such as 30min or 2h");
    let minutes = TimeBase { unit: Some(TimeUnit::Minutes), starts: None }.time_of(period)?;
    ensure!(minutes.fract() == 0.0, "--period must be whole minutes");
    Ok(minutes as u32)
}

/// A number to four figures, for people.
fn figure(number: f64) -> String {
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// A user's text with nothing in it that could end a line or steer a terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
