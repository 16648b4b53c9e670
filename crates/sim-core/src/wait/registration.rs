//! Making a wait list, which its run can then show in listings and search for a deadlock.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::{BlockWatcher, Role, prospect};
use crate::stall::{LineView, WaitView};
use crate::{Guarded, Instrument, Sequence, Stocked, WaitList, Waiter};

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
        Self::register(
            move || Some(vec![find(&*owner.upgrade()?).view()]),
            None,
            instrument,
            Role::Ordinary,
        )
    }

    /// As [`inside`](Self::inside), for a line that waits for the units of a [`Stock`](crate::Stock).
    pub fn for_stock<T: Stocked<Request = R>>(owner: &Weak<T>, instrument: Instrument) -> Self {
        let (stock, owner) = (owner.clone(), owner.clone());
        Self::register(
            move || Some(prospect::views(&*owner.upgrade()?)),
            Some(stock),
            instrument,
            Role::Ordinary,
        )
    }

    fn alone(instrument: Instrument, role: Role) -> Rc<Self> {
        Rc::new_cyclic(|own: &Weak<Self>| {
            let own = own.clone();
            Self::register(move || Some(vec![own.upgrade()?.view()]), None, instrument, role)
        })
    }

    fn register(
        view: impl Fn() -> Option<Vec<LineView>> + 'static,
        stock: Option<Weak<dyn BlockWatcher>>,
        instrument: Instrument,
        role: Role,
    ) -> Self {
        let key = instrument.run().0.lists.borrow_mut().add(view, stock);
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
        let mut waits = Vec::with_capacity(self.len());
        self.visit_waits(|_, wait| waits.push(wait));
        self.view_of(waits)
    }

    /// Visits those in line, in order, and then the others.
    pub(super) fn visit_waits(&self, mut visit: impl FnMut(&Waiter<R>, WaitView)) {
        let line = self.line.read();
        let others = line.stored_keys().filter(|&key| !line.is_linked(key));
        for key in line.keys().chain(others) {
            let waiter @ &Waiter { process, units, place, since, location, .. } = &line[key];
            let (is_in_line, is_granted) = (line.is_linked(key), waiter.is_granted());
            visit(
                waiter,
                WaitView { process, units, place, since, location, is_in_line, is_granted },
            );
        }
    }

    pub(super) fn view_of(&self, waits: Vec<WaitView>) -> LineView {
        LineView {
            title: self.instrument.title(),
            is_measured: self.instrument.id().is_some(),
            role: self.role,
            limits: None,
            obstacle: None,
            waits,
            holds: Vec::new(),
        }
    }
}

impl<R> Drop for WaitList<R> {
    fn drop(&mut self) {
        self.instrument.run().0.lists.borrow_mut().remove(self.key);
    }
}
