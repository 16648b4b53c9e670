//! Narrows a trace by time, process and primitive.

use sim_stats::printable;

use super::TraceError;
use crate::step::{Place, Step, What, Who};

/// How many of a run's names an error lists.
const MOST_KNOWN: usize = 20;

pub(super) struct Filter {
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) processes: Choice,
    pub(super) primitives: Choice,
}

/// The names to keep. None means all.
#[derive(Default)]
pub(super) struct Choice {
    /// Each, and whether the run has used it.
    wanted: Vec<(String, bool)>,
    known: Vec<String>,
}

impl Choice {
    pub(super) fn add(&mut self, name: &str) {
        self.wanted.push((name.to_owned(), false));
    }

    fn keeps<T>(&self, it: Option<&T>, is_called: fn(&T, &str) -> bool) -> bool {
        self.wanted.is_empty()
            || it.is_some_and(|it| self.wanted.iter().any(|(name, _)| is_called(it, name)))
    }

    fn notice(&mut self, name: &str, is_called: impl Fn(&str) -> bool) {
        for (wanted, is_met) in self.wanted.iter_mut().filter(|(_, is_met)| !is_met) {
            *is_met = is_called(wanted);
            if self.known.len() < MOST_KNOWN && !self.known.iter().any(|known| known == name) {
                self.known.push(name.to_owned());
            }
        }
    }

    fn check(&self, what: &'static str) -> Result<(), TraceError> {
        self.wanted.iter().find(|(_, is_met)| !is_met).map_or(Ok(()), |(name, _)| {
            Err(TraceError::UnknownName { what, name: name.clone(), known: self.known.clone() })
        })
    }
}

fn is_process(who: &Who, wanted: &str) -> bool {
    let (name, number) = wanted.rsplit_once('#').unwrap_or(("", wanted));
    let is_named = |name: &str| name.is_empty() || name == &*who.name;
    wanted == &*who.name || (number.parse() == Ok(who.number) && is_named(name.trim_end()))
}

fn is_primitive(place: &Place, wanted: &str) -> bool {
    let is_part = |rest: &str| place.parent.is_some() && rest.starts_with('.');
    place.name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || is_part(rest))
}

impl Default for Filter {
    fn default() -> Self {
        let (processes, primitives) = Default::default();
        Self { from: 0.0, to: f64::INFINITY, processes, primitives }
    }
}

impl Filter {
    pub(super) fn keeps(&self, step: &Step<'_>) -> bool {
        let is_of_run = matches!(step.what, What::WarmUp | What::End | What::Notice(_));
        self.keeps_time(step.time) && (is_of_run || self.keeps_names(step))
    }

    pub(super) fn keeps_time(&self, time: f64) -> bool {
        (self.from..=self.to).contains(&time)
    }

    pub(super) fn keeps_names(&self, step: &Step<'_>) -> bool {
        let is_subject = matches!(step.what, What::Action { subject, .. }
            if self.processes.keeps(Some(subject), is_process));
        (is_subject || self.processes.keeps(step.who, is_process)) && self.keeps_place(step.place)
    }

    pub(super) fn keeps_place(&self, place: Option<&Place>) -> bool {
        self.primitives.keeps(place, is_primitive)
    }

    /// Notes the names in a step, so that a misspelt one is an error rather than an empty trace.
    pub(super) fn notice(&mut self, step: &Step<'_>) {
        if let Some(who) = step.who {
            self.processes.notice(&who.name, |wanted| is_process(who, wanted));
        }
        if let Some(place) = step.place {
            self.primitives.notice(&place.name, |wanted| is_primitive(place, wanted));
        }
    }

    pub(super) fn check(&self) -> Result<(), TraceError> {
        self.processes.check("process").and_then(|()| self.primitives.check("primitive"))
    }
}

pub(super) fn hint(known: &[String]) -> String {
    match known {
        [] => String::new(),
        _ => format!("; it met `{}`", printable(&known.join("`, `"))),
    }
}
