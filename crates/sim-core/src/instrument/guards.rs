//! Finds guards that are dropped as soon as they are made, as `let _ = clerks.seize().await` does.
//!
//! Each call is watched only until one of its guards has been kept. A guard that is the last thing
//! in its process has nothing to be kept for, and is no slip.

use std::cell::{Cell, RefCell};
use std::panic::Location;

use hashbrown::HashMap;

use super::{Instrument, InstrumentId, Title};
use crate::Run;

type Caller = &'static Location<'static>;

/// What an instrument knows about its guards.
#[derive(Default)]
pub(super) struct GuardWatch {
    /// The latest call that is known to keep its guards.
    trusted: Cell<Option<Caller>>,
    /// The call whose newest guard is under watch.
    watched: Cell<Option<Caller>>,
}

/// The address of a call's location, and the name that it asked.
pub(crate) type CallKey = (usize, Option<InstrumentId>);

/// The calls of a run that have made guards.
#[derive(Default)]
pub(crate) struct Calls(RefCell<HashMap<CallKey, Call>>);

struct Call {
    number: usize,
    location: Caller,
    /// What its guards are, such as a `claim on`, and of what.
    what: (&'static str, Title),
    /// Its latest guard, unless that was dropped at once.
    kept: Option<Newest>,
    /// A process has gone on to wait after it dropped one at once.
    was_missed: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Newest {
    key: u32,
    time: f64,
    steps: i64,
}

impl Instrument {
    /// Notes that the model's call `at` was given a guard, such as a `claim on`, with this `key`.
    #[inline(always)]
    pub fn guard_made(&self, what: &'static str, at: Caller, key: u32) {
        if !self.guards.trusted.get().is_some_and(|trusted| std::ptr::eq(trusted, at)) {
            self.watch_guard(what, at, key);
        }
    }

    /// Notes that a guard was dropped. A report leads with any call whose guards all were at once.
    #[inline]
    pub fn guard_dropped(&self, key: u32) {
        if let Some(at) = self.guards.watched.get() {
            self.judge_guard(at, key);
        }
    }

    #[cold]
    #[inline(never)]
    fn watch_guard(&self, what: &'static str, at: Caller, key: u32) {
        let calls = &mut *self.run.0.calls.0.borrow_mut();
        let number = calls.len();
        let call = calls.entry(self.call_key(at)).or_insert_with(|| Call {
            number,
            location: at,
            what: (what, self.title()),
            kept: None,
            was_missed: false,
        });
        if call.kept.is_some() {
            self.guards.trusted.set(Some(at));
        } else {
            call.kept = Some(self.newest(key));
            self.guards.watched.set(Some(at));
        }
    }

    #[cold]
    #[inline(never)]
    fn judge_guard(&self, at: Caller, key: u32) {
        self.guards.watched.set(None);
        if let Some(call) = self.run.0.calls.0.borrow_mut().get_mut(&self.call_key(at)) {
            let dropped =
                call.kept.take_if(|kept| *kept == self.newest(key) && !self.run.is_over());
            if dropped.is_some() && !call.was_missed {
                self.run
                    .0
                    .processes
                    .note_dropped_guard(self.run.0.process.get(), self.call_key(at));
            }
        }
    }

    fn call_key(&self, at: Caller) -> CallKey {
        (std::ptr::from_ref(at).addr(), self.id)
    }

    fn newest(&self, key: u32) -> Newest {
        Newest { key, time: self.run.now(), steps: self.run.steps_taken() }
    }
}

impl Run {
    /// Notes that a process which dropped guards of these calls at once has gone on.
    pub(crate) fn miss_guards(&self, calls: Vec<CallKey>) {
        for call in calls {
            self.0.calls.0.borrow_mut().entry(call).and_modify(|call| call.was_missed = true);
        }
    }

    /// A notice for each call whose guards were all dropped at once.
    pub(crate) fn dropped_guards(&self) -> Vec<String> {
        let calls = self.0.calls.0.borrow();
        let mut dropped: Vec<_> =
            calls.values().filter(|call| call.kept.is_none() && call.was_missed).collect();
        dropped.sort_by_key(|call| call.number);
        let notice = |Call { what: (what, title), location, .. }: &Call| {
            format!(
                "every {what} {title} from {location} was dropped at once, and so lasted no time; keep it \
                 in a variable with a name, as in `let _guard =`, since `let _ =` keeps nothing"
            )
        };
        dropped.into_iter().map(notice).collect()
    }
}
