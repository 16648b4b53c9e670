//! The report on a single run, and what a study's report shares with it.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use sim_analysis::Analysis;
use sim_core::{ProcessOutput, RunError};
use sim_stats::{Report, Running};
use sim_view::{Flow, Hours, HtmlReport, Results};
use tracing::Dispatch;

use crate::Simulation;
use crate::repeat::as_rerun;

/// Why [`RunWithReport::run_with_report`] gave no report.
///
/// `Debug` prints the same text as `Display`, so that `main` can return it.
///
/// ```
/// # use sim_study::*;
/// let outcome = Simulation::new().run_with_report("no/such/folder.html", async || {});
/// assert!(matches!(outcome, Err(ReportError::Write { .. })));
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// The run failed.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The file could not be written.
    #[error("cannot write {}: {error}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        #[source]
        error: io::Error,
        /// The run's statistics, which are not lost.
        report: Box<Report>,
    },
}

impl fmt::Debug for ReportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A program's name as a heading: `job_shop` becomes `Job shop`.
pub(crate) fn title(program: &Path) -> String {
    let name = program.file_stem().unwrap_or_default().to_string_lossy().replace(['_', '-'], " ");
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Gives a [`Simulation`] a report in HTML.
pub trait RunWithReport {
    /// As [`run`](Simulation::run), and also writes the run's report as one page of HTML.
    ///
    /// The page has intervals if the run has [`batches`](Simulation::batches). `model` is called for
    /// the run, again to follow the start of it for the diagram, which is much slower, and once more
    /// for its typical day if it lasts for days.
    ///
    /// ```no_run
    /// # use sim_study::*;
    /// # async fn bank() {}
    /// let report = Simulation::new().until(5e5).batches(20).run_with_report("bank.html", bank)?;
    /// # Ok::<(), ReportError>(())
    /// ```
    fn run_with_report<O: ProcessOutput>(
        &self,
        path: impl AsRef<Path>,
        model: impl AsyncFn() -> O,
    ) -> Result<Report, ReportError>;
}

impl RunWithReport for Simulation {
    #[track_caller]
    fn run_with_report<O: ProcessOutput>(
        &self,
        path: impl AsRef<Path>,
        model: impl AsyncFn() -> O,
    ) -> Result<Report, ReportError> {
        let report = self.run(model())?;
        let flow = follow(self, |simulation| simulation.start(model()))?;
        let program = env::args_os().next().unwrap_or_default();
        let results = Results::new(Analysis::of_run(self.settings(), &report), None);
        let title = title(program.as_ref());
        let hours = unobserved(self, |simulation| {
            Hours::watch(&results, 0, |_| simulation.start(model()))
        })?;
        let page = hours
            .iter()
            .fold(HtmlReport::new(&title, &results), HtmlReport::hours)
            .flow(0, report.replication(), &flow)
            .fact("Replication number", report.replication().to_string())
            .fact("dwell", env!("CARGO_PKG_VERSION"));
        match fs::write(&path, page.render()) {
            Ok(()) => Ok(report),
            Err(error) => {
                Err(ReportError::Write { path: path.as_ref().into(), error, report: report.into() })
            }
        }
    }
}

/// Lends `rerun` a simulation that nobody observes or paces, to do runs again with.
pub(crate) fn unobserved<T>(simulation: &Simulation, rerun: impl FnOnce(Simulation) -> T) -> T {
    let mut simulation = simulation.clone();
    simulation.settings_mut().observers.clear();
    simulation.settings_mut().pace = None;
    // The caller's own subscriber has seen these runs already.
    tracing::dispatcher::with_default(&Dispatch::none(), || as_rerun(|| rerun(simulation)))
}

/// Does a run again, for as long as the diagram can use.
pub(crate) fn follow<'a>(
    simulation: &Simulation,
    start: impl Fn(&Simulation) -> Result<Running<'a>, RunError>,
) -> Result<Flow, RunError> {
    unobserved(simulation, |simulation| {
        Flow::follow(simulation.settings().warm_up, |flow| start(&simulation.clone().observe(flow)))
    })
}
