//! Telling a primitive when a process that holds its units waits for something else.
//!
//! A process is blocked while it is suspended with no delay running. A timeout is no delay.

use std::cell::RefCell;
use std::rc::Weak;

use smallvec::SmallVec;

use super::records::Handle;
use crate::waker::Token;
use crate::{Hold, Run};

/// Is told when the process of a hold becomes blocked, and when it goes on.
pub trait BlockWatcher {
    /// The process of `hold` has become blocked, or no longer is.
    fn set_blocked(&self, hold: Hold, is_blocked: bool);
}

/// The address of a stock, and a hold there.
type HoldKey = (usize, Hold);

#[derive(Clone)]
struct Watch {
    process: Token,
    key: HoldKey,
    watcher: Weak<dyn BlockWatcher>,
}

/// The holds that are watched, by the index of their process's record.
#[derive(Default)]
pub(crate) struct Watches(RefCell<Vec<SmallVec<[Watch; 1]>>>);

impl Run {
    #[inline]
    pub(crate) fn watch_blocking(
        &self,
        process: Token,
        key: HoldKey,
        watcher: Weak<dyn BlockWatcher>,
    ) {
        let Some(record) = self.0.processes.get(process) else { return };
        let mut all = self.0.watches.0.borrow_mut();
        if all.len() <= record.index() {
            all.resize(record.index() + 1, SmallVec::new());
        }
        all[record.index()].push(Watch { process, key, watcher });
        drop(all);
        record.slot.marks.set_watched(true);
        if self.0.process.get() != process {
            // It was given its units back while it was suspended.
            record.slot.marks.set_blocked(false);
            self.review_blocking(process);
        }
    }

    #[inline(never)]
    pub(crate) fn unwatch_blocking(&self, process: Token, key: HoldKey) {
        let mut all = self.0.watches.0.borrow_mut();
        let Some(watches) = all.get_mut(process.slot()) else { return };
        if watches.last().is_some_and(|last| last.key == key) {
            watches.pop();
        } else {
            watches.retain(|watch| watch.key != key);
        }
        if let Some(record) = self.0.processes.records.get(process.slot()) {
            record.slot.marks.set_watched(!watches.is_empty());
        }
    }

    /// Tells the watchers of a process that has suspended, or whose delays have stopped or gone on.
    #[cold]
    #[inline(never)]
    pub(crate) fn review_blocking(&self, process: Token) {
        let table = &self.0.processes;
        let watched =
            table.alive(process).filter(|it| it.slot.marks.is_watched() && !it.is_polled());
        if let Some(record) = watched {
            let is_blocked = !self.timers().has_running_delay(table, process);
            self.set_blocked(record, is_blocked);
        }
    }

    pub(super) fn set_blocked(&self, record: Handle<'_>, is_blocked: bool) {
        if record.slot.marks.is_blocked() == is_blocked || self.is_over() {
            return;
        }
        record.slot.marks.set_blocked(is_blocked);
        let nth = |at: usize| self.0.watches.0.borrow().get(record.index())?.get(at).cloned();
        for watch in (0..).map_while(nth).filter(|it| it.process == record.slot.token.get()) {
            watch.watcher.upgrade().inspect(|it| it.set_blocked(watch.key.1, is_blocked));
        }
    }
}
