//! The event log: one row for each event, with the same five columns.

use std::io::{self, Write};

use sim_core::spans::{Level, Outcome, Site};

use super::{Filter, Format};
use crate::cell::as_text;
use crate::step::{Step, What};

pub(super) struct Events<W: Write>(csv::Writer<W>);

impl<W: Write> Events<W> {
    pub(super) fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    fn row(&mut self, step: &Step<'_>, event: &str, units: Option<f64>) -> csv::Result<()> {
        let who = match step.what {
            What::Action { subject, .. } => Some(subject),
            _ => step.who,
        };
        let process = who.map(ToString::to_string).unwrap_or_default();
        let primitive = step.place.map_or("", |place| &place.name);
        // A count is written as a whole number.
        let units = units.map(|units| units.to_string());
        self.0.serialize((step.time, as_text(&process), as_text(primitive), event, units))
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
        let units = step.place.map(|_| step.units as f64);
        match step.what {
            What::Begin { .. } => {
                self.0.write_record(["time", "process", "primitive", "event", "units"])
            }
            _ if !filter.keeps(step) => Ok(()),
            What::Open(Site::Process) => self.row(step, "start", None),
            What::Open(Site::Wait) if step.is_repeat => self.row(step, "queue_again", units),
            What::Open(Site::Wait) => self.row(step, "request", units),
            What::Open(Site::Claim) => self.row(step, "seize", units),
            What::Open(_) => self.row(step, "enter", units),
            What::Close { span, outcome, .. } => self.row(step, closing(span, outcome), units),
            // Both rows, so that waits worked out from the log include the zeros.
            What::AtOnce(outcome) => self
                .row(step, "request", units)
                .and_then(|()| self.row(step, closing(Site::Wait, outcome), units)),
            What::Shrink => self.row(step, "release", units),
            What::Stop => self.row(step, "preempt", units),
            What::Continue => self.row(step, "continue", units),
            What::Delay { .. } => self.row(step, "delay", None),
            What::Action { verb, .. } => self.row(step, verb, None),
            What::Level(Level::Amount, value) => self.row(step, "level", Some(value)),
            What::Level(level, value) => self.row(step, level.as_str(), Some(value)),
            What::Observe(value) => self.row(step, "record", Some(value)),
            What::WarmUp => self.row(step, "warm_up", None),
            What::End => self.row(step, "end", None),
            What::Notice(_) | What::Over(_) => Ok(()),
        }
        .map_err(io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
