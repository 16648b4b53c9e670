//! Writes a run out while it happens.

mod error;
mod events;
mod filter;
mod format;
#[cfg(feature = "perfetto")]
mod packets;
#[cfg(feature = "perfetto")]
mod perfetto;
mod text;

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::ops::{Bound, RangeBounds};

use tracing::Dispatch;

use crate::step::{Listener, Step, StepKind};
use crate::subscriber::StepSubscriber;
pub use error::TraceError;
use filter::Filter;
use format::Format;

/// Writes one run to a file or stream while it happens, in memory that does not grow with time.
///
/// Give a reference to `Simulation::observe`, and call [`finish`](Self::finish) after the run.
///
/// ```
/// # use {sim_core::delay, sim_stats::Simulation, sim_view::Trace};
/// let trace = Trace::text(std::io::stdout()).during(0.0..=60.0);
/// Simulation::new().observe(&trace).run(async { delay(5.0).await })?;
/// trace.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a trace writes nothing unless a simulation is given it to `observe`"]
pub struct Trace(StepSubscriber<Writer>);

struct Writer {
    format: Box<dyn Format>,
    filter: Filter,
    time: f64,
    is_closed: bool,
    error: Option<io::Error>,
}

impl Trace {
    fn new(format: impl Format + 'static) -> Self {
        let (format, filter) = (Box::new(format), Filter::default());
        Self(StepSubscriber::new(Writer {
            format,
            filter,
            time: 0.0,
            is_closed: false,
            error: None,
        }))
    }

    /// A trace to read: model time, process, what happened, and the source line.
    pub fn text(out: impl Write + Send + 'static) -> Self {
        Self::new(text::Text::new(BufWriter::new(out)))
    }

    /// An event log in CSV, with the columns `time`, `process`, `primitive`, `event` and `units`.
    pub fn events(out: impl Write + Send + 'static) -> Self {
        Self::new(events::Events::new(out))
    }

    /// A trace for the Perfetto UI, with a track for each process and a counter for each level.
    ///
    /// Without the feature `perfetto` it writes nothing, and [`finish`](Self::finish) says why.
    pub fn perfetto(out: impl Write + Send + 'static) -> Self {
        #[cfg(feature = "perfetto")]
        return Self::new(perfetto::Perfetto::new(BufWriter::new(out)));
        #[cfg(not(feature = "perfetto"))]
        {
            // A writer that has an error never uses its format.
            let trace = Self::text(out);
            let error = io::Error::other("a Perfetto trace needs dwell's feature `perfetto`");
            trace.0.lock().listener.error = Some(error);
            trace
        }
    }

    /// Keeps to a stretch of model time.
    pub fn during(self, times: impl RangeBounds<f64>) -> Self {
        let mut state = self.0.lock();
        let filter = &mut state.listener.filter;
        filter.from = match times.start_bound() {
            Bound::Included(&time) => time,
            Bound::Excluded(time) => time.next_up(),
            Bound::Unbounded => 0.0,
        };
        filter.to = match times.end_bound() {
            Bound::Included(&time) => time,
            Bound::Excluded(time) => time.next_down(),
            Bound::Unbounded => f64::INFINITY,
        };
        drop(state);
        self
    }

    /// Keeps to the processes of a name, such as `customer`, or to one, such as `customer #12` or
    /// `12`. Each call adds to the choice.
    pub fn process(self, name: &str) -> Self {
        self.0.lock().listener.filter.processes.add(name);
        self
    }

    /// Keeps to the primitives of a name, with their parts. Each call adds to the choice.
    pub fn primitive(self, name: &str) -> Self {
        self.0.lock().listener.filter.primitives.add(name);
        self
    }

    /// Whether the rest of the run would add nothing: its stretch is over, or its writer failed.
    pub fn has_enough(&self) -> bool {
        self.0.lock().listener.has_enough()
    }

    /// Flushes the trace, and says whether all of it was written.
    ///
    /// A trace that is dropped instead reports a failed write on standard error.
    pub fn finish(self) -> Result<(), TraceError> {
        let mut state = self.0.lock();
        state.listener.close()?;
        if state.runs != 1 {
            return Err(TraceError::Runs(state.runs));
        }
        state.listener.filter.check()
    }
}

impl Writer {
    fn close(&mut self) -> io::Result<()> {
        match (std::mem::replace(&mut self.is_closed, true), self.error.take()) {
            (_, Some(error)) => Err(error),
            (false, None) => self.format.flush(),
            (true, None) => Ok(()),
        }
    }
}

impl Listener for Writer {
    fn on_step(&mut self, step: &Step<'_>) {
        if self.is_closed || self.error.is_some() {
            return;
        }
        self.time = step.time;
        self.filter.note_names(step);
        let mut result = self.format.write(step, &self.filter);
        // So that the trace comes before whatever the program prints about the run.
        if let (StepKind::Over(_), Ok(())) = (step.kind, &result) {
            result = self.format.flush();
        }
        self.error = result.err();
    }

    fn has_enough(&self) -> bool {
        self.error.is_some() || self.time > self.filter.to
    }
}

// The last handle may be a simulation's, which can outlive the `Trace`.
impl Drop for Writer {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            // There is nowhere left to report a failure of this.
            let _ = writeln!(io::stderr(), "error: {}", TraceError::Write(error));
        }
    }
}

impl From<&Trace> for Dispatch {
    fn from(trace: &Trace) -> Self {
        Self::new(trace.0.clone())
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").finish_non_exhaustive()
    }
}
