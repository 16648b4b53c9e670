//! A delay of which its owner keeps only the timer, which makes a future that holds one smaller.

use std::mem::ManuallyDrop;
use std::panic::Location;
use std::task::{Poll, Waker};

use super::timers::{Kind, TimerId};
use crate::{Delay, Run};

impl Run {
    /// Starts a delay in this run, which is the current one, as its first poll would.
    pub fn start_delay(
        &self,
        duration: f64,
        at: &'static Location<'static>,
        waker: &Waker,
    ) -> TimerId {
        self.try_start_delay(duration, at, waker).unwrap_or_else(|| {
            let mut delay = ManuallyDrop::new(Delay::work(self, duration, at));
            // A new delay is pending, even one of no length.
            let _ = delay.poll_slowly(waker);
            delay.id
        })
    }

    /// The fast path of that, which tells no observer. It does nothing if it gives `None`.
    #[inline(always)]
    pub fn try_start_delay(
        &self,
        duration: f64,
        at: &'static Location<'static>,
        waker: &Waker,
    ) -> Option<TimerId> {
        let mut delay = ManuallyDrop::new(Delay::work(self, duration, at));
        delay.poll_quickly(self, waker).map(|_| delay.id)
    }

    /// Whether `timer` is what has woken the running process. If not, it must be polled.
    #[inline]
    pub fn has_just_fired(&self, timer: TimerId) -> bool {
        self.is_running() && timer.has_fired_in(self.0.processes.records.running())
    }

    /// Polls the delay that [`start_delay`](Self::start_delay) started.
    pub fn poll_delay(
        &self,
        timer: TimerId,
        at: &'static Location<'static>,
        waker: &Waker,
    ) -> Poll<()> {
        ManuallyDrop::new(self.delay_of(timer, at)).poll_slowly(waker)
    }

    /// Cancels such a delay.
    pub fn cancel_delay(&self, timer: TimerId) {
        drop(self.delay_of(timer, Location::caller()));
    }

    fn delay_of(&self, timer: TimerId, at: &'static Location<'static>) -> Delay {
        let mut delay = Delay::until(self, self.now(), Kind::WORK, at);
        delay.id = timer;
        delay
    }
}
