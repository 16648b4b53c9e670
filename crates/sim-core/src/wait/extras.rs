//! What few waits need: a combinator's own waker, and an index by process.

use std::collections::BTreeMap;
use std::task::Waker;

use crate::waker::Token;
use crate::{Key, Place, ProcessId, WaitId, WaitList, Waiter};

/// A line that is shorter than this is searched without an index.
const INDEX_FROM: usize = 32;

#[derive(Default)]
pub(super) struct Extras {
    /// By key: the waker that is woken in the place of the process.
    relays: Vec<Option<Waker>>,
    /// Each process's waits. Kept only once a long line has been searched by process.
    by_process: Option<BTreeMap<(Token, Place), Key>>,
}

impl<R> WaitList<R> {
    /// The oldest wait that `process` has in line.
    #[track_caller]
    pub fn find(&self, process: ProcessId) -> Option<WaitId> {
        let process = process.token_in(self.run());
        let is_indexed = self.extras.borrow().by_process.is_some();
        if !is_indexed && self.len() < INDEX_FROM {
            return self.pick(|line| {
                let own = line.keys().filter(|&key| line[key].process == process);
                own.min_by_key(|&key| line[key].place)
            });
        } else if !is_indexed {
            self.can_append.set(false);
            self.extras.borrow_mut().by_process = Some(BTreeMap::new());
            let mut line = self.line.write();
            Vec::from_iter(line.stored_keys())
                .into_iter()
                .for_each(|it| self.index(it, &mut line[it]));
        }
        self.pick(|line| {
            let extras = self.extras.borrow();
            let own = extras.by_process.as_ref()?.range((process, Place::default())..);
            let own = own.take_while(|(entry, _)| entry.0 == process);
            own.map(|(_, &key)| key).find(|&key| line.is_linked(key))
        })
    }

    /// Adds a wait to the index, if there is one.
    #[inline]
    pub(super) fn index(&self, key: Key, waiter: &mut Waiter<R>) {
        if let Some(index) = &mut self.extras.borrow_mut().by_process {
            index.insert((waiter.process, waiter.place), key);
            waiter.has_extras = true;
        }
    }

    /// Remembers the waker of a wait's latest poll, which may be another process's.
    pub(super) fn set_waker(&self, key: Key, waiter: &mut Waiter<R>, waker: &Waker) {
        let old = self.forget(key, waiter);
        let token = Token::of(waker);
        waiter.process = token.unwrap_or(self.run().0.process.get());
        self.index(key, waiter);
        if token.is_none() {
            let relays = &mut self.extras.borrow_mut().relays;
            relays.resize(relays.len().max(key.slot() + 1), None);
            relays[key.slot()] =
                old.filter(|old| old.will_wake(waker)).or_else(|| Some(waker.clone()));
            waiter.has_extras = true;
        }
    }

    /// Drops what is kept beside a wait, and returns its combinator's waker if it had one.
    #[inline]
    pub(super) fn forget(&self, key: Key, waiter: &mut Waiter<R>) -> Option<Waker> {
        if !std::mem::take(&mut waiter.has_extras) {
            return None;
        }
        let mut extras = self.extras.borrow_mut();
        extras.by_process.as_mut().map(|index| index.remove(&(waiter.process, waiter.place)));
        extras.relays.get_mut(key.slot())?.take()
    }

    /// Wakes a wait that may have a combinator's waker.
    #[cold]
    #[inline(never)]
    pub(super) fn wake_with_extras(&self, key: Key, process: Token) {
        match self.extras.borrow().relays.get(key.slot()) {
            Some(Some(_)) if self.run().is_over() => {}
            Some(Some(waker)) => waker.wake_by_ref(),
            _ => drop(self.run().0.processes.wake(process)),
        }
    }
}
