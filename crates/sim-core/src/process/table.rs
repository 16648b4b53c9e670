//! The processes of a run, and the queue of those that are ready.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use hashbrown::HashMap;

use super::Name;
use super::interrupt::Inbox;
use super::records::{Handle, NO_RECORD, Records};
use crate::spans::SpanId;
use crate::waker::Token;
use crate::{Hold, WaitList, misuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Live,
    /// Aborted while it was running, so it is dropped when it next waits.
    Doomed,
    Finished,
    Aborted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Asleep,
    Queued,
    /// It has ended and is not in the queue.
    Never,
}

/// A record's process. The record outlives it while a handle, the queue or a timer needs it.
pub(crate) struct Slot {
    /// In a record that is only a timer, the process that set the timer.
    pub(crate) token: Cell<Token>,
    pub(super) name: Cell<Option<Rc<String>>>,
    pub(super) priority: Cell<i32>,
    pub(super) handles: Cell<u32>,
    next_ready: Cell<u32>,
    turn: Cell<Turn>,
    pub(super) life: Cell<Life>,
    /// It has a priority or extras, so a poll and its end take more than usual.
    pub(super) is_special: Cell<bool>,
}

impl Slot {
    pub(super) fn new(index: usize) -> Self {
        if index >= Token::SLOTS {
            misuse(format_args!("a run can hold {} processes and timers at once", Token::SLOTS));
        }
        Self {
            token: Cell::new(Token::NOBODY),
            name: Cell::new(None),
            priority: Cell::new(0),
            handles: Cell::new(0),
            next_ready: Cell::new(NO_RECORD),
            turn: Cell::new(Turn::Never),
            life: Cell::new(Life::Finished),
            is_special: Cell::new(false),
        }
    }

    #[inline(always)]
    pub(super) fn is_alive(&self) -> bool {
        matches!(self.life.get(), Life::Live | Life::Doomed)
    }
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

/// A live process, as a listing sees it.
pub(crate) struct Entry {
    pub(crate) token: Token,
    pub(crate) is_paused: bool,
    pub(crate) is_ready: bool,
}

pub(crate) struct Table {
    first_ready: Cell<u32>,
    last_ready: Cell<u32>,
    /// The next stamp. A process's number is how far its stamp is past the salt, which keeps runs
    /// from sharing stamps.
    stamp: Cell<u64>,
    salt: u64,
    pub(crate) records: Records,
    /// By record. It is only ever searched, so its order cannot reach a result.
    extras: RefCell<HashMap<usize, Extras>>,
}

impl Table {
    pub(crate) fn new(salt: u64) -> Self {
        // Half of it is enough, and the stamp then never overflows.
        let salt = salt >> 1;
        Self {
            first_ready: Cell::new(NO_RECORD),
            last_ready: Cell::new(NO_RECORD),
            stamp: Cell::new(salt),
            salt,
            records: Records::new(salt as u32),
            extras: RefCell::default(),
        }
    }

    /// Makes a new record's future a process, which has one handle.
    #[inline(always)]
    pub(super) fn enrol(
        &self,
        record: Handle<'_>,
        name: Option<&Rc<String>>,
        priority: i32,
    ) -> Token {
        let token = Token::new(record.index(), self.stamp.replace(self.stamp.get() + 1));
        let slot = &record.slot;
        slot.token.set(token);
        // A record usually goes to another process of the same name.
        let old = slot.name.take();
        let is_same = old.as_ref().map(Rc::as_ptr) == name.map(Rc::as_ptr);
        slot.name.set(if is_same { old } else { name.cloned() });
        slot.priority.set(priority);
        slot.handles.set(1);
        slot.turn.set(Turn::Asleep);
        slot.life.set(Life::Live);
        slot.is_special.set(priority != 0);
        token
    }

    /// The process's record, until that is used again.
    #[inline(always)]
    pub(crate) fn get(&self, token: Token) -> Option<Handle<'_>> {
        self.records.get(token.slot()).filter(|record| record.slot.token.get() == token)
    }

    pub(super) fn alive(&self, token: Token) -> Option<Handle<'_>> {
        self.get(token).filter(|record| record.slot.is_alive())
    }

    pub(crate) fn is_alive(&self, token: Token) -> bool {
        self.alive(token).is_some()
    }

    /// A live process's extras, which are made if it has none.
    pub(super) fn extras(&self, token: Token) -> Option<RefMut<'_, Extras>> {
        self.alive(token)?.slot.is_special.set(true);
        Some(RefMut::map(self.extras.borrow_mut(), |all| all.entry(token.slot()).or_default()))
    }

    /// Whether the process is paused, and its span.
    pub(super) fn pause_and_span(&self, record: Handle<'_>) -> (bool, SpanId) {
        let all = self.extras.borrow();
        let extras = record.slot.is_special.get().then(|| all.get(&record.index())).flatten();
        extras.map_or((false, SpanId::NONE), |extras| (extras.pauses > 0, extras.span))
    }

    pub(super) fn take_extras(&self, record: Handle<'_>) -> Option<Extras> {
        self.extras.borrow_mut().remove(&record.index())
    }

    /// Notes that a process has ended.
    #[inline(always)]
    pub(super) fn retire(&self, record: Handle<'_>, life: Life) {
        record.slot.life.set(life);
        if record.slot.turn.get() == Turn::Asleep {
            record.slot.turn.set(Turn::Never);
            self.vacate_if_unused(record);
        }
    }

    #[inline(always)]
    pub(crate) fn vacate_if_unused(&self, record: Handle<'_>) {
        let slot = &record.slot;
        if slot.turn.get() == Turn::Never && slot.handles.get() == 0 && record.timer.is_free() {
            self.records.vacate(record);
        }
    }

    /// Queues a process unless it is queued already, and says whether the token is this run's.
    #[inline(always)]
    pub(crate) fn wake(&self, token: Token) -> bool {
        if self.records.is_large() {
            self.records.get(token.slot()).inspect(|record| record.prefetch());
        }
        self.get(token).inspect(|&record| self.enqueue(record)).is_some()
    }

    #[inline(always)]
    pub(super) fn enqueue(&self, record: Handle<'_>) {
        if record.slot.turn.get() == Turn::Asleep {
            record.slot.turn.set(Turn::Queued);
            record.slot.next_ready.set(NO_RECORD);
            let index = record.index() as u32;
            match self.records.get(self.last_ready.replace(index) as usize) {
                Some(last) if self.has_ready() => last.slot.next_ready.set(index),
                _ => self.first_ready.set(index),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn next_ready(&self) -> Option<Handle<'_>> {
        let record = self.records.get(self.first_ready.get() as usize)?;
        self.first_ready.set(record.slot.next_ready.get());
        record.slot.turn.set(Turn::Asleep);
        Some(record)
    }

    #[inline(always)]
    pub(crate) fn has_ready(&self) -> bool {
        self.first_ready.get() != NO_RECORD
    }

    /// How many processes were spawned before this one.
    #[inline]
    pub(crate) fn number(&self, token: Token) -> u64 {
        (self.stamp.get() - self.salt).wrapping_sub(token.age(self.stamp.get()))
    }

    pub(crate) fn name(&self, token: Token) -> Option<Name> {
        let record = self.get(token)?;
        let given = record.slot.name.take();
        record.slot.name.set(given.clone());
        Some(given.map_or_else(|| Name::OfType(record.type_name()), Name::Given))
    }

    /// The name and number that messages use.
    pub(crate) fn label(&self, token: Token) -> Option<String> {
        self.name(token).map(|name| format!("{name} #{}", self.number(token)))
    }

    /// The live processes, in spawn order.
    pub(crate) fn live(&self) -> Vec<Entry> {
        let entry = |record: Handle<'_>| Entry {
            token: record.slot.token.get(),
            is_paused: self.pause_and_span(record).0,
            is_ready: record.slot.turn.get() == Turn::Queued,
        };
        let live = self.records.iter().filter(|record| record.slot.is_alive());
        let mut entries: Vec<Entry> = live.map(entry).collect();
        entries.sort_unstable_by_key(|entry| self.number(entry.token));
        entries
    }
}
