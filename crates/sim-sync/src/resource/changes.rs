//! Changes of a resource's capacity, and how those of one instant happen together.

use std::cell::{OnceCell, RefCell};
use std::future::pending;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::Level;
use sim_core::{Delay, Preempt, Primitive, Wait, WaitId, WaitList, Waiter};

use super::machine::{Machine, Scope};
use super::review::{Touched, review_together};
use super::units::Units;
use crate::race;

/// What has just been changed in a resource's fields.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// The capacity or the discipline. Whoever has units keeps them.
    Capacity,
    /// A shift has begun, which may pre-empt.
    Shift(Option<Preempt>),
    /// It starts no more work, for a breakdown or a break that waits for the job in hand.
    Closing,
    Down(Preempt),
    /// One of those who kept it down no longer does.
    Up,
}

impl Units {
    /// Acts on a change, and serves the line.
    #[track_caller]
    pub(super) fn change(&self, scope: Scope, change: Change) {
        self.change_all(&[scope], change);
    }

    #[track_caller]
    pub(super) fn change_all(&self, scopes: &[Scope], change: Change) {
        let mut touched = Touched::new();
        for &scope in scopes {
            self.report(scope, change);
        }
        scopes.iter().for_each(|&scope| self.apply(scope, change, &mut touched));
        self.review();
        review_together(touched);
    }

    /// Works out what is in service after a change, and reports that.
    #[track_caller]
    fn report(&self, scope: Scope, change: Change) {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => members.refresh(self, member),
            (Scope::Whole, Some(members)) => members.report(self),
            (_, None) => {
                self.recount();
                if let Change::Down(_) | Change::Up = change {
                    self.instrument().set_level(Level::Down, f64::from(self.is_down(scope)));
                    self.report_cause(self.try_machine(scope).and_then(Machine::cause));
                }
                self.instrument().set_level(Level::Capacity, self.capacity_in_service() as f64);
            }
        }
        self.stock.set_limits(self.ceiling(), self.allows_overtaking());
    }

    /// Acts on the grants and the work in hand, once every change of the instant is reported.
    #[track_caller]
    fn apply(&self, scope: Scope, change: Change, touched: &mut Touched) {
        if let Change::Down(_) | Change::Shift(_) | Change::Closing = change {
            // Work that has not begun is not in hand.
            self.revoke_grants(scope, touched);
        }
        match change {
            Change::Capacity | Change::Closing | Change::Shift(None) => {}
            Change::Shift(Some(then)) => self.evict_for_shift(scope, then),
            Change::Down(then) => self.stop_holders(scope, then),
            Change::Up => self.resume_holders(scope),
        }
        self.sync_machine(scope);
        if scope != Scope::Whole {
            self.sync_machine(Scope::Whole);
        }
        if let Change::Down(_) | Change::Up = change {
            self.machine(scope).tell_listener();
        }
    }
}

/// A change, and what it is to.
type Pending = (Rc<Units>, Scope, Change);

/// The shifts, failures and repairs of the present instant.
#[derive(Default)]
struct Instant {
    /// Each with the wait of the process that made it.
    changes: RefCell<Vec<(Pending, WaitId)>>,
    /// The processes that made them.
    line: OnceCell<Rc<WaitList<()>>>,
}

/// Acts on a change together with all others of its instant, and before any of a model's processes.
///
/// The callers are those whose timers come first in an instant. They go on in the order of their
/// resources' names, so it does not matter which resource was made first.
pub(super) async fn together(
    units: &Rc<Units>,
    scope: Scope,
    change: Change,
    location: &'static Location<'static>,
) {
    let instant = units.run().local::<Instant>();
    let is_first = instant.changes.borrow().is_empty();
    if is_first && units.run().is_instant_clear() {
        return apply_together(&[(units.clone(), scope, change)]);
    }
    let turn = Wait::new(Turn { instant: &instant, units, scope, change }, ()).at(location);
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
        let mut changes = self.changes.take();
        changes.sort_by(|(a, _), (b, _)| {
            (a.0.instrument().name(), a.1).cmp(&(b.0.instrument().name(), b.1))
        });
        let (changes, turns): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
        self.line.get().inspect(|line| turns.iter().for_each(|&turn| _ = line.grant(turn)));
        apply_together(&changes);
    }
}

fn apply_together(changes: &[Pending]) {
    let mut touched = Touched::new();
    changes.iter().for_each(|(units, scope, change)| units.report(*scope, *change));
    for (units, scope, change) in changes {
        units.apply(*scope, *change, &mut touched);
        if touched.last().is_none_or(|last| !Rc::ptr_eq(last, units)) {
            touched.push(units.clone());
        }
    }
    review_together(touched);
}

struct Turn<'a> {
    instant: &'a Instant,
    units: &'a Rc<Units>,
    scope: Scope,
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
        self.instant.changes.borrow_mut().push(((self.units.clone(), self.scope, self.change), id));
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<()>) {}
}
