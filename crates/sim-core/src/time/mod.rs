//! Model time, and ways to wait for it.

mod bare_delay;
mod clock;
mod delay;
mod exact;
mod fast_path;
mod interval;
mod stopping;
mod timeout;
mod timers;
mod unit;

pub(crate) use clock::Clock;
pub use clock::{now, try_now};
pub use delay::{Delay, Draw, delay, delay_until, yield_now};
pub use exact::{ROUNDING, exact_time};
pub(crate) use fast_path::FastPath;
pub use interval::{Interval, interval};
pub use stopping::Preempt;
pub(crate) use stopping::Reason;
pub use timeout::{Elapsed, Timeout, timeout};
pub use timers::TimerId;
pub(crate) use timers::{Timer, Timers};
pub use unit::{TimeUnit, days, hours, minutes, seconds};
