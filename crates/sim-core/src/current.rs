//! The run that is running on this thread.
//!
//! Invariant: the thread-local pointer is null, or points to a run that a [`Current`] further up
//! the stack keeps alive. A `RefCell` around an `Rc` does the same safely, at ten more instructions
//! for each `now` and each poll of a delay.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

use crate::Run;
use crate::run::State;

thread_local! {
    static CURRENT: Cell<*const State> = const { Cell::new(ptr::null()) };
}

/// Lends the current run to `action`, if there is one.
#[inline(always)]
pub(crate) fn with<T>(action: impl FnOnce(&Run) -> T) -> Option<T> {
    let state = CURRENT.get();
    if state.is_null() {
        return None;
    }
    // SAFETY: the pointer came from an `Rc` that outlives this call, by the invariant. The handle
    // is only lent and never dropped, so the count stays right.
    let run = ManuallyDrop::new(Run(unsafe { Rc::from_raw(state) }));
    Some(action(&run))
}

/// Makes a run current until this is dropped. It is kept in a local, so guards end in order.
pub(crate) struct Current {
    pub(crate) run: Run,
    pub(crate) outer: Option<Run>,
}

impl Current {
    pub(crate) fn set(run: &Run) -> Self {
        let outer = with(Run::clone);
        CURRENT.set(Rc::as_ptr(&run.0));
        Self { run: run.clone(), outer }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        CURRENT.set(self.outer.as_ref().map_or(ptr::null(), |outer| Rc::as_ptr(&outer.0)));
    }
}
