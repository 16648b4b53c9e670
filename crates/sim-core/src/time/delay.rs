//! Waiting for a length of time, or until a time.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::timers::{Setting, Stage, TimerId};
use crate::calendar::Rank;
use crate::run::no_run;
use crate::spans::{Field, Site};
use crate::waker::Token;
use crate::{Run, current, misuse, misuse_at};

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
#[inline(always)]
#[track_caller]
pub fn delay(duration: impl Draw) -> Delay {
    Delay::new(duration.draw(), Location::caller())
}

/// Waits until `time`. A time in the past is misuse.
///
/// # Cancel safety
///
/// As for [`delay`].
#[inline(always)]
#[track_caller]
pub fn delay_until(time: f64) -> Delay {
    let location = Location::caller();
    // Adding zero turns -0.0 into 0.0.
    let until =
        |run: &Run| (time >= run.now()).then(|| Delay::until(run, time + 0.0, false, location));
    let Some(delay) = current::with(until).flatten() else { bad_time(time) };
    delay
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

/// The future of [`delay`], [`delay_until`] and [`yield_now`].
#[derive(Debug)]
#[must_use = "a delay does nothing unless it is awaited"]
pub struct Delay {
    /// Its timer or, without one, its run over one of the marks below.
    id: TimerId,
    setting: Setting,
    has_own_rank: bool,
    /// The run, for as long as there is a timer to cancel.
    run: ManuallyDrop<Option<Run>>,
}

const UNSET: u32 = u32::MAX;
/// Not set yet, and with a rank that the short cut cannot take.
const UNSET_LATE: u32 = u32::MAX - 1;
/// The id of a delay that has ended, and one that no delay has.
const DONE: TimerId = TimerId(u64::MAX - 2);
const NEVER: TimerId = TimerId(u64::MAX - 3);

fn mark(run: u64, mark: u32) -> TimerId {
    TimerId(run << 32 | u64::from(mark))
}

/// Ids that let a delay settle its usual polls with one comparison each.
pub(crate) struct Shortcuts {
    /// The timer that fired last.
    pub(crate) fired: Cell<TimerId>,
    /// That of a new delay of this run.
    unset: TimerId,
    /// The same, unless setting a timer takes more than usual just now.
    plain: Cell<TimerId>,
}

impl Shortcuts {
    pub(crate) fn new(run: u64) -> Self {
        Self { fired: Cell::new(NEVER), unset: mark(run, UNSET), plain: Cell::new(NEVER) }
    }
}

impl Run {
    /// Sets the running process's priority, and whether delays can take their short cut.
    pub(crate) fn set_priority(&self, priority: i32) {
        let state = &*self.0;
        state.priority.set(priority);
        let is_busy = state.audience.is_observed() || state.timers.borrow().is_tracking();
        let is_plain = priority == 0 && !is_busy;
        state.shortcuts.plain.set(if is_plain { state.shortcuts.unset } else { NEVER });
    }
}

impl Delay {
    /// A delay on behalf of a call at `location`, which errors and listings then name.
    #[inline(always)]
    #[track_caller]
    pub fn new(duration: f64, location: &'static Location<'static>) -> Self {
        if duration < 0.0 || duration.is_nan() {
            bad_duration(duration, location);
        }
        let until = |run: &Run| Self::until(run, run.now() + duration, true, location);
        let Some(delay) = current::with(until) else { no_run() };
        delay
    }

    #[inline(always)]
    pub(super) fn until(
        run: &Run,
        time: f64,
        relative: bool,
        location: &'static Location<'static>,
    ) -> Self {
        Self {
            id: run.0.shortcuts.unset,
            setting: Setting { time, rank: Rank::of(0), location, relative },
            has_own_rank: false,
            run: ManuallyDrop::new(None),
        }
    }

    /// Orders this timer among those of its instant: a smaller priority fires first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        if priority > 0 && self.id.0 as u32 == UNSET {
            self.id.0 -= u64::from(UNSET - UNSET_LATE);
        }
        (self.setting.rank, self.has_own_rank) = (Rank::of(priority), true);
        self
    }

    /// Names `location` as the model's call.
    #[inline(always)]
    pub fn at(mut self, location: &'static Location<'static>) -> Self {
        self.setting.location = location;
        self
    }

    /// Makes this the last timer of its instant.
    #[inline(always)]
    pub(super) fn last(mut self) -> Self {
        (self.setting.rank, self.has_own_rank) = (Rank::LAST, true);
        self
    }

    /// The time still to wait. It stands still while the process is paused.
    #[track_caller]
    pub fn remaining(&self) -> f64 {
        let Some(run) = &*self.run else { return (self.setting.time - crate::now()).max(0.0) };
        let Some(record) = self.id.record(&run.0.processes) else { return 0.0 };
        let time = record.timer.time.get();
        if record.timer.stage.get() == Stage::Paused { time } else { (time - run.now()).max(0.0) }
    }

    /// Sets the timer, for a process that need not have been polled yet.
    pub(crate) fn set_for(&mut self, run: &Run, process: Token) {
        let (mut setting, now) = (self.setting, run.now());
        let mut timers = run.0.timers.borrow_mut();
        if !self.has_own_rank {
            setting.rank = Rank::of(run.0.priority.get());
            if setting.time == now {
                setting.rank = timers.rank_after_due(&run.0.processes, setting.rank, now);
            }
        }
        self.id = timers.set(&run.0.processes, process, setting, now);
        *self.run = Some(run.clone());
    }

    /// Sets the timer in its process's own record, if nothing about that is unusual.
    #[inline(always)]
    fn try_set(&mut self, run: &Run, waker: &Waker) -> Option<()> {
        let (state, now) = (&*run.0, run.now());
        let is_plain = self.id == state.shortcuts.plain.get() && self.setting.time > now;
        let process =
            Token::of(waker).filter(|&process| is_plain && process == state.process.get())?;
        let record = state.processes.records.get(process.slot()).filter(|it| it.timer.is_free())?;
        self.id = state.timers.borrow_mut().arm(record, Stage::Simple, self.setting, now);
        self.run = ManuallyDrop::new(Some(run.clone()));
        Some(())
    }

    #[inline(never)]
    fn poll_slowly(&mut self, waker: &Waker) -> Poll<()> {
        let location = self.setting.location;
        let is_own = |run: &Run| match &*self.run {
            Some(own) => own.id() == run.id(),
            None => self.id == DONE || self.id == mark(run.id(), self.id.0 as u32),
        };
        let Some(run) = Run::try_current().filter(is_own) else {
            let unset = || "a delay was awaited outside the run that made it".to_owned();
            misuse_at(location, self.run.as_ref().map_or_else(unset, |run| run.outside("a delay")))
        };
        if self.run.is_some() {
            let Some(record) = self.id.record(&run.0.processes) else { return self.end() };
            if record.timer.stage.get() == Stage::Resumed {
                self.setting.time = record.timer.time.get();
                self.cancel();
                self.id = run.0.shortcuts.unset;
            }
        }
        let process = Token::of(waker).unwrap_or(run.0.process.get());
        if self.run.is_none() {
            if self.id == DONE || self.setting.time < run.now() {
                // Counted, so that a loop on a delay that is over is caught.
                return if run.admit(location, &"a delay") { self.end() } else { Poll::Pending };
            }
            self.set_for(&run, process);
            if self.setting.rank != Rank::LAST && run.0.audience.is_observed() {
                run.show(Site::Delay, location, &[(Field::End, &self.setting.time)]);
            }
        }
        if let Some(record) = self.id.record(&run.0.processes) {
            run.0.timers.borrow_mut().set_waker(record, process, waker);
        }
        Poll::Pending
    }

    #[inline(always)]
    fn end(&mut self) -> Poll<()> {
        (self.id, *self.run) = (DONE, None);
        Poll::Ready(())
    }

    #[inline(never)]
    fn cancel(&mut self) {
        match self.run.take() {
            Some(run) if run.is_over() => {}
            Some(run) => run.0.timers.borrow_mut().cancel(&run.0.processes, self.id),
            None => drop(current::with(Run::count_unpolled)),
        }
    }
}

impl Future for Delay {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let settled = match &*self.run {
            Some(run) => (run.0.shortcuts.fired.get() == self.id).then(|| self.end()),
            None => current::with(
                #[inline(always)]
                |run| self.try_set(run, cx.waker()),
            )
            .flatten()
            .map(|()| Poll::Pending),
        };
        settled.unwrap_or_else(|| self.poll_slowly(cx.waker()))
    }
}

impl Drop for Delay {
    #[inline(always)]
    fn drop(&mut self) {
        if self.id != DONE {
            self.cancel();
        }
    }
}

#[cold]
fn bad_duration(duration: f64, location: &'static Location<'static>) -> ! {
    misuse_at(location, format_args!("a duration must be zero or more, but this one is {duration}"))
}

#[cold]
#[track_caller]
fn bad_time(time: f64) -> ! {
    let now = crate::now();
    misuse(format_args!("cannot wait until {time}, because the time is already {now}"))
}
