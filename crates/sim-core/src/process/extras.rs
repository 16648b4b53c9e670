//! What most processes never need.

use slab::Slab;

use super::handle::Joiners;
use super::interrupt::Inbox;
use crate::instrument::CallKey;
use crate::spans::SpanId;
use crate::{Delay, Hold};

#[derive(Default)]
pub(super) struct Extras {
    /// Those who wait for the end. The process holds the one unit that they all ask for.
    pub(super) joiners: Option<(Joiners, Hold)>,
    pub(super) inbox: Option<Inbox>,
    pub(super) pauses: usize,
    /// How many stops of its work are in force.
    pub(super) stops: usize,
    pub(super) is_restartable: bool,
    /// The calls whose guards it has dropped at once since it was last polled.
    pub(super) dropped_guards: Vec<CallKey>,
    pub(super) span: SpanId,
    /// What is to pass before its first poll.
    pub(super) lag: Option<Delay>,
}

impl Extras {
    pub(super) fn is_empty(&self) -> bool {
        matches!(
            self,
            Self { joiners: None, inbox: None, pauses: 0, stops: 0, is_restartable: false, span: SpanId::NONE, lag: None, dropped_guards }
                if dropped_guards.is_empty()
        )
    }
}

/// What a process's extras mean for its next poll.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub(crate) is_paused: bool,
    pub(crate) is_stopped: bool,
    pub(crate) is_restartable: bool,
    pub(crate) has_dropped_guards: bool,
    pub(crate) span: SpanId,
}

impl Status {
    /// Whether its delays cannot take the fast path.
    pub(crate) fn needs_slow_path(self) -> bool {
        self.is_stopped || self.is_restartable
    }
}

/// The extras of a run's processes, by the index of their records.
#[derive(Default)]
pub(super) struct AllExtras {
    keys: Vec<u32>,
    extras: Slab<Extras>,
}

const NONE: u32 = u32::MAX;

impl AllExtras {
    #[inline]
    pub(super) fn get(&mut self, index: usize) -> Option<&mut Extras> {
        self.extras.get_mut(*self.keys.get(index)? as usize)
    }

    #[inline]
    pub(super) fn get_or_add(&mut self, index: usize) -> &mut Extras {
        if index >= self.keys.len() {
            self.keys.resize(index + 1, NONE);
        }
        if self.keys[index] == NONE {
            self.keys[index] = self.extras.insert(Extras::default()) as u32;
        }
        &mut self.extras[self.keys[index] as usize]
    }

    #[inline]
    pub(super) fn remove(&mut self, index: usize) -> Option<Extras> {
        self.extras.try_remove(std::mem::replace(self.keys.get_mut(index)?, NONE) as usize)
    }
}
