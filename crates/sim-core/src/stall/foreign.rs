//! Tells a future that waits for another runtime from one that means to wait for ever.
//!
//! The first keeps a copy of its process's waker, and `pending()` does not. Neither do our own
//! waits. Another library's channel between two processes keeps one too, and may rightly be idle at
//! the end, so a run in which any such copy has woken its process gets the benefit of the doubt.

use std::cell::{Cell, RefCell};

use crate::Run;
use crate::waker::Token;

#[derive(Default)]
pub(crate) struct KeptWakers {
    /// By slot: the last process there whose waker was copied, and how many copies are left.
    copies: RefCell<Vec<(Token, usize)>>,
    has_woken: Cell<bool>,
}

impl KeptWakers {
    /// Notes that a copy of a process's waker was made, or with -1 dropped.
    pub(crate) fn count(process: Token, change: isize) {
        let is_its_run = |run: &Run| !run.is_over() && run.0.processes.is_alive(process);
        let Some(run) = Run::try_current().filter(is_its_run) else { return };
        let kept = run.local::<Self>();
        if kept.has_woken.get() {
            return;
        }
        let mut copies = kept.copies.borrow_mut();
        if copies.len() <= process.slot() {
            copies.resize(process.slot() + 1, (Token::NOBODY, 0));
        }
        let entry = &mut copies[process.slot()];
        let before = if entry.0 == process { entry.1 } else { 0 };
        *entry = (process, before.saturating_add_signed(change));
    }

    /// Notes that a waker has reached a process of `run`.
    pub(crate) fn woke(run: &Run) {
        if !run.is_over() {
            run.local::<Self>().has_woken.set(true);
        }
    }

    /// Whether only something outside the run would ever use the waker of `process`.
    pub(super) fn is_held_outside(&self, process: Token) -> bool {
        let is_kept = |&(owner, count): &(Token, usize)| owner == process && count > 0;
        !self.has_woken.get() && self.copies.borrow().get(process.slot()).is_some_and(is_kept)
    }
}
