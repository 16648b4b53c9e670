//! Reading and switching a thing's statistics while its run goes on.

mod histogram;
mod stats;

use std::borrow::Cow;

use sim_core::spans::Control;
use sim_core::{Instrument, Instrumented, misuse};

pub use histogram::{Bar, Histogram};
pub use stats::Stats;

use crate::recorder::Home;
use crate::{Entry, Measure, Summary, Thing, Timeline};

/// The statistics of anything that is measured. They describe all things of its kind and name.
///
/// Reading them changes no later number. It is misuse in a run whose statistics are off.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// Simulation::new().start(async {
///     let shop = Zone::new("shop");
///     shop.monitor(Measure::Stay).keep_history();
///     let visit = shop.enter();
///     delay(7.0).await;
///     drop(visit);
///     assert_eq!(shop.stats().length.mean(), Some(1.0));
///     assert_eq!(shop.monitor(Measure::Stay).history()[0].value, 7.0);
///     shop.monitors().reset();
///     assert_eq!(shop.stats().stay.mean(), None);
/// })?
/// .finish()?;
/// # Ok::<(), RunError>(())
/// ```
pub trait Measured: Instrumented {
    /// All of its figures at this moment.
    #[track_caller]
    fn stats(&self) -> Stats {
        read(self.instrument(), true, Stats::of)
    }

    /// One of its measures. It is misuse to name one that such a thing cannot have.
    #[track_caller]
    fn monitor(&self, measure: Measure) -> Monitor<'_> {
        let instrument = self.instrument();
        instrument.check_read();
        let has = || {
            read(instrument, false, |thing| {
                let own = thing.measures().filter(|measure| matches!(measure, Measure::Own(..)));
                Vec::from_iter(Measure::of(thing.shape()).iter().copied().chain(own))
            })
        };
        if instrument.run().settings().statistics && !has().contains(&measure) {
            misuse(format_args!("{instrument} has no measure `{measure:?}`, only {:?}", has()));
        }
        Monitor { instrument, measure }
    }

    /// All of its measures, with those of its classes, values and parts.
    fn monitors(&self) -> Monitors<'_> {
        Monitors { instrument: self.instrument() }
    }

    /// The stretches for which a collection or container had each capacity, since the warm-up.
    ///
    /// These are the latest thousand, unless the capacity keeps its history.
    #[track_caller]
    fn capacity_timeline(&self) -> Vec<Entry> {
        self.monitor(Measure::Capacity).history()
    }
}

impl<T: Instrumented + ?Sized> Measured for T {}

/// Lends the metrics as they stand now. `judges` is whether `look` may ask who is within a target.
#[track_caller]
fn read<T>(instrument: &Instrument, judges: bool, look: impl FnOnce(Thing<'_>) -> T) -> T {
    instrument.check_read();
    let run = instrument.run();
    if run.settings().recorder.is_none() || !run.settings().statistics {
        misuse(format_args!("the statistics of {instrument} were read, but statistics are off"));
    }
    let Some(id) = instrument.id() else { misuse(format_args!("{instrument} is not measured")) };
    let at = id.index();
    run.local::<Home>().with(|collector| {
        collector.flush_family(at);
        // A class's utilization is a share of what its resource offers.
        if let Some(parent) = collector.metrics.all[at].parent {
            collector.flush_thing(parent);
        }
        let (mut set, end) = (Cow::Borrowed(&collector.metrics), run.reached());
        // A driver can be past the warm-up before any event is.
        let warm_up = run.settings().warm_up;
        if set.from < warm_up && warm_up < end {
            set.to_mut().reset(warm_up);
        }
        let mut family = set.all[at].parts.iter().chain([&at]);
        let has_target = judges && family.any(|&at| set.all[at].target.is_some());
        let open = if has_target { collector.open_starts() } else { Vec::new() };
        look(Thing { set: &set, at, end, open: Some(&open), period: None })
    })
}

/// One measure of a thing, from [`Measured::monitor`]. A resource's classes follow its switches.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # Simulation::new().start(async {
/// let orders = Tally::new("orders");
/// let monitor = orders.monitor(Measure::Value);
/// orders.record(10.0);
/// monitor.disable();
/// orders.record(90.0);
/// assert_eq!(monitor.summary().mean(), Some(10.0));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Monitor<'a> {
    instrument: &'a Instrument,
    measure: Measure,
}

/// All measures of a thing, from [`Measured::monitors`].
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # Simulation::new().start(async {
/// let shop = Zone::new("shop");
/// drop(shop.enter());
/// shop.monitors().reset();
/// assert_eq!(shop.stats().stay.mean(), None);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Monitors<'a> {
    instrument: &'a Instrument,
}

macro_rules! switches {
    ($($(#[$doc:meta])* $method:ident: $control:ident;)*) => {
        impl Monitor<'_> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(&self) {
                self.instrument.control(Control::$control, Some(self.measure.as_str()));
            }
        )*}

        impl Monitors<'_> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(&self) {
                self.instrument.control(Control::$control, None);
            }
        )*}
    };
}

switches! {
    /// Clears what was gathered and keeps the levels, as the end of a warm-up does.
    reset: Reset;
    /// Stops gathering. The time until it is enabled, and what ends in that time, are left out.
    disable: Disable;
    /// Gathers again.
    enable: Enable;
    /// Keeps every value from now on, in memory that grows with the run.
    keep_history: KeepHistory;
}

impl Monitor<'_> {
    /// What has been gathered so far.
    #[track_caller]
    pub fn summary(&self) -> Summary {
        read(self.instrument, false, |thing| thing.summary(self.measure)).unwrap_or_default()
    }

    /// What has been gathered so far, in ten bars or one for each of a few whole values.
    #[track_caller]
    pub fn histogram(&self) -> Histogram {
        self.summary().histogram()
    }

    /// A level from time 0, in a fixed number of bins. It is empty for observations.
    #[track_caller]
    pub fn timeline(&self) -> Timeline {
        read(self.instrument, false, |thing| thing.timeline(self.measure)).unwrap_or_default()
    }

    /// Every value since [`keep_history`](Self::keep_history) or a later reset. It is misuse if
    /// none is kept.
    #[track_caller]
    pub fn history(&self) -> Vec<Entry> {
        let Self { instrument, measure } = *self;
        let history = read(instrument, false, |thing| match thing.history(measure) {
            // It has never had a capacity.
            None if thing.measures().all(|own| own != measure) => Some(Vec::new()),
            history => history,
        });
        let Some(history) = history else {
            misuse(format_args!(
                "{instrument} keeps no history of `{measure:?}`; call `keep_history` first"
            ))
        };
        history
    }
}
