//! The same statistics, from a layer in a user's own subscriber.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use sim_core::spans::{Outcome, Site};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::layer::{Context, Layer};

use crate::ledger::{Ledger, Reading};
use crate::{Collision, Report};

/// Why a [`StatsLayer`] has no report for a run.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # use tracing_subscriber::prelude::*;
/// let stats = StatsLayer::new();
/// let observers = vec![tracing_subscriber::registry().with(stats.clone()).into()];
/// drop(Executor::new(Settings { observers, ..Settings::default() }, async {})?);
/// assert!(matches!(stats.take_reports()[..], [Err(LayerError::Failed)]));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayerError {
    /// The layer was not shown all of the run.
    #[error(
        "a filter hid part of the run from `StatsLayer`; let the target `dwell` through at the \
         level DEBUG, or put the filter on the other layers with `with_filter`"
    )]
    Filtered,
    /// The run ended in an error, or was dropped before its end.
    #[error("the run failed, or was dropped before its end")]
    Failed,
    /// Two things have an output of the same name.
    #[error(transparent)]
    Collision(Collision),
}

/// A `tracing` layer that makes a [`Report`] of every run that it sees, on any thread.
///
/// Its numbers are the same as those that the run returns. Clones share their reports.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// use tracing_subscriber::prelude::*;
///
/// let stats = StatsLayer::new();
/// let _default = tracing_subscriber::registry().with(stats.clone()).set_default();
/// Executor::new(Settings::default(), async { Counter::new("sales").add(3) })?.finish()?;
/// assert_eq!(stats.take_reports().remove(0)?.get("sales"), Some(3.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct StatsLayer(Arc<Mutex<Runs>>);

#[derive(Default)]
struct Runs {
    live: HashMap<u64, Live>,
    /// The run of each open span and, unless it is the `run` span, its key in that run's ledger.
    spans: HashMap<Id, (u64, Option<usize>)>,
    reports: Vec<Result<Report, LayerError>>,
}

#[derive(Default)]
struct Live {
    /// `None` if the run has no report to come, since its `run` span was hidden.
    ledger: Option<Box<Ledger>>,
    /// What the layer has heard, less what the run says it has sent.
    surplus: f64,
    error: Option<LayerError>,
}

impl StatsLayer {
    /// A layer that has seen no run.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a result for each run that has ended since the last call, in the order of their ends.
    ///
    /// A run that was partly hidden by a filter is an error. One that was wholly hidden is missing.
    pub fn take_reports(&self) -> Vec<Result<Report, LayerError>> {
        std::mem::take(&mut self.runs().reports)
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runs {
    /// The run of a span or event, which is reported as filtered if its own span was not seen.
    fn run(&mut self, run: u64) -> &mut Live {
        self.live.entry(run).or_insert_with(|| {
            self.reports.push(Err(LayerError::Filtered));
            Live::default()
        })
    }
}

impl Live {
    fn finish(self, end: &Reading) -> Result<Report, LayerError> {
        match (self.error, self.ledger.and_then(|ledger| Some((ledger.end?, ledger)))) {
            _ if end.outcome != Outcome::Done => Err(LayerError::Failed),
            (Some(error), _) => Err(error),
            (None, Some((time, ledger))) if self.surplus == end.value => {
                Ok(ledger.into_report(time))
            }
            (None, _) => Err(LayerError::Filtered),
        }
    }
}

impl<S: Subscriber> Layer<S> for StatsLayer {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        let Some(site) = Site::of(span.metadata()) else { return };
        let reading = Reading::of(|visitor| span.record(visitor));
        let mut runs = self.runs();
        let key = if site == Site::Run {
            let mut live = Live::default();
            live.ledger.insert(Box::default()).begin(span);
            runs.live.insert(reading.run, live);
            None
        } else {
            let live = runs.run(reading.run);
            let Some(ledger) = live.ledger.as_mut().filter(|_| reading.instrument != 0) else {
                return;
            };
            live.surplus += 1.0;
            Some(ledger.open(site, &reading))
        };
        runs.spans.insert(id.clone(), (reading.run, key));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        let mut runs = self.runs();
        let Some(&(run, key)) = runs.spans.get(id) else { return };
        let reading = Reading::of(|visitor| values.record(visitor));
        if reading.is_end {
            runs.spans.remove(id);
        }
        match key {
            None => {
                let report = runs.live.remove(&run).map(|live| live.finish(&reading));
                runs.reports.extend(report);
            }
            Some(key) => {
                let ledger = runs.live.get_mut(&run).and_then(|live| live.ledger.as_mut());
                if let Some(ledger) = ledger.filter(|ledger| ledger.end.is_none()) {
                    ledger.record(key, &reading);
                }
            }
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let Some(site) = Site::of(event.metadata()) else { return };
        let reading = Reading::of(|visitor| event.record(visitor));
        let mut runs = self.runs();
        let live = runs.run(reading.run);
        let Some(ledger) = &mut live.ledger else { return };
        match site {
            Site::End => live.surplus -= reading.value,
            Site::WarmUp | Site::Notice => live.surplus += 1.0,
            _ if reading.instrument != 0 => live.surplus += 1.0,
            _ => return,
        }
        if let Err(collision) = ledger.event(site, &reading, event) {
            live.error.get_or_insert(LayerError::Collision(*collision));
        }
    }
}

impl fmt::Debug for StatsLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StatsLayer").finish_non_exhaustive()
    }
}

/// A timer for `tracing_subscriber::fmt` that shows the model time, or a dash outside a run.
///
/// ```
/// let subscriber = tracing_subscriber::fmt().with_timer(sim_stats::ModelTime).finish();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ModelTime;

impl FormatTime for ModelTime {
    fn format_time(&self, out: &mut Writer<'_>) -> fmt::Result {
        match sim_core::try_now() {
            // Three decimals would make all of a very short run look like its start.
            Some(time) if time > 0.0 && time < 0.1 => write!(out, "{time:>10.3e}"),
            Some(time) => write!(out, "{time:>10.3}"),
            None => write!(out, "{:>10}", "-"),
        }
    }
}
