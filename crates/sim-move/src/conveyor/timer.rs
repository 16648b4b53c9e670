//! The one timer of a belt, which is set for its next event.

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Weak;
use std::task::{Poll, Waker, ready};

use sim_core::{Delay, Spawner, delay_until};

use super::belt::{Belt, State};

/// The process that keeps a belt's time.
pub(super) enum Timer {
    Unstarted,
    /// It is about to look at the belt.
    Awake,
    Set(f64, Waker),
}

impl Belt {
    pub(super) fn wake_timer(&self, state: &mut State) {
        match std::mem::replace(&mut state.timer, Timer::Awake) {
            Timer::Set(_, waker) => waker.wake(),
            _ if state.due.1.is_finite() => {
                let name = format!("{} runs", self.instrument.name());
                Spawner::new().name(name).at(self.at).spawn(keep_time(self.own.clone()));
            }
            timer => state.timer = timer,
        }
    }
}

/// Takes each of a belt's events ahead of all else in its instant, for as long as the belt lives.
async fn keep_time(belt: Weak<Belt>) {
    let mut timer: Option<Delay> = None;
    poll_fn(|cx| {
        loop {
            // A delay that has fired is cheaper to finish than to drop.
            _ = timer.as_mut().map(|timer| Pin::new(timer).poll(cx));
            timer = None;
            let Some(belt) = belt.upgrade() else { return Poll::Ready(()) };
            let mut state = belt.state.borrow_mut();
            state.timer = Timer::Awake;
            if belt.advance(&mut state) {
                belt.settle(&mut state);
            }
            belt.finish(state);
            let mut state = belt.state.borrow_mut();
            state.timer = Timer::Set(state.due.1, cx.waker().clone());
            ready!(Pin::new(timer.insert(delay_until(state.due.1).at(belt.at).first())).poll(cx));
        }
    })
    .await;
}

impl Drop for Belt {
    fn drop(&mut self) {
        if let Timer::Set(_, waker) = &self.state.borrow().timer {
            self.run().run_cleanup(|| waker.wake_by_ref());
        }
    }
}
