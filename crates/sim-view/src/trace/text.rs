//! The trace for people to read.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use sim_core::spans::{Level, Outcome, Shape, Site};
use sim_stats::{figure, printable};

use super::{Filter, Format};
use crate::step::{Place, Step, What};

pub(super) struct Text<W> {
    out: W,
    words: String,
    /// A claim was granted in the step before, so its opening says nothing new.
    is_granted: bool,
}

impl<W> Text<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out, words: String::new(), is_granted: false }
    }

    fn line(&mut self, time: &str, who: &str, source: &str) -> io::Result<()>
    where
        W: Write,
    {
        let (who, words) = (printable(who), printable(&self.words));
        writeln!(self.out, "{}", format!("{time:>14}  {who:<26}  {words:<44}  {source}").trim_end())
    }
}

/// A model time, with the same decimals on every line unless that would hide it.
fn clock(time: f64) -> String {
    if time > 0.0 && time < 1e-3 { format!("{time:.4e}") } else { format!("{time:.4}") }
}

/// A primitive, with the units that a step is about.
struct Amount<'a>(&'a Place, u64);

impl fmt::Display for Amount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(place, _) if place.name.is_empty() => f.write_str(&place.kind),
            Self(place, 0 | 1) => f.write_str(&place.name),
            Self(place, units) => write!(f, "{units} of {}", place.name),
        }
    }
}

/// Says what a step at a primitive was.
fn describe_at(out: &mut String, step: &Step<'_>, place: &Place) -> fmt::Result {
    let (name, it) = (&place.name, Amount(place, step.units));
    let is_resource = place.shape == Some(Shape::Resource);
    let is_item = place.shape == Some(Shape::Store);
    let (get, pass) = if is_resource { ("seizes", "waits for") } else { ("passes", "waits at") };
    match step.what {
        What::Open(Site::Wait) if place.index.is_none() => write!(out, "waits for {it}"),
        What::Open(Site::Wait) => write!(out, "{pass} {it} ({} waiting)", place.present),
        What::Open(Site::Stay) if is_item => {
            write!(out, "adds to {name} ({} there)", place.present)
        }
        What::Open(Site::Stay) => write!(out, "enters {name}"),
        What::Open(_) => write!(out, "seizes {it}"),
        What::AtOnce(Outcome::Balked) => write!(out, "balks at {it}"),
        What::AtOnce(_) => write!(out, "{get} {it} at once"),
        What::Shrink => write!(out, "releases {} of {name}", step.units),
        What::Stop => write!(out, "is stopped at {it}"),
        What::Continue => write!(out, "goes on at {it}"),
        What::Level(Level::Capacity, x) => write!(out, "capacity of {name} is {}", figure(x)),
        What::Level(Level::Down, 0.0) => write!(out, "{name} is up"),
        What::Level(Level::Down, _) => write!(out, "{name} is down"),
        What::Level(_, x) => write!(out, "{name} is {}", figure(x)),
        What::Observe(x) if place.shape == Some(Shape::Counter) => {
            write!(out, "counts {} in {name}", figure(x))
        }
        What::Observe(x) => write!(out, "records {} in {name}", figure(x)),
        What::Close { span, since, outcome } => {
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
    match (step.what, step.place) {
        (_, Some(place)) => describe_at(out, step, place),
        (What::Open(_), _) => write!(out, "starts"),
        (What::Close { outcome: Outcome::Done, .. }, _) => write!(out, "finishes"),
        (What::Close { outcome: Outcome::Unfinished, .. }, _) => write!(out, "is unfinished"),
        (What::Close { .. }, _) => write!(out, "is aborted"),
        (What::Delay { end }, _) => write!(out, "delays until {}", clock(end)),
        (What::Action { verb, subject }, _) => write!(out, "{verb}s {subject}"),
        (What::WarmUp, _) => write!(out, "the warm-up ends"),
        (What::End, _) => write!(out, "the run ends"),
        (What::Over(Outcome::Failed), _) => write!(out, "the run has failed"),
        _ => Ok(()),
    }
}

impl<W: Write + Send> Format for Text<W> {
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        let is_grant = matches!(
            step.what,
            What::AtOnce(Outcome::Done)
                | What::Close { span: Site::Wait, outcome: Outcome::Done, .. }
        );
        let is_granted = std::mem::replace(&mut self.is_granted, is_grant);
        self.words.clear();
        match step.what {
            What::Begin { unit, .. } => {
                self.words.push_str("what happened");
                return self.line(unit.unwrap_or("time"), "process", "source");
            }
            _ if !filter.keeps(step) => return Ok(()),
            What::Open(Site::Claim) if is_granted => return Ok(()),
            What::Notice(message) => {
                return message.lines().try_for_each(|it| writeln!(self.out, "{}", printable(it)));
            }
            _ => describe(&mut self.words, step).map_err(io::Error::other)?,
        }
        if self.words.is_empty() {
            return Ok(());
        }
        let who = step.who.map(ToString::to_string).unwrap_or_default();
        let source = step.source.map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
        self.line(&clock(step.time), &who, &source)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
