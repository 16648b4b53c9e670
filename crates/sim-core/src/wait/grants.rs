//! Taking waits out of line, and waking them.

use super::list::checked;
use super::waiter::Stage;
use crate::spans::Outcome;
use crate::{Key, Sequence, WaitId, WaitList, Waiter};

impl<R> WaitList<R> {
    /// Takes a wait out of line and wakes it. Returns `false` if it has ended or been granted.
    #[inline]
    #[track_caller]
    pub fn grant(&self, id: WaitId) -> bool {
        let mut line = self.line.write();
        let waiter = line.get_mut(id.key).filter(|it| it.place == id.place && !it.is_granted());
        let is_granted = waiter.map(|waiter| self.wake(id.key, waiter)).is_some();
        if is_granted {
            line.unlink(id.key);
        }
        is_granted
    }

    /// Grants the first in line if `sets_aside` agrees, and says whether it did.
    #[inline(always)]
    #[track_caller]
    pub fn grant_first_if(&self, sets_aside: impl FnOnce(&mut Waiter<R>) -> bool) -> bool {
        self.grant_first_of(&mut self.line.write(), sets_aside)
    }

    /// Grants from the front of the line for as long as `sets_aside` agrees, and counts them.
    #[inline]
    #[track_caller]
    pub fn grant_while(&self, sets_aside: impl FnMut(&mut Waiter<R>) -> bool) -> usize {
        let mut line = self.line.write();
        if line.is_empty() { 0 } else { self.grant_from(&mut line, sets_aside) }
    }

    /// Out of line, the compiler knows that no wake-up touches `line`, and keeps it in registers.
    #[inline(never)]
    fn grant_from(
        &self,
        line: &mut Sequence<Waiter<R>>,
        mut sets_aside: impl FnMut(&mut Waiter<R>) -> bool,
    ) -> usize {
        let mut granted = 0;
        while self.grant_first_of(line, &mut sets_aside) {
            granted += 1;
        }
        granted
    }

    /// Puts a wait that was granted or detached back in its place.
    pub fn revoke(&self, id: WaitId) {
        let mut line = self.line.write();
        if let Some(key) = checked(&line, id).filter(|&key| !line.is_linked(key)) {
            line[key].stage = Stage::Waiting;
            self.link(&mut line, key);
        }
    }

    /// Takes a wait out of line without waking it, and ends its span with `outcome`.
    ///
    /// It can still be granted later.
    #[track_caller]
    pub fn detach(&self, id: WaitId, outcome: Outcome) {
        let mut line = self.line.write();
        let Some(key) = checked(&line, id) else { return };
        line.unlink(key);
        let span = std::mem::take(&mut line[key].span);
        drop(line);
        self.instrument().close(span, outcome);
    }

    #[inline(always)]
    fn grant_first_of(
        &self,
        line: &mut Sequence<Waiter<R>>,
        sets_aside: impl FnOnce(&mut Waiter<R>) -> bool,
    ) -> bool {
        line.unlink_first_if(
            #[inline(always)]
            |key, waiter| {
                sets_aside(waiter) && {
                    self.wake(key, waiter);
                    true
                }
            },
        )
    }

    #[inline(always)]
    fn wake(&self, key: Key, waiter: &mut Waiter<R>) {
        if waiter.stage == Stage::Joining {
            std::hint::cold_path();
            waiter.stage = Stage::GrantedAtOnce;
            return;
        }
        waiter.stage = Stage::Granted;
        if waiter.has_extras {
            self.wake_with_extras(key, waiter.process);
        } else {
            self.run().0.processes.wake(waiter.process);
        }
    }
}
