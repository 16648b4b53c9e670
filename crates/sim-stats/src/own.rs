//! The measures that a model keeps itself.

use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::{Level, Outcome, Shape, SpanId};
use sim_core::{Instrument, Instrumented};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident: $shape:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(Rc<Instrument>);

        impl $name {
            /// Makes one. All of this type that share a name are reported as one.
            #[track_caller]
            pub fn new(name: impl AsRef<str>) -> Self {
                Self(Rc::new(Instrument::new(name.as_ref(), stringify!($name), Shape::$shape)))
            }
        }

        impl Instrumented for $name {
            fn instrument(&self) -> &Instrument {
                &self.0
            }
        }
    )*};
}

handles! {
    /// Observations, reported as `NAME.mean`, `NAME.p95` and so on.
    ///
    /// ```
    /// # use sim_core::*;
    /// # use sim_stats::*;
    /// let run = Simulation::new().start(async {
    ///     let orders = Tally::new("order");
    ///     orders.record(10.0);
    ///     orders.record(30.0);
    /// })?;
    /// assert_eq!(run.finish()?.get("order.mean"), Some(20.0));
    /// # Ok::<(), RunError>(())
    /// ```
    Tally: Tally;

    /// A level that starts at 0, and is weighted by the time that each value lasts.
    ///
    /// ```
    /// # use sim_core::*;
    /// # use sim_stats::*;
    /// let run = Simulation::new().start(async {
    ///     let stock = Gauge::new("stock");
    ///     delay(3.0).await;
    ///     stock.add(8.0);
    ///     delay(1.0).await;
    /// })?;
    /// assert_eq!(run.finish()?.get("stock.mean"), Some(2.0));
    /// # Ok::<(), RunError>(())
    /// ```
    Gauge: Gauge;

    /// A count since the warm-up, reported as `NAME`, and for each unit of time as `NAME.rate`.
    ///
    /// ```
    /// # use sim_core::*;
    /// # use sim_stats::*;
    /// let run = Simulation::new().start(async { Counter::new("sales").increment() })?;
    /// assert_eq!(run.finish()?.get("sales"), Some(1.0));
    /// # Ok::<(), RunError>(())
    /// ```
    Counter: Counter;

    /// A stretch of a process, such as its time in the system, with a `length` and a `stay`.
    ///
    /// ```
    /// # use sim_core::*;
    /// # use sim_stats::*;
    /// let run = Simulation::new().start(async {
    ///     let _visit = Zone::new("system").target(4.0).enter();
    ///     delay(3.0).await;
    /// })?;
    /// assert_eq!(run.finish()?.get("system.within_target"), Some(1.0));
    /// # Ok::<(), RunError>(())
    /// ```
    Zone: Zone;
}

/// One class of a [`Tally`] or a [`Counter`]. What it is given counts for the whole too.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// let report = Simulation::new().run(async {
///     let orders = Tally::new("order");
///     orders.class("trade").record(90.0);
///     orders.class("retail").record(10.0);
/// })?;
/// assert_eq!((report.get("order.trade.sum"), report.get("order.sum")), (Some(90.0), Some(100.0)));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
pub struct Class<'a, T> {
    whole: &'a T,
    own: Instrument,
}

impl Class<'_, Tally> {
    /// As [`Tally::record`].
    #[track_caller]
    pub fn record(&self, value: f64) {
        if self.whole.0.check_finite(value) {
            self.whole.0.observe(value);
            self.own.observe(value);
        }
    }
}

impl Class<'_, Counter> {
    /// Counts one.
    #[track_caller]
    pub fn increment(&self) {
        self.add(1);
    }

    /// Counts `count`.
    #[track_caller]
    pub fn add(&self, count: usize) {
        self.whole.add(count);
        self.own.observe(count as f64);
    }
}

impl Tally {
    /// The class whose values are also reported under `NAME.CLASS`.
    #[track_caller]
    pub fn class(&self, class: impl AsRef<str>) -> Class<'_, Self> {
        Class { whole: self, own: self.0.class(class.as_ref(), Shape::Tally) }
    }

    /// Observes a finite `value`.
    #[inline]
    #[track_caller]
    pub fn record(&self, value: f64) {
        if self.0.check_finite(value) {
            self.0.observe(value);
        }
    }
}

impl Gauge {
    /// Sets this gauge's share of its name's level to a finite `value`.
    #[inline]
    #[track_caller]
    pub fn set(&self, value: f64) {
        if self.0.check_finite(value) {
            self.0.set_level(Level::Amount, value);
        }
    }

    /// Adds `change`, which may be negative.
    #[inline]
    #[track_caller]
    pub fn add(&self, change: f64) {
        self.set(self.0.level(Level::Amount) + change);
    }

    /// This gauge's value.
    #[inline]
    #[track_caller]
    pub fn get(&self) -> f64 {
        self.0.check_read();
        self.0.level(Level::Amount)
    }
}

impl Counter {
    /// The class whose count is also reported as `NAME.CLASS`.
    #[track_caller]
    pub fn class(&self, class: impl AsRef<str>) -> Class<'_, Self> {
        Class { whole: self, own: self.0.class(class.as_ref(), Shape::Counter) }
    }

    /// Counts one.
    #[inline]
    #[track_caller]
    pub fn increment(&self) {
        self.add(1);
    }

    /// Counts `count`.
    #[inline]
    #[track_caller]
    pub fn add(&self, count: usize) {
        self.0.check();
        self.0.observe(count as f64);
    }
}

impl Zone {
    /// Also reports `within_target`: the share of stays that last no longer than `target`.
    #[track_caller]
    pub fn target(self, target: f64) -> Self {
        self.0.set_target(target);
        self
    }

    /// Gives the stays of one [class](Visit::class) a target of their own, in place of the zone's.
    #[track_caller]
    pub fn class_target(self, class: impl AsRef<str>, target: f64) -> Self {
        self.0.class(class.as_ref(), Shape::Zone).set_target(target);
        self
    }

    /// Starts a stay, which lasts until the guard is dropped.
    #[inline]
    #[track_caller]
    pub fn enter(&self) -> Visit {
        self.0.check();
        let span = self.0.open_stay(Location::caller(), None);
        if span != SpanId::NONE {
            self.0.guard_made("stay in", Location::caller(), span.key());
        }
        Visit { span, zone: self.0.clone() }
    }
}

/// A stay in a [`Zone`]. Dropping it observes the stay, unless its process is being aborted.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # Simulation::new().start(async {
/// let shop = Zone::new("shop");
/// shop.enter().abandon();
/// assert_eq!(shop.stats().number(Number::Abandoned), Some(1.0));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[must_use = "the stay ends when this is dropped; bind it to a name such as `_visit`"]
pub struct Visit {
    zone: Rc<Instrument>,
    span: SpanId,
}

impl Visit {
    /// Measures the stay under `NAME.CLASS` too.
    ///
    /// It may be called later in the stay, as after triage. Each class's `length` has the stay while
    /// it is in that class, and the last class has the whole `stay`.
    #[track_caller]
    pub fn class(self, class: impl AsRef<str>) -> Self {
        self.zone.amend_stay(self.span, self.zone.class_id(class.as_ref(), Shape::Zone), None);
        self
    }

    /// Has the stay count as begun at `time`, which may be before the run began.
    #[track_caller]
    pub fn since(self, time: f64) -> Self {
        self.zone.check_since(time);
        self.zone.amend_stay(self.span, None, Some(time));
        self
    }

    /// Ends the stay as abandoned: it counts in `length`, but not in `stay`.
    pub fn abandon(mut self) {
        self.end(Outcome::Abandoned);
    }

    #[inline]
    fn end(&mut self, outcome: Outcome) {
        let span = std::mem::take(&mut self.span);
        self.zone.run().run_cleanup(|| self.zone.close(span, outcome));
    }
}

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        self.zone.guard_dropped(self.span.key());
        self.end(if self.zone.run().is_aborting() { Outcome::Abandoned } else { Outcome::Done });
    }
}

impl fmt::Debug for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Visit").field(&self.zone).finish()
    }
}
