//! A study in a folder: saved as it runs, resumed, split into shards and merged.
//!
//! The journals are the record. The tables are made from them, so they come out the same however
//! the study was split or interrupted.

mod error;
mod folder;
mod journal;
mod manifest;
mod shard;
mod tidy;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use sim_stats::study::{Design, Job, Replication, Results, Samples};

pub(crate) use self::error::{Context, SaveError};
pub(crate) use self::folder::Folder;
use self::journal::{Entry, Reader, Writer};
use self::manifest::changed;
pub(crate) use self::manifest::{Hashes, Manifest, Program};
pub(crate) use self::shard::{MOST_SHARDS, Shard, named, ranges};
use crate::StudyError;
use crate::command_error::CommandError;
use crate::plan::Plan;
use crate::runner::Runner;

pub(crate) const REPORT: &str = "report.html";

/// Writes the files that people read, once a study is complete. With no `page`, the report stays.
pub(crate) fn publish(
    folder: &mut Folder,
    results: &Results,
    page: Option<&str>,
) -> Result<(), SaveError> {
    let turn = folder.turn()?;
    folder.write(&turn, "summary.csv", |to| results.write_csv(to))?;
    folder.write(&turn, "replications.csv", |to| tidy::write(results, to))?;
    if let Some(page) = page {
        folder.write(&turn, REPORT, |to| to.write_all(page.as_bytes()))?;
    }
    // Last, since it marks the folder as complete.
    folder.amend(&turn, |manifest| manifest.replications = Some(results.replications()))
}

/// Runs what the folder still lacks of a whole study. `resumed` is told how many runs it had.
pub(crate) fn run_whole(
    folder: &mut Folder,
    plan: &Plan,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<Results, CommandError> {
    let (mut samples, mut saved) = (Samples::new(plan.design().clone()), 0);
    let mut recorder = Recorder::open(folder, Shard::WHOLE, |job, replication| {
        saved += usize::from(!samples.has(job));
        Ok(samples.add(job, replication)?)
    })?;
    resumed(saved);
    let mut run = || {
        while let jobs @ [_, ..] = &*samples.remaining() {
            recorder.run(plan, runner, jobs, |job, replication| {
                saved += 1;
                Ok(samples.add(job, replication)?)
            })?;
        }
        Ok(())
    };
    let outcome = run();
    drop(recorder);
    // Nothing here can be used again, and it would get the corrected study refused as another.
    let is_false_start = match outcome {
        Err(CommandError::Study(StudyError::Output(_))) => !plan.design().precision.is_empty(),
        Err(CommandError::Study(StudyError::Failed(_))) => saved == 0,
        _ => false,
    };
    if is_false_start && folder.is_new() {
        folder.withdraw();
    }
    outcome.map(|()| samples.finish().expect("no job remains"))
}

/// Runs what the folder still lacks of one shard, and gives the number of its runs.
pub(crate) fn run_shard(
    folder: &mut Folder,
    shard: Shard,
    plan: &Plan,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<usize, CommandError> {
    let mut done = Done::new(plan.design());
    let mut recorder = Recorder::open(folder, shard, |job, _| done.add(job))?;
    let mut jobs = Vec::from_iter(shard.jobs(plan.design()));
    let count = jobs.len();
    jobs.retain(|&job| !done.has(job));
    resumed(count - jobs.len());
    recorder.run(plan, runner, &jobs, |_, _| Ok(()))?;
    Ok(count)
}

/// Refuses a study whose runs are not known beforehand.
pub(crate) fn check_splits(design: &Design) -> Result<(), SaveError> {
    if design.precision.is_empty() { Ok(()) } else { Err(SaveError::ShardedPrecision) }
}

/// The shards of `count` that have runs still to do.
pub(crate) fn unfinished(folder: &mut Folder, count: u32) -> Result<Vec<u32>, CommandError> {
    let design = folder.manifest().design.clone();
    let mut done = Done::new(&design);
    for shard in folder.shards()? {
        let mut reader = Reader::open(&folder.journal_of(shard))?;
        resume(folder, shard, &mut reader, &mut |job, _| done.add(job))?;
    }
    let lacks = |&index: &u32| Shard { count, index }.jobs(&design).any(|job| !done.has(job));
    Ok((1..=count).filter(lacks).collect())
}

/// The results of the study in a folder. It needs neither the model nor its input files.
pub(crate) fn merge(path: &Path) -> Result<(Folder, Results), CommandError> {
    let mut folder = Folder::open(path)?;
    let Manifest { study, design, mut data, .. } = folder.manifest().clone();
    let (mut samples, mut faults, mut own) = (Samples::new(design), Vec::new(), Vec::new());
    for shard in folder.shards()? {
        let mut reader = Reader::open(&folder.journal_of(shard))?;
        let mut add = |job, replication| Ok(samples.add(job, replication)?);
        match read(&mut reader, &study, &mut data, &mut add)? {
            Some(why) => faults.push(foreign(shard, &why)),
            None => own.push(shard),
        }
    }
    faults.extend(gaps(&samples, &own));
    match samples.finish().filter(|_| faults.is_empty()) {
        Some(results) => Ok(folder.note_data(&data).map(|()| (folder, results))?),
        None => Err(SaveError::Unmergeable { folder: path.to_owned(), faults }.into()),
    }
}

/// Says which shards keep a study from being complete.
fn gaps(samples: &Samples, present: &[Shard]) -> Vec<String> {
    let jobs = samples.remaining();
    let count = match present.last() {
        _ if jobs.is_empty() => return Vec::new(),
        None => return vec!["no shard of it has started".to_owned()],
        Some(&Shard::WHOLE) => return vec!["it is unfinished; run its command again".to_owned()],
        Some(shard) => shard.count,
    };
    let lacking =
        BTreeSet::from_iter(jobs.iter().map(|&job| Shard::of(job, samples.design(), count)));
    let (begun, absent): (Vec<_>, _) =
        lacking.into_iter().partition(|shard| present.binary_search(shard).is_ok());
    let fault = |(state, shards): (&str, Vec<Shard>)| {
        let indices = Vec::from_iter(shards.iter().map(|shard| shard.index));
        (!indices.is_empty()).then(|| format!("{state}: {}", named(&indices, count)))
    };
    [("missing", absent), ("unfinished", begun)].into_iter().filter_map(fault).collect()
}

fn foreign(shard: Shard, why: &str) -> String {
    let (name, file) = (named(&[shard.index], shard.count), shard.file_name());
    format!("{name}, in parts/{file}, is from another study: {why}")
}

type Sink<'a> = dyn FnMut(Job, Replication) -> Result<(), CommandError> + 'a;

/// Hands a journal's replications to `sink`, and adds its files to `data`. If it turns out not to
/// belong to `study`, this gives the reason.
fn read(
    reader: &mut Reader,
    study: &str,
    data: &mut Hashes,
    sink: &mut Sink,
) -> Result<Option<String>, CommandError> {
    while let Some(entry) = reader.next()? {
        match entry {
            Entry::Header(other) if other != study => {
                return Ok(Some("its model or settings are not the manifest's".to_owned()));
            }
            Entry::Header(_) => {}
            Entry::Data(read) => match changed(data, &read) {
                Some(file) => return Ok(Some(format!("it read a different {}", file.display()))),
                None => data.extend(read),
            },
            Entry::Replication(job, replication) => sink(job, replication)?,
        }
    }
    Ok(None)
}

/// [`read`], for a program that is about to add to the folder.
fn resume(
    folder: &mut Folder,
    shard: Shard,
    reader: &mut Reader,
    sink: &mut Sink,
) -> Result<(), CommandError> {
    let mut data = folder.manifest().data.clone();
    match read(reader, &folder.manifest().study, &mut data, sink)? {
        Some(why) => Err(folder.other_study(foreign(shard, &why)).into()),
        None => Ok(folder.note_data(&data)?),
    }
}

/// Saves a shard's replications as they finish.
struct Recorder<'a> {
    folder: &'a mut Folder,
    writer: Writer,
    /// How many of the model's files the journal has been told of.
    files: usize,
}

impl<'a> Recorder<'a> {
    /// Hands `sink` whatever is saved that could be this shard's.
    fn open(
        folder: &'a mut Folder,
        shard: Shard,
        mut sink: impl FnMut(Job, Replication) -> Result<(), CommandError>,
    ) -> Result<Self, CommandError> {
        let mut own = Reader::lock(&folder.journal_of(shard))?;
        // The others of one split hold none of its runs, and there may be thousands of them.
        for other in folder.shards()?.into_iter().filter(|other| other.count != shard.count) {
            resume(folder, other, &mut Reader::open(&folder.journal_of(other))?, &mut sink)?;
        }
        resume(folder, shard, &mut own, &mut sink)?;
        let writer = Writer::after(own, &folder.manifest().study)?;
        Ok(Self { folder, writer, files: 0 })
    }

    fn run(
        &mut self,
        plan: &Plan,
        runner: &Runner,
        jobs: &[Job],
        mut sink: impl FnMut(Job, Replication) -> Result<(), CommandError> + Send,
    ) -> Result<(), CommandError> {
        let outcome = runner.run(jobs, |job, replication| {
            let data = plan.files().hashes();
            if data.len() > self.files {
                self.folder.note_data(&data)?;
                self.writer.add_data(&data)?;
                self.files = data.len();
            }
            self.writer.add(job, &replication)?;
            sink(job, replication)
        });
        outcome.and(self.writer.sync().map_err(Into::into))
    }
}

/// Which of a study's runs are saved, without their numbers.
struct Done {
    replications: u64,
    flags: Vec<bool>,
}

impl Done {
    fn new(design: &Design) -> Self {
        let replications = design.replications;
        Self { replications, flags: vec![false; design.scenarios.len() * replications as usize] }
    }

    fn has(&self, job: Job) -> bool {
        self.flags[shard::place(job, self.replications) as usize]
    }

    fn add(&mut self, job: Job) -> Result<(), CommandError> {
        if let Some(flag) = self.flags.get_mut(shard::place(job, self.replications) as usize) {
            *flag = true;
        }
        Ok(())
    }
}
