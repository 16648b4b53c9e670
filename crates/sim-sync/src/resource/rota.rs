//! Following a schedule of shifts: a whole resource or pool, or one member.

use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::Level;
use sim_core::{Endless, ROUNDING, Spawner, delay_until, misuse_at, now};

use super::changes::{Change, together};
use super::machine::Scope;
use super::shifts::Shift;
use super::units::Units;
use super::{Resource, Shifts};

type Caller = &'static Location<'static>;

impl Resource {
    /// Makes the capacity follow `shifts`. Their durations count from now.
    #[track_caller]
    pub fn shifts(self, shifts: Shifts) -> Self {
        self.0.follow(Scope::Whole, &shifts);
        self
    }
}

impl Units {
    #[track_caller]
    pub(super) fn follow(self: &Rc<Self>, scope: Scope, shifts: &Shifts) {
        self.instrument().check();
        let ((mut coming, is_endless), location) = (shifts.coming(), Location::caller());
        let (first, stop) =
            (coming.next().expect("a schedule has a value at every time"), shifts.stop);
        if let Some(then) = stop {
            self.leave_fast_path();
            self.expect_stops(then);
        }
        // Reports the overtime even if it turns out to be none.
        self.instrument().set_level(Level::Overtime, self.instrument().level(Level::Overtime));
        if let Some(members) = self.members().filter(|_| scope != Scope::Whole) {
            members.expect_shifts(self);
            members.expect_closing(self);
        }
        self.set_shift(scope, first, location);
        self.change(scope, Change::Shift(stop));

        let (units, name) = (self.clone(), format!("{} shifts", self.name_of(scope)));
        Spawner::new().name(name).spawn(async move {
            let what = || format!("the shifts of {}", units.instrument());
            let _endless = is_endless.then(|| Endless::new(what));
            for shift in coming {
                let time = shift.time.max(now());
                // Work that would start before the end of a shift only by rounding does not start.
                let just_before = time * (1.0 - ROUNDING);
                if shift.capacity < units.on_shift(scope) && just_before > now() {
                    delay_until(just_before).first().at(location).await;
                    units.wind_down(scope, shift.capacity);
                }
                delay_until(time).first().at(location).await;
                units.set_shift(scope, shift, location);
                together(&units, scope, Change::Shift(stop), location).await;
            }
        });
    }

    pub(super) fn on_shift(&self, scope: Scope) -> usize {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => members.is_on_shift(member).into(),
            _ => self.capacity.get(),
        }
    }

    /// Starts no work that the next shift has no room for.
    fn wind_down(&self, scope: Scope, capacity: usize) {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => members.wind_down(self, member),
            _ => {
                self.limit.set(capacity);
                self.recount();
            }
        }
    }

    fn set_shift(&self, scope: Scope, Shift { capacity, planned, .. }: Shift, location: Caller) {
        match (scope, self.members()) {
            (Scope::Member(member), Some(_)) if capacity.max(planned) > 1 => misuse_at(
                location,
                format_args!(
                    "the shifts of member {member} of {} have a capacity of {}; a member's own \
                     shifts are 1 when it is on duty, and 0 when it is not",
                    self.instrument(),
                    capacity.max(planned)
                ),
            ),
            (Scope::Member(member), Some(members)) => members.set_on_shift(member, capacity == 1),
            _ => self.set_capacity(capacity, planned, location),
        }
    }

    /// Sets the capacity, and the largest that is still to come. The caller acts on the change.
    pub(super) fn set_capacity(&self, capacity: usize, planned: usize, location: Caller) {
        if let Some(members) = self.members() {
            let (most, len) = (capacity.max(planned), members.len());
            if most > len {
                let pool = self.instrument();
                let message = format!("{pool} cannot have a capacity of {most} with {len} members");
                misuse_at(location, message);
            }
            members.expect_shifts(self);
        }
        self.capacity.set(capacity);
        self.limit.set(capacity);
        self.planned.set(planned);
    }
}
