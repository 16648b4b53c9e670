//! Making a wait list, which its run can then show in listings and search for a deadlock.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::Role;
use crate::stall::{LineView, WaitView};
use crate::{Guarded, Holding, Instrument, Sequence, Stock, WaitList, Waiter};

impl<R: 'static> WaitList<R> {
    /// An empty line that reports through `instrument`.
    pub fn new(instrument: Instrument) -> Rc<Self> {
        Self::alone(instrument, Role::Ordinary)
    }

    /// A line whose waits emit no spans, because something else measures them.
    pub fn silent(instrument: Instrument) -> Rc<Self> {
        Self::alone(instrument, Role::Silent)
    }

    /// A line for waits that only watch over another wait, as for an interrupt.
    ///
    /// They emit no spans, and do not save their process from counting as deadlocked.
    pub fn on_the_side(instrument: Instrument) -> Rc<Self> {
        Self::alone(instrument, Role::OnTheSide)
    }

    /// As [`new`](Self::new), for a line that lies in the `owner` that `Rc::new_cyclic` is making.
    ///
    /// That spares each wait a pointer to follow. Listings reach the line through `find`.
    pub fn inside<T: 'static>(
        owner: &Weak<T>,
        find: fn(&T) -> &Self,
        instrument: Instrument,
    ) -> Self {
        let owner = owner.clone();
        Self::register(move || Some(find(&*owner.upgrade()?).view()), instrument, Role::Ordinary)
    }

    /// As [`inside`](Self::inside), for a line that waits for the units of a [`Stock`].
    pub fn for_stock<T: 'static, H: Holding + 'static>(
        owner: &Weak<T>,
        find: fn(&T) -> (&Self, &Stock<H>),
        instrument: Instrument,
    ) -> Self {
        let owner = owner.clone();
        let view = move || {
            let owner = owner.upgrade()?;
            let (line, stock) = find(&owner);
            let mut view = line.view();
            stock.add_to(&mut view);
            Some(view)
        };
        Self::register(view, instrument, Role::Ordinary)
    }

    fn alone(instrument: Instrument, role: Role) -> Rc<Self> {
        Rc::new_cyclic(|own: &Weak<Self>| {
            let own = own.clone();
            Self::register(move || Some(own.upgrade()?.view()), instrument, role)
        })
    }

    fn register(
        view: impl Fn() -> Option<LineView> + 'static,
        instrument: Instrument,
        role: Role,
    ) -> Self {
        let key = instrument.run().0.lists.borrow_mut().add(view);
        Self {
            emits: role == Role::Ordinary && !instrument.is_disabled(),
            instrument,
            line: Guarded::new(Sequence::weighted(Waiter::weight)),
            order: Guarded::new(None),
            extras: RefCell::default(),
            can_append: Cell::new(true),
            key,
            role,
        }
    }

    /// The list as it stands.
    fn view(&self) -> LineView {
        let line = self.line.read();
        let queued = line.keys().map(|key| (&line[key], true));
        let others = line.stored_keys().filter(|&key| !line.is_linked(key));
        let waits = queued.chain(others.map(|key| (&line[key], false)));
        let waits = waits.map(|(waiter, is_in_line)| WaitView {
            process: waiter.process,
            units: waiter.units,
            place: waiter.place,
            since: waiter.since,
            location: waiter.location,
            is_in_line,
            is_granted: waiter.is_granted(),
        });
        LineView {
            title: self.instrument.title(),
            is_measured: self.instrument.id().is_some(),
            role: self.role,
            limits: None,
            waits: waits.collect(),
            holds: Vec::new(),
        }
    }
}

impl<R> Drop for WaitList<R> {
    fn drop(&mut self) {
        self.instrument.run().0.lists.borrow_mut().remove(self.key);
    }
}
