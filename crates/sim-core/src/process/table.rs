//! The processes of a run, and the queue of those that are ready.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use super::Name;
use super::extras::{AllExtras, Extras, Status};
use super::records::{Handle, Occupancy, Records};
use crate::Delay;
use crate::instrument::CallKey;
use crate::waker::Token;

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
    pub(super) index: u32,
    pub(super) occupancy: Occupancy,
    turn: Cell<Turn>,
    pub(super) life: Cell<Life>,
    pub(crate) marks: Marks,
}

/// Why a process's polls take more than usual. A slot has only one byte for them.
#[derive(Default)]
pub(crate) struct Marks(Cell<u8>);

impl Marks {
    /// It has a priority or extras.
    const SPECIAL: u8 = 1;
    /// Someone is to be told when it is blocked, and it is.
    const WATCHED: u8 = 2;
    const BLOCKED: u8 = 4;
    /// It has several holds that are watched.
    const WATCHED_TWICE: u8 = 8;

    #[inline(always)]
    fn set(&self, mark: u8, is_set: bool) {
        self.0.update(|marks| if is_set { marks | mark } else { marks & !mark });
    }

    /// Whether its next poll and its end take more than usual.
    #[inline(always)]
    pub(super) fn is_special(&self) -> bool {
        self.0.get() & (Self::SPECIAL | Self::BLOCKED) != 0
    }

    #[inline(always)]
    pub(crate) fn is_watched(&self) -> bool {
        self.0.get() & Self::WATCHED != 0
    }

    #[inline]
    pub(super) fn set_watched(&self, is_watched: bool) {
        self.set(Self::WATCHED, is_watched);
    }

    #[inline]
    pub(super) fn is_watched_twice(&self) -> bool {
        self.0.get() & Self::WATCHED_TWICE != 0
    }

    pub(super) fn set_watched_twice(&self, is_watched_twice: bool) {
        self.set(Self::WATCHED_TWICE, is_watched_twice);
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.0.get() & Self::BLOCKED != 0
    }

    pub(super) fn set_blocked(&self, is_blocked: bool) {
        self.set(Self::BLOCKED, is_blocked);
    }
}

impl Slot {
    pub(super) fn new(index: u32, occupancy: Occupancy) -> Self {
        Self {
            token: Cell::new(Token::NOBODY),
            name: Cell::new(None),
            priority: Cell::new(0),
            handles: Cell::new(0),
            index,
            occupancy,
            turn: Cell::new(Turn::Never),
            life: Cell::new(Life::Finished),
            marks: Marks::default(),
        }
    }

    /// Gives a process that has no extras its priority. One that has ended keeps none.
    pub(super) fn set_priority(&self, priority: i32) {
        self.priority.set(priority);
        self.marks.set(Marks::SPECIAL, priority != 0);
    }

    #[inline(never)]
    fn rename(&self, _old: Option<Rc<String>>, new: Option<&Rc<String>>) {
        self.name.set(new.cloned());
    }

    #[inline(always)]
    pub(super) fn is_alive(&self) -> bool {
        matches!(self.life.get(), Life::Live | Life::Doomed)
    }
}

/// A live process, as a listing sees it.
pub(crate) struct Entry {
    pub(crate) token: Token,
    pub(crate) is_paused: bool,
    pub(crate) is_ready: bool,
}

pub(crate) struct Table {
    /// The next stamp. A process's number is how far its stamp is past the salt, which keeps runs
    /// from sharing stamps.
    stamp: Cell<u64>,
    salt: u64,
    pub(crate) records: Records,
    extras: RefCell<AllExtras>,
}

impl Table {
    pub(crate) fn new(salt: u64) -> Self {
        // Half of it is enough, and the stamp then never overflows.
        let salt = salt >> 1;
        Self {
            stamp: Cell::new(salt),
            salt,
            records: Records::new(salt as u32),
            extras: RefCell::default(),
        }
    }

    /// Makes a new record's future a process, with no priority.
    #[inline(always)]
    pub(super) fn register(
        &self,
        record: Handle<'_>,
        name: Option<&Rc<String>>,
        handles: u32,
    ) -> Token {
        let token = Token::new(record.index(), self.stamp.replace(self.stamp.get() + 1));
        let slot = &record.slot;
        slot.token.set(token);
        // A record usually goes to another process of the same name.
        let old = slot.name.take();
        if old.as_ref().map(Rc::as_ptr) == name.map(Rc::as_ptr) {
            std::mem::forget(slot.name.replace(old));
        } else {
            slot.rename(old, name);
        }
        slot.handles.set(handles);
        slot.turn.set(Turn::Asleep);
        slot.life.set(Life::Live);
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

    /// Whether the process that is being polled has been aborted meanwhile.
    pub(crate) fn is_running_process_aborted(&self) -> bool {
        let running = self.records.running();
        running.is_polled() && running.slot.life.get() == Life::Doomed
    }

    /// A live process's extras, which are made if it has none.
    pub(super) fn extras(&self, token: Token) -> Option<RefMut<'_, Extras>> {
        self.alive(token)?.slot.marks.set(Marks::SPECIAL, true);
        Some(RefMut::map(self.extras.borrow_mut(), |all| all.get_or_add(token.slot())))
    }

    pub(super) fn status(&self, record: Handle<'_>) -> Status {
        let mut all = self.extras.borrow_mut();
        all.get(record.index()).map_or_else(Status::default, |extras| Status {
            is_paused: extras.pauses > 0,
            is_stopped: extras.stops > 0,
            is_restartable: extras.is_restartable,
            has_dropped_guards: !extras.dropped_guards.is_empty(),
            span: extras.span,
        })
    }

    pub(crate) fn status_of(&self, token: Token) -> Status {
        let special = self.get(token).filter(|record| record.slot.marks.is_special());
        special.map(|record| self.status(record)).unwrap_or_default()
    }

    pub(crate) fn note_dropped_guard(&self, token: Token, call: CallKey) {
        if let Some(mut extras) = self.extras(token).filter(|it| !it.dropped_guards.contains(&call))
        {
            extras.dropped_guards.push(call);
        }
    }

    pub(super) fn take_dropped_guards(&self, token: Token) -> Vec<CallKey> {
        let calls = self.extras(token).map(|mut it| std::mem::take(&mut it.dropped_guards));
        self.drop_empty_extras(token);
        calls.unwrap_or_default()
    }

    pub(super) fn take_lag(&self, record: Handle<'_>) -> Option<Delay> {
        let lag = self.extras.borrow_mut().get(record.index())?.lag.take()?;
        self.drop_empty_extras(record.slot.token.get());
        Some(lag)
    }

    /// Lets a process that no longer needs its extras be polled in the usual way.
    pub(super) fn drop_empty_extras(&self, token: Token) {
        let mut all = self.extras.borrow_mut();
        if let Some(record) = self.alive(token)
            && all.get(record.index()).is_some_and(|extras| extras.is_empty())
        {
            all.remove(record.index());
            record.slot.set_priority(record.slot.priority.get());
        }
    }

    pub(super) fn take_extras(&self, record: Handle<'_>) -> Option<Extras> {
        self.extras.borrow_mut().remove(record.index())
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
            self.records.prefetch(token.slot());
        }
        self.get(token).inspect(|&record| self.enqueue(record)).is_some()
    }

    #[inline(always)]
    pub(super) fn enqueue(&self, record: Handle<'_>) {
        if record.slot.turn.get() == Turn::Asleep {
            record.slot.turn.set(Turn::Queued);
            self.records.push_ready(record);
        }
    }

    #[inline(always)]
    pub(crate) fn next_ready(&self) -> Option<Handle<'_>> {
        self.records.pop_ready().inspect(|record| record.slot.turn.set(Turn::Asleep))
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
            is_paused: self.status(record).is_paused,
            is_ready: record.slot.turn.get() == Turn::Queued,
        };
        let live = self.records.iter().filter(|record| record.slot.is_alive());
        let mut entries: Vec<Entry> = live.map(entry).collect();
        entries.sort_unstable_by_key(|entry| self.number(entry.token));
        entries
    }
}
