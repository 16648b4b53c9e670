//! States that a model or a library adds to those of a pool's members.

use sim_core::{InstrumentId, Instrumented, misuse};

use super::Pool;
use crate::resource::states::Status;

/// A named part of the time of a [`Pool`]'s members, which is reported as a state of its own.
/// Downtime and setups still come first.
///
#[doc = example!(
    "let nurses = Pool::numbered(\"nurses\", 1);"
    "let notes = nurses.activity(\"notes\");"
    "let nurse = nurses.seize().await;"
    "nurses.set_activity(nurse.index(), Some(notes));"
    "delay(5.0).await;"
    "nurses.set_activity(nurse.index(), None);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    pool: Option<InstrumentId>,
    status: Status,
}

impl<T: 'static> Pool<T> {
    /// Declares an activity that takes the place of `working` and `blocked` while a member is held.
    #[track_caller]
    pub fn activity(&self, name: &str) -> Activity {
        self.declare(Status::Doing(self.units().number_of(name)))
    }

    /// Declares one that takes the place of `idle`. The member can still take a request.
    #[track_caller]
    pub fn idle_activity(&self, name: &str) -> Activity {
        self.declare(Status::Idling(self.units().number_of(name)))
    }

    #[track_caller]
    fn declare(&self, status: Status) -> Activity {
        self.roster().track(self.units());
        self.units().report_state(status);
        Activity { pool: self.instrument().id(), status }
    }

    /// Sets what the member at `index` does, until the next call.
    #[track_caller]
    pub fn set_activity(&self, index: usize, activity: Option<Activity>) {
        let (members, member) = (self.roster(), self.member(index).index());
        if activity.is_some_and(|activity| activity.pool != self.instrument().id()) {
            misuse(format_args!("{self:?} was given an activity of another pool"));
        }
        let status = activity.map(|activity| activity.status);
        if std::mem::replace(&mut members.roster.write().all[member].activity, status) != status {
            members.refresh(self.units(), member as u32);
        }
    }
}
