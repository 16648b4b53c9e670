//! Does a plan's jobs on all cores.

use std::cell::Cell;
use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use sim_analysis::{Job, Reader, Replication, Row};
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
    /// The most runs that it does a second time, to check that they repeat.
    most_reruns: usize,
    /// How many jobs it, and the runners of its stages, have been given so far.
    given: Rc<Cell<usize>>,
    pub(crate) progress: Option<Arc<dyn Progress>>,
}

/// Shows how far a runner has got.
pub(crate) trait Progress: Send + Sync {
    fn add_planned(&self, runs: u64);

    fn add_finished(&self, runs: u64);

    /// Says how a study in rounds stands, such as its best so far.
    fn tell(&self, news: String);

    /// Makes way for the results.
    fn finish(&self);
}

/// What an earlier command saved of a run.
pub(crate) struct SavedRun {
    pub(crate) job: Job,
    pub(crate) rows: Vec<Row>,
    pub(crate) path: PathBuf,
}

/// Hands out the indices of a list in order, until the work at one has failed.
struct WorkQueue<E> {
    count: usize,
    next: AtomicUsize,
    first_error: Mutex<Option<(usize, E)>>,
}

impl<E> WorkQueue<E> {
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
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        match request.threads.unwrap_or_else(cores) {
            threads @ 1..=MOST_THREADS => Ok(Self {
                plan,
                threads,
                most_reruns: if request.is_unchecked { 0 } else { usize::MAX },
                given: Rc::default(),
                progress: None,
            }),
            threads => Err(StudyError::Setting(format!(
                "`threads` must be from 1 to {MOST_THREADS}, but is {threads}"
            ))),
        }
    }

    pub(crate) fn plan(&self) -> &'a Plan<'a> {
        self.plan
    }

    /// A runner for another stage of the same study.
    pub(crate) fn for_stage<'b>(&self, plan: &'b Plan<'b>) -> Runner<'b> {
        let (given, progress) = (self.given.clone(), self.progress.clone());
        Runner { plan, threads: self.threads, most_reruns: self.most_reruns, given, progress }
    }

    /// The same runner, which checks no more than this many runs.
    pub(crate) fn with_most_reruns(&self, most: usize) -> Self {
        Self { most_reruns: self.most_reruns.min(most), ..self.for_stage(self.plan) }
    }

    /// How many of this many runs it does a second time, which is under 5%.
    pub(crate) fn reruns_of(&self, runs: usize) -> usize {
        (runs.saturating_sub(1) / RUNS_PER_RERUN).min(self.most_reruns)
    }

    pub(crate) fn finish(&self) {
        self.progress.iter().for_each(|progress| progress.finish());
    }

    pub(crate) fn tell(&self, news: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            progress.tell(news());
        }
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
        let Self { plan, progress, .. } = self;
        let (queue, sink) = (WorkQueue::<E>::new(jobs.len()), Mutex::new(sink));
        let (reruns, due) = (self.reruns(jobs), Mutex::new(Vec::new()));
        let hand_over = |finished: &mut Vec<(Job, Replication)>| {
            let (mut sink, count) = (lock(&sink), finished.len() as u64);
            queue.note(usize::MAX, finished.drain(..).try_for_each(|(job, it)| sink(job, it)));
            if let Some(progress) = progress {
                progress.add_finished(count);
            }
        };
        let work = || {
            let (mut reader, mut finished, mut since) = (Reader::default(), vec![], Instant::now());
            while let Some(at) = queue.next() {
                let job = jobs[at];
                match plan.run(job, &mut reader) {
                    Ok((_, replication)) => {
                        if reruns.at_end.binary_search(&at).is_ok() {
                            lock(&due).push((at, replication.rows.clone()));
                        }
                        finished.push((job, replication));
                    }
                    Err(error) => queue.note(at, Err(error)),
                }
                if at == 0
                    && reruns.at_once
                    && let Some(rows) = finished.first().map(|(_, it)| it.rows.clone())
                {
                    hand_over(&mut finished);
                    queue.note(at, repeat::check(plan, job, &rows, None));
                }
                if since.elapsed() >= HAND_OVER {
                    hand_over(&mut finished);
                    since = Instant::now();
                }
            }
            hand_over(&mut finished);
            let next_due = || lock(&due).pop().filter(|_| !queue.has_failed());
            while let Some((at, rows)) = next_due() {
                queue.note(at, repeat::check(plan, jobs[at], &rows, None));
            }
        };
        if let Some(progress) = progress {
            progress.add_planned(jobs.len() as u64);
        }
        self.on_threads(jobs.len(), work)?;
        queue.outcome()
    }

    /// Chooses among `jobs`, so that all of this runner's reruns stay under 5% of its runs.
    fn reruns(&self, jobs: &[Job]) -> Reruns {
        let before = self.given.replace(self.given.get() + jobs.len());
        let most = self.reruns_of(self.given.get()) - self.reruns_of(before);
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
        if self.most_reruns == 0 {
            return Ok(());
        }
        let plan = self.plan;
        self.for_each(runs, |run| repeat::check(plan, run.job, &run.rows, Some(&run.path)))
    }

    /// Shares `tasks` among the threads. The failure that is returned is always the first.
    pub(crate) fn for_each<T: Sync>(
        &self,
        tasks: &[T],
        work: impl Fn(&T) -> Result<(), StudyError> + Sync,
    ) -> Result<(), StudyError> {
        let queue = WorkQueue::new(tasks.len());
        self.on_threads(tasks.len(), || {
            while let Some(at) = queue.next() {
                queue.note(at, work(&tasks[at]));
            }
        })?;
        queue.outcome()
    }

    /// Calls `work` on each thread, of which there are no more than `tasks`.
    fn on_threads(&self, tasks: usize, work: impl Fn() + Sync) -> Result<(), StudyError> {
        // Setting a default, even one that is disabled, slows every thread's `tracing` calls.
        let subscriber =
            dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        let files = self.plan.files();
        // No thread begins unless all could be started, so that the error comes at once.
        let all_started = OnceLock::new();
        let worker = || {
            if *all_started.wait() {
                let _subscribed = subscriber.as_ref().map(dispatcher::set_default);
                files.enter(&work);
            }
        };
        thread::scope(|scope| {
            let spawn = |number| {
                let builder = thread::Builder::new().name(format!("study-{number}"));
                builder.stack_size(STACK).spawn_scoped(scope, worker)
            };
            let threads: io::Result<Vec<_>> = (0..self.threads.min(tasks)).map(spawn).collect();
            all_started.get_or_init(|| threads.is_ok());
            for thread in threads.map_err(StudyError::Threads)? {
                thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
            }
            Ok(())
        })
    }
}

/// Which of a list of jobs are run twice.
struct Reruns {
    /// The indices of each scenario's first job. Run again last, they also show what changed meanwhile.
    at_end: Vec<usize>,
    /// Whether the very first is also run again straight away, so that a long study fails early.
    at_once: bool,
}
