//! What a wait list knows about one wait.

use std::fmt;
use std::num::NonZeroU64;
use std::panic::Location;

use crate::spans::{Opening, Site, SpanId};
use crate::waker::Token;
use crate::{InstrumentId, Key};

/// The part of a request that every wait list understands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terms {
    /// How many units or items are asked for.
    pub units: usize,
    /// A smaller priority goes first.
    pub priority: i32,
    /// The instrument that measures this request's class, beside the list's own.
    pub class: Option<InstrumentId>,
    /// The model's call.
    pub location: &'static Location<'static>,
}

impl Terms {
    /// One unit at priority 0, asked for at `location`.
    #[inline]
    pub fn at(location: &'static Location<'static>) -> Self {
        Self { units: 1, priority: 0, class: None, location }
    }

    /// How a span of this request opens.
    #[inline(always)]
    pub fn opening(&self, site: Site) -> Opening {
        let Self { units, priority, class, .. } = *self;
        Opening { units: units as u64, priority, class, ..Opening::at(site) }
    }
}

/// When a wait joined, among all the waits of its run. An earlier place is smaller.
///
/// Waits of one process that share a place are parts of one request, which needs them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub(crate) NonZeroU64);

/// A place ahead of every wait.
impl Default for Place {
    fn default() -> Self {
        Self(NonZeroU64::MIN)
    }
}

/// When a request first came.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The model time.
    pub time: f64,
    /// Its place among all waits.
    pub place: Place,
}

/// Names one wait in its list. The list ignores an id whose wait has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaitId {
    pub(super) key: Key,
    pub(super) place: Place,
}

impl WaitId {
    /// When the wait joined.
    pub fn place(self) -> Place {
        self.place
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// Its first poll has not returned yet.
    Joining,
    Waiting,
    GrantedAtOnce,
    Granted,
}

/// One wait: the primitive's request, and what the list keeps beside it.
// The terms lie apart, and in this order, so that no wide load of them follows the narrow stores
// that have just made them. That would stall the processor for longer than the rest of a join.
#[repr(C)]
pub struct Waiter<R> {
    pub(super) location: &'static Location<'static>,
    pub(super) since: f64,
    pub(super) units: usize,
    pub(super) place: Place,
    pub(super) priority: i32,
    pub(super) span: SpanId,
    pub(super) process: Token,
    pub(super) class: Option<InstrumentId>,
    pub(super) stage: Stage,
    /// It is in the list's index, or has a combinator's waker.
    pub(super) has_extras: bool,
    pub(super) is_skipped: bool,
    /// What was asked for, and where the primitive notes what it has set aside.
    pub request: R,
}

impl<R> Waiter<R> {
    /// The units, priority and class of the request.
    #[inline]
    pub fn terms(&self) -> Terms {
        let Self { units, priority, class, location, .. } = *self;
        Terms { units, priority, class, location }
    }

    /// When it joined, among all waits.
    #[inline]
    pub fn place(&self) -> Place {
        self.place
    }

    /// The time at which it joined.
    pub fn since(&self) -> f64 {
        self.since
    }

    /// Its `wait` span, which a primitive that [claims](crate::Primitive::CLAIMS) has to end.
    #[inline]
    pub fn span(&self) -> SpanId {
        self.span
    }

    /// Whether it has been granted.
    #[inline]
    pub fn is_granted(&self) -> bool {
        matches!(self.stage, Stage::Granted | Stage::GrantedAtOnce)
    }

    /// Whether its process had to suspend.
    #[inline]
    pub fn waited(&self) -> bool {
        matches!(self.stage, Stage::Granted | Stage::Waiting)
    }

    /// What `first_within` compares.
    pub(super) fn weight(&self) -> usize {
        if self.is_skipped { usize::MAX } else { self.units }
    }

    /// The default order of a line: by priority, then by arrival.
    #[inline]
    pub fn turn(&self) -> (i32, Place) {
        (self.priority, self.place)
    }
}

impl<R> fmt::Debug for Waiter<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut waiter = f.debug_struct("Waiter");
        waiter.field("terms", &self.terms()).field("since", &self.since).finish_non_exhaustive()
    }
}
