//! Does a plan's jobs on all cores.

use std::cell::Cell;
use std::collections::HashSet;
use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::ThreadPoolBuilder;
use sim_analysis::{Job, Reader, Replication, Row, Samples};
use sim_view::Results;
use tracing::dispatcher;
use tracing::subscriber::NoSubscriber;

use crate::StudyError;
use crate::plan::Plan;
use crate::repeat::{self, RUNS_PER_RERUN, spread};
use crate::request::Request;

const MOST_THREADS: usize = 4_096;
/// As much as a main thread has, so that a model that runs alone runs in a study.
const STACK: usize = 8 << 20;
/// How long a worker keeps finished runs to itself, so that tiny ones do not queue for the lock.
const HAND_OVER: Duration = Duration::from_millis(1);

pub(crate) struct Runner<'a> {
    plan: &'a Plan<'a>,
    threads: usize,
    checks_repeats: bool,
    decimals: Option<usize>,
    /// How many jobs it has been given so far.
    given: Cell<usize>,
    bar: ProgressBar,
}

/// What an earlier command saved of a run.
pub(crate) struct SavedRun {
    pub(crate) job: Job,
    pub(crate) rows: Vec<Row>,
    pub(crate) path: PathBuf,
}

/// Hands out the places of a list in order, until the work at one has failed.
struct Turns<E> {
    count: usize,
    next: AtomicUsize,
    first_error: Mutex<Option<(usize, E)>>,
}

impl<E> Turns<E> {
    fn new(count: usize) -> Self {
        Self { count, next: AtomicUsize::new(0), first_error: Mutex::new(None) }
    }

    fn next(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&at| at < self.count)
    }

    fn note(&self, at: usize, outcome: Result<(), impl Into<E>>) {
        let Err(error) = outcome else { return };
        self.next.fetch_max(self.count, Relaxed);
        let mut first = lock(&self.first_error);
        if first.as_ref().is_none_or(|&(first, _)| at < first) {
            *first = Some((at, error.into()));
        }
    }

    fn has_failed(&self) -> bool {
        lock(&self.first_error).is_some()
    }

    fn outcome(self) -> Result<(), E> {
        lock(&self.first_error).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // A worker's panic reaches the caller by itself.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Runner<'a> {
    /// Without a number of threads, it has one for each core.
    pub(crate) fn new(plan: &'a Plan<'a>, request: &Request) -> Result<Self, StudyError> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        match request.threads.unwrap_or_else(cores) {
            threads @ 1..=MOST_THREADS => Ok(Self {
                plan,
                threads,
                checks_repeats: !request.is_unchecked,
                decimals: request.decimals,
                given: Cell::new(0),
                bar: ProgressBar::hidden(),
            }),
            threads => Err(StudyError::Setting(format!(
                "`threads` must be from 1 to {MOST_THREADS}, but is {threads}"
            ))),
        }
    }

    /// Shows progress on standard error, if that is a terminal, until the runner is dropped.
    pub(crate) fn with_progress(self) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
        let bar = ProgressBar::new(0).with_style(style.expect("the template is sound"));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), ..self }
    }

    /// Runs the whole study in memory.
    pub(crate) fn results(self) -> Result<Results, StudyError> {
        let mut samples = Samples::new(self.plan.design().clone());
        while let Some(wanted) = samples.wanted() {
            let jobs = &samples.missing(&wanted);
            self.run::<StudyError>(jobs, |job, replication| Ok(samples.add(job, replication)?))?;
        }
        Ok(Results::new(samples.finish().expect("no job remains"), self.decimals))
    }

    /// Runs `jobs`, and hands each to `sink` when it is finished, in no fixed order. Some are run
    /// again, to check that they repeat.
    ///
    /// Once anything has failed, no job is begun, and those under way are
    /// finished. Jobs are begun in order, so the failure that is returned is always the first.
    pub(crate) fn run<E: From<StudyError> + Send>(
        &self,
        jobs: &[Job],
        sink: impl FnMut(Job, Replication) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Self { plan, bar, .. } = self;
        let (turns, sink) = (Turns::<E>::new(jobs.len()), Mutex::new(sink));
        let (reruns, due) = (self.reruns(jobs), Mutex::new(Vec::new()));
        let hand_over = |finished: &mut Vec<(Job, Replication)>| {
            let (mut sink, count) = (lock(&sink), finished.len() as u64);
            turns.note(usize::MAX, finished.drain(..).try_for_each(|(job, it)| sink(job, it)));
            bar.inc(count);
        };
        let work = || {
            let (mut reader, mut finished, mut since) = (Reader::default(), vec![], Instant::now());
            while let Some(at) = turns.next() {
                let job = jobs[at];
                match plan.run(job, &mut reader) {
                    Ok((_, replication)) => {
                        if reruns.at_end.binary_search(&at).is_ok() {
                            lock(&due).push((at, replication.rows.clone()));
                        }
                        finished.push((job, replication));
                    }
                    Err(error) => turns.note(at, Err(error)),
                }
                if at == 0
                    && reruns.at_once
                    && let Some(rows) = finished.first().map(|(_, it)| it.rows.clone())
                {
                    hand_over(&mut finished);
                    turns.note(at, repeat::check(plan, job, &rows, None));
                }
                if since.elapsed() >= HAND_OVER {
                    hand_over(&mut finished);
                    since = Instant::now();
                }
            }
            hand_over(&mut finished);
            let next_due = || lock(&due).pop().filter(|_| !turns.has_failed());
            while let Some((at, rows)) = next_due() {
                turns.note(at, repeat::check(plan, jobs[at], &rows, None));
            }
        };
        bar.inc_length(jobs.len() as u64);
        self.on_threads(jobs.len(), work)?;
        turns.outcome()
    }

    /// Chooses among `jobs`, so that all of this runner's reruns stay under 5% of its runs.
    fn reruns(&self, jobs: &[Job]) -> Reruns {
        let allowed = |runs: usize| runs.saturating_sub(1) / RUNS_PER_RERUN;
        let before = self.given.replace(self.given.get() + jobs.len());
        let most =
            if self.checks_repeats { allowed(self.given.get()) - allowed(before) } else { 0 };
        let mut seen = HashSet::new();
        let starts = (0..jobs.len()).filter(|&at| {
            let scenario = jobs[at].scenario;
            (at == 0 || jobs[at - 1].scenario != scenario) && seen.insert(scenario)
        });
        let at_end = spread(starts.collect(), most);
        Reruns { at_once: most > at_end.len(), at_end }
    }

    /// Fails unless each of these runs gives what was saved of it.
    pub(crate) fn check_saved(&self, runs: &[SavedRun]) -> Result<(), StudyError> {
        if runs.is_empty() || !self.checks_repeats {
            return Ok(());
        }
        let (plan, turns) = (self.plan, Turns::new(runs.len()));
        self.on_threads(runs.len(), || {
            while let Some(at) = turns.next() {
                let SavedRun { job, rows, path } = &runs[at];
                turns.note(at, repeat::check(plan, *job, rows, Some(path)));
            }
        })?;
        turns.outcome()
    }

    /// Calls `work` on each thread, of which there are no more than `tasks`.
    fn on_threads(&self, tasks: usize, work: impl Fn() + Sync) -> Result<(), StudyError> {
        // Setting a default, even one that hears nothing, slows every thread's `tracing` calls.
        let subscriber =
            dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        let files = self.plan.files();
        let pool = ThreadPoolBuilder::new().num_threads(self.threads.min(tasks).max(1));
        let pool = pool.stack_size(STACK).thread_name(|number| format!("study-{number}")).build();
        pool.map_err(|error| StudyError::Threads(io::Error::other(error)))?.broadcast(|_| {
            let _subscribed = subscriber.as_ref().map(dispatcher::set_default);
            files.enter(&work);
        });
        Ok(())
    }
}

/// Which of a list of jobs are run twice.
struct Reruns {
    /// The places of each scenario's first job. Run again last, they also show what changed meanwhile.
    at_end: Vec<usize>,
    /// Whether the very first is also run again straight away, so that a long study fails early.
    at_once: bool,
}
