//! Periodic ticks that do not drift.

use std::cell::Cell;
use std::panic::Location;

use super::timers::Kind;
use crate::{Delay, Run, exact_time, misuse, misuse_at};

/// Ticks every `period`, starting one period from now.
///
/// Tick `k` is at exactly `start + k × period`, where a loop of delays would pile up rounding
/// errors. A period that is not positive and finite is misuse.
#[track_caller]
pub fn interval(period: f64) -> Interval {
    if !(period > 0.0 && period.is_finite()) {
        misuse(format_args!("a period must be positive and finite, but this one is {period}"));
    }
    let run = Run::current();
    Interval { start: run.now(), period, ticks: Cell::new(0), run }
}

/// A series of ticks, made by [`interval`].
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let rounds = interval(10.0);
/// rounds.tick().await;
/// let first = now();
/// delay(3.0).await;
/// rounds.tick().await;
/// assert_eq!(now(), first + 10.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
pub struct Interval {
    run: Run,
    start: f64,
    period: f64,
    ticks: Cell<u64>,
}

impl Interval {
    /// Waits for the next tick and returns its number, from 1.
    ///
    /// Ticks that passed while nobody waited are skipped.
    ///
    /// # Cancel safety
    ///
    /// Nothing is lost: the next call waits for the same tick, if it is still to come.
    #[track_caller]
    pub fn tick(&self) -> impl Future<Output = u64> + '_ {
        self.run.check("an interval");
        let location = Location::caller();
        async move {
            let now = self.run.now();
            // The quotient may be rounded either way, so the search starts just below it.
            let passed = ((now - self.start) / self.period) as u64;
            if now + self.period == now {
                let period = self.period;
                misuse_at(
                    location,
                    format_args!("a period of {period:e} is too small to move the clock"),
                );
            }
            let mut tick = passed.saturating_sub(1).max(self.ticks.get() + 1);
            while self.time_of(tick) < now {
                tick += 1;
            }
            Delay::until(&self.run, self.time_of(tick), Kind::FIXED, location).await;
            self.ticks.set(tick);
            tick
        }
    }

    fn time_of(&self, tick: u64) -> f64 {
        exact_time(self.start + tick as f64 * self.period)
    }
}
