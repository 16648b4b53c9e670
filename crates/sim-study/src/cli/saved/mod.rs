//! A study in a folder: saved as it runs, resumed, split into shards and merged.
//!
//! The journals are the record. The tables are made from them, so they come out the same however
//! the study was split or interrupted.

mod error;
mod folder;
mod journal;
mod manifest;
mod sample;
mod shard;
mod stores;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use sim_analysis::{Analysis, Design, Job, Replication, Samples};
use sim_view::Results;

pub(crate) use self::error::{Context, SaveError};
pub(crate) use self::folder::Folder;
use self::journal::{Entry, Reader, Writer};
use self::manifest::changed;
pub(crate) use self::manifest::{Hashes, Manifest, Program, Settings};
use self::sample::Sample;
use self::shard::Part;
pub(crate) use self::shard::{MOST_SHARDS, Shard, named, ranges};
use self::stores::{Done, Recorder};
use crate::StudyError;
use crate::evaluate::{Store, complete, evaluate};
use crate::runner::{Runner, SavedRun};

pub(crate) const REPORT: &str = "report.html";

/// Writes the files that people read, once a study is complete. With no `page`, the report stays.
pub(crate) fn publish(
    folder: &mut Folder,
    results: &Results,
    page: Option<&str>,
) -> Result<(), SaveError> {
    folder.write("summary.csv", |to| results.write_csv(to))?;
    folder.write("replications.csv", |to| results.write_replications_csv(to))?;
    if let Some(page) = page {
        folder.write(REPORT, |to| to.write_all(page.as_bytes()))?;
    }
    // Last, since it marks the folder as complete.
    folder.amend(|manifest| manifest.replications = Some(results.replications()))
}

/// Runs what the folder still lacks of a whole study. `resumed` is told how many runs it had.
pub(crate) fn run_whole(
    folder: &mut Folder,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<Analysis, SaveError> {
    let plan = runner.plan();
    let (mut samples, mut saved) = (Samples::new(plan.design().clone()), 0);
    load(folder, Shard::WHOLE, runner, |job, replication| {
        saved += usize::from(!samples.has(job));
        Store::add(&mut samples, job, replication)
    })?;
    resumed(saved);
    let mut recorder = Recorder::new(folder, Shard::WHOLE, plan.files(), samples);
    let outcome = complete(runner, &mut recorder);
    let Recorder { store: samples, writer, recorded, .. } = recorder;
    // Nothing here can be used again, and it would get the corrected study refused as another.
    let is_unusable = match outcome {
        Err(SaveError::Study(StudyError::Output(_))) => !plan.design().precision.is_empty(),
        Err(SaveError::Study(StudyError::Failed(_))) => saved + recorded == 0,
        _ => false,
    };
    if let Some(journal) = writer.map(Writer::into_path).filter(|_| is_unusable && folder.is_new())
    {
        folder.withdraw(&journal);
    }
    outcome?;
    folder.adopt_goal()?;
    Ok(samples.finish().expect("the design wants no more runs"))
}

/// Runs what the folder still lacks of one shard, and gives the number of its runs.
pub(crate) fn run_shard(
    folder: &mut Folder,
    shard: Shard,
    runner: &Runner,
    resumed: impl FnOnce(usize),
) -> Result<usize, SaveError> {
    let (plan, design) = (runner.plan(), runner.plan().design());
    let mut done = Done::new(design, shard);
    load(folder, shard, runner, |job, replication| done.add(job, replication))?;
    resumed(shard.jobs(design).filter(|&job| done.has(job)).count());
    let replications = vec![design.replications; design.scenarios.len()];
    evaluate(runner, &replications, &mut Recorder::new(folder, shard, plan.files(), done))?;
    folder.adopt_goal()?;
    Ok(shard.jobs(design).count())
}

/// Refuses a study whose runs are not known beforehand.
pub(crate) fn check_splits(design: &Design) -> Result<(), SaveError> {
    if design.precision.is_empty() { Ok(()) } else { Err(SaveError::ShardedPrecision) }
}

/// The shards of `count` that have runs still to do.
pub(crate) fn unfinished(folder: &mut Folder, count: u32) -> Result<Vec<u32>, SaveError> {
    let design = folder.manifest().design().clone();
    let mut done = Done::new(&design, Shard::WHOLE);
    for part in folder.parts()? {
        resume(folder, part, &mut Sample::default(), &mut |job, replication| {
            done.add(job, replication)
        })?;
    }
    let lacks = |&index: &u32| Shard { count, index }.jobs(&design).any(|job| !done.has(job));
    Ok((1..=count).filter(lacks).collect())
}

/// A saved study that is complete.
pub(crate) struct Merged {
    pub(crate) folder: Folder,
    pub(crate) results: Results,
    /// The runs that its own program should check.
    pub(crate) sample: Vec<SavedRun>,
}

/// The results of the study in a folder. It needs neither the model nor its input files.
pub(crate) fn merge(path: &Path) -> Result<Merged, SaveError> {
    let mut folder = Folder::open(path)?;
    let Manifest { settings, mut data, .. } = folder.manifest().clone();
    let (mut samples, mut sample) = (Samples::new(settings.design), Sample::default());
    let (mut faults, mut own) = (Vec::new(), Vec::new());
    for part in folder.parts()? {
        let mut add = |job, replication| Ok(samples.add(job, replication)?);
        match read(&folder, part, &mut data, &mut sample, &mut add)? {
            Some(fault) => faults.push(fault),
            None => own.push(part.shard),
        }
    }
    faults.extend(gaps(&samples, &own));
    let Some(analysis) = samples.finish().filter(|_| faults.is_empty()) else {
        return Err(SaveError::Unmergeable { folder: path.to_owned(), faults });
    };
    folder.note_data(&data)?;
    let results = Results::new(analysis, settings.decimals);
    let sample = sample.runs(results.design(), own.last().map_or(1, |shard| shard.count));
    Ok(Merged { folder, results, sample })
}

/// Says which shards keep a study from being complete.
fn gaps(samples: &Samples, present: &[Shard]) -> Vec<String> {
    let jobs = samples.missing(&samples.wanted().unwrap_or_default());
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

type Sink<'a> = dyn FnMut(Job, Replication) -> Result<(), StudyError> + 'a;

/// Hands a journal's replications to `sample` and `sink`, and adds its files to `data`. If it turns
/// out that its runs cannot be used, this says why.
fn read(
    folder: &Folder,
    part: Part,
    data: &mut Hashes,
    sample: &mut Sample,
    sink: &mut Sink,
) -> Result<Option<String>, SaveError> {
    let (study, design) = (&folder.manifest().study, folder.manifest().design());
    let fault = |fault: &str| {
        let name = named(&[part.shard.index], part.shard.count);
        Ok(Some(format!("{name}, in parts/{}, {fault}", part.file_name())))
    };
    let mut reader = Reader::open(&folder.path_of(part))?;
    while let Some(entry) = reader.next()? {
        match entry {
            Entry::Header(other) if other != *study => {
                return fault(
                    "is from another study: its model or settings are not the manifest's",
                );
            }
            Entry::Header(_) => {}
            Entry::Data(read) => match changed(data, &read).map(Path::display) {
                Some(file) => {
                    return fault(&format!("is from another study: it read a different {file}"));
                }
                None => data.extend(read),
            },
            Entry::Mismatch(text) => {
                return fault(&format!("did not repeat: {text}; remove the file to run it afresh"));
            }
            Entry::Replication(job, replication) => {
                let replications = 1..=design.max_replications;
                if job.scenario < design.scenarios.len() && replications.contains(&job.replication)
                {
                    sample.add(folder, part, job, &replication);
                    sink(job, replication)?;
                }
            }
        }
    }
    Ok(None)
}

/// [`read`], for a program that is about to add to the folder.
fn resume(
    folder: &mut Folder,
    part: Part,
    sample: &mut Sample,
    sink: &mut Sink,
) -> Result<(), SaveError> {
    let mut data = folder.manifest().data.clone();
    if let Some(fault) = read(folder, part, &mut data, sample, sink)? {
        return Err(SaveError::Unusable { folder: folder.path().to_owned(), fault });
    }
    // A journal that was copied here may name files that the manifest does not.
    if data.len() > folder.manifest().data.len() {
        folder.note_data(&data)?;
        folder.check_data()?;
    }
    Ok(())
}

/// Hands `sink` whatever is saved that could be this shard's, and checks that it repeats.
fn load(
    folder: &mut Folder,
    shard: Shard,
    runner: &Runner,
    mut sink: impl FnMut(Job, Replication) -> Result<(), StudyError>,
) -> Result<(), SaveError> {
    let mut sample = Sample::default();
    for part in folder.parts()? {
        if part.shard == shard {
            Reader::open(&folder.path_of(part))?.check_idle()?;
        } else if part.shard.count == shard.count {
            // The others of one split hold none of its runs, and there may be thousands.
            continue;
        }
        resume(folder, part, &mut sample, &mut sink)?;
    }
    Ok(runner.check_saved(&sample.runs(folder.manifest().design(), shard.count))?)
}
