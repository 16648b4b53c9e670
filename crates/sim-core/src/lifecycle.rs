//! How far a run has come, and whether it is the thread's current one.

use std::cell::Cell;

/// A run goes through these in order, and may skip some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// A driver runs it an event or a stretch at a time.
    Stepping,
    /// It is being run to its end.
    Finishing,
    /// `stop` was called, so no further process is polled.
    Stopped,
    /// It has ended or failed, so nothing is measured and only destructors still run.
    Over,
}

pub(crate) struct Lifecycle {
    phase: Cell<Phase>,
    is_current: Cell<bool>,
    /// It is current and not over. The hot paths read this in the place of those two.
    is_running: Cell<bool>,
    /// The executor is on the stack.
    pub(crate) is_driven: Cell<bool>,
}

impl Lifecycle {
    pub(crate) fn new() -> Self {
        let (is_current, is_running, is_driven) = Default::default();
        Self { phase: Cell::new(Phase::Stepping), is_current, is_running, is_driven }
    }

    #[inline]
    pub(crate) fn phase(&self) -> Phase {
        self.phase.get()
    }

    #[inline]
    pub(crate) fn is_stopped(&self) -> bool {
        self.phase() >= Phase::Stopped
    }

    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.is_current.get()
    }

    #[inline]
    pub(crate) fn is_running(&self) -> bool {
        self.is_running.get()
    }

    pub(crate) fn reach(&self, phase: Phase) {
        self.phase.update(|reached| reached.max(phase));
        self.set_current(self.is_current());
    }

    pub(crate) fn set_current(&self, is_current: bool) {
        self.is_current.set(is_current);
        self.is_running.set(is_current && self.phase() != Phase::Over);
    }
}
