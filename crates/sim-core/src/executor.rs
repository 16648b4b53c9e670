//! Driving a run, from its first event to its teardown.

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe, Location};

use crate::current::Current;
use crate::lifecycle::Phase;
use crate::spans::{self, SpanEvent};
use crate::stall::Snapshot;
use crate::waker::{Token, strays};
use crate::{Cause, ProcessOutput, Run, RunError, Settings, exact_time};

/// Destructors may spawn processes, whose destructors may too. After this many rounds the rest
/// are leaked.
const TEARDOWN_ROUNDS: usize = 4;

/// Runs one simulation, all at once or in steps. Splitting a run changes nothing in it.
///
/// ```
/// # use sim_core::*;
/// let mut executor = Executor::new(Settings::default(), async {
///     delay(2.0).await;
///     delay(5.0).await;
/// })?;
/// executor.run_until(3.0)?;
/// assert_eq!(executor.now(), 3.0);
/// assert_eq!(executor.finish()?, 7.0);
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug)]
pub struct Executor<'a> {
    run: Run,
    is_torn_down: bool,
    root: PhantomData<&'a ()>,
}

impl<'a> Executor<'a> {
    /// Sets up a run whose first process is `root`.
    #[track_caller]
    pub fn new(
        mut settings: Settings,
        root: impl Future<Output: ProcessOutput> + 'a,
    ) -> Result<Self, RunError> {
        if let Some(message) = settings.fault() {
            let cause = Cause::Misuse { message, location: Location::caller() };
            return Err(RunError::new(0.0, None, cause));
        }
        settings.warm_up = exact_time(settings.warm_up);
        settings.until = settings.until.map(exact_time);
        let executor = Self { run: Run::new(settings), is_torn_down: false, root: PhantomData };
        executor.run.set_priority(0);
        let current = Current::set(&executor.run);
        executor.run.open_run_span();
        drop(current);
        let _entered = executor.run.enter();
        #[allow(unsafe_code)]
        // SAFETY: the root is polled and dropped only while the executor is on the stack (`abort`
        // checks that), the executor cannot outlive `'a`, and dropping it drops the root.
        unsafe {
            executor.run.spawn_root(root);
        }
        Ok(executor)
    }

    /// The run, for its settings and its local values.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// How far the run has been driven.
    pub fn now(&self) -> f64 {
        self.run.reached()
    }

    /// Runs one event: the next timer and every process that it wakes or spawns in turn.
    ///
    /// Returns `false` if there was none left before the end of the run.
    pub fn step(&mut self) -> Result<bool, RunError> {
        self.guard(|run| {
            let stepped = !run.0.lifecycle.is_stopped()
                && (run.0.processes.records.has_ready() || run.fire(run.last_time()));
            run.0.fast_path.close();
            run.run_events(None);
            if !stepped && run.settings().until.is_some() {
                run.reach(run.last_time());
            }
            stepped
        })
    }

    /// Runs every event up to and including `time`, or to the end of the run if that is sooner.
    #[track_caller]
    pub fn run_until(&mut self, time: f64) -> Result<(), RunError> {
        if !(exact_time(time).max(time) >= self.now() && time.is_finite()) {
            let message = format!("cannot run until {time}, because the time is {}", self.now());
            let cause = Cause::Misuse { message, location: Location::caller() };
            return Err(RunError::new(self.now(), None, cause));
        }
        self.guard(|run| {
            // A driver's own sum of its steps may fall just short of the clock's.
            let limit = run.last_time().min(exact_time(time).max(time) + 0.0);
            run.run_events(Some(limit));
            run.reach(limit);
        })
    }

    /// Calls `action` inside the run, at the time that it has reached.
    ///
    /// Processes that it wakes or spawns run in the next step.
    pub fn enter<T>(&mut self, action: impl FnOnce() -> T) -> Result<T, RunError> {
        self.guard(|run| {
            run.catch_up();
            action()
        })
    }

    /// Runs to the end, drops every process that is left, and returns the end time.
    pub fn finish(mut self) -> Result<f64, RunError> {
        self.run.0.lifecycle.reach(Phase::Finishing);
        self.run.recheck_clock();
        // An error is kept in the run, and is returned below.
        let _ = self.guard(|run| run.run_events(Some(run.last_time())));
        self.tear_down(true);
        self.error().map(|()| self.run.now())
    }

    /// Enters the run and turns whatever goes wrong in `action` into the run's error.
    fn guard<T>(&self, action: impl FnOnce(&Run) -> T) -> Result<T, RunError> {
        self.error()?;
        let run = &self.run;
        let _entered = run.enter();
        let value = run.catch(|| action(run));
        if let Some(lost) = strays().find(|&token| run.0.processes.is_alive(token)) {
            let process = run.0.processes.label(lost);
            run.fail_with(RunError::new(run.now(), process, Cause::StrayWake));
        }
        self.error().map(|()| value.expect("a panic fails the run"))
    }

    fn error(&self) -> Result<(), RunError> {
        self.run.0.error.borrow().clone().map_or(Ok(()), Err)
    }

    fn tear_down(&mut self, is_complete: bool) {
        if std::mem::replace(&mut self.is_torn_down, true) {
            return;
        }
        let run = &self.run;
        let _entered = run.enter();
        let is_complete = is_complete && !run.is_over();
        let snapshot = is_complete.then(|| run.catch(|| run.reach_end())).flatten();
        run.freeze();
        run.catch(|| run.close_unfinished_spans());
        for _ in 0..TEARDOWN_ROUNDS {
            let (live, cleanups) = (run.0.processes.live(), run.take_end_cleanups());
            if live.is_empty() && cleanups.is_empty() && run.0.locals.borrow().is_empty() {
                break;
            }
            for process in live {
                run.catch(|| run.drop_unfinished(process.token));
            }
            for empty in cleanups {
                run.catch(empty);
            }
            run.catch(|| drop(run.0.locals.take()));
        }
        if let Some(snapshot) = snapshot {
            run.catch(|| snapshot.judge(run));
        }
        let outcome = match (self.error(), is_complete) {
            (Err(_), _) => spans::Outcome::Failed,
            (Ok(()), false) => spans::Outcome::Unfinished,
            (Ok(()), true) => spans::Outcome::Done,
        };
        run.catch(|| run.close_run_span(outcome));
    }
}

impl Drop for Executor<'_> {
    fn drop(&mut self) {
        self.tear_down(false);
    }
}

impl Run {
    /// The time of the last event that may run.
    pub(crate) fn last_time(&self) -> f64 {
        self.settings().until.map_or(f64::MAX, |until| until + 0.0)
    }

    fn reach(&self, time: f64) {
        if !self.0.lifecycle.is_stopped() {
            self.0.clock.reach(time);
        }
    }

    fn catch<T>(&self, action: impl FnOnce() -> T) -> Option<T> {
        let was_driven = self.0.lifecycle.is_driven.replace(true);
        let result = panic::catch_unwind(AssertUnwindSafe(action));
        self.0.aborts.depth.set(0);
        let value = result.map_err(|payload| self.fail(Cause::from_panic(&*payload))).ok();
        self.0.lifecycle.is_driven.set(was_driven);
        self.file_latest();
        self.0.fast_path.close();
        self.0.process.set(Token::NOBODY);
        self.0.processes.records.set_running(None);
        self.set_priority(0);
        value
    }

    /// Runs the processes that are ready, and every timer up to `limit` if there is one.
    #[inline(never)]
    fn run_events(&self, limit: Option<f64>) {
        while self.count_poll() {
            let Some(mut record) = self.0.processes.next_ready().or_else(|| self.fire_simple())
            else {
                if limit.is_some_and(|limit| self.fire(limit)) {
                    self.refund_poll();
                    continue;
                }
                break;
            };
            // Each of these polls ends in a delay that moves the clock, so none needs counting.
            loop {
                self.poll(record);
                let Some(next) = self.file_and_fire(record) else { break };
                record = next;
            }
        }
    }

    /// Fires the next timer, of any kind, and queues its process.
    #[inline(never)]
    fn fire(&self, limit: f64) -> bool {
        let fired = self.timers().fire(&self.0.processes, self.now(), limit);
        let Some((time, process, relay)) = fired else { return false };
        self.advance(time);
        self.clear_until(limit);
        self.0.processes.records.set_running(None);
        match relay {
            Some(waker) => waker.wake(),
            None => drop(self.0.processes.wake(process)),
        }
        true
    }

    /// Moves the clock to the end of the run, and notes who still waits.
    fn reach_end(&self) -> Snapshot {
        let snapshot = Snapshot::at_end(self);
        if let (Some(until), false) = (self.settings().until, self.0.lifecycle.is_stopped()) {
            self.advance(until);
        }
        if self.now() >= self.settings().warm_up {
            self.end_warm_up();
        }
        self.announce(SpanEvent::End { sent: self.0.dispatchers.take_sent() });
        snapshot
    }
}
