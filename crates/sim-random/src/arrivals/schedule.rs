//! When the next arrival comes.

use std::sync::Arc;

use sim_core::{exact_time, now};
use thiserror::Error;

use super::cumulative::{Cumulative, Place};
use crate::error::Short;
use crate::{ArrivalTimes, Random};

/// A pattern, and how far it has come.
pub(super) enum Schedule {
    Gaps { first: Option<f64>, gaps: Random, beat: Beat },
    Rates { table: Arc<Cumulative>, place: Place, steps: Random },
    Times { times: ArrivalTimes, next: usize },
}

/// A series of equal gaps. They are multiplied, because ten of 0.1 do not add up to 1.
#[derive(Default)]
pub(super) struct Beat {
    start: f64,
    gap: f64,
    count: f64,
}

impl Beat {
    #[inline]
    fn after(&mut self, now: f64, gap: f64) -> f64 {
        if gap != self.gap || (now != self.time() && now != self.start + self.gap) {
            *self = Self { start: now, gap, count: 1.0 };
            return now + gap;
        }
        self.count += 1.0;
        self.time()
    }

    fn time(&self) -> f64 {
        exact_time(self.start + self.count * self.gap)
    }
}

/// What arrivals can do wrong once they have started.
#[derive(Debug, Error)]
pub(super) enum Fault {
    #[error("drew a gap of {}; `at_least` or `truncated` can keep gaps from 0 up", Short(*.0))]
    Gap(f64),
    #[error("have one at {}, which has already passed", Short(*.0))]
    Past(f64),
    #[error("drew a group of {}, which is not a count", Short(*.0))]
    Group(f64),
}

impl Schedule {
    /// Infinite if nobody else comes.
    #[inline(always)]
    pub(super) fn next_time(&mut self) -> Result<f64, Fault> {
        let now = now();
        let time = match self {
            Self::Gaps { first, gaps, beat } => match first.take() {
                Some(time) => time,
                None => match gaps.draw() {
                    gap if gap >= 0.0 => beat.after(now, gap),
                    gap => return Err(Fault::Gap(gap)),
                },
            },
            // Rounding could put a time just before the one that came last.
            Self::Rates { table, place, steps } => {
                table.advance(place, steps.draw()).map_or(f64::INFINITY, |time| time.max(now))
            }
            Self::Times { times, next } => {
                *next += 1;
                times.as_slice().get(*next - 1).copied().unwrap_or(f64::INFINITY)
            }
        };
        if time < now { Err(Fault::Past(time)) } else { Ok(time) }
    }
}
