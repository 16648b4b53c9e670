//! The processes of a run, and the queue of those that are ready.

use std::collections::VecDeque;
use std::rc::Rc;

use slab::Slab;

use super::Name;
use super::interrupt::Inbox;
use super::task::{Pool, Task};
use crate::spans::SpanId;
use crate::waker::Token;
use crate::{Hold, WaitList};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Live,
    /// Aborted while it was running, so it is dropped when it next waits.
    Doomed,
    Finished,
    Aborted,
}

pub(super) struct Slot {
    pub(super) task: Task,
    pub(super) token: Token,
    pub(super) name: Option<Rc<String>>,
    pub(super) extras: Option<Box<Extras>>,
    pub(super) priority: i32,
    /// The slot outlives its process while a handle may still ask how it ended.
    pub(super) handles: u32,
    pub(super) queued: bool,
    pub(super) life: Life,
    /// It has a priority or extras, so a poll takes more than usual.
    pub(super) is_special: bool,
}

/// What most processes never need.
#[derive(Default)]
pub(super) struct Extras {
    /// Those who wait for the end. The process holds the one unit that they all ask for.
    pub(super) joiners: Option<(WaitList<()>, Hold)>,
    pub(super) inbox: Option<Inbox>,
    pub(super) pauses: usize,
    pub(super) span: SpanId,
}

impl Slot {
    #[inline(always)]
    pub(super) fn is_alive(&self) -> bool {
        matches!(self.life, Life::Live | Life::Doomed)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.pauses > 0)
    }

    pub(super) fn extras(&mut self) -> &mut Extras {
        self.is_special = true;
        self.extras.get_or_insert_default()
    }

    pub(super) fn name(&self) -> Name {
        self.name.clone().map_or_else(|| Name::OfType(self.task.type_name()), Name::Given)
    }
}

/// A live process, as a listing sees it.
pub(crate) struct Entry {
    pub(crate) token: Token,
    pub(crate) is_paused: bool,
    pub(crate) is_ready: bool,
}

pub(crate) struct Table {
    slots: Slab<Slot>,
    ready: VecDeque<Token>,
    pub(super) pool: Pool,
    /// Added to a process's number to make its stamp, so that runs do not share stamps.
    salt: u64,
    spawned: u64,
}

impl Table {
    pub(crate) fn new(salt: u64) -> Self {
        Self { slots: Slab::new(), ready: VecDeque::new(), pool: Pool::default(), salt, spawned: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// One more than the largest slot that a token can have.
    pub(crate) fn width(&self) -> usize {
        self.slots.capacity()
    }

    /// The token that the next process will get.
    #[inline(always)]
    pub(super) fn next_token(&self) -> Token {
        Token::new(self.slots.vacant_key(), self.salt.wrapping_add(self.spawned))
    }

    /// Adds a process that has one handle.
    #[inline(always)]
    pub(super) fn insert(
        &mut self,
        task: Task,
        name: Option<Rc<String>>,
        priority: i32,
        is_ready: bool,
    ) -> Token {
        let token = self.next_token();
        self.spawned += 1;
        self.slots.insert(Slot {
            task,
            token,
            name,
            extras: None,
            priority,
            handles: 1,
            queued: is_ready,
            life: Life::Live,
            is_special: priority != 0,
        });
        if is_ready {
            self.ready.push_back(token);
        }
        token
    }

    #[inline(always)]
    pub(super) fn get(&self, token: Token) -> Option<&Slot> {
        self.slots.get(token.slot()).filter(|slot| slot.token == token)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, token: Token) -> Option<&mut Slot> {
        self.slots.get_mut(token.slot()).filter(|slot| slot.token == token)
    }

    #[inline(always)]
    pub(super) fn alive_mut(&mut self, token: Token) -> Option<&mut Slot> {
        self.get_mut(token).filter(|slot| slot.is_alive())
    }

    pub(crate) fn is_alive(&self, token: Token) -> bool {
        self.get(token).is_some_and(Slot::is_alive)
    }

    /// Notes that a process has ended, and returns its extras. Its future has been dropped.
    #[inline(always)]
    pub(super) fn retire(&mut self, token: Token, life: Life) -> Option<Box<Extras>> {
        let slot = self.slots.get_mut(token.slot())?;
        slot.task.recycle(&mut self.pool);
        (slot.life, slot.name) = (life, None);
        let extras = slot.extras.take();
        if slot.handles == 0 {
            self.vacate(token);
        }
        extras
    }

    /// Notes that a handle has been dropped.
    #[inline(always)]
    pub(super) fn let_go(&mut self, token: Token) {
        let Some(slot) = self.slots.get_mut(token.slot()) else { return };
        slot.handles -= 1;
        if !slot.is_alive() && slot.handles == 0 {
            self.vacate(token);
        }
    }

    #[inline(always)]
    fn vacate(&mut self, token: Token) {
        // A retired slot owns nothing.
        std::mem::forget(self.slots.try_remove(token.slot()));
    }

    /// Queues a process unless it is queued already, and says whether the token is this run's.
    #[inline(always)]
    pub(crate) fn wake(&mut self, token: Token) -> bool {
        let Some(slot) = self.get_mut(token) else { return false };
        if !std::mem::replace(&mut slot.queued, true) {
            self.ready.push_back(token);
        }
        true
    }

    #[inline(always)]
    pub(crate) fn next_ready(&mut self) -> Option<Token> {
        self.ready.pop_front()
    }

    pub(crate) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Starts loading processes that are about to run. Their cache misses overlap.
    #[inline(never)]
    pub(crate) fn prefetch(&self, processes: &[Token]) {
        let slots = processes.iter().filter_map(|token| self.slots.get(token.slot()));
        slots.for_each(|slot| slot.task.prefetch());
    }

    /// How many processes were spawned before this one.
    #[inline(always)]
    pub(crate) fn number(&self, token: Token) -> u64 {
        self.spawned.wrapping_sub(token.age(self.salt.wrapping_add(self.spawned)))
    }

    pub(crate) fn name(&self, token: Token) -> Option<Name> {
        self.get(token).map(Slot::name)
    }

    /// The name and number that messages use.
    pub(crate) fn label(&self, token: Token) -> Option<String> {
        self.name(token).map(|name| format!("{name} #{}", self.number(token)))
    }

    /// The live processes, in spawn order.
    pub(crate) fn live(&self) -> Vec<Entry> {
        let live = self.slots.iter().map(|(_, slot)| slot).filter(|slot| slot.is_alive());
        let entry = |slot: &Slot| Entry {
            token: slot.token,
            is_paused: slot.is_paused(),
            is_ready: slot.queued,
        };
        let mut entries: Vec<Entry> = live.map(entry).collect();
        entries.sort_unstable_by_key(|entry| self.number(entry.token));
        entries
    }
}
