//! Families of requests, and the time that a member takes to change from one to another.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use sim_core::{Delay, Hold, Preempt, Spawner, misuse_at};

use super::Members;
use super::batches::Waiters;
use crate::resource::holding::State;
use crate::resource::machine::Scope;
use crate::resource::units::Units;

pub(super) type SetupTime = dyn Fn(Option<&str>, &str) -> f64;

pub(crate) struct Family {
    pub(crate) name: Rc<str>,
    /// Its requests that wait for a batch.
    pub(super) waiters: RefCell<Waiters>,
}

impl fmt::Debug for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Family {
    pub(super) fn new(name: &str) -> Rc<Self> {
        Rc::new(Self { name: name.into(), waiters: RefCell::default() })
    }
}

impl Members {
    pub(super) fn family(&self, name: &str) -> Rc<Family> {
        let mut families = self.families.borrow_mut();
        if let Some(family) = families.get(name) {
            return family.clone();
        }
        // A model may have a family for each order, so those that are out of use are forgotten.
        if families.len() == families.capacity() && families.len() > 1_000 {
            families.retain(|_, family| Rc::strong_count(family) > 1);
            let len = families.len();
            families.reserve(len);
        }
        let family = Family::new(name);
        families.insert(family.name.clone(), family.clone());
        family
    }

    /// Gives a member the family of its new holder, and starts the setup if that takes time.
    pub(super) fn set_up(&self, units: &Units, member: u32, hold: Hold) {
        let holding = units.stock.get(hold);
        let Some((wishes, to)) =
            holding.request.wishes().and_then(|it| Some((it, it.family.clone()?)))
        else {
            return;
        };
        let (own_time, location) = (wishes.setup, holding.terms.location);
        drop(holding);
        let mut roster = self.roster.write();
        let state = &mut roster.all[member as usize];
        if state.has_family(&to) {
            return;
        }
        let from = state.family.replace(to.clone());
        state.run_length = 1;
        drop(roster);

        let from = from.as_ref().map(|family| &*family.name);
        let of_pool = || self.setup_time.read().clone().map(|time| time(from, &to.name));
        let time = own_time.or_else(of_pool).unwrap_or(0.0);
        if !(time >= 0.0 && time.is_finite()) {
            let (pool, to) = (units.instrument(), &to.name);
            let message = format!(
                "the setup of {pool} for `{to}` must take a finite time of zero or more, not {time}"
            );
            misuse_at(location, message);
        } else if time > 0.0 {
            let (handle, name) = (units.handle(), [units.instrument().name(), " setup"].concat());
            let setup = Spawner::new().name(name).at(location).spawn(async move {
                Delay::new(time, location).await;
                handle.pool().finish_setup(&handle, member);
            });
            if units.restarts_work.get() {
                setup.id().allow_restarts();
            }
            self.roster.write().all[member as usize].setup = Some(Box::new(setup));
        }
    }

    fn finish_setup(&self, units: &Units, member: u32) {
        self.roster.write().all[member as usize].setup = None;
        let mut is_refreshed = false;
        for hold in self.holders(member) {
            let is_waiting = units.stock.get(hold).state == State::SettingUp;
            if is_waiting && !self.is_setting_up_for(units, hold) {
                // A process that this wakes is not blocked in between.
                let goes_on =
                    units.stock.process(units.run(), hold).is_some_and(|it| !it.is_paused());
                let mut holding = units.stock.get_mut(hold);
                let is_awaited =
                    holding.request.try_details().is_some_and(|it| !it.watchers.is_empty());
                holding.is_blocked &= !(goes_on && is_awaited);
                drop(holding);
                units.set_state(hold, State::Working, Preempt::Resume);
                is_refreshed = true;
            }
        }
        if !is_refreshed {
            self.refresh(units, member);
        }
    }

    /// Ends the setup of a member that nobody holds any more, which leaves it with no family.
    pub(super) fn cancel_setup(&self, member: u32) {
        let mut roster = self.roster.write();
        let state = &mut roster.all[member as usize];
        if let Some(setup) = state.setup.take() {
            state.family = None;
            drop(roster);
            setup.abort();
        }
    }

    pub(in crate::resource) fn is_setting_up_for(&self, units: &Units, hold: Hold) -> bool {
        let roster = self.roster.read();
        units.members_of(hold).iter().any(|&member| roster.all[member as usize].setup.is_some())
    }

    /// Makes the setup of a member that has gone down stand still, once for each cause.
    pub(in crate::resource) fn stop_setup(&self, scope: Scope, then: Preempt) {
        self.with_setup(scope, |setup| setup.stop_work(then));
    }

    /// Undoes one [`stop_setup`](Self::stop_setup).
    pub(in crate::resource) fn resume_setup(&self, scope: Scope) {
        self.with_setup(scope, sim_core::ProcessId::resume_work);
    }

    fn with_setup(&self, scope: Scope, action: impl FnOnce(sim_core::ProcessId)) {
        let Scope::Member(member) = scope else { return };
        let setup = self.roster.read().all[member as usize].setup.as_ref().map(|it| it.id());
        setup.map(action);
    }
}
