//! Equal stretches of one run, each measured by itself.

use super::MetricSet;

/// A second set of metrics, which is copied and reset at the end of each batch.
#[derive(Debug)]
pub(crate) struct Batches {
    set: MetricSet,
    count: usize,
    from: f64,
    until: f64,
    /// The metrics and the end of each batch that is complete.
    done: Vec<(MetricSet, f64)>,
}

impl Batches {
    pub(super) fn new(count: usize, from: f64, until: f64, set: MetricSet) -> Self {
        Self { set, count, from, until, done: Vec::new() }
    }

    /// When the open batch ends.
    fn end(&self) -> f64 {
        match self.done.len() + 1 {
            next if next >= self.count => self.until,
            next => {
                let share = (self.until - self.from) * next as f64 / self.count as f64;
                sim_core::exact_time(self.from + share)
            }
        }
    }

    /// The metrics for what happens at `time`. Like the warm-up, a batch includes its last instant.
    fn at(&mut self, time: f64) -> &mut MetricSet {
        while self.end() < time {
            let end = self.end();
            self.done.push((self.set.clone(), end));
            self.set.reset(end);
        }
        &mut self.set
    }

    #[cold]
    #[inline(never)]
    pub(super) fn change(&mut self, time: f64, change: &dyn Fn(&mut MetricSet)) {
        change(self.at(time));
    }

    /// The batches that are complete at `time`.
    pub(crate) fn finish(mut self, time: f64) -> Vec<(MetricSet, f64)> {
        self.at(time);
        if self.end() == time {
            self.done.push((self.set, time));
        }
        self.done
    }
}
