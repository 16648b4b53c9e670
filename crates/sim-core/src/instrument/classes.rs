//! The classes of a thing's stays, items or observations.

use super::{Instrument, InstrumentId};
use crate::misuse;
use crate::spans::Shape;

/// The kind of every class, so that none is taken for a part of the same name, such as `takers`.
const KIND: &str = "class";

impl Instrument {
    /// The class called `name` of this thing, whose `shape` it must have. A resource's classes are
    /// [parts](Self::part) of the shape `Class`.
    #[track_caller]
    pub fn class(&self, name: &str, shape: Shape) -> Self {
        self.part_of_kind(name, KIND, shape)
    }

    /// The id of that class, which costs less.
    #[track_caller]
    pub fn class_id(&self, name: &str, shape: Shape) -> Option<InstrumentId> {
        self.check();
        let known = self.run.0.names.borrow().find(self.id, name, KIND);
        known.or_else(|| self.class(name, shape).id)
    }

    /// Stops the run with an error unless a stay here can have begun at `since`.
    #[track_caller]
    pub fn check_since(&self, since: f64) {
        self.check();
        let now = self.run.now();
        if !(since <= now && since.is_finite()) {
            misuse(format_args!(
                "a stay in {self} cannot have begun at {since}, as the time is {now}"
            ));
        }
    }
}
