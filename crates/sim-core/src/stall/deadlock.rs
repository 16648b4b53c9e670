//! Finds the processes whose requests only each other's releases could meet.
//!
//! Every process that waits for nothing but held units starts as a suspect. Everyone else is
//! assumed to release what they hold, sooner or later. A suspect whose request would then be met
//! is cleared, and releases its own in turn. Those who are never cleared are deadlocked. Each wait
//! and hold is visited a constant number of times, after a sort.

use hashbrown::HashMap;

use super::{Limits, Snapshot, WaitView};
use crate::Place;
use crate::wait::Role;

/// A line for held units.
struct Stock<'a> {
    limits: Limits,
    /// The units that suspects hold.
    stuck: usize,
    /// In the order in which they would be served.
    waits: Vec<&'a WaitView>,
    /// How many of them have been found to fit, and how many have been passed.
    fitted: usize,
    passed: usize,
}

struct Search<'a> {
    snapshot: &'a Snapshot,
    is_suspect: Vec<bool>,
    stocks: Vec<Stock<'a>>,
    /// For each process, the stocks that it waits for or holds, with the units that it holds.
    involved: Vec<Vec<(usize, usize)>>,
    /// How many parts of each request do not fit yet.
    unmet: HashMap<(usize, Place), usize>,
    to_review: Vec<usize>,
}

/// The indices of the deadlocked processes, in spawn order.
pub(super) fn find(snapshot: &Snapshot) -> Vec<usize> {
    let is_suspect = suspects(snapshot);
    // In a mere queue, however long, no suspect holds anything.
    let mut holds = snapshot.lines.iter().flat_map(|line| &line.holds);
    if !holds.any(|hold| snapshot.index(hold.process).is_some_and(|process| is_suspect[process])) {
        return Vec::new();
    }
    let mut search = Search::new(snapshot, is_suspect);
    while let Some(stock) = search.to_review.pop() {
        search.review(stock);
    }
    (0..snapshot.processes.len()).filter(|&process| search.is_suspect[process]).collect()
}

fn suspects(snapshot: &Snapshot) -> Vec<bool> {
    let mut verdicts = vec![None; snapshot.processes.len()];
    for line in snapshot.lines.iter().filter(|line| line.role != Role::OnTheSide) {
        for wait in &line.waits {
            // A request above the capacity waits for a new capacity, not for a release.
            let needs_release =
                wait.is_in_line && line.limits.is_some_and(|limits| wait.units <= limits.capacity);
            if let Some(process) = snapshot.index(wait.process) {
                verdicts[process] = Some(verdicts[process].unwrap_or(true) && needs_release);
            }
        }
    }
    let is_suspect = |(verdict, process): (Option<bool>, &super::snapshot::ProcessView)| {
        let has_timer =
            process.timers.iter().any(|timer| timer.until.is_finite() && !timer.is_stopped);
        verdict == Some(true) && !has_timer && !process.is_ready && !process.is_paused
    };
    verdicts.into_iter().zip(&snapshot.processes).map(is_suspect).collect()
}

impl<'a> Search<'a> {
    fn new(snapshot: &'a Snapshot, is_suspect: Vec<bool>) -> Self {
        let mut search = Self {
            snapshot,
            is_suspect,
            stocks: Vec::new(),
            involved: vec![Vec::new(); snapshot.processes.len()],
            unmet: HashMap::new(),
            to_review: Vec::new(),
        };
        for line in &snapshot.lines {
            let Some(limits) = line.limits else { continue };
            let index = search.stocks.len();
            let mut stock = Stock { limits, stuck: 0, waits: Vec::new(), fitted: 0, passed: 0 };
            for hold in &line.holds {
                if let Some(process) = search.suspect(hold.process) {
                    stock.stuck += hold.units;
                    search.involved[process].push((index, hold.units));
                }
            }
            for wait in &line.waits {
                if let Some(process) = search.suspect(wait.process) {
                    stock.waits.push(wait);
                    search.involved[process].push((index, 0));
                    *search.unmet.entry((process, wait.place)).or_default() += 1;
                }
            }
            search.stocks.push(stock);
            search.to_review.push(index);
        }
        for stock in &mut search.stocks {
            // Of two requests to several resources, the one behind in this line may go first.
            let is_one_of_several = |wait: &&&WaitView| {
                snapshot.index(wait.process).is_some_and(|it| search.unmet[&(it, wait.place)] > 1)
            };
            stock.limits.overtaking |= stock.waits.iter().filter(is_one_of_several).count() > 1;
            if stock.limits.overtaking {
                stock.waits.sort_by_key(|wait| wait.units);
            }
        }
        search
    }

    fn suspect(&self, process: crate::waker::Token) -> Option<usize> {
        self.snapshot.index(process).filter(|&process| self.is_suspect[process])
    }

    fn review(&mut self, index: usize) {
        while let Some(&wait) = self.stocks[index].waits.get(self.stocks[index].passed) {
            if let Some(process) = self.suspect(wait.process) {
                let stock = &mut self.stocks[index];
                if wait.units > stock.limits.capacity.saturating_sub(stock.stuck) {
                    return;
                }
                let is_new_fit = stock.fitted <= stock.passed;
                stock.fitted = stock.passed + 1;
                let overtaking = stock.limits.overtaking;
                let unmet = self.unmet.entry((process, wait.place)).or_default();
                *unmet -= usize::from(is_new_fit);
                if *unmet == 0 {
                    self.clear(process);
                } else if !overtaking {
                    return;
                }
            }
            self.stocks[index].passed += 1;
        }
    }

    fn clear(&mut self, process: usize) {
        self.is_suspect[process] = false;
        for &(stock, units) in &self.involved[process] {
            self.stocks[stock].stuck -= units;
            self.to_review.push(stock);
        }
    }
}
