//! The time that a pool's members spend in each state, and a resource's downtime by cause.

use std::cell::RefCell;
use std::rc::Rc;

use sim_core::Instrument;
use sim_core::spans::{Level, Shape};

use super::units::Units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Working,
    Setup,
    Blocked,
    /// It is held together with another member, which is down.
    Stopped,
    Idle,
    Break,
    OffShift,
    Down,
    /// Down for the cause of this number.
    DownFor(u16),
    /// Held, and at the activity of this number.
    Doing(u16),
    /// Free, and at the activity of this number.
    Idling(u16),
}

#[derive(Default)]
pub(super) struct States {
    /// The names of causes and activities.
    names: Vec<Rc<str>>,
    parts: Vec<(Status, Instrument)>,
    /// The cause that a resource is down for, if it has a name.
    pub(super) of_whole: Option<Status>,
}

impl Units {
    pub(super) fn states(&self) -> &RefCell<States> {
        self.states.get_or_init(Box::default)
    }

    pub(super) fn cause(&self, name: &str) -> Status {
        Status::DownFor(self.number_of(name))
    }

    /// The number of a cause or an activity.
    pub(super) fn number_of(&self, name: &str) -> u16 {
        let names = &mut self.states().borrow_mut().names;
        let known = names.iter().position(|known| **known == *name);
        if known.is_none() {
            names.push(name.into());
        }
        known.unwrap_or(names.len() - 1).try_into().expect("causes and activities are few")
    }

    pub(super) fn name_of_state(&self, status: Status) -> String {
        let name = match status {
            Status::Working => "working",
            Status::Setup => "setup",
            Status::Blocked => "blocked",
            Status::Stopped => "stopped",
            Status::Idle => "idle",
            Status::Break => "break",
            Status::OffShift => "off_shift",
            Status::Down => "down",
            Status::DownFor(cause) => {
                return format!("down.{}", self.states().borrow().names[usize::from(cause)]);
            }
            Status::Doing(activity) | Status::Idling(activity) => {
                return self.states().borrow().names[usize::from(activity)].to_string();
            }
        };
        name.to_owned()
    }

    /// Has a state reported, even if no time is spent in it, and gives its place among the parts.
    #[track_caller]
    pub(super) fn report_state(&self, status: Status) -> usize {
        if let Some(at) = self.states().borrow().parts.iter().position(|part| part.0 == status) {
            return at;
        }
        let shape = match status {
            Status::Working => Shape::Working,
            Status::Idle => Shape::Idle,
            Status::Setup | Status::Blocked | Status::Doing(_) => Shape::Held,
            _ => Shape::Unavailable,
        };
        let part = self.instrument().part_of_kind(&self.name_of_state(status), "state", shape);
        let parts = &mut self.states().borrow_mut().parts;
        parts.push((status, part));
        parts.len() - 1
    }

    /// Changes how many are in a state. Working and idle follow from the others.
    pub(super) fn add_to_state(&self, status: Status, change: f64) {
        if !matches!(status, Status::Working | Status::Idle) {
            let at = self.report_state(status);
            let part = &self.states().borrow().parts[at].1;
            part.set_level(Level::Amount, part.level(Level::Amount) + change);
        }
    }

    /// Reports the cause that a resource is down for, if that has a name.
    pub(super) fn report_cause(&self, cause: Option<Status>) {
        let cause = cause.filter(|&cause| cause != Status::Down);
        if cause.is_some() || self.states.get().is_some() {
            let before = std::mem::replace(&mut self.states().borrow_mut().of_whole, cause);
            if before != cause {
                before.inspect(|&before| self.add_to_state(before, -1.0));
                cause.inspect(|&cause| self.add_to_state(cause, 1.0));
            }
        }
    }
}
