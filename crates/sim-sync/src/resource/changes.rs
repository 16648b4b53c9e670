//! Changes of a resource's capacity, and how those of one instant happen together.

use std::cell::{OnceCell, RefCell};
use std::future::pending;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::Level;
use sim_core::{Delay, Preempt, Primitive, Wait, WaitId, WaitList, Waiter};

use super::review::review_together;
use super::units::Units;
use crate::race;

/// What has just been changed in a resource's fields.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// The capacity or the discipline. Whoever has units keeps them.
    Capacity,
    /// A shift has begun, which may pre-empt.
    Shift(Option<Preempt>),
    Down(Preempt),
    /// One of those who kept it down no longer does.
    Up,
}

impl Units {
    /// Acts on a change, and serves the line.
    #[track_caller]
    pub(super) fn change(&self, change: Change) {
        let mut touched = Vec::new();
        self.apply(change, &mut touched);
        self.review();
        review_together(touched);
    }

    #[track_caller]
    fn apply(&self, change: Change, touched: &mut Vec<Rc<Self>>) {
        self.in_service.set(self.capacity_in_service());
        if let Change::Down(_) | Change::Up = change {
            self.instrument().set_level(Level::Down, f64::from(self.is_down()));
        }
        self.instrument().set_level(Level::Capacity, self.in_service.get() as f64);
        self.stock.set_limits(self.ceiling(), self.allows_overtaking());
        if let Change::Down(_) | Change::Shift(_) = change {
            // Work that has not begun is not in hand.
            self.revoke_grants(touched);
        }
        match change {
            Change::Capacity | Change::Shift(None) => {}
            Change::Shift(Some(then)) => self.evict_for_shift(self.capacity.get(), then),
            Change::Down(then) => self.stop_holders(then),
            Change::Up => self.resume_holders(),
        }
        self.sync_wear();
    }
}

/// The shifts, failures and repairs of the present instant.
#[derive(Default)]
struct Instant {
    changes: RefCell<Vec<(Rc<Units>, Change, WaitId)>>,
    /// The processes that made them.
    line: OnceCell<Rc<WaitList<()>>>,
}

/// Acts on a change together with all others of its instant, and before any of a model's processes.
///
/// The callers are those whose timers come first in an instant. They go on in the order of their
/// resources' names, so it does not matter which resource was made first.
pub(super) async fn together(
    units: &Rc<Units>,
    change: Change,
    location: &'static Location<'static>,
) {
    let instant = units.run().local::<Instant>();
    let is_first = instant.changes.borrow().is_empty();
    let turn = Wait::new(Turn { instant: &instant, units, change }, ()).at(location);
    let lead = async {
        if is_first {
            Delay::new(0.0, location).first().await;
            instant.apply();
        }
        pending::<()>().await;
    };
    race(turn, lead).await;
}

impl Instant {
    fn apply(&self) {
        let (mut changes, mut touched) = (self.changes.take(), Vec::new());
        changes.sort_by(|a, b| a.0.instrument().name().cmp(b.0.instrument().name()));
        for (_, _, id) in &changes {
            self.line.get().map(|line| line.grant(*id));
        }
        for (units, change, _) in changes {
            units.apply(change, &mut touched);
            touched.push(units);
        }
        review_together(touched);
    }
}

struct Turn<'a> {
    instant: &'a Instant,
    units: &'a Rc<Units>,
    change: Change,
}

impl Primitive for Turn<'_> {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        let line =
            || WaitList::on_the_side(self.units.instrument().unmeasured_copy("the changes beside"));
        self.instant.line.get_or_init(line)
    }

    fn joined(&self, id: WaitId) {
        self.instant.changes.borrow_mut().push((self.units.clone(), self.change, id));
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<()>) {}
}
