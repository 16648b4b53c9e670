//! Waiting for a length of time, or until a time.

use std::marker::PhantomData;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::exact::{self, ROUNDING};
use super::timers::{Kind, KindAndRank, Setting, Stage, TimerId};
use super::{Preempt, Reason};
use crate::calendar::Rank;
use crate::run::no_run;
use crate::spans::SpanEvent;
use crate::waker::Token;
use crate::{Run, current, misuse, misuse_at};

/// A timeout lets a timer go first that is no more than this many floats later. Two sums of the
/// same times from a random start differ by about one for each term.
const TIMEOUT_GRACE: u64 = 64;

/// A source of durations: a number, or a reference to a random variable.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// struct Walk(f64);
///
/// impl Draw for Walk {
///     fn draw(&self) -> f64 {
///         self.0 / 80.0
///     }
/// }
///
/// delay(Walk(400.0)).await;
/// assert_eq!(now(), 5.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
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
    #[inline(always)]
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

/// Waits until `time`. A time in the past, by more than rounding, is misuse.
///
/// # Cancel safety
///
/// As for [`delay`].
#[inline(always)]
#[track_caller]
pub fn delay_until(time: f64) -> Delay {
    let location = Location::caller();
    // Adding zero turns -0.0 into 0.0.
    let until = |run: &Run| {
        let time = if time >= run.now() { time + 0.0 } else { barely_past(time, run.now())? };
        Some(Delay::until(run, time, Kind::FIXED, location))
    };
    let Some(delay) = current::with(until).flatten() else { bad_time(time) };
    delay
}

/// A model's own sum of its delays may fall just short of the clock's.
#[cold]
fn barely_past(time: f64, now: f64) -> Option<f64> {
    (time >= now * (1.0 - ROUNDING)).then_some(now)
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
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let mut work = delay(10.0);
/// assert_eq!(timeout(4.0, &mut work).await, Err(Elapsed));
/// assert_eq!(work.remaining(), 6.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
#[must_use = "a delay does nothing unless it is awaited"]
pub struct Delay {
    /// Its timer, unless the index is one of the marks below.
    pub(super) id: TimerId,
    /// Its run's id. Holding the run would cost a count up and down for every delay.
    run: u64,
    pub(super) setting: Setting,
    thread: PhantomData<Rc<()>>,
}

const UNSET: u32 = u32::MAX;
/// Not set yet, and with a rank that the fast path cannot take.
const UNSET_LATE: u32 = u32::MAX - 1;
const DONE: u32 = u32::MAX - 2;

impl Delay {
    /// A delay on behalf of a call at `location`, which errors and listings then name.
    #[inline(always)]
    #[track_caller]
    pub fn new(duration: f64, location: &'static Location<'static>) -> Self {
        let Some(delay) = current::with(
            #[inline(always)]
            |run| Self::work(run, duration, location),
        ) else {
            no_run()
        };
        delay
    }

    #[inline(always)]
    pub(super) fn work(run: &Run, duration: f64, location: &'static Location<'static>) -> Self {
        if duration < 0.0 || duration.is_nan() {
            bad_duration(duration, location);
        }
        Self::until(run, exact::add(run.now(), duration), Kind::WORK, location)
    }

    #[inline]
    pub(super) fn until(
        run: &Run,
        time: f64,
        kind: Kind,
        location: &'static Location<'static>,
    ) -> Self {
        let setting =
            Setting { moment: time.to_bits(), location, kind_and_rank: KindAndRank::new(kind) };
        Self { id: TimerId { index: UNSET, uses: 0 }, run: run.id(), setting, thread: PhantomData }
    }

    /// Orders this timer among those of its instant: a smaller priority fires first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        if priority > 0 && self.id.index == UNSET {
            self.id.index = UNSET_LATE;
        }
        self.setting.kind_and_rank = self.setting.kind_and_rank.ranked(Rank::of(priority));
        self
    }

    /// Names `location` as the model's call.
    #[inline]
    pub fn at(mut self, location: &'static Location<'static>) -> Self {
        self.setting.location = location;
        self
    }

    /// Puts this ahead of every priority in its instant, as a change of shift is.
    pub fn first(mut self) -> Self {
        self.setting.kind_and_rank = self.setting.kind_and_rank.ranked(Rank::FIRST);
        self
    }

    /// Makes this the limit of a timeout, which is the last timer of its instant.
    #[inline]
    pub(super) fn into_limit(mut self) -> Self {
        self.setting.kind_and_rank = KindAndRank::new(Kind::TIMEOUT).ranked(Rank::LAST);
        self
    }

    /// Sets a limit that has just expired once more, if another timer is later only by rounding.
    #[inline]
    pub(super) fn extend_limit(&mut self) -> bool {
        let extend = |run: &Run| {
            let latest = (run.now().to_bits() + TIMEOUT_GRACE).min(run.last_time().to_bits());
            let last = run.timers().calendar.last_time_by(latest);
            let last = last.filter(|&it| it > run.now())?;
            let mut limit = Self::until(run, last, Kind::FIXED, self.setting.location);
            limit.setting.kind_and_rank = limit.setting.kind_and_rank.ranked(Rank::LAST);
            Some(limit)
        };
        let is_first_time = self.setting.kind_and_rank.kind() == Kind::TIMEOUT;
        let limit = current::with(extend).flatten().filter(|_| is_first_time);
        limit.map(|limit| *self = limit).is_some()
    }

    /// The time still to wait. It stands still while the process is paused or its work is stopped.
    pub fn remaining(&self) -> f64 {
        let Some(run) = Run::find(self.run).filter(|_| self.id.index != DONE) else { return 0.0 };
        match self.id.record(&run.0.processes) {
            Some(record) => record.timer.remaining(run.now()),
            None if self.is_set() => 0.0,
            None => exact::difference(self.setting.time(), run.now()),
        }
    }

    /// Its timer, from its first poll until it ends.
    pub fn timer(&self) -> Option<TimerId> {
        self.is_set().then_some(self.id)
    }

    fn is_set(&self) -> bool {
        !matches!(self.id.index, UNSET | UNSET_LATE | DONE)
    }

    /// Sets the timer, for a process that need not have been polled yet.
    pub(crate) fn set_for(&mut self, run: &Run, process: Token) {
        let (mut setting, now, mut timers) = (self.setting, run.now(), run.timers());
        if !setting.kind_and_rank.has_own_rank() {
            let mut rank = Rank::of(run.0.priority.get());
            if setting.time() == now {
                rank = timers.rank_after_due(&run.0.processes, rank, now);
            }
            setting.kind_and_rank = setting.kind_and_rank.ranked(rank);
        }
        self.id = timers.set(&run.0.processes, process, setting, now);
    }

    /// The two usual polls: the one that sets the process's own timer, and the one that it causes.
    #[inline(always)]
    pub(super) fn poll_quickly(&mut self, run: &Run, waker: &Waker) -> Option<Poll<()>> {
        let (fast_path, record) = (&run.0.fast_path, run.0.processes.records.running());
        if self.id.index != UNSET {
            return self.id.has_fired_in(record).then(|| self.end());
        }
        if self.run == fast_path.open_to.get()
            && record.timer.is_free()
            && record.slot.token.get().is_woken_by(waker)
            && self.setting.moment > run.now().to_bits()
        {
            self.id = TimerId::of(record);
            fast_path.latest.set(Some(self.setting.kind_and_rank));
            record.timer.arm(Stage::Simple, self.setting);
            return Some(Poll::Pending);
        }
        None
    }

    #[cold]
    #[inline(never)]
    pub(super) fn poll_slowly(&mut self, waker: &Waker) -> Poll<()> {
        let location = self.setting.location;
        let Some(run) = Run::try_current().filter(|run| run.id() == self.run) else {
            misuse_at(location, Run::outside(Run::find(self.run).as_ref(), "a delay"))
        };
        if self.is_set() && self.id.record(&run.0.processes).is_none() {
            return self.end();
        }
        let process = Token::of(waker).unwrap_or(run.0.process.get());
        if !self.is_set() {
            if self.id.index == DONE || self.setting.time() < run.now() {
                // Counted, so that a loop on a delay that is over is caught.
                return if run.admit(location, &"a delay") { self.end() } else { Poll::Pending };
            }
            self.set_for(&run, process);
            let is_models_own =
                ![Rank::FIRST, Rank::LAST].contains(&self.setting.kind_and_rank.rank());
            if is_models_own {
                run.send_action(SpanEvent::Delay { end: self.setting.time() }, location);
            }
        }
        if let Some(record) = self.id.record(&run.0.processes) {
            let (mut timers, status) = (run.timers(), run.0.processes.status_of(process));
            timers.set_waker(record, process, waker);
            // The delay may be new, or may have come from a process that stands still.
            timers.resume(record, Reason::Paused, run.now());
            if status.is_restartable {
                timers.keep_duration(record, run.now());
            }
            if status.is_stopped {
                timers.stop(record, Reason::ProcessStopped, Preempt::Resume, run.now());
            } else {
                timers.resume(record, Reason::ProcessStopped, run.now());
            }
            if !status.needs_slow_path() && process == run.0.process.get() {
                run.set_priority(run.0.priority.get());
            }
        }
        Poll::Pending
    }

    #[inline(always)]
    fn end(&mut self) -> Poll<()> {
        self.id.index = DONE;
        Poll::Ready(())
    }

    #[cold]
    #[inline(never)]
    fn cancel(&mut self) {
        match Run::find(self.run) {
            Some(run) if !self.is_set() => run.count_unpolled(),
            Some(run) if !run.is_over() => run.timers().cancel(&run.0.processes, self.id),
            _ => {}
        }
    }
}

impl Future for Delay {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let quickly = current::with(
            #[inline(always)]
            |run| self.poll_quickly(run, cx.waker()),
        );
        quickly.flatten().unwrap_or_else(|| self.poll_slowly(cx.waker()))
    }
}

impl Drop for Delay {
    #[inline(always)]
    fn drop(&mut self) {
        if self.id.index != DONE {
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
