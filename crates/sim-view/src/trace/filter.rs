//! Narrows a trace by time, process and primitive.

use super::error::TraceError;
use crate::step::{PrimitiveState, ProcessRef, Step, StepKind};

/// How many of a run's names an error lists.
const MOST_KNOWN: usize = 20;

pub(super) struct Filter {
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) processes: Choice,
    pub(super) primitives: Choice,
}

/// The names to keep. With no names, everything is kept.
#[derive(Default)]
pub(super) struct Choice {
    /// Each name, and whether the run has used it.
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

    fn note_name(&mut self, name: &str, is_called: impl Fn(&str) -> bool) {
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

fn is_process(process: &ProcessRef, wanted: &str) -> bool {
    let (name, number) = wanted.rsplit_once('#').unwrap_or(("", wanted));
    let is_named = |name: &str| name.is_empty() || name == &*process.name;
    wanted == &*process.name || (number.parse() == Ok(process.number) && is_named(name.trim_end()))
}

fn is_primitive(primitive: &PrimitiveState, wanted: &str) -> bool {
    let is_part = |rest: &str| primitive.parent.is_some() && rest.starts_with('.');
    primitive.name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || is_part(rest))
}

impl Default for Filter {
    fn default() -> Self {
        let (processes, primitives) = Default::default();
        Self { from: 0.0, to: f64::INFINITY, processes, primitives }
    }
}

impl Filter {
    pub(super) fn keeps(&self, step: &Step<'_>) -> bool {
        let is_of_run = matches!(step.kind, StepKind::WarmUp | StepKind::End | StepKind::Notice(_));
        self.keeps_time(step.time) && (is_of_run || self.keeps_names(step))
    }

    pub(super) fn keeps_time(&self, time: f64) -> bool {
        (self.from..=self.to).contains(&time)
    }

    pub(super) fn keeps_names(&self, step: &Step<'_>) -> bool {
        let is_subject = matches!(step.kind, StepKind::Action { subject, .. }
            if self.processes.keeps(Some(subject), is_process));
        (is_subject || self.processes.keeps(step.process, is_process))
            && self.keeps_primitive(step.primitive)
    }

    pub(super) fn keeps_primitive(&self, primitive: Option<&PrimitiveState>) -> bool {
        self.primitives.keeps(primitive, is_primitive)
    }

    /// Notes the names in a step, so that a misspelt one is an error rather than an empty trace.
    pub(super) fn note_names(&mut self, step: &Step<'_>) {
        if let Some(process) = step.process {
            self.processes.note_name(&process.name, |wanted| is_process(process, wanted));
        }
        if let Some(primitive) = step.primitive {
            self.primitives.note_name(&primitive.name, |wanted| is_primitive(primitive, wanted));
        }
    }

    pub(super) fn check(&self) -> Result<(), TraceError> {
        self.processes.check("process").and_then(|()| self.primitives.check("primitive"))
    }
}
