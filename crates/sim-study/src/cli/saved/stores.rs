//! Where the runs of a saved study go as they finish.

use std::borrow::Borrow;
use std::collections::HashSet;

use sim_analysis::{Design, Job, Replication, Samples};

use super::error::SaveError;
use super::folder::Folder;
use super::journal::Writer;
use super::shard::{self, Shard};
use crate::StudyError;
use crate::evaluate::Store;
use crate::plan::Plan;

/// Writes each run to a shard's journal, and passes it on to another store.
pub(super) struct Recorder<'a, S> {
    folder: &'a mut Folder,
    shard: Shard,
    plan: &'a Plan<'a>,
    /// How many of the files that the model has read the journal names.
    files_recorded: usize,
    /// The plan's scenarios that the journal has described.
    described: HashSet<usize>,
    pub(super) store: S,
    /// Made once there is something to run.
    pub(super) writer: Option<Writer>,
    /// How many runs it has written.
    pub(super) recorded: usize,
}

impl<'a, S> Recorder<'a, S> {
    pub(super) fn new(folder: &'a mut Folder, shard: Shard, plan: &'a Plan<'a>, store: S) -> Self {
        let described = HashSet::new();
        Self { folder, shard, plan, files_recorded: 0, described, store, writer: None, recorded: 0 }
    }
}

impl<S: Store<Error = StudyError>> Store for Recorder<'_, S> {
    type Error = SaveError;

    fn missing(&self, replications: &[u64]) -> Vec<Job> {
        let mut jobs = self.store.missing(replications);
        jobs.retain(|&job| Shard::of(job, self.plan.design(), self.shard.count) == self.shard);
        jobs
    }

    fn begin(&mut self) -> Result<(), SaveError> {
        if self.writer.is_none() {
            self.writer = Some(self.folder.start_journal(self.shard)?);
        }
        Ok(())
    }

    fn add(&mut self, job: Job, replication: Replication) -> Result<(), SaveError> {
        let writer = self.writer.as_mut().expect("`begin` starts the journal");
        let data = self.plan.files().hashes();
        if data.len() > self.files_recorded {
            self.folder.note_data(&data)?;
            writer.add_data(&data)?;
            self.files_recorded = data.len();
        }
        if self.described.insert(job.scenario) {
            writer.add_scenario(job.scenario, &self.plan.design().scenarios[job.scenario])?;
        }
        writer.add(job, &replication)?;
        self.recorded += 1;
        Ok(self.store.add(job, replication)?)
    }

    fn end(&mut self, outcome: Result<(), SaveError>) -> Result<(), SaveError> {
        let writer = self.writer.as_mut().expect("`begin` starts the journal");
        // A later check might pass by chance, or a merge be unable to make one.
        let marked = match &outcome {
            Err(SaveError::Study(StudyError::Unrepeatable(it))) => {
                writer.add_mismatch(&it.summary())
            }
            _ => Ok(()),
        };
        outcome.and(marked.and(writer.sync()))
    }
}

impl Borrow<Samples> for Recorder<'_, Samples> {
    fn borrow(&self) -> &Samples {
        &self.store
    }
}

/// Which of a study's runs are saved, without their numbers. It wants only those of one shard.
pub(super) struct Done<'a> {
    design: &'a Design,
    shard: Shard,
    flags: Vec<bool>,
}

impl<'a> Done<'a> {
    pub(super) fn new(design: &'a Design, shard: Shard) -> Self {
        let runs = design.scenarios.len() * design.replications as usize;
        Self { design, shard, flags: vec![false; runs] }
    }

    pub(super) fn has(&self, job: Job) -> bool {
        self.flags[shard::place(job, self.design.replications) as usize]
    }
}

impl Store for Done<'_> {
    type Error = StudyError;

    fn missing(&self, replications: &[u64]) -> Vec<Job> {
        let is_missing =
            |&job: &Job| job.replication <= replications[job.scenario] && !self.has(job);
        self.shard.jobs(self.design).filter(is_missing).collect()
    }

    fn add(&mut self, job: Job, _: Replication) -> Result<(), StudyError> {
        let place = shard::place(job, self.design.replications);
        if let Some(flag) = self.flags.get_mut(place as usize) {
            *flag = true;
        }
        Ok(())
    }
}
