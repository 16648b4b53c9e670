//! The trace for people to read.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use sim_core::TimeBase;
use sim_core::spans::{Level, Outcome, Shape, Site};
use sim_stats::{figure, printable};

use super::filter::Filter;
use super::format::Format;
use crate::step::{PrimitiveState, Step, StepKind};

pub(super) struct Text<W> {
    out: W,
    words: String,
    base: TimeBase,
    /// The step before was a grant, so the claim that opens next needs no line of its own.
    is_granted: bool,
}

impl<W> Text<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out, words: String::new(), base: TimeBase::default(), is_granted: false }
    }

    fn line(
        &mut self,
        date: Option<String>,
        time: &str,
        process: &str,
        source: &str,
    ) -> io::Result<()>
    where
        W: Write,
    {
        let (process, words) = (printable(process), printable(&self.words));
        let date = date.map(|date| format!("{date:<23}")).unwrap_or_default();
        writeln!(
            self.out,
            "{}",
            format!("{date}{time:>14}  {process:<26}  {words:<44}  {source}").trim_end()
        )
    }
}

/// A model time, with the same decimals on every line unless that would hide it.
fn clock(time: f64) -> String {
    if time > 0.0 && time < 1e-3 { format!("{time:.4e}") } else { format!("{time:.4}") }
}

/// A primitive, with the units that a step is about.
struct Amount<'a>(&'a PrimitiveState, u64);

impl fmt::Display for Amount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(primitive, _) if primitive.name.is_empty() => f.write_str(&primitive.kind),
            Self(primitive, 0 | 1) => f.write_str(&primitive.name),
            Self(primitive, units) => write!(f, "{units} of {}", primitive.name),
        }
    }
}

/// Says what a step at a primitive was.
fn describe_at(out: &mut String, step: &Step<'_>, primitive: &PrimitiveState) -> fmt::Result {
    let (name, it) = (&primitive.name, Amount(primitive, step.units));
    let is_resource = primitive.shape == Some(Shape::Resource);
    let is_item = primitive.shape == Some(Shape::Store);
    let (get, pass) = if is_resource { ("seizes", "waits for") } else { ("passes", "waits at") };
    match step.kind {
        StepKind::Open(Site::Wait) if primitive.index.is_none() => write!(out, "waits for {it}"),
        StepKind::Open(Site::Wait) => write!(out, "{pass} {it} ({} waiting)", primitive.present),
        StepKind::Open(Site::Stay) if is_item => {
            write!(out, "adds to {name} ({} there)", primitive.present)
        }
        StepKind::Open(Site::Stay) => write!(out, "enters {name}"),
        StepKind::Open(_) => write!(out, "seizes {it}"),
        StepKind::AtOnce(Outcome::Balked) => write!(out, "balks at {it}"),
        StepKind::AtOnce(_) => write!(out, "{get} {it} at once"),
        StepKind::Shrink => write!(out, "releases {} of {name}", step.units),
        StepKind::Stop => write!(out, "is stopped at {it}"),
        StepKind::Continue => write!(out, "goes on at {it}"),
        StepKind::Level(Level::Capacity, x) => write!(out, "capacity of {name} is {}", figure(x)),
        StepKind::Level(Level::Down, 0.0) => write!(out, "{name} is up"),
        StepKind::Level(Level::Down, _) => write!(out, "{name} is down"),
        StepKind::Level(_, x) => write!(out, "{name} is {}", figure(x)),
        StepKind::Observe(x) if primitive.shape == Some(Shape::Counter) => {
            write!(out, "counts {} in {name}", figure(x))
        }
        StepKind::Observe(x) => write!(out, "records {} in {name}", figure(x)),
        StepKind::Close { span, since, outcome } => {
            let verb = match (span, outcome) {
                (Site::Wait, Outcome::Done) => get,
                (Site::Wait, Outcome::Resumed) => "regains",
                (Site::Wait, Outcome::Diverted) => "no longer needs",
                (Site::Wait, Outcome::Unfinished) => "still waits for",
                (Site::Claim, Outcome::Preempted) => "lets go of",
                (Site::Claim, Outcome::Unfinished) => "still holds",
                (Site::Claim, _) => "releases",
                (_, Outcome::Done) if is_item => "takes from",
                (_, Outcome::Done) => "leaves",
                (_, Outcome::Unfinished) if is_item => "still has an item in",
                (_, Outcome::Unfinished) => "is still in",
                (_, Outcome::Discarded) => "has an item discarded with",
                _ => "gives up on",
            };
            write!(out, "{verb} {it} after {}", figure(step.time - since))
        }
        _ => Ok(()),
    }
}

/// Says what a step was, or nothing if it is not worth a line.
fn describe(out: &mut String, step: &Step<'_>) -> fmt::Result {
    match (step.kind, step.primitive) {
        (_, Some(primitive)) => describe_at(out, step, primitive),
        (StepKind::Open(_), _) => write!(out, "starts"),
        (StepKind::Close { outcome: Outcome::Done, .. }, _) => write!(out, "finishes"),
        (StepKind::Close { outcome: Outcome::Unfinished, .. }, _) => write!(out, "is unfinished"),
        (StepKind::Close { .. }, _) => write!(out, "is aborted"),
        (StepKind::Delay { end }, _) => write!(out, "delays until {}", clock(end)),
        (StepKind::Action { verb, subject }, _) => write!(out, "{verb}s {subject}"),
        (StepKind::WarmUp, _) => write!(out, "the warm-up ends"),
        (StepKind::End, _) => write!(out, "the run ends"),
        (StepKind::Over(Outcome::Failed), _) => write!(out, "the run has failed"),
        _ => Ok(()),
    }
}

impl<W: Write + Send> Format for Text<W> {
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        let is_grant = matches!(
            step.kind,
            StepKind::AtOnce(Outcome::Done)
                | StepKind::Close { span: Site::Wait, outcome: Outcome::Done, .. }
        );
        let is_granted = std::mem::replace(&mut self.is_granted, is_grant);
        self.words.clear();
        match step.kind {
            StepKind::Begin { unit, .. } => {
                self.words.push_str("what happened");
                self.base = TimeBase::current();
                let date = self.base.starts.map(|_| "date".to_owned());
                return self.line(date, unit.unwrap_or("time"), "process", "source");
            }
            _ if !filter.keeps(step) => return Ok(()),
            StepKind::Open(Site::Claim) if is_granted => return Ok(()),
            StepKind::Notice(message) => {
                return message.lines().try_for_each(|it| writeln!(self.out, "{}", printable(it)));
            }
            _ => describe(&mut self.words, step).map_err(io::Error::other)?,
        }
        if self.words.is_empty() {
            return Ok(());
        }
        let process = step.process.map(ToString::to_string).unwrap_or_default();
        let source = step.source.map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
        let date = self.base.label(step.time).map(|date| date.to_string());
        self.line(date, &clock(step.time), &process, &source)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
