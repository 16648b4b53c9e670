//! Making a process stand still: all of it for a pause, or only its delays when its work is stopped.

use crate::time::Reason;
use crate::{Preempt, ProcessId, Run, misuse};

impl ProcessId {
    /// Stops the process until it is resumed as often as it was paused.
    ///
    /// Its delays and timeouts keep the time that remains. It keeps its claims and its places in
    /// line, and whatever it is granted is kept for it. A process that has ended is left alone,
    /// and pausing oneself is misuse.
    #[track_caller]
    pub fn pause(self) {
        let run = self.run();
        if run.0.process.get() == self.token && !run.is_over() {
            misuse("a process cannot pause itself; wait on a `Suspension` instead");
        }
        let Some(mut extras) = run.0.processes.extras(self.token) else { return };
        extras.pauses += 1;
        drop(extras);
        self.stop_timers(&run, Reason::Paused, Preempt::Resume);
        self.show(&run, "pause");
    }

    /// Undoes one [`pause`](Self::pause). It is misuse if the process is live and not paused.
    #[track_caller]
    pub fn resume(self) {
        let run = self.run();
        if run.is_over() || !self.is_alive() {
            return;
        } else if !self.is_paused() {
            misuse(format_args!("process {self} was resumed, but is not paused"));
        }
        self.show(&run, "resume");
        if let Some(mut extras) = run.0.processes.extras(self.token) {
            extras.pauses -= 1;
        }
        if !self.is_paused() {
            run.0.processes.wake(self.token);
            self.resume_timers(&run, Reason::Paused);
        }
    }

    /// Whether the process is paused.
    #[track_caller]
    pub fn is_paused(self) -> bool {
        let table = &self.run().0.processes;
        table.alive(self.token).is_some_and(|record| table.status(record).is_paused)
    }

    /// Makes the process's delays stand still, those that it starts meanwhile too, until
    /// [`resume_work`](Self::resume_work) has been called as often as this.
    ///
    /// Its timeouts and its waits until a time run on, and so does a delay that ends at this instant.
    #[track_caller]
    pub fn stop_work(self, then: Preempt) {
        let run = self.run();
        let Some(mut extras) = run.0.processes.extras(self.token) else { return };
        extras.stops += 1;
        drop(extras);
        self.stop_timers(&run, Reason::ProcessStopped, then);
        run.watch_delays_of(self.token);
    }

    /// Undoes one [`stop_work`](Self::stop_work).
    #[track_caller]
    pub fn resume_work(self) {
        let run = self.run();
        let Some(mut extras) = run.0.processes.extras(self.token) else { return };
        extras.stops = extras.stops.saturating_sub(1);
        let stops = extras.stops;
        drop(extras);
        if stops == 0 {
            self.resume_timers(&run, Reason::ProcessStopped);
        }
    }

    /// Keeps the length of each of the process's delays from now on, which a restart needs.
    #[track_caller]
    pub fn allow_restarts(self) {
        let run = self.run();
        let Some(mut extras) = run.0.processes.extras(self.token) else { return };
        let was_allowed = std::mem::replace(&mut extras.is_restartable, true);
        drop(extras);
        if !was_allowed {
            let mut timers = run.timers();
            for record in timers.records_of(&run.0.processes, self.token) {
                timers.keep_duration(record, run.now());
            }
            run.watch_delays_of(self.token);
        }
    }

    /// When a delay of the process ends, if that is at this instant but for rounding.
    #[track_caller]
    pub fn work_due(self) -> Option<f64> {
        let run = self.run();
        run.timers().work_due(&run.0.processes, self.token, run.now())
    }

    fn stop_timers(self, run: &Run, reason: Reason, then: Preempt) {
        let mut timers = run.timers();
        for record in timers.records_of(&run.0.processes, self.token) {
            timers.stop(record, reason, then, run.now());
        }
        drop(timers);
        run.review_blocking(self.token);
    }

    fn resume_timers(self, run: &Run, reason: Reason) {
        let (table, mut timers) = (&run.0.processes, run.timers());
        for record in timers.records_of(table, self.token) {
            timers.resume(record, reason, run.now());
        }
        drop(timers);
        table.drop_empty_extras(self.token);
        run.review_blocking(self.token);
    }
}
