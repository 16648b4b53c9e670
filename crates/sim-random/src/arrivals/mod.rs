//! Processes that start other processes.

mod cumulative;
mod rates;
mod schedule;
mod times;
mod written;

use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::sync::Arc;

use sim_core::{Endless, Process, ProcessOutput, Spawner, delay_until, misuse, misuse_at, now};

use self::cumulative::Cumulative;
pub use self::rates::RateTable;
use self::schedule::{Beat, Fault, Schedule};
pub use self::times::ArrivalTimes;
use crate::error::{Rule, or_misuse};
use crate::{Distribution, Exponential, Random, Scalar, Stream};

/// Starts a process at each of a series of times.
///
/// The processes are named after the arrivals, and so is the stream that the times are drawn from.
///
/// ```
/// # use sim_core::delay;
/// # use sim_random::*;
/// # async fn model() {
/// let browsing = Random::new("browsing", Uniform::new(5.0, 20.0));
/// Arrivals::gaps("customers", Exponential::mean(1.25))
///     .until(480.0)
///     .spawn(async move || delay(&browsing).await);
/// # }
/// ```
#[must_use = "nobody arrives until `spawn` is called"]
pub struct Arrivals {
    name: String,
    pattern: Pattern,
    stream: Option<Stream>,
    first: Option<f64>,
    last: f64,
    limit: usize,
    group_size: Option<Box<dyn Fn() -> f64>>,
    location: &'static Location<'static>,
}

enum Pattern {
    Gaps(Box<dyn FnOnce(Stream) -> Random>),
    Rates(Arc<Cumulative>),
    Times(ArrivalTimes),
}

impl Arrivals {
    /// Arrivals with gaps from `distribution`.
    ///
    /// The first comes one gap after `spawn`, and each later gap is drawn just after the arrival
    /// before it. A negative gap is misuse.
    #[track_caller]
    pub fn gaps(name: impl AsRef<str>, distribution: impl Distribution<Value = f64>) -> Self {
        Self::new(name.as_ref(), Pattern::Gaps(Box::new(|stream| Random::on(stream, distribution))))
    }

    /// A Poisson process whose rate follows `table` exactly, with one uniform for each arrival.
    #[track_caller]
    pub fn rates(name: impl AsRef<str>, table: RateTable) -> Self {
        Self::new(name.as_ref(), Pattern::Rates(table.cumulative()))
    }

    /// An arrival at each of `times`. A time that has passed by `spawn` is misuse.
    #[track_caller]
    pub fn times(name: impl AsRef<str>, times: ArrivalTimes) -> Self {
        Self::new(name.as_ref(), Pattern::Times(times))
    }

    #[track_caller]
    fn new(name: &str, pattern: Pattern) -> Self {
        Self {
            name: name.to_owned(),
            pattern,
            stream: None,
            first: None,
            last: f64::INFINITY,
            limit: usize::MAX,
            group_size: None,
            location: Location::caller(),
        }
    }

    /// Draws the times from `stream`.
    pub fn on(self, stream: Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Has the first arrival at exactly `time`, and counts the gaps from there.
    ///
    /// It is misuse unless the arrivals are made by [`gaps`](Self::gaps).
    #[track_caller]
    pub fn first_at(self, time: f64) -> Self {
        if !matches!(self.pattern, Pattern::Gaps(_)) {
            misuse("`first_at` is for `Arrivals::gaps`; a table or a list has its own first time");
        }
        Self { first: Some(or_misuse(Rule::NotNegative.check("`first_at`", time))), ..self }
    }

    /// Has no arrival after `time`. One at exactly `time` still comes.
    #[track_caller]
    pub fn until(self, time: f64) -> Self {
        Self { last: or_misuse(Rule::Between(0.0, f64::INFINITY).check("`until`", time)), ..self }
    }

    /// Stops after `count` arrivals. A group counts as one.
    pub fn limit(self, count: usize) -> Self {
        Self { limit: count, ..self }
    }

    /// Makes each arrival a group, which starts as many processes as `size` draws.
    ///
    /// Sizes come from the stream `NAME.groups`, so they leave the times as they were. A size
    /// that is not a whole number, from 0 up, is misuse.
    #[track_caller]
    pub fn groups(self, size: impl Distribution<Value: Scalar>) -> Self {
        let size = Random::new(format!("{}.groups", self.name), size);
        Self { group_size: Some(Box::new(move || size.draw().to_f64())), ..self }
    }

    /// Starts the arrivals. Each runs `arrival`, and may borrow what that has captured. In a closure
    /// that is not `async`, the code before its future runs as the arrival is created.
    ///
    /// The process that is returned ends with the last arrival, and aborting it stops the
    /// arrivals. Neither waits for those who have arrived, nor disturbs them.
    #[track_caller]
    pub fn spawn<O: ProcessOutput>(self, arrival: impl AsyncFn() -> O + 'static) -> Process<()> {
        let Self { name, pattern, stream, first, last, limit, group_size, location } = self;
        let stream = match stream {
            Some(stream) => stream,
            None => Stream::named(&name),
        };
        let goes_on = match &pattern {
            Pattern::Gaps(_) => true,
            Pattern::Rates(table) => table.repeats(),
            Pattern::Times(_) => false,
        };
        let is_endless = goes_on && last == f64::INFINITY && limit == usize::MAX;
        let endless = is_endless.then(|| Endless::new(|| format!("the arrivals `{name}`")));
        let mut schedule = match pattern {
            Pattern::Gaps(random) => {
                Schedule::Gaps { first, gaps: random(stream), beat: Beat::default() }
            }
            Pattern::Rates(table) => Schedule::Rates {
                place: table.place_of(now()),
                table,
                steps: Random::on(stream, Exponential::mean(1.0)),
            },
            Pattern::Times(times) => Schedule::Times { times, next: 0 },
        };
        let arrival = Rc::new(arrival);
        let spawner = Spawner::new().name(&name).at(location);
        Spawner::new().name(format!("arrivals of {name}")).at(location).spawn(async move {
            let _endless = endless;
            let refuse = |fault| misuse_at(location, format_args!("the arrivals `{name}` {fault}"));
            for _ in 0..limit {
                let time = schedule.next_time().unwrap_or_else(refuse);
                if time > last || time == f64::INFINITY {
                    break;
                }
                delay_until(time).at(location).await;
                let size = group_size.as_ref().map_or(1, |draw| match draw() {
                    size if f64::from(size as u32) == size => size as u32,
                    size => refuse(Fault::Group(size)) as u32,
                });
                for _ in 0..size {
                    spawner.spawn_call(&arrival);
                }
            }
        })
    }
}

impl fmt::Debug for Arrivals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arrivals").field("name", &self.name).finish_non_exhaustive()
    }
}
