//! The same statistics, from a layer in a user's own subscriber.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use sim_core::TimeBase;
use sim_core::spans::{Fields, Outcome, Site, SpanEvent};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::layer::{Context, Layer};

use crate::collector::{Collector, Collision};
use crate::report::Report;

/// Why a [`StatsLayer`] has no report for a run.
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
    Collision(#[from] Collision),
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
    /// The run of each open span and, unless it is the `run` span, its key in that run's collector.
    spans: HashMap<Id, (u64, Option<usize>)>,
    reports: Vec<Result<Report, LayerError>>,
}

#[derive(Default)]
struct Live {
    /// `None` if the run has no report to come, since its `run` span was hidden.
    collector: Option<Box<Collector>>,
    /// What the layer has been sent, less what the run says it has sent.
    surplus: i64,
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
    fn finish(self, outcome: Outcome, sent: u64) -> Result<Report, LayerError> {
        match (self.error, self.collector.and_then(|collector| Some((collector.end?, collector)))) {
            _ if outcome != Outcome::Done => Err(LayerError::Failed),
            (Some(error), _) => Err(error),
            (None, Some((end, collector))) if self.surplus == sent as i64 => {
                Ok(Report::new(*collector, end))
            }
            (None, _) => Err(LayerError::Filtered),
        }
    }
}

impl<S: Subscriber> Layer<S> for StatsLayer {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        let Some(site) = Site::of(span.metadata()) else { return };
        let fields = Fields::read(|visitor| span.record(visitor));
        let (Some(message), mut runs) = (fields.decode(Some(site)), self.runs()) else { return };
        let key = if site == Site::Run {
            let mut live = Live::default();
            live.error = live
                .collector
                .insert(Box::new(Collector::new()))
                .event(&message)
                .err()
                .map(|it| (*it).into());
            runs.live.insert(message.run, live);
            None
        } else {
            let live = runs.run(message.run);
            let (Some(collector), Some(instrument), SpanEvent::Open(opening)) =
                (&mut live.collector, message.instrument, message.event)
            else {
                return;
            };
            live.surplus += 1;
            Some(collector.open(message.time, instrument, opening))
        };
        runs.spans.insert(id.clone(), (message.run, key));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        let mut runs = self.runs();
        let Some(&(run, key)) = runs.spans.get(id) else { return };
        let fields = Fields::read(|visitor| values.record(visitor));
        let Some(message) = fields.decode(None) else { return };
        let collector = runs.live.get_mut(&run).and_then(|live| live.collector.as_mut());
        if let Some((collector, key)) =
            collector.filter(|collector| collector.end.is_none()).zip(key)
        {
            collector.record(key, &message);
        }
        if let SpanEvent::Close { outcome, sent, .. } = message.event {
            runs.spans.remove(id);
            if let Some(live) = key.is_none().then(|| runs.live.remove(&run)).flatten() {
                runs.reports.push(live.finish(outcome, sent.unwrap_or(0)));
            }
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let Some(site) = Site::of(event.metadata()) else { return };
        let fields = Fields::read(|visitor| event.record(visitor));
        let (Some(message), mut runs) = (fields.decode(Some(site)), self.runs()) else { return };
        let live = runs.run(message.run);
        let Some(collector) = &mut live.collector else { return };
        match message.event {
            SpanEvent::End { sent } => live.surplus -= sent.unwrap_or(0) as i64,
            SpanEvent::WarmUp | SpanEvent::Notice { .. } => live.surplus += 1,
            _ => live.surplus += i64::from(message.instrument.is_some()),
        }
        if let Err(collision) = collector.event(&message) {
            live.error.get_or_insert((*collision).into());
        }
    }
}

impl fmt::Debug for StatsLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StatsLayer").finish_non_exhaustive()
    }
}

/// A timer for `tracing_subscriber::fmt` that shows the model time, after the date if the run has a
/// start date, or a dash outside a run.
///
/// ```
/// let subscriber = tracing_subscriber::fmt().with_timer(sim_stats::ModelTime).finish();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ModelTime;

impl FormatTime for ModelTime {
    fn format_time(&self, out: &mut Writer<'_>) -> fmt::Result {
        if let Some(date) = sim_core::try_now().and_then(|time| TimeBase::current().label(time)) {
            write!(out, "{date} ")?;
        }
        match sim_core::try_now() {
            // Three decimals would make all of a very short run look like its start.
            Some(time) if time > 0.0 && time < 0.1 => write!(out, "{time:>10.3e}"),
            Some(time) => write!(out, "{time:>10.3}"),
            None => write!(out, "{:>10}", "-"),
        }
    }
}
