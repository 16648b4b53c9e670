//! Waiting for a length of time, or until a time.

use std::marker::PhantomData;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::timers::{Manner, Setting, Stage, TimerId};
use crate::calendar::Rank;
use crate::run::no_run;
use crate::spans::{Field, Site};
use crate::waker::Token;
use crate::{Run, current, misuse, misuse_at};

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
    id: TimerId,
    /// Its run's id. Holding the run would cost a count up and down for every delay.
    run: u64,
    setting: Setting,
    thread: PhantomData<Rc<()>>,
}

const UNSET: u32 = u32::MAX;
/// Not set yet, and with a rank that the short way cannot take.
const UNSET_LATE: u32 = u32::MAX - 1;
const DONE: u32 = u32::MAX - 2;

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
        let setting = Setting { moment: time.to_bits(), location, manner: Manner::new(relative) };
        Self { id: TimerId { index: UNSET, uses: 0 }, run: run.id(), setting, thread: PhantomData }
    }

    /// Orders this timer among those of its instant: a smaller priority fires first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        if priority > 0 && self.id.index == UNSET {
            self.id.index = UNSET_LATE;
        }
        self.setting.manner = self.setting.manner.ranked(Rank::of(priority));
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
        self.setting.manner = self.setting.manner.ranked(Rank::LAST);
        self
    }

    /// The time still to wait. It stands still while the process is paused.
    pub fn remaining(&self) -> f64 {
        let Some(run) = Run::find(self.run).filter(|_| self.id.index != DONE) else { return 0.0 };
        match self.id.record(&run.0.processes).as_deref().map(|record| &record.timer) {
            Some(timer) if timer.stage.get() == Stage::Paused => timer.time(),
            Some(timer) => (timer.time() - run.now()).max(0.0),
            None => (self.setting.time() - run.now()).max(0.0),
        }
    }

    fn is_set(&self) -> bool {
        !matches!(self.id.index, UNSET | UNSET_LATE | DONE)
    }

    /// Sets the timer, for a process that need not have been polled yet.
    pub(crate) fn set_for(&mut self, run: &Run, process: Token) {
        let (mut setting, now, mut timers) = (self.setting, run.now(), run.timers());
        if !setting.manner.has_own_rank() {
            let mut rank = Rank::of(run.0.priority.get());
            if setting.time() == now {
                rank = timers.rank_after_due(&run.0.processes, rank, now);
            }
            setting.manner = setting.manner.ranked(rank);
        }
        self.id = timers.set(&run.0.processes, process, setting, now);
    }

    /// The two usual polls: the one that sets the process's own timer, and the one that it causes.
    #[inline(always)]
    fn poll_quickly(&mut self, run: &Run, waker: &Waker) -> Option<Poll<()>> {
        let (shortcuts, record) = (&run.0.shortcuts, run.0.processes.records.running());
        if self.id.index != UNSET {
            return self.id.has_fired_in(record).then(|| self.end());
        }
        if self.run == shortcuts.open_to.get()
            && record.timer.is_free()
            && record.slot.token.get().is_woken_by(waker)
            && self.setting.moment > run.now().to_bits()
        {
            self.id = TimerId::of(record);
            shortcuts.latest.set(Some(self.setting.manner));
            record.timer.arm(Stage::Simple, self.setting);
            return Some(Poll::Pending);
        }
        None
    }

    #[cold]
    #[inline(never)]
    fn poll_slowly(&mut self, waker: &Waker) -> Poll<()> {
        let location = self.setting.location;
        let Some(run) = Run::try_current().filter(|run| run.id() == self.run) else {
            misuse_at(location, Run::outside(Run::find(self.run).as_ref(), "a delay"))
        };
        if self.is_set() {
            let Some(record) = self.id.record(&run.0.processes) else { return self.end() };
            if record.timer.stage.get() == Stage::Resumed {
                self.setting.moment = record.timer.time().to_bits();
                self.cancel();
                self.id.index = UNSET_LATE;
            }
        }
        let process = Token::of(waker).unwrap_or(run.0.process.get());
        if !self.is_set() {
            if self.id.index == DONE || self.setting.time() < run.now() {
                // Counted, so that a loop on a delay that is over is caught.
                return if run.admit(location, &"a delay") { self.end() } else { Poll::Pending };
            }
            self.set_for(&run, process);
            if self.setting.manner.rank() != Rank::LAST && run.0.audience.is_observed() {
                run.show(Site::Delay, location, &[(Field::End, &self.setting.time())]);
            }
        }
        if let Some(record) = self.id.record(&run.0.processes) {
            run.timers().set_waker(record, process, waker);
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
