//! Emptying things at the end of their run.
//!
//! A message may hold its own mailbox, and a listener its own collection. Such a thing would never
//! lose its last handle, and a study would keep one for every run.

use std::rc::Rc;

use slab::Slab;

use super::Instrument;
use crate::Run;

/// How to empty each of a run's things that has not been emptied or freed yet.
pub(crate) type EndCleanups = Slab<Option<Box<dyn FnOnce()>>>;

impl Instrument {
    /// Has `empty` drop the model's items and closures that `thing` holds, once the run is over and
    /// its processes are gone. This instrument is part of `thing`. A later call replaces this one.
    pub fn empty_at_end<T: 'static>(&self, thing: &Rc<T>, empty: fn(&T)) {
        let thing = Rc::downgrade(thing);
        self.forget_end_cleanup();
        let end_cleanup =
            Box::new(move || thing.upgrade().into_iter().for_each(|thing| empty(&thing)));
        self.end_cleanup.set(Some(self.run.0.end_cleanups.borrow_mut().insert(Some(end_cleanup))));
    }

    pub(super) fn forget_end_cleanup(&self) {
        if let Some(key) = self.end_cleanup.take() {
            drop(self.run.0.end_cleanups.borrow_mut().remove(key));
        }
    }
}

impl Run {
    pub(crate) fn take_end_cleanups(&self) -> Vec<Box<dyn FnOnce()>> {
        self.0
            .end_cleanups
            .borrow_mut()
            .iter_mut()
            .filter_map(|(_, end_cleanup)| end_cleanup.take())
            .collect()
    }
}
