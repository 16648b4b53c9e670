//! Shared state that explains a re-entrant call.

use std::cell::{Ref, RefCell, RefMut};

use crate::misuse;

/// A `RefCell` for a primitive's state.
///
/// A primitive runs users' predicates and comparators in the middle of a change. If one of them
/// calls the primitive back, this ends the run with an error that says so.
///
/// ```
/// # use sim_core::*;
/// let idle = Guarded::new(vec!["Alpha"]);
/// idle.write().push("Bravo");
/// assert_eq!(idle.read().len(), 2);
/// ```
#[derive(Debug, Default)]
pub struct Guarded<T>(RefCell<T>);

impl<T> Guarded<T> {
    /// Wraps `state`.
    pub fn new(state: T) -> Self {
        Self(RefCell::new(state))
    }

    /// Borrows the state to look at it.
    #[inline]
    #[track_caller]
    pub fn read(&self) -> Ref<'_, T> {
        let Ok(state) = self.0.try_borrow() else { re_entered() };
        state
    }

    /// Borrows the state to change it.
    #[inline]
    #[track_caller]
    pub fn write(&self) -> RefMut<'_, T> {
        let Ok(state) = self.0.try_borrow_mut() else { re_entered() };
        state
    }

    /// Takes the state out, and leaves the default.
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        std::mem::take(&mut *self.write())
    }

    /// The state, for its only owner.
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

#[cold]
#[track_caller]
fn re_entered() -> ! {
    misuse(
        "a primitive was used from its own predicate, comparator or listener; \
         read what you need before the call, and make changes after it",
    )
}
