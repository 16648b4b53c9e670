//! The saved runs that are run again before the rest are trusted.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use sim_analysis::{Design, Job, Replication};

use super::shard::Part;
use crate::repeat::{RUNS_PER_RERUN, spread};
use crate::runner::SavedRun;

/// How many may be run again even where that is over 5% of the work.
pub(super) const MOST_AT_ANY_COST: usize = 10;

/// Keeps one run of each journal, since each was written at its own time or place, and one of each
/// scenario, since each may read files of its own.
#[derive(Default)]
pub(super) struct Sample {
    by_part: BTreeMap<Part, Kept>,
    by_scenario: BTreeMap<usize, Kept>,
}

struct Kept {
    run: SavedRun,
    is_second: bool,
}

/// Keeps the second run that has this key, or the first if there is no other. An old run shows the
/// most changes, but the very first repeats even in a model that keeps state between runs.
fn keep<K: Ord>(kept: &mut BTreeMap<K, Kept>, key: K, run: impl FnOnce() -> SavedRun) {
    let is_second = match kept.get(&key) {
        Some(Kept { is_second: true, .. }) => return,
        first => first.is_some(),
    };
    kept.insert(key, Kept { run: run(), is_second });
}

impl Sample {
    pub(super) fn add(&mut self, part: Part, path: &Path, job: Job, replication: &Replication) {
        let run = || SavedRun { job, rows: replication.rows.clone(), path: path.to_owned() };
        keep(&mut self.by_part, part, run);
        keep(&mut self.by_scenario, job.scenario, run);
    }

    /// The runs to check. They take a program about as long as one of `shards` at most, since a
    /// cluster gives a merge the time that it gives a shard.
    pub(super) fn runs(self, design: &Design, shards: u32) -> Vec<SavedRun> {
        let share = design.scenarios.len() * design.replications as usize / shards as usize;
        let most = share.clamp(2, MOST_AT_ANY_COST).max(share / RUNS_PER_RERUN);
        let mut runs = spread(self.by_part.into_values().map(|it| it.run).collect(), most);
        let covered: HashSet<_> = runs.iter().map(|run| run.job.scenario).collect();
        let others = self.by_scenario.into_values().map(|it| it.run);
        let others = others.filter(|run| !covered.contains(&run.job.scenario)).collect();
        runs.extend(spread(others, most - runs.len()));
        runs
    }
}
