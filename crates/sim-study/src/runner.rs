//! Does a plan's jobs on all cores.

use std::io;
use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::ThreadPoolBuilder;
use sim_stats::study::{Job, Reader, Replication, Results, Samples};
use tracing::dispatcher;
use tracing::subscriber::NoSubscriber;

use crate::StudyError;
use crate::plan::Plan;

const MOST_THREADS: usize = 4_096;
/// As much as a main thread has, so that a model that runs alone runs in a study.
const STACK: usize = 8 << 20;
/// How long a worker keeps finished runs to itself, so that tiny ones do not queue for the lock.
const HAND_OVER: Duration = Duration::from_millis(1);

pub(crate) struct Runner<'a> {
    plan: &'a Plan<'a>,
    threads: usize,
    bar: ProgressBar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // A worker's panic reaches the caller by itself.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Runner<'a> {
    /// Without a number of threads, it has one for each core.
    pub(crate) fn new(plan: &'a Plan<'a>, threads: Option<usize>) -> Result<Self, StudyError> {
        match threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get))
        {
            threads @ 1..=MOST_THREADS => Ok(Self { plan, threads, bar: ProgressBar::hidden() }),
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
        while let jobs @ [_, ..] = &*samples.remaining() {
            self.run::<StudyError>(jobs, |job, replication| Ok(samples.add(job, replication)?))?;
        }
        Ok(samples.finish().expect("no job remains"))
    }

    /// Runs `jobs`, and hands each to `sink` when it is finished, in no fixed order.
    ///
    /// Once anything has failed, no job is begun, and those under way are
    /// finished. Jobs are begun in order, so the failure that is returned is always the first.
    pub(crate) fn run<E: From<StudyError> + Send>(
        &self,
        jobs: &[Job],
        sink: impl FnMut(Job, Replication) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (next, sink, first_error) = (AtomicUsize::new(0), Mutex::new(sink), Mutex::new(None));
        let fail = |at: usize, error: E| {
            next.fetch_max(jobs.len(), Relaxed);
            let mut first = lock(&first_error);
            if first.as_ref().is_none_or(|&(first, _)| at < first) {
                *first = Some((at, error));
            }
        };
        let hand_over = |finished: &mut Vec<(Job, Replication)>| {
            let (mut sink, count) = (lock(&sink), finished.len() as u64);
            if let Err(error) = finished.drain(..).try_for_each(|(job, it)| sink(job, it)) {
                fail(usize::MAX, error);
            }
            self.bar.inc(count);
        };
        // Setting a default, even one that hears nothing, slows every thread's `tracing` calls.
        let subscriber =
            dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        let work = || {
            let _subscribed = subscriber.as_ref().map(dispatcher::set_default);
            let (mut reader, mut finished, mut since) = (Reader::default(), vec![], Instant::now());
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(&job) = jobs.get(at) else { break };
                match self.plan.run(job, &mut reader) {
                    Ok((_, replication)) => finished.push((job, replication)),
                    Err(error) => fail(at, error.into()),
                }
                if since.elapsed() >= HAND_OVER {
                    hand_over(&mut finished);
                    since = Instant::now();
                }
            }
            hand_over(&mut finished);
        };

        self.bar.inc_length(jobs.len() as u64);
        let pool = ThreadPoolBuilder::new().num_threads(self.threads.min(jobs.len()).max(1));
        let pool = pool.stack_size(STACK).thread_name(|number| format!("study-{number}")).build();
        pool.map_err(|error| StudyError::Threads(io::Error::other(error)))?
            .broadcast(|_| self.plan.files().enter(work));
        lock(&first_error).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}
