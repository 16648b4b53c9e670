//! Waiting for a machine to be up, down or free, or for its count of jobs to run out.

use std::panic::Location;

use sim_core::spans::Shape;
use sim_core::{Primitive, Terms, Wait, WaitList, Waiter};

use super::machine::{Machine, Scope};
use super::units::Units;

#[derive(Clone, Copy)]
pub(super) enum Condition {
    Up,
    Down,
    /// It has no work in hand, is up, and is not on a break.
    Free,
    /// This count of its jobs has run out.
    Counted(usize),
}

impl Units {
    /// Wakes those whose condition holds.
    pub(super) fn review_conditions(&self, scope: Scope, machine: &Machine) {
        // A breakdown or a break goes on only while it, or its count of jobs, has closed the machine.
        let keepers = machine.keepers.get().filter(|_| machine.is_closed());
        for line in [keepers, machine.watchers.get()].into_iter().flatten() {
            Watch { units: self, scope, line }.review();
        }
    }

    #[track_caller]
    pub(super) fn watch(&self, scope: Scope, condition: Condition) -> Wait<Watch<'_>> {
        let watchers = &self.machine(scope).watchers;
        if watchers.get().is_none() {
            let line = self.instrument().part_of_kind("watchers", "the state of", Shape::Line);
            let _ = watchers.set(WaitList::new(line));
        }
        let line = watchers.get().expect("it has just been set");
        Wait::new(Watch { units: self, scope, line }, condition)
    }

    /// The same for a breakdown or a break, which is not measured.
    pub(super) fn until(
        &self,
        scope: Scope,
        condition: Condition,
        location: &'static Location<'static>,
    ) -> Wait<Watch<'_>> {
        let line = || WaitList::on_the_side(self.instrument().unmeasured_copy("the work of"));
        let line = self.machine(scope).keepers.get_or_init(line);
        Wait::new(Watch { units: self, scope, line }, condition).at(location)
    }

    pub(super) fn holds(&self, scope: Scope, condition: Condition) -> bool {
        let machine = self.machine(scope);
        match condition {
            Condition::Up => !self.is_down(scope),
            Condition::Down => self.is_down(scope),
            Condition::Free => {
                !self.has_work(scope) && !machine.is_down() && !machine.is_on_break()
            }
            Condition::Counted(count) => machine.has_run_out(count),
        }
    }
}

pub(super) struct Watch<'a> {
    units: &'a Units,
    scope: Scope,
    line: &'a WaitList<Condition>,
}

impl Primitive for Watch<'_> {
    type Request = Condition;
    type Output = ();

    fn list(&self) -> &WaitList<Condition> {
        self.line
    }

    fn try_now(&self, condition: &mut Condition, _: &Terms) -> Option<()> {
        self.units.holds(self.scope, *condition).then_some(())
    }

    fn only_waits(&self) -> bool {
        true
    }

    fn review(&self) {
        for id in self.line.ids() {
            if self.line.get(id).is_some_and(|it| self.units.holds(self.scope, it.request)) {
                self.line.grant(id);
            }
        }
    }

    fn take(&self, _: Waiter<Condition>) {}
}
