//! A saved study whose runs depend on its results.
//!
//! Every program goes through the study from its start. It takes the runs that are saved, does its
//! own share of the rest, and stops at the first round that still lacks any.

use std::collections::{BTreeSet, HashMap};

use sim_analysis::{Job, Replication, Samples};

use super::error::SaveError;
use super::folder::Folder;
use super::journal::{Reader, Writer};
use super::reading::{Key, resume};
use super::sample::MOST_AT_ANY_COST;
use super::shard::{Part, Shard};
use super::stores::Recorder;
use crate::StudyError;
use crate::evaluate::evaluate;
use crate::runner::{Runner, SavedRun};
use crate::strategy::{Concluded, Source, conduct};

/// Why a program got no further.
enum Stop {
    /// The round needs runs from these shards.
    Unfinished(BTreeSet<u32>),
    Error(SaveError),
}

impl<E: Into<SaveError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

struct Rounds<'a> {
    folder: &'a mut Folder,
    /// The shard whose runs this program does, if it does any, and how many shards there are.
    share: Option<Shard>,
    shards: u32,
    /// By scenario and replication, with the journal that each is in.
    saved: HashMap<Key, HashMap<u64, (Replication, Part)>>,
    /// The journals of which a run has been run again.
    checked: BTreeSet<Part>,
    writer: Option<Writer>,
    recorded: usize,
}

impl<'a> Rounds<'a> {
    fn load(folder: &'a mut Folder, share: Option<Shard>, shards: u32) -> Result<Self, SaveError> {
        let mut saved = HashMap::<_, HashMap<_, _>>::new();
        for part in folder.parts()? {
            if Some(part.shard) == share {
                Reader::open(&folder.path_of(part))?.check_idle()?;
            }
            resume(folder, part, &mut |key, job, replication| {
                if let Some(key) = key {
                    saved
                        .entry(key.clone())
                        .or_default()
                        .insert(job.replication, (replication, part));
                }
                Ok(())
            })?;
        }
        Ok(Self {
            folder,
            share,
            shards,
            saved,
            checked: BTreeSet::new(),
            writer: None,
            recorded: 0,
        })
    }

    fn runs(&self) -> usize {
        self.saved.values().map(HashMap::len).sum()
    }

    /// Adds the saved runs among `jobs`, once one from each new journal has been seen to repeat.
    fn reuse(
        &mut self,
        runner: &Runner,
        jobs: Vec<Job>,
        samples: &mut Samples,
    ) -> Result<(), StudyError> {
        // Every shard of every round goes through this, and the merge checks more.
        let most = if self.share.is_some() && self.shards > 1 { 1 } else { MOST_AT_ANY_COST };
        let design = runner.plan().design();
        for jobs in jobs.chunk_by(|a, b| a.scenario == b.scenario) {
            let at = jobs[0].scenario;
            let Some(saved) = self.saved.get(&Key::of(design, at, &design.scenarios[at])) else {
                continue;
            };
            // The last comes first, since the very first run repeats even in a model that keeps state.
            for &job in jobs.iter().rev() {
                let Some((replication, part)) = saved.get(&job.replication) else { continue };
                if self.checked.len() < most && self.checked.insert(*part) {
                    let (rows, path) = (replication.rows.clone(), self.folder.path_of(*part));
                    runner.check_saved(&[SavedRun { job, rows, path }])?;
                }
                samples.add(job, replication.clone())?;
            }
        }
        Ok(())
    }

    /// The results, or the shards that the current round waits for.
    fn conduct<'r>(
        &mut self,
        runner: &Runner<'r>,
    ) -> Result<Result<Concluded<'r>, BTreeSet<u32>>, SaveError> {
        match conduct(runner, self) {
            Ok(concluded) => Ok(Ok(concluded)),
            Err(Stop::Unfinished(shards)) => Ok(Err(shards)),
            Err(Stop::Error(error)) => {
                if self.runs() + self.recorded == 0 {
                    super::withdraw(self.folder, self.writer.take(), &error);
                }
                Err(error)
            }
        }
    }
}

impl Source for Rounds<'_> {
    type Error = Stop;

    fn fill(&mut self, runner: &Runner, counts: &[u64], samples: &mut Samples) -> Result<(), Stop> {
        self.reuse(runner, samples.missing(counts), samples)?;
        if let Some(shard) = self.share {
            let mut recorder = Recorder::new(self.folder, shard, runner.plan(), &mut *samples);
            recorder.writer = self.writer.take();
            let outcome = evaluate(runner, counts, &mut recorder);
            (self.writer, self.recorded) = (recorder.writer, self.recorded + recorder.recorded);
            outcome?;
        }
        let missing = samples.missing(counts).into_iter();
        let shards = missing.map(|job| Shard::of(job, samples.design(), self.shards).index);
        let shards = BTreeSet::from_iter(shards);
        if shards.is_empty() { Ok(()) } else { Err(Stop::Unfinished(shards)) }
    }
}

/// Does a shard's runs for as long as no other's are needed, and gives the results if that is to the
/// end. `resumed` is told how many runs the folder had.
pub(crate) fn run_rounds<'r>(
    folder: &mut Folder,
    shard: Shard,
    runner: &Runner<'r>,
    resumed: impl FnOnce(usize),
) -> Result<Option<Concluded<'r>>, SaveError> {
    let mut rounds = Rounds::load(folder, Some(shard), shard.count)?;
    resumed(rounds.runs());
    let concluded = rounds.conduct(runner)?.ok();
    folder.adopt()?;
    Ok(concluded)
}

/// The results, if every run that they need is saved.
pub(crate) fn conclude<'r>(
    folder: &mut Folder,
    runner: &Runner<'r>,
) -> Result<Option<Concluded<'r>>, SaveError> {
    Ok(Rounds::load(folder, None, 1)?.conduct(runner)?.ok())
}

/// The shards of `count` that the current round waits for, and how many runs are saved.
pub(super) fn unfinished(
    folder: &mut Folder,
    count: u32,
    runner: &Runner,
) -> Result<(Vec<u32>, usize), SaveError> {
    let mut rounds = Rounds::load(folder, None, count)?;
    Ok((rounds.conduct(runner)?.err().into_iter().flatten().collect(), rounds.runs()))
}
