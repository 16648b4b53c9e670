//! What state each member of a pool is in, and the levels that follow from that.

use std::panic::Location;

use sim_core::Instrument;
use sim_core::spans::{Level, Outcome, Shape, SpanId};

use super::Members;
use super::roster::MemberState;
use crate::resource::machine::{Machine, Scope};
use crate::resource::states::Status;
use crate::resource::units::Units;

/// How many members are in each of these conditions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Counts {
    /// On shift, up and not on a break.
    pub(super) on_duty: u32,
    pub(super) down: u32,
    /// Down, and held or set aside.
    pub(super) stopped: u32,
    /// At work although off shift.
    pub(super) overtime: u32,
}

impl Counts {
    /// These counts, after one member's part of them has gone from `old` to `new`.
    fn replace(self, old: Self, new: Self) -> Self {
        Self {
            on_duty: self.on_duty - old.on_duty + new.on_duty,
            down: self.down - old.down + new.down,
            stopped: self.stopped - old.stopped + new.stopped,
            overtime: self.overtime - old.overtime + new.overtime,
        }
    }
}

/// One member's own time in each state.
pub(super) struct OwnStates {
    member: Instrument,
    parts: Vec<(Status, Instrument)>,
    stay: SpanId,
}

impl OwnStates {
    fn enter(&mut self, units: &Units, status: Status) {
        let at = self.parts.iter().position(|part| part.0 == status).unwrap_or_else(|| {
            self.parts.push((status, self.member.part(&units.name_of_state(status), Shape::Value)));
            self.parts.len() - 1
        });
        self.member.close(self.stay, Outcome::Done);
        self.stay = self.parts[at].1.open_stay(Location::caller(), None);
    }
}

fn status(units: &Units, state: &MemberState, machine: Option<&Machine>) -> Status {
    if let Some(cause) = machine.and_then(Machine::cause) {
        return cause;
    }
    // The holder of one member is about to go on, if that is up.
    let is_stopped =
        |hold| !units.stock.get(hold).state.is_busy() && units.members_of(hold).len() > 1;
    match state.holders.first() {
        Some(&first) if is_stopped(first) => Status::Stopped,
        Some(_) if state.setup.is_some() => Status::Setup,
        Some(_) if let Some(activity @ Status::Doing(_)) = state.activity => activity,
        Some(_) if state.holders.iter().all(|&it| units.stock.get(it).is_blocked) => {
            Status::Blocked
        }
        Some(_) => Status::Working,
        None if !state.is_on_shift => Status::OffShift,
        None if machine.is_some_and(Machine::is_on_break) => Status::Break,
        None if let Some(activity @ Status::Idling(_)) = state.activity => activity,
        None => Status::Idle,
    }
}

impl Members {
    pub(in crate::resource) fn on_duty(&self) -> usize {
        self.counts.get().on_duty as usize
    }

    pub(in crate::resource) fn stopped(&self) -> usize {
        self.counts.get().stopped as usize
    }

    pub(in crate::resource) fn are_all_down(&self) -> bool {
        self.len() > 0 && self.counts.get().down as usize == self.len()
    }

    #[track_caller]
    pub(super) fn measure_each(&self, units: &Units) {
        self.track(units);
        for index in 0..self.len() as u32 {
            self.refresh(units, index);
            let state = &mut self.roster.write().all[index as usize];
            if state.own_states.is_none() {
                let member =
                    units.instrument().part_of_kind(&index.to_string(), "member", Shape::Member);
                let own = OwnStates { member, parts: Vec::new(), stay: SpanId::NONE };
                state.own_states.insert(Box::new(own)).enter(units, state.status);
            }
        }
    }

    /// As [`refresh`](Self::refresh), after a member was only freed, or taken up by a holder that
    /// works. Usually no count, level or wait depends on that.
    #[inline(always)]
    pub(super) fn refresh_use(&self, units: &Units, member: u32) {
        let mut roster = self.roster.write();
        let state = &mut roster.all[member as usize];
        let is_usual = matches!(state.status, Status::Idle | Status::Working)
            && state.is_on_shift
            && state.set_aside.is_empty()
            && (state.setup.is_none() && state.batch.is_none() && state.own_states.is_none())
            && self.machines[member as usize].get().is_none_or(|it| it.is_undisturbed());
        if !is_usual {
            drop(roster);
            self.refresh(units, member);
        } else if state.holders.is_empty() {
            state.status = Status::Idle;
            roster.make_idle(member);
            self.note_member(member);
        } else {
            state.status = Status::Working;
            self.forget_plan();
        }
    }

    /// Works out whether a member is idle and what state it is in, after anything about it changed.
    #[inline(never)]
    pub(in crate::resource) fn refresh(&self, units: &Units, member: u32) {
        let (mut roster, machine) = (self.roster.write(), units.try_machine(Scope::Member(member)));
        let is_idle = roster.all[member as usize].users() == 0 && self.is_open(&roster, member);
        match (roster.is_idle(member), is_idle) {
            (false, true) => {
                roster.make_idle(member);
                self.note_member(member);
            }
            (true, false) => roster.end_idle(member),
            _ => {}
        }
        self.forget_plan();

        let state = &mut roster.all[member as usize];
        let (is_down, is_held) = (machine.is_some_and(Machine::is_down), !state.holders.is_empty());
        let is_on_break = machine.is_some_and(Machine::is_on_break);
        let counts = Counts {
            on_duty: (state.is_on_shift && !is_down && !is_on_break).into(),
            down: is_down.into(),
            stopped: (is_down && state.users() > 0).into(),
            overtime: (!state.is_on_shift && !is_down && is_held).into(),
        };
        self.counts.update(|all| all.replace(std::mem::replace(&mut state.counts, counts), counts));
        let status = status(units, state, machine);
        if status != state.status {
            units.add_to_state(std::mem::replace(&mut state.status, status), -1.0);
            units.add_to_state(status, 1.0);
            state.own_states.iter_mut().for_each(|own| own.enter(units, status));
        }
        if let Some(batch) = &mut state.batch {
            batch.sync_claim(units, state.holders.first().copied());
        }
        if state.users() == 0 {
            state.batch = None;
        }
        drop(roster);
        self.report(units);
        if machine.is_some() {
            units.sync_machine(Scope::Member(member));
        }
    }

    /// Reports the levels of the whole pool.
    pub(in crate::resource) fn report(&self, units: &Units) {
        units.recount();
        let (counts, instrument) = (self.counts.get(), units.instrument());
        let off_shift = self.usable().saturating_sub(units.capacity.get().max(self.held()));
        let (before, was_off_shift) = self.reported.replace((counts, off_shift));
        let capacity = units.capacity_in_service() as f64;
        if instrument.level(Level::Capacity) != capacity || self.len() == 0 {
            instrument.set_level(Level::Capacity, capacity);
        }
        if counts.down != before.down {
            instrument.set_level(Level::Down, counts.down.into());
        }
        if counts.overtime != before.overtime {
            instrument.set_level(Level::Overtime, counts.overtime.into());
        }
        if off_shift != was_off_shift {
            units.add_to_state(Status::OffShift, off_shift as f64 - was_off_shift as f64);
        }
    }
}
