//! One of the parts that a study is split into.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sim_analysis::{Design, Job};

pub(crate) const MOST_SHARDS: u32 = 100_000;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) count: u32,
    pub(crate) index: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("expected I/N, such as 3/8, with I from 1 to N and N at most {MOST_SHARDS}")]
pub(crate) struct BadShard;

impl Shard {
    pub(crate) const WHOLE: Self = Self { count: 1, index: 1 };

    /// The shard that runs `job`. Each scenario is dealt out in turn, so a slow one is shared.
    pub(crate) fn of(job: Job, design: &Design, count: u32) -> Self {
        let place = place(job, design.replications);
        Self { count, index: (place % u64::from(count)) as u32 + 1 }
    }

    /// Its jobs, in a study that has no rounds.
    pub(crate) fn jobs(self, design: &Design) -> impl Iterator<Item = Job> {
        let each = design.replications;
        let places = u64::from(self.index - 1)..design.scenarios.len() as u64 * each;
        places.step_by(self.count as usize).map(move |place| Job {
            scenario: (place / each) as usize,
            replication: place % each + 1,
        })
    }
}

/// The journal of one attempt at a shard. Each program that has runs to save starts its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Part {
    pub(super) shard: Shard,
    /// From 1.
    pub(super) attempt: u32,
}

impl Part {
    pub(super) fn file_name(self) -> String {
        let Shard { index, count } = self.shard;
        match self.attempt {
            1 => format!("{index}-of-{count}.bin"),
            attempt => format!("{index}-of-{count}.{attempt}.bin"),
        }
    }

    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        let stem = name.strip_suffix(".bin")?;
        let (shard, attempt) = stem.split_once('.').unwrap_or((stem, "1"));
        let shard = shard.replace("-of-", "/").parse().ok()?;
        let part = Self { shard, attempt: attempt.parse().ok()? };
        (part.file_name() == name).then_some(part)
    }
}

/// A job's place among all of a study's, from 0.
pub(super) fn place(job: Job, replications: u64) -> u64 {
    job.scenario as u64 * replications + (job.replication - 1)
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (index, count) = text.split_once('/').ok_or(BadShard)?;
        let number = |text: &str| text.trim().parse().map_err(|_| BadShard);
        let (index, count) = (number(index)?, number(count)?);
        let is_valid = (1..=count).contains(&index) && count <= MOST_SHARDS;
        is_valid.then_some(Self { count, index }).ok_or(BadShard)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Rising numbers, written as `1-3,7`, which is also how Slurm takes them.
pub(crate) fn ranges(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

/// Such as `shards 1-3,7 of 8`.
pub(crate) fn named(indices: &[u32], count: u32) -> String {
    format!("shard{} {} of {count}", if indices.len() == 1 { "" } else { "s" }, ranges(indices))
}
