//! What the waits that are left say about a run that has ended.

use std::collections::BTreeMap;

use super::snapshot::ProcessView;
use super::{Snapshot, deadlock};
use crate::spans::{NoticeKind, SpanEvent};
use crate::wait::Role;
use crate::{Cause, Run, RunError};

/// No more notices of one kind than this are sent.
const NOTICES_SHOWN: usize = 10;

impl Snapshot {
    /// Fails the run, or sends the notices that its report leads with.
    pub(crate) fn judge(mut self, run: &Run) {
        self.correct_owners(run);
        let deadlock = self.deadlock();
        let warm_up = run.settings().warm_up;
        match deadlock {
            Some(listing) if self.is_idle => {
                return run.fail_with(RunError::new(self.time, None, Cause::Deadlock(listing)));
            }
            _ if run.now() < warm_up => return run.fail(Cause::EndedInWarmUp(warm_up)),
            _ => notify_some(run, NoticeKind::DroppedAtOnce, run.dropped_guards()),
        }
        if let Some(listing) = deadlock {
            notify(run, NoticeKind::Deadlock, &Cause::Deadlock(listing).to_string());
        }
        notify_some(run, NoticeKind::OverCapacity, self.over_capacity());
        notify_some(run, NoticeKind::StillWaiting, self.still_waiting());
    }

    fn deadlock(&self) -> Option<crate::Listing> {
        let mut stuck = deadlock::find(self);
        if stuck.is_empty() {
            return None;
        }
        // Holders are the cause, and those who merely queue behind them can be many.
        let mut holds = vec![false; self.processes.len()];
        for hold in self.lines.iter().flat_map(|line| &line.holds) {
            self.index(hold.process).inspect(|&process| holds[process] = true);
        }
        stuck.sort_by_key(|&process| !holds[process]);
        Some(self.list(&stuck))
    }

    fn over_capacity(&self) -> Vec<String> {
        let notice = |line: &super::LineView| {
            let (capacity, why) = match &line.obstacle {
                Some((why, true)) => (0, Some(why.clone())),
                _ => (line.limits?.capacity, None),
            };
            let mut large = line.waits.iter().filter(|it| it.is_in_line && it.units > capacity);
            let first = large.next()?;
            let who = self.index(first.process).map(|process| self.processes[process].label());
            let others = match large.count() {
                0 => String::new(),
                more => format!(", and {more} more cannot fit either"),
            };
            let why = why.unwrap_or_else(|| format!("which exceeds its capacity of {capacity}"));
            Some(format!(
                "{} has waited since {} for {} of {}, {why} ({}){others}",
                who.as_deref().unwrap_or("a request"),
                first.since,
                first.units,
                line.title,
                first.location,
            ))
        };
        self.lines.iter().filter_map(notice).collect()
    }

    /// The processes that are suspended on nothing of ours.
    fn with_no_wait(&self) -> impl Iterator<Item = &ProcessView> {
        let mut has_wait = vec![false; self.processes.len()];
        for wait in self.lines.iter().flat_map(|line| &line.waits) {
            self.index(wait.process).inspect(|&process| has_wait[process] = true);
        }
        let idle = self.processes.iter().zip(has_wait).filter(|it| !it.1).map(|it| it.0);
        idle.filter(|it| !it.is_paused && !it.is_ready && it.timers.is_empty())
    }

    /// The waits that no statistic counts, grouped by what they wait for.
    ///
    /// While the run could still go on, being suspended or paused at its end is no sign of a fault.
    fn still_waiting(&self) -> Vec<String> {
        let mut counts = BTreeMap::<String, usize>::new();
        for line in self.lines.iter().filter(|_| self.is_idle) {
            let is_counted = |wait: &&super::WaitView| line.is_measured && wait.is_in_line;
            let uncounted =
                line.waits.iter().filter(|it| !it.is_granted && !is_counted(it)).count();
            if let Some((why, false)) = &line.obstacle {
                *counts.entry(format!("waiting for {}, {why}", line.title)).or_default() +=
                    line.waits.len();
            } else if uncounted > 0 && line.role == Role::Ordinary {
                *counts.entry(format!("waiting for {}", line.title)).or_default() += uncounted;
            }
        }
        let paused = self
            .processes
            .iter()
            .filter(|it| it.is_paused && self.is_idle)
            .map(|it| (it, "paused"));
        let lost = self.with_no_wait().map(|it| (it, "waiting for a future from outside dwell"));
        for (process, state) in paused.chain(lost) {
            *counts.entry(format!("{state}, in `{}`", process.name)).or_default() += 1;
        }
        let notice = |(state, count)| match count {
            1 => format!("1 process is still {state}"),
            _ => format!("{count} processes are still {state}"),
        };
        counts.into_iter().map(notice).collect()
    }
}

fn notify(run: &Run, notice: NoticeKind, message: &str) {
    run.announce(SpanEvent::Notice { kind: notice, message });
}

fn notify_some(run: &Run, notice: NoticeKind, messages: Vec<String>) {
    messages.iter().take(NOTICES_SHOWN).for_each(|message| notify(run, notice, message));
    if messages.len() > NOTICES_SHOWN {
        notify(run, notice, &format!("and {} more like these", messages.len() - NOTICES_SHOWN));
    }
}
