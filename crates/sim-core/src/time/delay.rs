//! Waiting for a length of time, or until a time.

use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::timers::{Stage, Timer};
use crate::calendar::Rank;
use crate::spans::{Field, Site};
use crate::waker::{Token, Wakeup};
use crate::{Run, misuse, misuse_at};

/// A source of durations: a number, or a reference to a random variable.
pub trait Draw {
    /// The next duration.
    fn draw(&self) -> f64;
}

impl Draw for f64 {
    #[inline]
    fn draw(&self) -> f64 {
        *self
    }
}

impl<T: Draw + ?Sized> Draw for &T {
    #[inline]
    #[track_caller]
    fn draw(&self) -> f64 {
        (**self).draw()
    }
}

/// Waits for `duration`, which is drawn once and counted from this call.
///
/// A zero delay lets everything already due at this instant go first, and an infinite one never
/// ends. A negative or NaN duration is misuse.
///
/// # Cancel safety
///
/// Dropping the delay cancels its timer, which then never moves the clock.
#[inline]
#[track_caller]
pub fn delay(duration: impl Draw) -> Delay {
    Delay::new(duration.draw(), Location::caller())
}

/// Waits until `time`. A time in the past is misuse.
///
/// # Cancel safety
///
/// As for [`delay`].
#[track_caller]
pub fn delay_until(time: f64) -> Delay {
    let run = Run::current();
    if time < run.now() || time.is_nan() {
        misuse(format_args!("cannot wait until {time}, because the time is already {}", run.now()));
    }
    // Adding zero turns -0.0 into 0.0.
    Delay::until(run, time + 0.0, false, Location::caller())
}

/// Lets everything already due at this instant go first.
///
/// # Cancel safety
///
/// As for [`delay`].
#[inline]
#[track_caller]
pub fn yield_now() -> Delay {
    delay(0.0)
}

/// Where a timer goes among those of its instant.
#[derive(Clone, Copy, Debug)]
enum Turn {
    /// By its process's priority.
    Inherited,
    Priority(i32),
    Last,
}

/// The future of [`delay`], [`delay_until`] and [`yield_now`].
#[derive(Debug)]
#[must_use = "a delay does nothing unless it is awaited"]
pub struct Delay {
    run: Run,
    end: f64,
    location: &'static Location<'static>,
    turn: Turn,
    /// The timer's key, or `UNSET` or `DONE`.
    timer: u32,
    relative: bool,
}

const UNSET: u32 = u32::MAX;
const DONE: u32 = u32::MAX - 1;

impl Delay {
    /// A delay on behalf of a call at `location`, which errors and listings then name.
    #[inline]
    #[track_caller]
    pub fn new(duration: f64, location: &'static Location<'static>) -> Self {
        if duration < 0.0 || duration.is_nan() {
            bad_duration(duration, location);
        }
        let run = Run::current();
        let end = run.now() + duration;
        Self::until(run, end, true, location)
    }

    #[inline]
    pub(super) fn until(
        run: Run,
        end: f64,
        relative: bool,
        location: &'static Location<'static>,
    ) -> Self {
        Self { run, end, location, turn: Turn::Inherited, timer: UNSET, relative }
    }

    /// Orders this timer among those of its instant: a smaller priority fires first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        self.turn = Turn::Priority(priority);
        self
    }

    /// Makes this the last timer of its instant.
    #[inline]
    pub(super) fn last(mut self) -> Self {
        self.turn = Turn::Last;
        self
    }

    /// The time still to wait. It stands still while the process is paused.
    pub fn remaining(&self) -> f64 {
        let mut end = self.end;
        if self.timer < DONE {
            let mut timers = self.run.0.timers.borrow_mut();
            let timer = timers.get(self.timer as usize);
            if timer.stage == Stage::Paused {
                return timer.time;
            }
            end = timer.time;
        }
        (end - self.run.now()).max(0.0)
    }

    /// Sets the timer for a process that has not been polled yet.
    pub(crate) fn set_for(&mut self, process: Token) {
        self.set(Wakeup::of(process));
    }

    #[inline]
    fn set(&mut self, wakeup: Wakeup) {
        let (state, now) = (&*self.run.0, self.run.now());
        let mut timers = state.timers.borrow_mut();
        let rank = match self.turn {
            Turn::Inherited if self.end > now => Rank::of(state.priority.get()),
            Turn::Inherited => timers.rank_after_due(Rank::of(state.priority.get()), now),
            Turn::Priority(priority) => Rank::of(priority),
            Turn::Last => Rank::LAST,
        };
        let timer = Timer::new(wakeup, self.end, self.relative, self.location);
        self.timer = timers.set(timer, rank, now) as u32;
    }

    #[inline]
    fn start(&mut self, cx: &Context<'_>) -> Poll<()> {
        if self.end < self.run.now() {
            self.timer = DONE;
            return Poll::Ready(());
        }
        let mut wakeup = Wakeup::of(Token::NOBODY);
        wakeup.set(&self.run, cx.waker());
        self.set(wakeup);
        if self.run.0.audience.is_observed() {
            self.show();
        }
        Poll::Pending
    }

    #[cold]
    fn show(&self) {
        if !matches!(self.turn, Turn::Last) {
            self.run.show(Site::Delay, self.location, &[(Field::End, &self.end)]);
        }
    }

    /// Handles a poll that the timer did not cause.
    #[inline(never)]
    fn poll_early(&mut self, cx: &Context<'_>) -> Poll<()> {
        let key = self.timer as usize;
        let mut timers = self.run.0.timers.borrow_mut();
        let timer = timers.get(key);
        if timer.stage == Stage::Resumed {
            (self.end, self.timer) = (timer.time, UNSET);
            timers.free(key);
            drop(timers);
            return self.start(cx);
        }
        let before = timer.wakeup.process;
        timer.wakeup.set(&self.run, cx.waker());
        if timer.wakeup.process != before {
            timers.handed_over(key, before);
        }
        Poll::Pending
    }
}

impl Future for Delay {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if !self.run.0.entered.get() {
            misuse_at(self.location, self.run.outside("a delay"));
        }
        let key = match self.timer {
            UNSET => return self.start(cx),
            DONE => return Poll::Ready(()),
            key => key as usize,
        };
        let mut timers = self.run.0.timers.borrow_mut();
        if timers.get(key).stage != Stage::Fired {
            drop(timers);
            return self.poll_early(cx);
        }
        timers.free(key);
        drop(timers);
        self.timer = DONE;
        Poll::Ready(())
    }
}

impl Drop for Delay {
    #[inline]
    fn drop(&mut self) {
        if self.timer < DONE && !self.run.is_over() {
            self.run.0.timers.borrow_mut().free(self.timer as usize);
        }
    }
}

#[cold]
fn bad_duration(duration: f64, location: &'static Location<'static>) -> ! {
    misuse_at(location, format_args!("a duration must be zero or more, but this one is {duration}"))
}
