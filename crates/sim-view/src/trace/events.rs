//! The event log: one row for each event, with the same five columns, and a sixth in a dated run.

use std::io::{self, Write};

use sim_core::TimeBase;
use sim_core::spans::{Level, Outcome, Site};

use super::filter::Filter;
use super::format::Format;
use crate::cell::as_text;
use crate::step::{Step, StepKind};

pub(super) struct Events<W: Write>(csv::Writer<W>, TimeBase);

impl<W: Write> Events<W> {
    pub(super) fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out), TimeBase::default())
    }

    fn row(&mut self, step: &Step<'_>, event: &str, units: Option<f64>) -> csv::Result<()> {
        let process = match step.kind {
            StepKind::Action { subject, .. } => Some(subject),
            _ => step.process,
        };
        let process = process.map(ToString::to_string).unwrap_or_default();
        let primitive = step.primitive.map_or("", |primitive| &primitive.name);
        // A count is written as a whole number.
        let units = units.map(|units| units.to_string());
        let row = (step.time, as_text(&process), as_text(primitive), event, units);
        if self.1.starts.is_none() {
            return self.0.serialize(row);
        }
        let date = self.1.date_time_at(step.time).ok();
        self.0.serialize((row, date.map(|date| date.strftime("%Y-%m-%d %H:%M:%S%.3f").to_string())))
    }
}

fn closing(span: Site, outcome: Outcome) -> &'static str {
    match (span, outcome) {
        (Site::Process, Outcome::Done) => "finish",
        (Site::Process, Outcome::Unfinished) => "still_running",
        (Site::Process, _) => "abort",
        (Site::Wait, Outcome::Done) => "grant",
        (Site::Wait, Outcome::Unfinished) => "still_waiting",
        (Site::Wait, Outcome::Balked) => "balk",
        (Site::Wait, Outcome::Resumed) => "regain",
        (Site::Wait, Outcome::Diverted) => "divert",
        (Site::Wait, _) => "abandon",
        (Site::Claim, Outcome::Unfinished) => "still_holding",
        (Site::Claim, _) => "release",
        (Site::Stay, Outcome::Done) => "leave",
        (Site::Stay, Outcome::Unfinished) => "still_there",
        (Site::Stay, Outcome::Discarded) => "discard",
        _ => "withdraw",
    }
}

/// Keeps the kind of a failed write, which the library's own conversion does not.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

impl<W: Write + Send> Format for Events<W> {
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        let units = step.primitive.map(|_| step.units as f64);
        match step.kind {
            StepKind::Begin { .. } => {
                self.1 = TimeBase::current();
                let headings = ["time", "process", "primitive", "event", "units"].into_iter();
                self.0.write_record(headings.chain(self.1.starts.map(|_| "date")))
            }
            _ if !filter.keeps(step) => Ok(()),
            StepKind::Open(Site::Process) => self.row(step, "start", None),
            StepKind::Open(Site::Wait) if step.is_repeat => self.row(step, "queue_again", units),
            StepKind::Open(Site::Wait) => self.row(step, "request", units),
            StepKind::Open(Site::Claim) => self.row(step, "seize", units),
            StepKind::Open(_) => self.row(step, "enter", units),
            StepKind::Close { span, outcome, .. } => self.row(step, closing(span, outcome), units),
            // Both rows, so that waits worked out from the log include the zeros.
            StepKind::AtOnce(outcome) => self
                .row(step, "request", units)
                .and_then(|()| self.row(step, closing(Site::Wait, outcome), units)),
            StepKind::Shrink => self.row(step, "release", units),
            StepKind::Stop => self.row(step, "preempt", units),
            StepKind::Continue => self.row(step, "continue", units),
            StepKind::Delay { .. } => self.row(step, "delay", None),
            StepKind::Action { verb, .. } => self.row(step, verb, None),
            StepKind::Level(Level::Amount, value) => self.row(step, "level", Some(value)),
            StepKind::Level(level, value) => self.row(step, level.as_str(), Some(value)),
            StepKind::Observe(value) => self.row(step, "record", Some(value)),
            StepKind::WarmUp => self.row(step, "warm_up", None),
            StepKind::End => self.row(step, "end", None),
            StepKind::Notice(_) | StepKind::Over(_) => Ok(()),
        }
        .map_err(io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
