//! The `replay` command: one replication again, with its traces.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};

use clap::Args;
use sim_analysis::{Job, Reader};
use sim_core::{TimeBase, When};
use sim_stats::Report;
use sim_view::{Trace, TraceError};

use super::args::StudyArgs;
use super::console::Console;
use super::error::CommandError;
use crate::StudyError;
use crate::plan::Plan;

#[derive(Debug, Args)]
#[command(args_override_self = true)]
pub(crate) struct ReplayArgs {
    /// The scenario [default: the first]
    #[arg(long, value_name = "NAME")]
    pub(crate) scenario: Option<String>,
    /// The replication, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    replication: u64,
    /// Write an event log to this CSV file, in place of the readable trace
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write a trace for the Perfetto UI to this file, in place of the readable trace
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
    /// Show nothing before this model time, length or date
    #[arg(long, value_name = "TIME", value_parser = time, allow_negative_numbers = true)]
    from: Option<When>,
    /// Stop after this model time, length or date
    #[arg(long, value_name = "TIME", value_parser = time, allow_negative_numbers = true)]
    to: Option<When>,
    /// Show only these processes, as in customer or "customer #12"; can be repeated
    #[arg(long, value_name = "NAME")]
    process: Vec<String>,
    /// Show only this resource, queue or other primitive; can be repeated
    #[arg(long, value_name = "NAME")]
    primitive: Vec<String>,
    #[command(flatten)]
    pub(crate) study: StudyArgs,
}

fn time(text: &str) -> Result<When, &'static str> {
    let when = text
        .parse()
        .ok()
        .filter(|when| !matches!(when, When::Time(time) if !(0.0..).contains(time)));
    when.ok_or("expected a model time of 0 or more, a length such as 2w, or a date")
}

/// Carries a trace, which must own its writer, to a console that only lends its own.
struct Relay(Sender<Vec<u8>>);

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Holds the trace meant for a file that has contents, which a misspelt name must not cost: such a
/// name shows only at the end of the run.
struct Replacement {
    place: String,
    draft: File,
    target: File,
}

impl Replacement {
    fn commit(mut self) -> Result<(), CommandError> {
        let emptied = self.draft.rewind().and_then(|()| self.target.set_len(0));
        let copied = emptied.and_then(|()| io::copy(&mut self.draft, &mut self.target));
        copied.map(drop).map_err(|error| fault(&self.place, error))
    }
}

/// Opens the file that a trace for `path` is written to.
fn open(path: &Path, replacements: &mut Vec<Replacement>) -> io::Result<File> {
    let target = File::options().write(true).create(true).truncate(false).open(path)?;
    if target.metadata()?.len() == 0 {
        return Ok(target);
    }
    let draft = tempfile::tempfile()?;
    let place = path.display().to_string();
    replacements.push(Replacement { place, draft: draft.try_clone()?, target });
    Ok(draft)
}

const STANDARD_OUTPUT: &str = "standard output";

fn fault(place: impl ToString, error: impl Into<TraceError>) -> CommandError {
    match error.into() {
        error @ TraceError::UnknownName { .. } => StudyError::Setting(error.to_string()).into(),
        error => CommandError::Trace { place: place.to_string(), error },
    }
}

impl ReplayArgs {
    pub(crate) fn run(
        &self,
        plan: &Plan<'_>,
        console: &mut Console<'_>,
    ) -> Result<(), CommandError> {
        let mut replacements = Vec::new();
        let outcome = self.replay(plan, console, &mut replacements);
        // The trace of a run that fails is what its user came for.
        if matches!(outcome, Ok(()) | Err(CommandError::Study(StudyError::Failed(_)))) {
            replacements.into_iter().try_for_each(Replacement::commit)?;
        }
        outcome
    }

    fn replay(
        &self,
        plan: &Plan<'_>,
        console: &mut Console<'_>,
        replacements: &mut Vec<Replacement>,
    ) -> Result<(), CommandError> {
        let job = plan.job(self.scenario.as_deref(), self.replication)?;
        let stretch = self.stretch(plan.simulation(job).settings().time_base())?;
        let (relay, relayed) = mpsc::channel();
        let mut traces = self.files(&stretch, replacements)?;
        let is_text = traces.is_empty();
        if is_text {
            let trace =
                if console.is_own { Trace::text(io::stdout()) } else { Trace::text(Relay(relay)) };
            traces.push((STANDARD_OUTPUT.to_owned(), self.narrowed(trace, &stretch)));
        }
        let mut pass_on = || {
            let written = relayed.try_iter().try_for_each(|bytes| console.out.write_all(&bytes));
            written.map_err(|error| fault(STANDARD_OUTPUT, error))
        };

        let outcome = drive(plan, job, &traces, &mut pass_on);
        let finish = |(place, trace): (_, Trace)| trace.finish().map_err(|it| fault(place, it));
        let finished = Vec::from_iter(traces.into_iter().map(finish));
        let finished = finished.into_iter().chain([pass_on()]).collect::<Result<(), _>>();
        if let (Err(CommandError::Study(StudyError::Failed(_))), Err(error)) = (&outcome, &finished)
        {
            console.note(format!("error: {error}"));
        }
        let report = outcome?;
        finished?;

        let is_narrowed = self.from.or(self.to).is_some()
            || !(self.process.is_empty() && self.primitive.is_empty());
        match report {
            Some(report) if *stretch.start() > report.end_time() => {
                let fault = format!("--from is after the end of the run, at {}", report.end_time());
                Err(StudyError::Setting(fault).into())
            }
            Some(report) if !is_narrowed => {
                console.print(|out| writeln!(out, "{}{report}", if is_text { "\n" } else { "" }))
            }
            _ => Ok(()),
        }
    }

    /// Refuses to write a trace over a file that the study has read.
    pub(crate) fn check_no_input_is_overwritten<'a>(
        &self,
        inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<(), CommandError> {
        let real = |path: &PathBuf| path.canonicalize().ok();
        let targets = Vec::from_iter(self.events.iter().chain(&self.perfetto).filter_map(real));
        for input in inputs {
            if real(input).is_some_and(|input| targets.contains(&input)) {
                let fault =
                    format!("{} is an input; write the trace to another file", input.display());
                return Err(StudyError::Setting(fault).into());
            }
        }
        Ok(())
    }

    /// The traces that go to files, each with its path. No file is touched if a flag is refused.
    fn files(
        &self,
        stretch: &RangeInclusive<f64>,
        replacements: &mut Vec<Replacement>,
    ) -> Result<Vec<(String, Trace)>, CommandError> {
        let whole = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        if whole(&self.events).is_some_and(|events| Some(events) == whole(&self.perfetto)) {
            return Err(
                StudyError::Setting("--events and --perfetto need a file each".to_owned()).into()
            );
        }
        let mut create = |path: &Path, format: fn(File) -> Trace| {
            let file = open(path, replacements).map_err(|error| fault(path.display(), error))?;
            Ok((path.display().to_string(), self.narrowed(format(file), stretch)))
        };
        let events = self.events.as_ref().map(|path| create(path, Trace::events));
        events
            .into_iter()
            .chain(self.perfetto.iter().map(|path| create(path, Trace::perfetto)))
            .collect()
    }

    /// The model times from `--from` to `--to`.
    fn stretch(&self, base: TimeBase) -> Result<RangeInclusive<f64>, StudyError> {
        let time = |flag: &str, when: Option<When>| {
            let time = when.map(|when| base.time_of(when)).transpose();
            time.map_err(|error| StudyError::Setting(format!("{flag}: {error}")))
        };
        let from = time("--from", self.from)?.unwrap_or(0.0).max(0.0);
        let to = time("--to", self.to)?.unwrap_or(f64::INFINITY);
        match self.to.filter(|_| from > to) {
            Some(to) => {
                let from = self.from.unwrap_or(When::Time(0.0));
                Err(StudyError::Setting(format!("--from {from} is after --to {to}")))
            }
            None => Ok(from..=to),
        }
    }

    fn narrowed(&self, trace: Trace, stretch: &RangeInclusive<f64>) -> Trace {
        let trace = trace.during(stretch.clone());
        let trace = self.process.iter().fold(trace, |trace, name| trace.process(name));
        self.primitive.iter().fold(trace, |trace, name| trace.primitive(name))
    }
}

/// Runs a job for as long as any trace wants more, and gives its report if that was to the end.
fn drive(
    plan: &Plan<'_>,
    job: Job,
    traces: &[(String, Trace)],
    mut after_event: impl FnMut() -> Result<(), CommandError>,
) -> Result<Option<Report>, CommandError> {
    let simulation = traces.iter().fold(plan.simulation(job), |it, (_, trace)| it.observe(trace));
    let mut running = plan.start(job, &simulation).map_err(|error| plan.failure(job, error))?;
    while running.step().map_err(|error| plan.failure(job, error))? {
        after_event()?;
        if traces.iter().all(|(_, trace)| trace.has_enough()) {
            return Ok(None);
        }
    }
    Ok(Some(plan.finish(job, Ok(running), &mut Reader::default())?.0))
}
